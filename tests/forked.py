"""Run the command in a process of its own, forked from one that has the libraries loaded.

Importing them anew for each of some two thousand runs would double the time of the tests.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

LIBRARIES = """mygraph.cli.ingest mygraph.changes.ingest.intake mygraph.extract.extractor
    mygraph.changes.curation.check typer._adapters rich.console rich.markdown jsonschema yaml
    markdown_it jinja2 networkx scipy.sparse.csgraph rdflib anthropic openai ollama pytest"""
CAN_FORK = "forkserver" in multiprocessing.get_all_start_methods()
_STREAMS = ("stdin", "stdout", "stderr")


def _main(arguments, env, cwd, folder):
    from mygraph.cli import main

    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    for number, name in enumerate(_STREAMS):
        os.dup2(os.open(Path(folder, name), os.O_RDWR | os.O_CREAT), number)
        mode = "w" if number else "r"
        setattr(sys, name, open(number, mode, encoding="utf-8", closefd=False))  # noqa: SIM115
    sys.argv = ["mykg", *arguments]
    main()


def run(arguments, answers, env):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(LIBRARIES.split())
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "stdin").write_bytes(answers.encode(errors="replace"))
        process = context.Process(target=_main, args=(arguments, env, Path.cwd(), folder))
        process.start()
        process.join()
        out, err = (Path(folder, name).read_text("utf-8", "replace") for name in _STREAMS[1:])
    return subprocess.CompletedProcess(arguments, process.exitcode, out, err)
