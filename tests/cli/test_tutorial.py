"""The tutorial's commands, as it spells them, print what it shows.

A `text` block holds whole lines, in order, of what the `sh` block before it prints; `…` stands for
anything. Comments in the page give piped `answers`, or `keys` to press at a terminal, and a
`status` other than 0.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from conftest import ROOT, write

PART = re.compile(r"^```(\w*)\n(.*?)\n```$|^<!-- (\w+): ([^\n]*) -->$", re.DOTALL | re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
END = "end of step, with status"


@dataclass
class Step:
    commands: str
    answers: str = ""
    keys: str = ""
    status: str = "0"
    shown: list[str] = field(default_factory=list)

    def script(self):
        answers, commands = self.keys or self.answers.replace(", ", "\n"), self.commands
        if self.keys:
            spawn = f"import pty; pty.spawn(['bash', '-c', {commands!r}])"
            commands = f"TERM=dumb {shlex.join([sys.executable, '-c', spawn])}"
        return (
            f"status=0\n{{\n{commands}\n}} <<'ANSWERS'\n{answers}\nANSWERS\n"
            f'echo "{END} $status"\n'
        )


def steps_of(page):
    steps = []
    for language, block, name, value in PART.findall(page):
        if language == "sh":
            steps.append(Step(block))
        elif language == "text":
            steps[-1].shown += lines_of(block)
        else:
            assert name in ("answers", "keys", "status"), block or name
            setattr(steps[-1], name, value)
    return steps


def lines_of(text):
    """Without indents, the frames of cards, or Windows' own slashes."""
    lines = (
        " ".join(line.strip("│").split())
        for line in _COLOUR.sub("", text).replace("\\", "/").splitlines()
    )
    return [*filter(None, lines)]


def test_the_tutorial_as_it_is_spelt():
    steps = steps_of((ROOT / "docs/tutorial.md").read_text("utf-8"))
    write("tutorial.sh", "trap 'status=$?' ERR\n" + "".join(step.script() for step in steps))
    own_graph = Path(os.environ["MYGRAPH_PATH"])
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.check_output(
        [shutil.which("bash"), "tutorial.sh"],
        env={**os.environ, "PATH": path, "PYTHONUTF8": "1"},
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    *results, _ = re.split(rf"{END} (\d+)\n", printed)
    for step, output, status in zip(steps, results[::2], results[1::2], strict=True):
        said = f"$ {step.commands}\n{output}"
        assert status == step.status and "is not an answer" not in output, said
        rest = iter(lines_of(output))
        for line in step.shown:
            pattern = ".*".join(map(re.escape, line.split("…")))
            assert any(re.fullmatch(pattern, each) for each in rest), f"No {line!r} in:\n{said}"
    assert Path("mykg-tutorial/graph.json").exists()
    assert not own_graph.parent.exists() and not any(map(Path.is_file, Path.home().rglob("*")))


def test_the_readme_opens_with_a_real_answer(mykg):
    step = steps_of((ROOT / "README.md").read_text("utf-8"))[0]
    shutil.copytree(ROOT / "examples/notes", "examples/notes")
    commands = [shlex.split(line, comments=True) for line in step.commands.splitlines()]
    *_, answer = [mykg(*words[1:]).stdout for words in commands]
    rest = iter(lines_of(answer))
    assert step.shown and all(line in rest for line in step.shown), answer
