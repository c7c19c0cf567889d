"""Time the hooks beside `mykg summary`, or with --notes print what the prompt hook says of them.

Linux and macOS.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from generate import WORDS
from scale import prepare

MYKG = Path(sys.executable).with_name("mykg")
ORDINARY = """Fix the failing test in tests/test_orders.py
Add a --verbose flag to the CLI
Why does this function return None when the list is empty?
Rename UserManager to AccountService everywhere
Run the linter and fix the warnings
Write a migration that adds an index on orders.created_at
Commit this and open a pull request
The login page is blank on Safari. Can you look into it?
Refactor the parser so that it is easier to read
continue
Add type hints to this module
Bump the dependencies and make sure the build still passes
How do I mock the HTTP client in these tests?
Make the retry loop use exponential backoff
Write a comment explaining this regex
The Docker image is too big. Make it smaller.
Revert the last change, it broke the pagination
Add error handling for a missing config file
Summarize what this repository does
Turn this warning into an error in CI""".splitlines()
# For a personal handbook, and the minutes of the Rust language team.
ON_TOPIC = """What did we decide about unsafe blocks in unsafe fn?
Should mem::uninit panic for invalid types?
Where are we on deprecating static mut?
Can code inside a const block depend on generic parameters?
Should unwinding be permitted in the C ABI?
Who was going to look at the never type fallback?
What's the status of the half-open range patterns?
I'm writing a post on safe transmute. What is planned there?
Is there a limit on the maximum alignment in repr(align)?
Any concerns about the inline asm RFC?
How do jurors work in Deep Funding?
Do I prefer active or passive voice?
Should I build a fully autonomous agent or keep a human in the loop?
How should impact evaluators be designed?
Help me build a habit that sticks
What do I think about open datasets and their tooling?
How can I sleep better?
What happened with the instruction limit for CTFE?
Draft a reply about the must_not_await lint
Is iteration speed more important than quality?""".splitlines()


def run(graph: Path, home: Path, event: dict[str, str] | None, *words: str) -> tuple[float, str]:
    # A bare environment: no provider credentials, and no settings of the person running this.
    environment = {"MYGRAPH_PATH": str(graph), "HOME": str(home), "LANG": "C.UTF-8"}
    given = json.dumps({"session_id": str(uuid.uuid4()), "cwd": str(home / "p"), **(event or {})})
    command = [MYKG, *(words or ("hook", "claude-code"))]
    started = time.perf_counter()
    said = subprocess.check_output(command, input=given, env=environment, text=True)
    return time.perf_counter() - started, said


def prompt(text: str) -> dict[str, str]:
    return {"hook_event_name": "UserPromptSubmit", "prompt": text}


def timings(graph: Path, home: Path, runs: int) -> None:
    with graph.with_name("notes").joinpath("note-7.md").open() as note:
        label = " ".join(note.readline().split()[:5])
    # The commonest words that are still looked up, with the very commonest.
    common = ". ".join(
        " ".join(WORDS[n : n + 9] + WORDS[n + 1000 : n + 1003]) for n in range(0, 54, 9)
    )
    events = {
        "`mykg summary`": None,
        "Prompt, nothing in common with the graph": prompt(ORDINARY[0]),
        "Prompt, on one claim": prompt(f"What about {label}?"),
        "Prompt, six sentences of common words": prompt(common),
        "Start": {"hook_event_name": "SessionStart", "source": "startup"},
    }
    times: dict[str, list[float]] = {name: [] for name in events}
    spoke = {}
    # In turns, so that other load on the machine falls on all alike.
    for _ in range(runs + 1):
        for name, event in events.items():
            seconds, spoke[name] = run(graph, home, event, *["summary"] * (event is None))
            times[name].append(seconds)
    print("| Process | Median | Least | Said something |\n|---|---|---|---|")
    for name, (_, *seconds) in times.items():
        middle, said = statistics.median(seconds), "yes" if spoke[name] else "no"
        print(f"| {name} | {middle:.2f} s | {min(seconds):.2f} s | {said} |")


def answers(graph: Path, home: Path) -> None:
    for title, prompts in (("Ordinary", ORDINARY), ("On topic", ON_TOPIC)):
        print(f"\n## {title}")
        for text in prompts:
            reply = json.loads(run(graph, home, prompt(text))[1] or "{}")
            lines = reply.get("hookSpecificOutput", {}).get("additionalContext", "").splitlines()
            print(text, *(f"  {line[:170]}" for line in lines if line.startswith("- ")), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--folder", type=Path, default=Path(".bench/hooks"))
    parser.add_argument("--notes", type=Path, help="a folder, all of whose claims are accepted")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home, root = Path(scratch), options.folder.resolve()
        if options.notes:
            run(graph := home / "g.json", home, None, "ingest", options.notes, "--auto-accept-all")
            return answers(graph, home)
        if not (graph := root / str(options.size) / "mykg.json").exists():
            prepare(MYKG, root, options.size)
        run(graph, home, None, "index")
        return timings(graph, home, options.runs)


if __name__ == "__main__":
    main()
