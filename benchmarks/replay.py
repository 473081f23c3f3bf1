"""How fast are replay, the small commands and the page? Run it on an idle machine."""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import yaml
from commissioned import START, commission, kilohertz
from rosbags.rosbag2 import Reader

from twin_node.sim import JOINTS
from twin_node.state import tables

sys.path.append(str(Path(__file__).parents[1] / "test"))
from bagging import joint_states, types, write_bag

TWIN = Path(sys.executable).with_name("twin")
PEAK = """import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
_, code, usage = os.wait4(child, 0)
print(usage.ru_maxrss)
sys.exit(code > 0)"""


def timed(*command):
    """Seconds, and the peak MB, which a child of this large process would inherit."""
    began = time.monotonic()
    out = subprocess.check_output([sys.executable, "-S", "-c", PEAK, *map(str, command)])
    return time.monotonic() - began, int(out.split()[-1]) / 1024


def bag(path, rows, seconds, names=JOINTS):
    looped = np.tile(rows, (seconds // 10, 1, len(names) // 6)).swapaxes(0, 1)
    return write_bag(
        path, joint_states(names, START + 9 + np.arange(1000 * seconds) / 1e3, *looped)
    )


def replays(folder, config, state, rows):
    def replay(name, path, config=config, state=state):
        copy = shutil.copytree(state, folder / name) if state else folder / name
        print(
            "{:34} {:6.2f} s {:5.0f} MB".format(
                name, *timed(TWIN, "replay", path, "--config", config, "--state", copy)
            )
        )

    long = bag(folder / "long", rows, 600)
    began = time.monotonic()
    with Reader(long) as reader:
        for connection, _, raw in reader.messages():
            types().deserialize_cdr(raw, connection.msgtype)
    print(f"{'rosbags decodes 600 s':34} {time.monotonic() - began:6.2f} s")
    replay("replay 600 s", long)
    replay("replay 60 s", bag(folder / "short", rows, 60))
    for count in (6, 60):
        names, own = [f"joint_{i}" for i in range(count)], folder / f"{count}.yaml"
        own.write_text(yaml.safe_dump({"robot": "many", "joints": dict.fromkeys(names)}))
        replay(
            f"replay 120 s, {count} joints, no URDF",
            bag(folder / str(count), rows, 120, names),
            own,
            None,
        )


def add_a_year(state):
    """Ninety days by the minute and the rest by the hour, copied from the newest records."""
    times = np.r_[np.arange(-365 * 24, -90 * 24) * 3600, np.arange(-90 * 1440, 0) * 60] + START
    with closing(sqlite3.connect(state / "twin.sqlite3")) as db, db:
        newest = db.execute("SELECT * FROM history ORDER BY id DESC LIMIT 6").fetchall()
        filled = [[value if value is not None else np.pi for value in row[2:]] for row in newest]
        insert = f"INSERT INTO history VALUES (NULL{', ?' * (len(newest[0]) - 1)})"
        db.executemany(insert, ((t, *row) for t in times.tolist() for row in filled))
        tables.seal(db, "history", "true")
        tables.stamp(db)
    print(f"a year of history: {(state / 'twin.sqlite3').stat().st_size / 1e6:.0f} MB")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        config, state, day = commission(folder)
        if "commands" not in sys.argv:
            replays(folder, config, state, kilohertz(day))
        add_a_year(state)
        page, places = folder / "report.html", ("--config", config, "--state", state)
        commands = {
            "python -c pass": (sys.executable, "-c", "pass"),
            "twin --help": (TWIN, "--help"),
            "twin status": (TWIN, "status", *places),
            "twin report, a year": (TWIN, "report", "--out", page, *places),
            "twin backup, a year": (TWIN, "backup", "--out", folder / "backup", *places),
        }
        for name, command in commands.items():
            print(f"{name:34} {np.median([timed(*command)[0] for _ in range(5)]):6.2f} s")
        short = bag(folder / "later", kilohertz(day), 60)
        print(f"{'replay 60 s onto a year':34} {timed(TWIN, 'replay', short, *places)[0]:6.2f} s")
        opens_in(page)


def opens_in(page):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        return
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        began = time.monotonic()
        tab.goto(page.as_uri())
        tab.screenshot()
        size = page.stat().st_size / 1e3
        print(
            f"{'Chromium opens and draws it':34} {time.monotonic() - began:6.2f} s, {size:.0f} kB"
        )


if __name__ == "__main__":
    main()
