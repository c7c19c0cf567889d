"""Run the command in a process of its own, forked from one that has the libraries loaded.

Importing them anew for each of some two thousand runs would double the time of the tests.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

LIBRARIES = """mygraph.cli.ingest mygraph.cli.browse mygraph.cli.context mygraph.cli.curate
    mygraph.cli.check mygraph.cli.review mygraph.cli.history mygraph.cli.sync mygraph.cli.search
    mygraph.changes.ingest.run mygraph.changes.ingest.intake mygraph.changes.review.run
    mygraph.changes.curation.check mygraph.changes.curation.curator mygraph.changes.purge.spaces
    mygraph.changes.sync.run mygraph.extract.extractor mygraph.extract.rules.claims
    mygraph.search.searcher mygraph.search.context.briefing mygraph.search.threads.history
    mygraph.sources.markdown mygraph.reports.analytics.audit rich.console
    rich.markdown jsonschema yaml markdown_it jinja2 networkx scipy.sparse.csgraph rdflib
    dulwich.ignore dulwich.config rapidfuzz.distance anthropic openai ollama pytest"""
CAN_FORK = "forkserver" in multiprocessing.get_all_start_methods()
_STREAMS = ("stdin", "stdout", "stderr")


def _main(arguments, env, cwd, folder):
    from mygraph.__main__ import main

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
