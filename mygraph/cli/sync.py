"""The sync command."""

import getpass
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from mygraph.cli.app import AsJson, Session, command
from mygraph.cli.output import dim, hint, say, say_json, styled, warn
from mygraph.cli.parameters import Argument, Option
from mygraph.cli.progress import ProgressBar
from mygraph.cli.terminal import at_terminal
from mygraph.core.commands import command_line
from mygraph.core.decoding import read_text
from mygraph.core.errors import InputError, UsageError
from mygraph.core.printing import counted, one_line
from mygraph.store.layout import DEFAULT_SPACE

if TYPE_CHECKING:
    from mygraph.changes.sync.conflicts import Conflict, Wording
    from mygraph.changes.sync.devices import Devices
    from mygraph.changes.sync.revive import Crossing
    from mygraph.changes.sync.run import SyncReport, TransferCounts, Waiting

_SHOWN = 20
_STDIN = Path("-")


@command("sync", "~/Dropbox/mykg")
def sync_command(
    session: Session,
    folder: Annotated[
        Path | None,
        Argument(
            metavar="[FOLDER]", help="A folder that your devices share. Default: the last one used."
        ),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(
            metavar="ID", help="Settle a conflict by keeping the current wording. ID can be `all`."
        ),
    ] = None,
    take: Annotated[
        list[str] | None,
        Option(
            metavar="ID", help="Settle a conflict by taking the other wording. ID can be `all`."
        ),
    ] = None,
    skip: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="Stop waiting for a change or note that no device has any more."
        ),
    ] = None,
    new: Annotated[bool, Option("--new", help="Create the folder again, if it is gone.")] = False,
    show_key: Annotated[
        bool, Option("--show-key", help="Print the key for your other devices, and stop.")
    ] = False,
    key_file: Annotated[
        Path | None,
        Option(
            metavar="PATH",
            help="Read the folder's key from this file, and save it. Give - to paste or pipe it.",
        ),
    ] = None,
    convert: Annotated[
        bool,
        Option(
            "--convert",
            help="Encrypt a folder that an older mykg left unencrypted, trusting what is in it.",
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Sync with your other devices, through an encrypted folder."""
    from mygraph.changes.sync.devices import Devices
    from mygraph.changes.sync.key import PREFIX
    from mygraph.changes.sync.run import sync

    devices = Devices(session.store)
    if PREFIX in f"{folder} {key_file}".upper():
        raise UsageError(
            "A key does not go on the command line. Take it out of your shell's history, and "
            f"paste it when `{command_line('sync FOLDER --key-file -')}` asks."
        )
    if show_key:
        return _print_key(devices.key_text(), as_json)
    earlier = devices.remembered().folders[-1:]
    folder = folder or devices.last_folder()
    if new:
        devices.start_again(folder)
    if key_file or (at_terminal() and devices.lacks_key(folder)):
        _take_key(devices, folder, key_file or _STDIN)
    if convert:
        devices.trust_plain(folder)
    if skip:
        devices.skip(skip)
    for ids, take_other in ((keep, False), (take, True)):
        if ids and (change := devices.settle(ids, take_other=take_other)):
            say(f"Settled. `{command_line('undo', change.id[:8])}` undoes that.", err=True)
        elif ids:
            warn("This space has no conflict to settle.")
    with ProgressBar("spaces") as display:
        done = sync(session.graph, folder, display)
    for refused in done.refused[:_SHOWN]:
        warn(one_line(f"{refused.name} was left out: {refused.reason}."), "refused")
    if done.created and earlier not in ([], [str(done.folder)]):
        warn(
            f"This device synced through {earlier[0]} until now. If the new folder is a mistake, "
            f"delete it and run `{command_line('sync', earlier[0])}`."
        )
    if as_json:
        return say_json(done)
    _print_set_up(done, devices.key_file)
    _print_traffic(done)
    _print_waiting(done.waiting)
    _print_crossings(done.crossed)
    return _print_conflicts(done.conflicts)


def _print_key(key: str, as_json: bool) -> None:
    if as_json:
        return say_json({"key": key})
    say(key)
    return hint(
        "Whoever has this key and the folder can read and change your memory. Carry it in a "
        "password manager, never in the folder or the service that syncs it.",
        err=True,
    )


def _take_key(devices: "Devices", folder: Path, file: Path) -> None:
    from mygraph.changes.sync.access import is_inside

    if file != _STDIN:
        if is_inside(file, folder.expanduser()):
            raise UsageError(
                f"{file}: a key in the sync folder protects nothing. Delete the folder and each "
                f"device's sync.key, then run `{command_line('sync --new')}`, "
                "which makes another key."
            )
        text, origin = read_text(file), str(file)
    elif at_terminal():
        say("To get the key, run `mykg sync --show-key` on a device that has it.", err=True)
        try:
            text, origin = getpass.getpass("Paste the key (it is not shown): "), "What you pasted"
        except EOFError:
            raise InputError("No key was given. Nothing was changed.") from None
    else:
        data = sys.stdin.buffer.read(4096) if sys.stdin else b""
        text, origin = data.decode("utf-8-sig", "replace"), "Standard input"
    if old := devices.take_key(folder, text, origin):
        warn(f"This device had another key, which is kept as {old}.")


def _print_set_up(done: "SyncReport", key_file: Path) -> None:
    place = one_line(str(done.folder))
    if done.converted:
        say(f"Encrypted {place}. Your other devices need this version of mykg, and the key.")
        say("The plain text may remain in git history, or in a sync service's trash and versions.")
    elif done.created:
        say(f"Created {place}, encrypted.")
    else:
        return
    say(f"The key is in {key_file}. To give it to another device:")
    say(f"1. Here, run `{command_line('sync', '--show-key')}`.", indent=2)
    say("2. There, once the folder has arrived, run `mykg sync FOLDER` and paste it.", indent=2)
    say("Keep a copy in your password manager: without the key, nobody can read the folder.")


def _print_traffic(done: "SyncReport") -> None:
    place = one_line(str(done.folder))
    moves = [_moved(*each) for each in (("Received", done.received), ("Sent", done.sent))]
    say(*moves if any(moves) else [f"Nothing new in {place}, and nothing to send."])
    if done.purged:
        say(f"Erased what another device purged, in {', '.join(done.purged)}.")
    if done.replaced:
        batches = "1 batch" if done.replaced == 1 else f"{done.replaced:,} batches"
        say(f"Replaced {batches} that held purged text.")
        say(dim("A purge cannot erase git history, or the old versions that a sync service keeps."))


def _moved(verb: str, moved: "TransferCounts") -> str:
    parts = [
        counted(n, noun) for n, noun in ((moved.changes, "change"), (moved.sources, "source")) if n
    ]
    return f"{verb} {' and '.join(parts)}." if parts else ""


def _print_waiting(waiting: "Waiting") -> None:
    if waiting.files:
        say(
            f"Only partly copied to this device so far: {counted(len(waiting.files), 'file')}. "
            "Sync again later."
        )
        for name in waiting.files[:3]:
            say(dim(name), indent=2)
    if waiting.changes:
        say(f"Held until earlier changes or notes arrive: {counted(waiting.changes, 'change')}.")
        skips = " ".join(f"--skip {one_line(name, 64)}" for name in waiting.missing[:3])
        if skips:
            hint(f"If no device has those any more: `{command_line(f'sync {skips}')}`.")


def _print_crossings(crossings: "list[Crossing]") -> None:
    if crossings:
        say()
        say(styled("Removed on one device while another gave it new evidence:", bold=True))
    for crossing in crossings[:_SHOWN]:
        space = _space_flag(crossing.space)
        say(one_line(crossing.id), f"“{one_line(crossing.label, 200)}”")
        if crossing.outcome == "kept":
            forget = command_line("forget", crossing.id)
            outcome = f"It stays, with the new evidence. `{forget}{space}` removes it."
        elif crossing.outcome == "moved":
            outcome = "It has the new evidence of a claim that was merged into it."
        else:
            confirm = command_line("confirm", crossing.id)
            outcome = (
                f"It has the new quote, but is still {crossing.outcome}. "
                f"`{confirm}{space}` makes it current."
            )
        say(dim(outcome), indent=2)
    if len(crossings) > _SHOWN:
        say(dim(f"And {len(crossings) - _SHOWN:,} more."))


def _space_flag(space: str) -> str:
    return "" if space == DEFAULT_SPACE else f" --space {space}"


def _print_conflicts(conflicts: "list[Conflict]") -> None:
    if conflicts:
        say()
        say(styled(f"Changed on two devices: {counted(len(conflicts), 'claim')}.", bold=True))
    for conflict in conflicts[:_SHOWN]:
        space = _space_flag(conflict.space)
        say(one_line(conflict.id))
        _print_wording("now  ", conflict.winner)
        for other in conflict.others:
            _print_wording("other", other)
        keep, take = (command_line("sync", how, conflict.id) for how in ("--keep", "--take"))
        say(dim(f"`{keep}{space}`, or `{take}{space}` for the other."), indent=2)
    if len(conflicts) > _SHOWN:
        say(dim("--json lists them all, and `--keep all` leaves them as they stand."))


def _print_wording(role: str, wording: "Wording") -> None:
    words = f"“{one_line(wording.label, 200)}”" if wording.label else ""
    origin = f"{wording.actor}, {'by sync' if wording.synced else 'here'}, {wording.time[:10]}"
    say(role, words, styled(wording.status, "yellow"), dim(one_line(f"({origin})")), indent=2)
    if wording.body:
        say(one_line(wording.body, 400), indent=8)
