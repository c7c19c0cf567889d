"""Review one claim at a time: show a card, take a key."""

import re
import shutil
import textwrap
from contextlib import suppress

from rich.console import Console, Group, RenderableType
from rich.panel import Panel
from rich.text import Text

from mygraph.changes.review.cards import GONE, QuoteInContext, ReviewCard
from mygraph.changes.review.pending import LostQuotes, OpenProposal, UnreviewedClaim
from mygraph.changes.review.session import CARD, KIND, SOURCE, Review, ReviewStep, SecondLook
from mygraph.changes.review.suggestions import SuggestedLink, own_tie
from mygraph.cli.output import dim, say, styled, type_colour, warn
from mygraph.cli.terminal import at_terminal, edit_text, read_answer, single_keys
from mygraph.core.errors import InputError
from mygraph.core.printing import counted, one_line, printable
from mygraph.core.vocabulary import ACCEPT, ACCEPTED, ANSWERS, REJECT, SUPERSEDES

_VERDICTS = {
    "a": (ACCEPT, CARD),
    "r": (REJECT, CARD),
    "A": (ACCEPT, KIND),
    "R": (REJECT, KIND),
    "F": (ACCEPT, SOURCE),
    "X": (REJECT, SOURCE),
}
_TIES = {"u": SUPERSEDES, "w": ANSWERS}
# A script reads better with words.
_WORDS = {
    **{word: word[0] for word in ("accept", "reject", "edit", "merge", "skip", "back", "quit")},
    "supersede": "u",
    "answer": "w",
    "y": "a",
    "yes": "a",
    "n": "r",
    "no": "r",
    **{f"{verdict} {scope}": key for key, (verdict, scope) in _VERDICTS.items()},
}
_KNOWN = {*_VERDICTS, *_WORDS.values()}
_HELP = """A rejected claim is not proposed again from that note. A skipped one waits for
  `mykg review`. Capital keys leave out what you skipped. A and F also leave out any claim with
  a warning. Quitting saves your answers so far."""
_FULL_QUOTES, _DERIVED_QUOTES = 2, 6
_LINK_TARGET = re.compile(r"(?<=\]\()https?://[^\s)]{30,}")
# For a second look. Review's own keys for a verdict work there too. None skips.
_AGAIN = {
    **dict.fromkeys(("k", "keep", "a", "accept"), ACCEPT),
    **dict.fromkeys(("d", "drop", "r", "reject"), REJECT),
    **dict.fromkeys(("s", "skip")),
}
_AGAIN_FOR_ALL = {
    **dict.fromkeys(("K", "keep all"), ACCEPT),
    **dict.fromkeys(("D", "drop all"), REJECT),
    **dict.fromkeys(("S", "skip all")),
}
_TITLES = {
    LostQuotes: "Gone from its note",
    OpenProposal: "Proposed",
    UnreviewedClaim: "Unreviewed",
}
_IN_BULK = {
    LostQuotes: "K keeps all these claims. D retracts those that have no other quote.",
    OpenProposal: "K carries out every proposal, read or not.",
    UnreviewedClaim: "K accepts all that assistants and imports wrote, read or not. D retracts it.",
}
_LOST_QUOTES_SHOWN = 5


class CandidatePrompt:
    """Takes the owner through a review's candidates."""

    def __init__(self, *, to_stderr: bool) -> None:
        self.console = Console(stderr=to_stderr, highlight=False, markup=False, emoji=False)
        self._failed_edits: dict[str, str] = {}  # by card, so that one slip does not cost an edit

    def __call__(self, review: Review) -> None:
        with suppress(KeyboardInterrupt), single_keys():
            self.one_by_one(review, leaving="quit")

    def one_by_one(self, review: Review, *, leaving: str) -> None:
        """`leaving` says what `q` does."""
        while step := review.step():
            self.console.print(_panel(step, self.console), _keys(step, leaving))
            if not self._answer(review, step.card):
                break

    def _answer(self, review: Review, card: ReviewCard) -> bool:
        """Act on the next answer that means something. False if it is to stop."""
        while (answer := read_answer()) is not None:
            key = _WORDS.get(answer.lower(), answer)
            if key == "q":
                break
            if key not in _KNOWN and not at_terminal():
                # Going on would give each later answer to the wrong card.
                warn(f"{one_line(key, 20)!r} is not an answer, so review stops here.")
                break
            try:
                self.tell(self.act(review, card, key) + "\n", "dim")
            except InputError as error:
                self.tell(str(error), "yellow")
            else:
                return True
        return False

    def act(self, review: Review, card: ReviewCard, key: str) -> str:
        if key in _VERDICTS:
            verdict, scope = _VERDICTS[key]
            decided = f"{review.decide(verdict, scope):,}"
            return f"{verdict}ed" if scope == CARD else f"{verdict}ed {decided} of this {scope}"
        if key in _TIES:
            offer = next((o for o in card.offers if o.tie.type == _TIES[key]), None)
            if not offer:
                raise InputError("That key does not apply to this claim.")
            review.decide(ACCEPT, tie=offer.tie)
            return f"accepted: {offer.tie.src} {offer.tie.type} {offer.tie.dst}"
        if key == "s":
            review.skip()
            return "skipped: it stays in the inbox"
        if key == "b":
            if not review.back():
                raise InputError("This is the first one.")
            return "took back the last answer"
        if key == "m":
            if not card.like:
                raise InputError("The graph has nothing like this to merge it into.")
            review.same_as(card.like[0])
            review.decide(ACCEPT)
            return f"accepted as more evidence for {card.like[0].id}"
        if key == "e":
            text = self._failed_edits.get(card.key) or review.editable()
            self._failed_edits[card.key] = edit_text(text)
            try:
                review.edit(self._failed_edits[card.key])
            except InputError as error:
                raise InputError(f"{error} Press e to go on with your edit.") from None
            del self._failed_edits[card.key]
            return "edited, and checked against its quote again"
        raise InputError(f"Press one of the keys above. {_HELP}")

    def tell(self, message: str, style: str) -> None:
        self.console.print(Text(f"  {printable(message)}", style))


def _panel(step: ReviewStep, console: Console) -> Panel:
    card, candidate = step.card, step.candidate
    rows: list[RenderableType] = []
    if node := candidate.node:
        rows.append(Text(one_line(node.label), "bold"))
        rows += [Text(printable(node.body))] if node.body else []
        extras = [*(f"also “{alias}”" for alias in node.aliases), *(f"#{t}" for t in node.tags)]
        rows.append(Text(one_line("  ".join([node.id, *extras])), "dim", overflow="fold"))
        rows += [Text(one_line(detail), "cyan") for detail in card.details]
    else:
        src, dst = (Text(one_line(label), "bold") for label in (card.link[0], card.link[2]))
        rows.append(Text.assemble(src, (f"\n  {candidate.type} → ", "blue"), dst))
    if candidate.is_derived:
        reason = f"No note states this link. {candidate.edges[0].rationale}"
        rows.append(Text(one_line(reason), "cyan"))
    in_full = _DERIVED_QUOTES if candidate.is_derived else _FULL_QUOTES
    for cited in card.quotes[:in_full]:
        rows += ["", *_in_surroundings(cited, marked=not console.color_system)]
    if others := card.quotes[in_full:]:
        places = ", ".join(s.place for s in others)
        rows += [
            "",
            Text(one_line(f"Quoted in {counted(len(others), 'more place')}: {places}", 300), "dim"),
        ]
    notes = [Text(printable(f"! {d.reason}: {d.detail}"), "yellow") for d in card.warnings]
    if step.known:
        wording = one_line(f"{step.known.label}: {step.known.body}".strip(": "), 300)
        notes.append(Text(f"= Adds evidence to “{wording}”, which keeps its wording.", "cyan"))
        if step.known.status != ACCEPTED:
            notes.append(Text(one_line(f"= That claim is {step.known.status}."), "yellow"))
    if own_tie(candidate):
        notes.append(Text("↺ Accepting it marks the second claim as replaced.", "magenta"))
    notes += [_offered(offer, card) for offer in card.offers]
    notes += [Text(one_line(f"≈ Similar to “{n.label}” ({n.id})"), "cyan") for n in card.like]
    colour = type_colour(candidate.type)
    title = Text.assemble(
        (f"{step.position}/{step.total} ", "dim"),
        (
            candidate.type if node else "derived link" if candidate.is_derived else "link",
            f"bold {colour}",
        ),
        (f" {candidate.confidence} confidence", "dim"),
    )
    content = Group(*rows, *([""] if notes else []), *notes)
    width = min(console.width, 110)
    return Panel(content, title=title, title_align="left", border_style=colour, width=width)


def _in_surroundings(cited: QuoteInContext, *, marked: bool) -> list[Text]:
    place = Text(one_line(cited.place), "underline")
    said = f"{cited.speaker} {'' if cited.date in cited.place else cited.date}".strip()
    where = one_line(" › ".join(cited.headings[-2:]), 60), one_line(said)
    heading = Text.assemble(place, ("  " + " · ".join(filter(None, where)), "dim"))
    # Without colour the quote needs marks to stand out.
    quote = f">>>{cited.excerpt}<<<" if marked else cited.excerpt
    whole = textwrap.dedent("\0".join((cited.before, quote, cited.after)).expandtabs(4))
    whole = re.sub(r"\n\s*\n", "\n", _LINK_TARGET.sub("…", whole).strip("\n"))
    before, quote, after = (printable(part) for part in (*whole.split("\0"), "", "")[:3])
    lines = [heading, Text.assemble((before, "dim"), (quote, "bold reverse"), (after, "dim"))]
    if cited.reply and cited.reply[:40] not in after:
        lines.append(Text(f"You replied: {one_line(cited.reply, 300)}", "yellow"))
    return lines


def _offered(offer: SuggestedLink, card: ReviewCard) -> Text:
    is_ours = offer.tie.src == card.id
    verbs = (
        ("answer", "be answered by") if offer.tie.type == ANSWERS else ("reverse", "be reversed by")
    )
    other = f"“{one_line(offer.other.label, 150)}” ({offer.other_day})"
    return Text(one_line(f"↺ Seems to {verbs[not is_ours]} {other}. {offer.reason}"), "magenta")


def _keys(step: ReviewStep, leaving: str) -> Text:
    card = step.card
    single = {"a": "accept", "r": "reject", "e": "edit", "s": "skip", "b": "back", "q": leaving}
    if card.like:
        single["m"] = "merge into the similar claim"
    origin = "discover" if step.candidate.is_derived else card.quotes[0].source
    many = {
        "A/R": f"accept/reject all {step.left_of_kind:,} of type {step.candidate.type}",
        "F/X": f"all {step.left_in_source:,} from {one_line(origin, 40)}",
    }
    meanings = {
        SUPERSEDES: "accept, replacing the older claim",
        ANSWERS: "accept, and close the question",
    }
    offered = {offer.tie.type for offer in card.offers}
    ties = {key: meanings[kind] for key, kind in _TIES.items() if kind in offered}
    text = Text()
    for row in filter(None, (ties, single, many)):
        for key, meaning in row.items():
            text.append(f"  {key}", "bold").append(f" {meaning}")
        text.append("" if row is many else "\n")
    return text


def ask_again(look: SecondLook, *, err: bool) -> None:
    """Ask about quotes that have left their notes, or about what agents and imports wrote."""
    try:
        with single_keys():
            look.has_quit = not _ask_each(look, err)
    except KeyboardInterrupt:
        look.has_quit = True


def _ask_each(look: SecondLook, err: bool) -> bool:
    """False if the owner quits."""
    answered = set[type]()  # the kinds that one answer has covered
    for number, pending in enumerate(look.pending):
        if (kind := type(pending)) in answered:
            continue
        alike = [other for other in look.pending[number:] if type(other) is kind]
        title = styled(_TITLES[kind], "yellow", bold=True)
        say(dim(f"{number + 1}/{len(look.pending)}"), title, err=err)
        _print_card(look.card(pending), err)
        keep = "k keep (do it)" if kind is OpenProposal else "k keep"
        keys = f"{keep}  d drop  s skip  q quit  K/D/S all {len(alike):,} like this"
        say(dim(keys), indent=2, err=err)
        if len(alike) > 1:
            say(dim(_IN_BULK[kind]), indent=2, err=err)
        while (answer := read_answer()) not in (*_AGAIN, *_AGAIN_FOR_ALL):
            if answer in (None, "q", "quit") or not at_terminal():
                return False
        if answer in _AGAIN_FOR_ALL:
            answered.add(kind)
        if action := (_AGAIN | _AGAIN_FOR_ALL)[str(answer)]:
            for each in alike if kind in answered else [pending]:
                look.decide(each, action)
        say(err=err)
    return True


def _print_card(card: ReviewCard, err: bool) -> None:
    """All of it, since a yes covers all of it."""
    for line in _wrapped(f"[{card.type}] {card.label}" if card.type else card.label):
        say(styled(line, bold=True), indent=2, err=err)
    extras = [*(f"also “{alias}”" for alias in card.aliases), *(f"#{t}" for t in card.tags)]
    quotes = list(dict.fromkeys(f'"{quote.excerpt}"' for quote in card.quotes))
    effects = card.effects
    if card.kind == GONE:  # The title has said the first of its effects.
        quotes, effects = quotes[:_LOST_QUOTES_SHOWN], effects[1:]
    for text in (card.body, "  ".join(extras), *quotes, *effects):
        for line in _wrapped(text):
            say(line, indent=2, err=err)
    say(dim(one_line(f"From {', '.join(card.sources)}.")), indent=2, err=err)


def _wrapped(text: str) -> list[str]:
    width = shutil.get_terminal_size().columns - 2 if at_terminal() else len(text) + 2
    return textwrap.wrap(one_line(text), max(width, 30), subsequent_indent="  ")
