"""A project's space: its name, and context that draws on the user's graph too."""

import subprocess
from pathlib import Path

import pytest
from conftest import write

from mygraph import Memory
from mygraph.project import space_of
from mygraph.search.tokens import tokens
from mygraph.server.hub import Hub


def git(folder, *arguments):
    who = ["-c", "user.name=T", "-c", "user.email=t@example.com"]
    subprocess.run(["git", "-C", folder, *who, *arguments], check=True, capture_output=True)


def clone(name, origin):
    git(".", "init", name)
    git(name, "remote", "add", "backup", "https://example.com/other")
    if origin:
        git(name, "remote", "add", "origin", origin)
    return Path(name)


@pytest.mark.parametrize(
    "origin",
    [
        "git@github.com:acme/shop.git",
        "github.com:/acme/shop",
        "https://GitHub.com/Acme/Shop/",
        "https://me:p%40ss@github.com:443/acme/shop.git/",
        "ssh://git@ssh.github.com:443/acme/shop.git",
    ],
)
def test_every_clone_has_one_name(origin):
    # Users' stores hold this name: it must never change.
    assert space_of(clone("any name", origin)) == "shop-81c0f055"


def test_what_tells_projects_apart():
    origins = ["git@github.com:acme/shop", "git@github.com:b/shop", "git@gitlab.com:acme/shop", ""]
    folders = [clone(f"{number}/shop", origin) for number, origin in enumerate(origins)]
    folders += [folders[0] / "web" / "API", Path("shop"), Path("成都 " + "x" * 80), Path("+")]
    names = [*map(space_of, folders)]
    assert len({*names}) == len(names) and names[4].startswith("shop-web-api-")
    for name in names:
        Memory.open("g.json", space=name)


@pytest.mark.parametrize("origin", ["git@github.com:acme/shop.git", ""])
def test_a_worktree_is_its_project_and_a_submodule_is_its_own(origin):
    shop, library = clone("shop", origin), clone("library", "")
    for folder in (shop, library):
        git(folder, "commit", "--allow-empty", "-m", "First")
    git(shop, "worktree", "add", "../branch")
    assert space_of(Path("branch")) == space_of(shop)
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", library.resolve(), "vendor")
    git(shop / "vendor", "remote", "set-url", "origin", "https://example.com/a/library")
    assert space_of(shop / "vendor") == space_of(clone("alone", "git@example.com:a/library.git"))


def test_the_flag_the_projects_file_and_the_home_folder(mykg, monkeypatch):
    def space():
        return mykg.json("config", "--project")["settings"]["space"]["value"]

    assert mykg("context", "--project").stderr == "" and not mykg.path.parent.exists()
    assert "--space" in mykg("--project", "summary", "--space", "a", status=2).stderr
    monkeypatch.setenv("MYGRAPH_SPACE", "other")
    assert space() == space_of(Path())
    write(".mykg.toml", 'space = "ours"')
    mykg("allow")
    assert space() == "ours"
    monkeypatch.chdir(Path.home())
    assert space() == "default"


def test_context_draws_on_both_graphs_within_one_budget(mykg):
    for flags, name in (((), "mine"), (("--project",), "ours")):
        text = "".join(f"Decision: paint {name} wall {n} blue\n\n" for n in range(15))
        note = write(f"{name}.md", f"{text}The {name} ladder is too short to reach any gutter.")
        mykg("ingest", note, "--auto-accept-all", *flags)
    assert "ours" not in mykg("context").stdout
    for query in ((), ("paint", "wall")):
        shown = mykg("context", "--project", "--budget", 400, *query).stdout
        ours, _, mine = shown.partition("(all my projects)")
        assert "(this project)" in ours and "ours wall" in ours and "mine wall" not in ours
        assert "mine wall" in mine and tokens(shown) <= 400
    passages = mykg.json("context", "--project", "ladder")["passages"]
    assert {(p["source"], p["scope"]) for p in passages} == {
        ("ours.md", "project"), ("mine.md", "user"),
    }  # fmt: skip
    with Hub(str(mykg.path), space_of(Path()), {}, "direct", [], {}, is_project=True) as hub:
        with hub.graph() as graph:
            memory = Memory(graph)
            assert {section.scope for section in memory.context().sections} == {"project", "user"}
        with hub.graph("default") as graph:
            memory = Memory(graph)
            assert "ours" not in str(memory.context())
