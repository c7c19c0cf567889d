"""Review at a terminal: show a step, take a key."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from rich.console import Group, RenderableType
from rich.control import Control
from rich.panel import Panel
from rich.segment import ControlType
from rich.table import Table
from rich.text import Text

from mygraph.changes.review.cards import ReviewCard
from mygraph.changes.review.session import Review
from mygraph.changes.review.step_cards import (
    MARKUP_TITLE,
    ItemClaims,
    StepCard,
    StepClaim,
    markup_summary,
)
from mygraph.changes.review.steps import PlacedClaim, Step
from mygraph.changes.review.suggestions import SuggestedLink
from mygraph.changes.review.walk import Walk
from mygraph.cli.cards import CandidatePrompt
from mygraph.cli.output import type_colour
from mygraph.cli.terminal import read_answer, single_keys
from mygraph.core.candidates import Tie
from mygraph.core.commands import command_line
from mygraph.core.errors import InputError
from mygraph.core.printing import counted, one_line, without_addresses
from mygraph.core.proof.normalise import strip_markup
from mygraph.core.vocabulary import ACCEPT, ANSWERS, REJECT, TASK, UNDATED
from mygraph.core.words import content_words, has_phrase, phrase
from mygraph.store.inbox import InboxRow
from mygraph.store.tally import MARKUP

_PAUSE_AFTER = 20  # steps
_WIDTH, _LINE_AROUND = 110, 90
_UP_AND_ERASE = ((ControlType.CURSOR_UP, 1), (ControlType.ERASE_IN_LINE, 2))
_WORDS_OF_A_MARKER = 4
_BULLET = re.compile(r"^\s*(?:[-*+>#]+ |\d+[.)] |\[.\] )*")
_HELP = """A number switches that claim off or on.
  When you accept, the claims that are off are rejected, and are not proposed again.
  What you skip stays in the inbox. Quitting saves your answers so far.
  Press i to go through these one by one, with keys for a whole type or file."""


class StepPrompt(CandidatePrompt):
    """Takes the owner through a review's steps."""

    def __call__(self, review: Review) -> None:
        walk, paused_at = Walk(review), 0
        self._switched: dict[InboxRow, bool] = {}  # whether the owner has a claim off
        with suppress(KeyboardInterrupt), single_keys():
            while step := walk.step():
                at = walk.position
                is_first_old = at and step.is_old and not walk.steps[at - 1].is_old
                if at > paused_at and (is_first_old or at >= paused_at + _PAUSE_AFTER):
                    paused_at = at
                    if not self._goes_on(walk):
                        break
                if not self._take(walk, step):
                    break
        walk.advance()  # So that the links of what was kept inside a step go with it.

    def _take(self, walk: Walk, step: Step) -> bool:
        """Show a step, and act on the next answer that means something. False if it is to stop."""
        card = None if step.kind == MARKUP else walk.card(step)
        height = len(self.console.render_lines(self._view(walk, step, card)))
        # One key accepts all of it, so all of it must be on the screen.
        if card and height >= self.console.height and len(step.claims) > 1:
            walk.halve(step)
            return True
        self.console.print(self._view(walk, step, card))
        numbered = {str(at): claim for at, claim in enumerate(step.claims if card else (), 1)}
        while (key := read_answer()) not in (None, "q"):
            if claim := numbered.get(str(key)):
                self._switched |= dict.fromkeys(claim.group.rows, not self._is_off(claim))
                if 0 < height < self.console.height:  # It is drawn again in its place.
                    self.console.control(Control(*(_UP_AND_ERASE * height)))
                self.console.print(view := self._view(walk, step, card))
                height = len(self.console.render_lines(view))
                continue
            try:
                return self._act_on_step(walk, step, card, str(key))
            except InputError as error:
                self.tell(str(error), "yellow")
                height = 0
                if walk.step() != step:
                    return True
        return False

    def _is_off(self, claim: PlacedClaim) -> bool:
        """At first, only if every note that made it has lost the words."""
        return self._switched.get(claim.row, len(claim.group.gone) == len(claim.group.rows))

    def _off(self, step: Step) -> set[int]:
        claims = step.claims if step.kind != MARKUP else ()
        return {number for number, claim in enumerate(claims, 1) if self._is_off(claim)}

    def _act_on_step(self, walk: Walk, step: Step, card: StepCard | None, key: str) -> bool:
        if key in ("a", "y", "u", "w") and card:
            off = self._off(step)
            if (ties := self._ties(card, off)) is None:
                return False
            walk.decide(step, off, ties)
            rejected = f", rejected {len(off)}" if off else ""
            self.tell(f"accepted {len(step.claims) - len(off):,}{rejected}\n", "dim")
        elif key in ("a", "y"):
            self.tell(f"accepted {walk.decide_all(step, ACCEPT):,}\n", "dim")
        elif key in ("r", "n"):
            self.tell(f"rejected {walk.decide_all(step, REJECT):,}\n", "dim")
        elif key == "s":
            walk.skip(step)
            self.tell("skipped: it stays in the inbox\n", "dim")
        elif key == "b":
            if not walk.back():
                raise InputError("This is the first step.")
            self.tell("took back the last answer\n", "dim")
        elif key == "i" or (key in ("e", "m") and card):
            self._look_inside(walk, step, card, key)
        else:
            raise InputError(f"Press one of the keys above. {_HELP}")
        return True

    def _look_inside(self, walk: Walk, step: Step, card: StepCard | None, key: str) -> None:
        if key == "i" or not card:
            self.one_by_one(walk.look_inside(step.claims), leaving="back to the step")
        elif one := walk.look_inside([self._which(step, card, key)]).step():
            self.tell(self.act(walk.review, one.card, key) + "\n", "dim")
        if all(row.verdict for row in step.rows):
            walk.advance()

    def _which(self, step: Step, card: StepCard, key: str) -> PlacedClaim:
        numbers = [each.number for each in card.claims if key != "m" or each.card.like]
        if len(numbers) > 1:
            self.tell("Which claim? Press its number.", "bold")
            answer = read_answer()
            numbers = [number for number in numbers if str(number) == answer]
        if not numbers:
            raise InputError("No claim was chosen.")
        return step.claims[numbers[0] - 1]

    def _ties(self, card: StepCard, off: Collection[int]) -> dict[int, Tie] | None:
        """Ask about each claim that seems to replace or answer another. None if the owner quits."""
        ties, dropped = {}, {each.card.id for each in card.claims if each.number in off}
        for claim in (each for each in card.claims if each.number not in off):
            for offer in (o for o in claim.card.offers if o.other.id not in dropped):
                if (answer := self._ask(_question(claim, offer), also="b")) is None:
                    return None
                if answer == "b":
                    raise InputError("Nothing is decided yet.")
                if answer == "y":
                    ties[claim.number] = offer.tie
                    dropped.add(offer.tie.dst)
                    break
        return ties

    def _goes_on(self, walk: Walk) -> bool:
        left = [step for step in walk.steps[walk.position :] if step.kind != MARKUP]
        claims = [claim for step in walk.steps for claim in step.claims if step.kind != MARKUP]
        recent = sum(len(step.claims) for step in left if not step.is_old)
        old = sum(len(step.claims) for step in left if step.is_old)
        told = f"You have seen {len(claims) - recent - old:,} of {counted(len(claims), 'claim')}"
        if recent:
            steps = counted(sum(not step.is_old for step in left), "step")
            told += f". The other recent ones take {steps} more."
        else:
            told += (
                ". The rest has not come up in the last three months of your notes. It can wait, "
                f"since `{command_line('context')}` finds its text anyway."
            )
        return self._ask(f"{told} Go on?") == "y"

    def _ask(self, question: str, also: str = "q") -> str | None:
        self.tell(f"{question} [y/n]", "bold")
        while (answer := read_answer()) not in ("y", "n", "q", also, None):
            self.tell("Press y or n.", "yellow")
        return None if answer == "q" else answer

    def _view(self, walk: Walk, step: Step, card: StepCard | None) -> Group:
        off = self._off(step)
        number = sum(not each.is_continued for each in walk.steps[: walk.position + 1])
        total = sum(not s.is_continued for s in walk.steps if step.is_old or not s.is_old)
        place = f"{number}/{total}, continued" if step.is_continued else f"{number}/{total}"
        title = card.title if card else MARKUP_TITLE
        heading = Text.assemble((f"{place} ", "dim"), (one_line(title, 90), "bold"))
        is_marked = not self.console.color_system
        rows = [*_rows(card, off, is_marked)] if card else [*map(_line, markup_summary(step))]
        width = min(self.console.width, _WIDTH)
        panel = Panel(
            Group(*rows), title=heading, title_align="left", border_style="dim", width=width
        )
        return Group(panel, _keys(step, card, off, width))


def _rows(card: StepCard, off: Collection[int], is_marked: bool) -> Iterator[RenderableType]:
    if card.facts:
        yield _line(card.facts, "dim")
    history, seen = [*card.history], card.title
    for number, item in enumerate(card.items):
        while history and history[0].day <= item.day:
            yield _line(f"{history[0].day}  {history.pop(0).text}", "dim", is_cut=True)
        if number or card.facts:
            yield ""
        yield _item_heading(card, item)
        table = Table.grid(padding=(0, 1), expand=True)
        for width in (3, 9, None):
            table.add_column(width=width, ratio=None if width else 1)
        seen += f" {item.subject}"
        for claim in item.claims:
            if above := _line_above(claim.card, seen):
                table.add_row("", "", _line(above, "dim", is_cut=True))
            seen += "".join(f" {quote.excerpt}" for quote in claim.card.quotes[:1])
            kind, is_off = _kind(claim.card), claim.number in off
            table.add_row(
                Text(f"{claim.number} {'✗' if is_off else '✓'}", "red" if is_off else "bold green"),
                Text(kind, "dim" if is_off else type_colour(claim.card.type)),
                Group(*_claim_lines(claim, f"{card.title} {item.subject}", is_off, is_marked)),
            )
        yield table
        if item.later:
            yield _line(f"later, {item.later.day}: {item.later.text}", "dim", is_cut=True)
    yield from (_line(f"{each.day}  {each.text}", "dim", is_cut=True) for each in history)


def _item_heading(card: StepCard, item: ItemClaims) -> Text:
    place = next((quote.place for quote in item.claims[0].card.quotes), "")
    if card.title in place:
        place = place.removeprefix(card.title).replace(":", "line ", 1)
    if (day := item.day or UNDATED) not in card.title + place:
        place += f", {day}"
    subject = "" if item.subject == card.title else one_line(without_addresses(item.subject), 85)
    return Text.assemble((subject + "  " * bool(subject), "bold"), (one_line(place), "dim"))


def _line_above(card: ReviewCard, seen: str) -> str:
    """What led up to a claim in its item, unless the reader has just read that."""
    for quote in card.quotes[:1]:
        *lines, own = quote.before.split("\n")
        for line in [line for line in lines if line.strip()][-1:]:
            said, indent = _shown(line), len(line) - len(line.lstrip())
            # A list of actions has no story, and the first of the lines may be cut.
            is_aside = line.startswith("…") or "[" in own or not quote.headings
            is_of_item = not is_aside and indent <= len(own) - len(own.lstrip())
            if is_of_item and len(content_words(without_addresses(said)) - content_words(seen)) > 2:
                return said
    return ""


def _claim_lines(claim: StepClaim, subject: str, is_off: bool, is_marked: bool) -> Iterator[Text]:
    """The label is given only where it says more than the subject and the quote do."""
    card, style = claim.card, "dim strike" if is_off else ""
    quote = next(iter(card.quotes), None)
    said = _shown(quote.excerpt) if quote else ""
    if not quote or card.warnings or not _is_as_quoted(card.label, said, subject):
        yield _line(card.label, style or "bold")
        style = style or "dim"
    if quote:
        before = _shown(quote.before.rpartition("\n")[2])
        after = _shown(quote.after.partition("\n")[0])
        before = f"…{before[-_LINE_AROUND:]}" if len(before) > _LINE_AROUND else before
        said = f"“{said}”" if style == "dim" or (is_marked and (before or after)) else said
        around = one_line(after, _LINE_AROUND)
        yield Text.assemble(
            (f"{before} " * bool(before), "dim"), (said, style or "bold"), (f" {around}", "dim")
        )
    if card.body:
        yield _line(card.body, "dim")
    shown = content_words(f"{subject} {said} {card.label} {' '.join(card.details)}")
    links = [link for link in claim.links if not _is_evident(link, shown)]
    links += [
        *(f"also “{alias}”" for alias in card.aliases),
        *(f"#{t}" for t in card.tags if t != TASK),
    ]
    notes = [f"in {len(card.sources)} notes"] if len(card.sources) > 1 else []
    if facts := [*card.details, *links, *notes, *card.effects]:
        yield _line("; ".join(facts), "cyan")
    yield from (_line(f"! {doubt.detail}", "yellow") for doubt in card.warnings)
    yield from (
        _line(f"≈ similar to “{one_line(node.label, 150)}”", "cyan") for node in card.like[:1]
    )


def _is_as_quoted(label: str, quote: str, subject: str) -> bool:
    """Whether the label is the subject, and then the quote's words in order, less a marker."""
    before, _, own = label.rpartition(": ")
    words, said = phrase(own), phrase(without_addresses(quote))
    is_whole = has_phrase(said, words) and said.count(" ") - words.count(" ") <= _WORDS_OF_A_MARKER
    return is_whole and content_words(before) <= content_words(f"{subject} {quote}")


def _is_evident(link: str, shown: set[str]) -> bool:
    """That a claim is about its subject, or involves its owner, needs no line."""
    kind, _, name = link.partition(" ")
    return kind in ("about", "involves") and content_words(name) <= shown


def _kind(card: ReviewCard) -> str:
    return TASK if TASK in card.tags else card.type[:9]


def _shown(raw: str) -> str:
    return one_line(strip_markup(_BULLET.sub("", raw)))


def _line(text: str, style: str = "", *, is_cut: bool = False) -> Text:
    return Text(one_line(text), style, no_wrap=is_cut, overflow="ellipsis" if is_cut else "fold")


def _question(claim: StepClaim, offer: SuggestedLink) -> str:
    other = f"“{one_line(offer.other.label, 150)}” ({offer.other_day})"
    verb = "answer" if offer.tie.type == ANSWERS else "replace"
    if offer.tie.src == claim.card.id:
        return f"Does claim {claim.number} {verb} {other}?"
    return f"Does {other} {verb} claim {claim.number}?"


def _keys(step: Step, card: StepCard | None, off: Collection[int], width: int) -> Text:
    count = len(step.claims)
    keep = (
        f"accept {count - len(off)}, reject {len(off)}" if off else "accept" + " all" * (count > 1)
    )
    keys = {"a": keep, "r": "reject" + " all" * (count > 1)}
    if card and (count > 1 or off):
        keys["1" if count == 1 else f"1-{count}"] = "off/on"
    if card:
        keys["e"] = "edit"
    if card and any(each.card.like for each in card.claims):
        keys["m"] = "merge"
    moves = {"i": "one by one", "s": "skip", "b": "back", "q": "quit"}
    rows = [
        Text.assemble(*(part for key in row for part in ((f"  {key}", "bold"), f" {row[key]}")))
        for row in (keys, moves)
    ]
    return Text("" if sum(map(len, rows)) < width else "\n").join(rows)
