"""`twin fleet`."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from twin_node.cli.options import default_state
from twin_node.common.errors import TwinError
from twin_node.common.files import written
from twin_node.common.words import listed

if TYPE_CHECKING:
    from twin_node.outputs.fleet.ranking import Fleet

_DAY = 86_400


def fleet(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE]...",
            help="State folders, folders of them, backups, or the URLs of live pages. "
            "By default, all under ~/.local/state/twin_node.",
        ),
    ] = None,
    lists: Annotated[
        list[Path] | None,
        typer.Option("--list", metavar="FILE", help="A file with a source on each line."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="List every joint, the sound ones too.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print it all as JSON.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write it as a page too.")
    ] = None,
    refresh: Annotated[
        int | None,
        typer.Option(metavar="SECONDS", min=1, max=_DAY, help="Have that page reload this often."),
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write the coming work as a table.")
    ] = None,
    calendar: Annotated[
        Path | None, typer.Option(metavar="FILE.ics", help="Write the coming work as a calendar.")
    ] = None,
    check: Annotated[
        bool,
        typer.Option(
            "--check", help="Exit 1 if a warning or worse is open, or a source cannot be read."
        ),
    ] = False,
    max_age: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", min=0, help="With --check, also if any data is older."),
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long to wait for a source.")
    ] = 3.0,
) -> None:
    """Rank every joint of many robots by urgency. It only reads, and needs no robot.yaml."""
    from twin_node.outputs.fleet import document, page, terminal, work
    from twin_node.outputs.fleet.ranking import ranked
    from twin_node.outputs.fleet.reading import read_all
    from twin_node.outputs.fleet.sources import Database, find

    if max_age is not None and not check:
        raise TwinError("--max-age goes with --check")
    if refresh and not out:
        raise TwinError("--refresh goes with --out")
    if not 0 < timeout <= _DAY:
        raise TwinError(f"--timeout must be over 0 seconds, and at most {_DAY}")
    found = find(sources or ([] if lists else [_default_root()]), lists or ())
    databases = [each.path for each in found if isinstance(each, Database)]
    _refuse_overwriting([*databases, *(lists or ())], [out, csv, calendar])
    ranking = ranked(read_all(found, timeout))
    if out:
        _write(out, page.render(ranking, refresh))
    if csv:
        _write(csv, work.as_csv(ranking))
    if calendar:
        _write(calendar, work.as_calendar(ranking))
    if as_json:
        print(json.dumps(document.document(ranking), indent=2))
    else:
        print("\n".join(terminal.lines(ranking, everything)))
    if check and (_too_old(ranking, max_age) or ranking.alarmed):
        raise typer.Exit(1)


def _write(path: Path, text: str) -> None:
    with written(path) as file:
        file.write(text)


def _default_root() -> str:
    if not any((root := default_state("robot").parent).glob("*")):
        raise TwinError(f"{root} holds no robot; name state folders, backups or the URLs of pages")
    return str(root)


def _refuse_overwriting(inputs: list[Path], outputs: list[Path | None]) -> None:
    taken = set(map(os.path.realpath, inputs))
    for path in filter(None, outputs):
        if (real := os.path.realpath(path)) in taken or real.endswith(".sqlite3"):
            raise TwinError(f"{path} is a state, a source or another output; choose another name")
        taken.add(real)


def _too_old(ranking: "Fleet", seconds: float | None) -> bool:
    if seconds is None:
        return False
    ages = {each.label: each.verdict.freshness.age for each in ranking.robots if each.verdict}
    if old := [name for name, age in ages.items() if not (age is not None and age <= seconds)]:
        print(f"twin: no data from the last {seconds:g} seconds: {listed(old)}", file=sys.stderr)
    return bool(old)
