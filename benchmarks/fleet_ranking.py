"""How long the whole `twin fleet` takes for 200 robots of six joints, beside `twin status` on one.

Each state is a copy of a simulated arm's, with a made-up status. The pages are the twin's own,
which answer from memory as a daemon's do. They are all in this process, and share the cores with
the command. CPU time is the command's alone.

    python benchmarks/fleet_ranking.py [ROBOTS]
"""

import lzma
import resource
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

import yaml

from twin_node.model.config import parse_config
from twin_node.outputs.page.server import serving
from twin_node.sim import Life, robot_document
from twin_node.state import tables
from twin_node.state.database import FILE
from twin_node.state.reader import Reader
from twin_node.state.session import Session

TESTS = Path(__file__).resolve().parents[1] / "test"
sys.path.insert(0, str(TESTS))

import fleets  # noqa: E402

RUNS = 5


def timed(title, *arguments, expect):
    walls, processor = [], []
    for _ in range(RUNS):
        began, before = time.perf_counter(), children_cpu()
        run = [sys.executable, "-m", "twin_node.cli", *map(str, arguments)]
        out = subprocess.run(run, stdout=subprocess.PIPE, text=True, check=True).stdout
        walls.append(time.perf_counter() - began)
        processor.append(children_cpu() - before)
        if expect not in out or "unreadable" in out:
            sys.exit(f"{title}: not all were read:\n{out}")
    print(
        f"{title:<50} {statistics.median(walls):.2f} s (at most {max(walls):.2f}), "
        f"{statistics.median(processor):.2f} s of CPU"
    )


def children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def simulated(folder):
    with Session(parse_config(robot_document(())), folder) as session:
        for batch in islice(Life(1_750_000_000.0, days=60, seconds=30, sensed=()).recordings(), 5):
            session.twin.feed(batch)
        return session.save()


def states(root, count):
    """Yields the folder and the status of each."""
    for status in fleets.plant(simulated(root / "one"), count):
        folder = shutil.copytree(root / "one", root / "fleet" / status["robot"])
        identity = {key: status[key] for key in ("robot", "simulated")}
        with closing(sqlite3.connect(folder / FILE)) as db, db:
            tables.put(db, {"identity": identity})
        yield fleets.store(folder, status), status


def released(root, count):
    """Copies of the fixture, which has three joints, each under a name of its own."""
    data = lzma.decompress((TESTS / "state" / "format1" / f"{FILE}.xz").read_bytes())
    for i in range(count):
        (folder := root / f"old{i}").mkdir(parents=True)
        (folder / FILE).write_bytes(data)
        with closing(sqlite3.connect(folder / FILE)) as db, db:
            rename = (
                "UPDATE documents SET body = json_set(body, '$.robot', ?) WHERE name = 'status'"
            )
            db.execute(rename, [folder.name])
    return root


def main(count=200):
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        root, count, document = Path(scratch), int(count), robot_document(())
        robots, page = dict(states(root, count)), ("--out", root / "fleet.html")
        (root / "robot.yaml").write_text(yaml.safe_dump(document))
        one = "--config", root / "robot.yaml", "--state", root / "one"
        timed("Baseline: twin status on one robot", "status", *one, expect=document["robot"])
        whole = f"{count} robots"
        timed(f"{count} folders", "fleet", root / "fleet", expect=whole)
        timed(f"{count} folders, with the page", "fleet", root / "fleet", *page, expect=whole)
        work = "--csv", root / "work.csv", "--calendar", root / "work.ics"
        title = f"{count} folders, with the page, CSV and calendar"
        timed(title, "fleet", root / "fleet", *page, *work, expect=whole)
        old = released(root / "released", count)
        timed(f"{count} folders of format 1, with the page", "fleet", old, *page, expect=whole)
        began = time.process_time()
        for folder in old.iterdir():
            with Reader(folder, "three") as reader:
                reader.status()
        print(f"  Migrating them would add {time.process_time() - began:.2f} s of CPU")
        servers = [
            serving(parse_config(document), folder, port=0, live=status.copy)
            for folder, status in robots.items()
        ]
        urls = [server.__enter__() for server in servers]
        closers = stack.enter_context(ThreadPoolExecutor(count))  # Each takes half a second.
        stack.callback(closers.map, lambda server: server.__exit__(None, None, None), servers)
        began = time.process_time()
        timed(f"{count} URLs, with the page", "fleet", *urls, *page, expect=whole)
        print(f"  Their servers took {(time.process_time() - began) / RUNS:.2f} s of CPU a run")


if __name__ == "__main__":
    main(*sys.argv[1:])
