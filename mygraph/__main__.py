"""The `mykg` script. A hook runs on every prompt, so it does not wait for the command line."""

import gc
import sys


def main() -> None:
    # Modules and a loaded graph are many objects and no garbage. Looking for some is slow.
    gc.set_threshold(200_000)
    arguments = sys.argv[1:]
    if _command(arguments) == "hook" and not {"-h", "--help"} & {*arguments}:
        from mygraph.assistants.hooks.run import run

        arguments.remove("hook")
        run(arguments)

    from mygraph.cli import main as run_command

    try:
        run_command()
    finally:
        gc.freeze()  # Python would search them all once more on its way out.


def _command(arguments: list[str]) -> str:
    for before, word in zip(["", *arguments], arguments, strict=False):
        if not word.startswith("-") and before not in ("--graph", "--space"):
            return word
    return ""


if __name__ == "__main__":
    main()
