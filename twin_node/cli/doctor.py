"""`twin doctor`."""

import textwrap
import time
from pathlib import Path
from typing import Annotated

import typer

from twin_node.cli.options import DEFAULT_CONFIG, ConfigFile, ListenSeconds, StateFolder, robot
from twin_node.common.errors import StateError
from twin_node.common.words import printable


def doctor(
    context: typer.Context,
    recording: Annotated[Path | None, typer.Argument(help="Without one, the live graph.")] = None,
    seconds: ListenSeconds = 10.0,
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Check the configuration against real data. Stores nothing; exits 1 if it finds a problem."""
    from twin_node.inputs.recordings import open_recording
    from twin_node.ros.supervisor import require_ros
    from twin_node.state.database import FILE
    from twin_node.state.reader import Reader
    from twin_node.tools.commissioning.doctor import examine
    from twin_node.tools.commissioning.remark import Remark, Verdict
    from twin_node.tools.commissioning.trial import Trial

    (settings, folder), saved, remarks = robot(config, state), None, list[Remark]()
    try:
        if (folder / FILE).exists():
            with Reader(folder, settings.robot) as reader:
                saved = reader.state(settings)
    except StateError as error:
        remarks.append(Remark("skipped", "baseline", f"The comparison with it: {error}."))
    if recording:
        batches = open_recording(recording, settings, time.time()).batches()
        trial = Trial.of(settings, batches, live=False, state=saved)
    else:
        require_ros()
        from twin_node.tools.commissioning import survey

        with survey.surveying(context.obj) as transport:
            trial, heard = survey.listen(transport, settings, seconds, saved)
        remarks += heard

    alike: dict[tuple[Verdict, str], list[str]] = {}
    for verdict, subject, text in (*remarks, *examine(trial)):
        alike.setdefault((verdict, text), []).append(subject)
    order = "ok", "note", "skipped", "problem"
    for verdict, text in sorted(alike, key=lambda key: order.index(key[0])):
        subjects = alike[verdict, text]
        who = (
            "all joints"
            if len(subjects) > 1 and subjects == [*settings.joints]
            else ", ".join(subjects)
        )
        print(textwrap.fill(printable(f"{verdict:8}{who}: {text}"), 100, subsequent_indent=" " * 8))
    raise typer.Exit(int(any(verdict == "problem" for verdict, _ in alike)))
