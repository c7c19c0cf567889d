import random
import sys
from dataclasses import astuple
from pathlib import Path

import pytest
from conftest import candidates, graph_file, node, store_of, write

from mygraph import MykgError
from mygraph.changes.curation.curator import Curator
from mygraph.reports.analytics import clusters, snippets, topics
from mygraph.reports.analytics.background import with_background
from mygraph.reports.analytics.snapshot import load
from mygraph.reports.analytics.topics import find_topics
from mygraph.search import lookup

SUBJECTS = {
    "sourdough starter": "flour oven crust dough yeast loaf",
    "marathon training": "shoes pace knee tempo miles stretch",
    "tomato seedlings": "compost soil greenhouse frost mulch prune",
}


def sentence(subject, rng):
    return f"The {subject} and the {', '.join(rng.sample(SUBJECTS[subject].split(), 4))}."


def journal(name="2024-{:02}-01"):
    """Bread gives way to running in September. The garden goes on."""
    rng = random.Random(0)
    bread, running, garden = SUBJECTS
    for month in range(1, 13):
        subjects = [running if month > 8 else bread, garden] * 2
        text = "".join(f"# {n}\n\n{sentence(s, rng)}\n\n" for n, s in enumerate(subjects))
        write(f"notes/{name.format(month)}.md", text)
    return "notes"


def test_stored_notes_get_named_topics_with_trends(mykg, memory):
    memory.add(journal())
    found = find_topics(store_of(memory))
    assert astuple(found.period) == ("2024-09-01", "2024-12-01", 16, 32)
    assert [(t.keywords[0], t.size, *astuple(t.trend)) for t in found.topics] == [
        ("tomato seedlings", 24, "steady", 0.5, 0.5),
        ("sourdough starter", 16, "fading", 0.5, 0),
        ("marathon training", 8, "growing", 0, 0.5),
    ]
    examples = found.topics[2].examples
    assert len({example.source for example in examples}) == 3
    for example in examples:
        assert Path(example.path).read_text().split("\n")[example.line - 1] == example.text
    shown = mykg("topics", "--limit", 2, "--days", 31).stdout
    assert "2024-11-01 to 2024-12-01" in shown
    assert "(16 snippets in 8 sources) fading, 40.0% to 0.0%" in shown
    assert "and 1 smaller topic" in shown
    assert find_topics(store_of(memory), days=10**9).period is None


def test_a_short_lived_template_and_the_people_are_no_topics(memory):
    folder = Path(journal())
    for number, note in enumerate(sorted(folder.iterdir())):
        parts = [note.read_text(), "# Present\n\n- Zoë Marsh\n- Ian Cole\n"]
        if number < 5:
            parts += [f"# Archive {'ABCDE'[number]}\n\nOld minutes are kept in drawer {number}.\n"]
        parts += [f"# {'FGHIJKLMNOPQ'[number]}\n\n{'Zoe, ' * number}Ian and Zoe.\n"]
        note.write_text("\n".join(parts), "utf-8")
    memory.add(folder)
    assert sorted(t.keywords[0] for t in find_topics(store_of(memory)).topics) == sorted(SUBJECTS)


def test_a_heading_over_other_subjects_in_a_third_of_the_notes_is_no_topic(memory):
    rng = random.Random(0)
    for day in range(1, 25):
        under = [f"### {name}\n\n{sentence(name, rng)} Club news." for name in SUBJECTS]
        plain = [sentence(name, rng) for name in SUBJECTS][day % 3]
        parts = [f"# Day {day}", "## Club news", *under] if day <= 8 else [plain]
        note = write(f"notes/2024-01-{day:02}.md", "\n\n".join(parts) + "\n")
        if day == 1:
            named = candidates([node("topic:club-news", "Club news", "Club news")], [])
            memory.ingest(note, candidates_file=named, accept="all")
    memory.add("notes")
    store = store_of(memory)
    assert sorted(t.keywords[0] for t in find_topics(store).topics) == sorted(SUBJECTS)
    assert store.read(lambda g: with_background(g, load(g))).background == {"topic:club-news"}


def test_a_large_memory_is_sampled_and_an_undated_one_has_no_trends(memory, monkeypatch):
    memory.add(journal("note {}"))
    monkeypatch.setattr(topics, "MOST_SNIPPETS", 40)
    found = find_topics(store_of(memory))
    assert (found.snippets, found.sampled, found.period) == (48, 40, None)
    assert {t.keywords[0]: t.trend for t in found.topics} == dict.fromkeys(SUBJECTS)
    assert found == find_topics(store_of(memory))


def test_the_words_of_a_forgotten_claim_are_passed_over(memory):
    note = write("plan.md", "The loaf rose well.\n\nDecision: sell the bakery in May.\n")
    memory.ingest(note, accept="all")
    Curator(store_of(memory)).forget([lookup.nodes(store_of(memory), "decision")[0].id])
    found = store_of(memory).read(lambda graph: snippets.sample(graph, 10)).snippets
    assert [snippet.text for snippet in found] == ["The loaf rose well."]


def test_claims_without_notes_are_clustered(mykg, memory):
    rng = random.Random(0)
    labels = {f"idea:{s[0]}{n}": sentence(s, rng) for s in SUBJECTS for n in range(6)}
    graph_file(mykg.path, [], labels, **{"idea:s0": {"status": "retracted"}})
    found = {
        t.keywords[0]: (t.size, t.examples[0].claim[:6])
        for t in find_topics(store_of(memory)).topics
    }
    assert found == {s: (6 - (s[0] == "s"), f"idea:{s[0]}") for s in SUBJECTS}


def test_chinese_and_japanese_names_are_whole_words(memory, monkeypatch):
    texts = {
        "机器学习": ["今天的机器学习，{}很难。", "模型 训练 数据 梯度 参数"],
        "红烧肉": ["我在做红烧肉，要{}。", "酱油 冰糖 料酒 生姜 小火"],
        "データベース": ["データベースの{}について。", "索引 移行 障害 複製 設計"],
    }
    for name, (frame, words) in texts.items():
        for n, word in enumerate(words.split() * 2):
            write(f"notes/{len(name)}{n}.md", frame.format(word) + "。" * n)
    memory.add("notes")
    for seed in range(40):  # Each rounds in its own way, as processors do.
        monkeypatch.setattr(clusters, "SEED", seed)
        found = find_topics(store_of(memory)).topics
        assert sorted(topic.keywords[0] for topic in found) == sorted(texts)
        assert all(8 <= topic.size <= 10 for topic in found)


def test_empty_and_tiny_memories(mykg, memory):
    assert "Your memory is empty" in mykg("topics").stdout
    memory.add(write("a.md", "One thought."))
    found = mykg.json("topics")
    assert (found["topics"], found["unclustered"], found["period"]) == ([], 1, None)
    for n in range(9):
        memory.add(write(f"folder{n}/a.md", f"The same thought, {n}."))
    assert find_topics(store_of(memory)).snippets == 10


def test_the_missing_extra_is_named(memory, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(MykgError, match="the topics extra"):
        find_topics(store_of(memory))
