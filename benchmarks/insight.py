"""Time audit and discover beside knowledge-worker's, and the viewer in Chromium.

The graphs are generate.py's. The viewer is timed from the start of loading to its first painted
canvas, and then through one search to its drawn result.
"""

import argparse
import shutil
import statistics
import sys
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright
from scale import install_peer, measure, median, prepare

# Milliseconds from the start of loading until the canvas has been painted.
PAINTED = """() => new Promise(done => requestAnimationFrame(
    () => setTimeout(() => done(document.querySelector('[data-ready]') && performance.now()))))"""
# The same from there until a search has been answered, and its first result drawn and described.
SEARCHED = """() => new Promise(done => {
    const started = performance.now(), box = document.querySelector('input');
    box.value = 'a';
    box.dispatchEvent(new Event('input'));
    box.dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter'}));
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - started)));
})"""


def time_viewer(browser: Browser, page_file: Path, runs: int) -> tuple[float, float]:
    times = []
    for _ in range(runs + 1):
        page = browser.new_page(offline=True)
        page.goto(page_file.as_uri())
        times.append((page.evaluate(PAINTED) / 1000, page.evaluate(SEARCHED) / 1000))
        page.close()
    opened, searched = map(statistics.median, zip(*times[1:], strict=True))
    return opened, searched


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--folder", type=Path, default=Path(".bench"))
    options = parser.parse_args()
    # It is used last, so its absence would otherwise show after a quarter of an hour.
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        parser.error("Chromium is not on the PATH. Install it, to time the viewer.")
    root, ours = options.folder.resolve(), Path(sys.executable).with_name("mykg")
    peer = install_peer(root / "peer")
    graphs = {size: prepare(ours, root, size)[0] / "mykg.json" for size in (250, 10_000, 100_000)}

    print("| Command | 250 nodes | knowledge-worker | Speed-up | 10,000 | 100,000 | Growth |")
    print("|---|---|---|---|---|---|---|")
    report = ["audit", "--html", str(root / "audit.html")]
    for command in (["audit", "--out", "-"], report, ["discover", "--out", "-"]):
        small, middle, large = (
            median(ours, command, g, options.runs, patience=300) for g in graphs.values()
        )
        their_graph = graphs[250].with_name("knowledge-worker.json")
        theirs = measure(peer, [*command, "--out", "-"], their_graph, patience=300)
        ratios = theirs.seconds / small.seconds, large.seconds / middle.seconds
        name = "audit --html" if command is report else command[0]
        cells = name, small, theirs, f"{ratios[0]:.0f}×", middle, large, f"{ratios[1]:.1f}×"
        print(f"| {' | '.join(map(str, cells))} |", flush=True)

    export = ["export", "--ttl", "--out", str(root / "export.ttl")]
    print(f"\nexport --ttl, 10,000 nodes: {measure(ours, export, graphs[10_000], patience=900)}")

    print("\n| Viewer | Writing it | Size | Usable after | Against the demo | First search |")
    print("|---|---|---|---|---|---|")
    shown = {"demo": Path(__file__).resolve().parents[1] / "examples/demo_graph.json"}
    shown |= {f"{size:,} nodes": graphs[size] for size in (10_000, 100_000)}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )
        demo, file = 0.0, root / "viz.html"
        for name, graph in shown.items():
            cost = measure(ours, ["viz", "--no-open", "--out", str(file)], graph, patience=300)
            opened, searched = time_viewer(browser, file, 2 * options.runs + 1)
            demo, megabytes = demo or opened, file.stat().st_size / 2**20
            times = f"{opened:.2f} s | {opened / demo:.1f}× | {searched:.2f} s"
            print(f"| {name} | {cost} | {megabytes:.1f} MB | {times} |", flush=True)


if __name__ == "__main__":
    main()
