"""The sync command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mygraph.cli.app import AsJson, Session, command
from mygraph.cli.output import dim, hint, say, say_json, styled, warn
from mygraph.cli.progress import Display
from mygraph.model.text import command_line, counted, in_space, one_line
from mygraph.store.layout import DEFAULT_SPACE

if TYPE_CHECKING:
    from mygraph.sync.conflicts import Conflict, Wording
    from mygraph.sync.run import Moved, Synced, Waiting

_SHOWN = 20


@command("sync", "~/Dropbox/mykg")
def sync(
    session: Session,
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help="Else the last one used.", readable=False),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Settle a conflict, or all, as it stands."),
    ] = None,
    take: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Settle a conflict, or all, with the other wording."),
    ] = None,
    skip: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Stop waiting for a change or source that is lost."),
    ] = None,
    new: Annotated[
        bool, typer.Option("--new", help="Create the folder again, if it is gone.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Exchange changes with your other devices, through a folder."""
    devices = session.memory.devices()
    earlier = devices.remembered().folders[-1:]
    folder = folder or devices.last_folder()
    if new:
        devices.start_again(folder)
    if skip:
        devices.skip(skip)
    for ids, take_other in ((keep, False), (take, True)):
        if ids and (change := devices.settle(ids, take_other=take_other)):
            say(in_space(f"Settled. `mykg undo {change.id[:8]}` takes that back."), err=True)
        elif ids:
            warn("This space has no conflict to settle.")
    with Display("spaces") as display:
        done = session.memory.sync(folder, display)
    for refused in done.refused[:_SHOWN]:
        warn(one_line(f"{refused.name} was left out: {refused.reason}."), "refused")
    if done.created and earlier not in ([], [str(done.folder)]):
        warn(
            f"This device synced through {earlier[0]} until now. If the new folder is a slip, "
            f"delete it and run `{command_line('sync', earlier[0])}`."
        )
    if as_json:
        return say_json(done)
    _print_traffic(done)
    _print_waiting(done.waiting)
    return _print_conflicts(done.conflicts)


def _print_traffic(done: "Synced") -> None:
    place = one_line(str(done.folder))
    if done.created:
        say(f"Created {place}. Once it has reached another device, run `mykg sync` on it there.")
    moves = [_moved(*each) for each in (("Received", done.received), ("Sent", done.sent))]
    say(*moves if any(moves) else [f"Nothing new in {place}, and nothing to send."])
    if done.purged:
        say(f"Erased what another device purged, in {', '.join(done.purged)}.")
    if done.replaced:
        batches = "1 batch" if done.replaced == 1 else f"{done.replaced:,} batches"
        say(f"Replaced {batches} that held purged text.")
        say(dim("Git history and a sync service's old versions are beyond a purge's reach."))


def _moved(verb: str, moved: "Moved") -> str:
    parts = [
        counted(n, noun) for n, noun in ((moved.changes, "change"), (moved.sources, "source")) if n
    ]
    return f"{verb} {' and '.join(parts)}." if parts else ""


def _print_waiting(waiting: "Waiting") -> None:
    if waiting.files:
        say(f"Not delivered whole yet: {counted(len(waiting.files), 'file')}. Sync again later.")
        for name in waiting.files[:3]:
            say(dim(name), indent=2)
    if waiting.changes:
        say(f"Waiting for what has not arrived: {counted(waiting.changes, 'change')}.")
        skips = " ".join(f"--skip {one_line(name, 64)}" for name in waiting.missing[:3])
        if skips:
            hint(f"If no device has that any more: `mykg sync {skips}`.")


def _print_conflicts(conflicts: "list[Conflict]") -> None:
    if conflicts:
        say()
        say(styled(f"Changed on two devices: {counted(len(conflicts), 'claim')}.", bold=True))
    for conflict in conflicts[:_SHOWN]:
        space = f" --space {conflict.space}" * (conflict.space != DEFAULT_SPACE)
        say(one_line(conflict.id))
        _print_wording("now  ", conflict.winner)
        for other in conflict.others:
            _print_wording("other", other)
        keep, take = (command_line("sync", how, conflict.id) for how in ("--keep", "--take"))
        say(dim(f"`{keep}{space}`, or `{take}{space}` for the other."), indent=2)
    if len(conflicts) > _SHOWN:
        say(dim("--json lists them all, and `--keep all` leaves them as they stand."))


def _print_wording(role: str, wording: "Wording") -> None:
    words = f"“{one_line(wording.label, 200)}”" * bool(wording.label)
    origin = f"{wording.actor}, {'by sync' if wording.synced else 'here'}, {wording.time[:10]}"
    say(role, words, styled(wording.status, "yellow"), dim(one_line(f"({origin})")), indent=2)
    if wording.body:
        say(one_line(wording.body, 400), indent=8)
