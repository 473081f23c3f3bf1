"""How fast a large fleet's dashboard is, and what sending costs a twin. Needs `influxd`.

    python benchmarks/fleet.py queries [--robots 200] [--days 365] [--lean] [--keep DIR]
    python benchmarks/fleet.py sending

The records are made up, and are turned into lines by the twin's own code. The server is real.
"""

import argparse
import math
import random
import re
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from twin_node.common.records import Record
from twin_node.model.config import parse_config
from twin_node.model.config.robot import Limits
from twin_node.outputs.background import running
from twin_node.outputs.influxdb import points
from twin_node.outputs.influxdb.background import record_senders
from twin_node.outputs.influxdb.lines import body
from twin_node.outputs.influxdb.server import Server
from twin_node.sim import JOINTS, Life, robot_document
from twin_node.state.session import Session

sys.path.pop(0)  # Or `fleet` would be this file.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))
from outputs.influxdb.boards import RULES, default_seconds, filled, queries
from outputs.influxdb.servers import Influx, stand_in
from outputs.influxdb.states import START, alert, deliver, settings, store

DAY, WEEK = 86_400, 7 * 86_400
KINDS = 10  # Of robots with different numbers. Making each one's lines would take most of the run.
ALERTS_A_WEEK = 2  # For each robot.
REPEATS = 3
TARGET = 2.0  # s
# Keeps `sampled`, the only field that a Fleet query reads beyond its time range.
LEAN = re.compile(r" .*(sampled=[^,]*).* ")


def made_up(t, joint, rng):
    """With every field known and noisy, which is the most for the server to store and read."""
    life = rng.uniform(100, 20_000)
    rest = (rng.random() for _ in range(8))
    return Record(
        t, joint, rng.random() / 2, rng.random(), "steady", life / 2, life, life * 2, *rest
    )


def fill(server, robots, days, lean):
    rng, first = random.Random(0), int(START) - days * DAY
    with closing(Server(settings(url=server.url, database="fleet").influxdb)) as writer:
        for week in range(first, int(START), WEEK):
            hours = range(week, min(week + WEEK, int(START)), 3600)
            kinds = [
                [
                    points.hour("@", [made_up(h + 3599, j, rng)], Limits())
                    for j in JOINTS
                    for h in hours
                ]
                for _ in range(KINDS)
            ]
            if lean and week < START - 3 * WEEK:
                kinds = [[x._replace(text=LEAN.sub(r" \1 ", x.text)) for x in k] for k in kinds]
            if week >= START - 2 * WEEK:  # The Fleet reads the newest of the minutes.
                for k in kinds:
                    k += [
                        points.minute("@", made_up(t + 59, j, rng))
                        for j in JOINTS
                        for t in range(max(week, int(START) - DAY), hours[-1] + 3600, 60)
                    ]
            for number in range(robots):
                if number % 50 == 49 and week > START - 3 * WEEK:
                    continue  # Gone silent.
                name = f"robot{number:03}"
                lines = [x._replace(text=x.text.replace("@", name)) for x in kinds[number % KINDS]]
                for k in range(ALERTS_A_WEEK):
                    cleared = None if rng.random() < 0.01 else week + DAY
                    raised = alert(k, week, joint=rng.choice(JOINTS), cleared=cleared)
                    lines.append(points.alert(name, week, raised))
                # A snapshot a day, of four slots.
                still = [raised] * (raised["cleared"] is None)
                for day in hours[::24]:
                    lines += points.snapshot(name, still, 4, day * 10**9)
                for at in range(0, len(lines), 10_000):
                    assert not writer.write(lines[at : at + 10_000])
            print(f"\rfilled {(week - first) / (days * DAY):.0%}", end="", file=sys.stderr)
    print(file=sys.stderr)


def time_queries(folder, robots, days, lean):
    with Influx(folder, DATA_CACHE_SNAPSHOT_WRITE_COLD_DURATION="10s") as server:
        if not (folder / "filled").exists():
            fill(server, robots, days, lean)
            (folder / "filled").touch()
            time.sleep(15)  # For the last week to leave the server's cache.
        span = default_seconds("fleet")
        asked = {f"{title} {ref} ({kind})": q for (kind, title, ref), q in queries("fleet").items()}
        asked |= {f"{r['title']} (rule)": r["data"][0]["model"]["query"] for r in RULES}
        asked["baseline: count one field"] = (
            'SELECT count("sampled") FROM twin_hour WHERE $timeFilter'
        )
        print(f"{'query':44}{'rows':>7}{'median s':>10}{'worst s':>9}{'server CPU s':>14}")
        slowest = 0.0
        for title, query in asked.items():
            seconds, used = [], server.cpu_seconds()
            for _ in range(REPEATS):
                began = time.perf_counter()
                then = filled(query, START, span).replace("now()", f"{START:.0f}s")
                rows = server.rows("fleet", then)
                seconds.append(time.perf_counter() - began)
            middle, used = statistics.median(seconds), (server.cpu_seconds() - used) / REPEATS
            print(f"{title:44}{len(rows):7}{middle:10.2f}{max(seconds):9.2f}{used:14.2f}")
            slowest = max(slowest, *seconds) if title.endswith(("(stat)", "(table)")) else slowest
    print(f"slowest Fleet query: {slowest:.2f} s, against a target of {TARGET} s")
    return slowest < TARGET


def time_sending(folder):
    rng = random.Random(0)
    week = [made_up(START - WEEK + t, j, rng) for t in range(59, WEEK, 60) for j in JOINTS]
    days = list(Life(START + 16 * DAY, days=16, seconds=4, sensed=()).recordings())

    def work(url):
        """The twin's seconds for its data, with a week unsent, and other threads' CPU seconds."""
        state = Path(tempfile.mkdtemp(dir=folder))
        section = url and {"url": url, "database": state.name, "interval": 1}
        config = parse_config(robot_document() | {"influxdb": section})
        store(state, week, robot=config.robot)
        with Session(config, state) as session, running(record_senders(config, state)):
            began, beside = time.perf_counter(), time.process_time() - time.thread_time()
            for day in days:
                session.twin.feed(day)
                session.save()
            return time.perf_counter() - began, time.process_time() - time.thread_time() - beside

    with Influx(folder) as server, stand_in(lambda _: time.sleep(60)) as hanging:
        store(folder / "backfill", week)
        began = time.perf_counter()
        rows = deliver(settings(url=server.url, database="backfill"), folder / "backfill")
        rate = rows / (time.perf_counter() - began)
        size = len(body([points.minute("arm", week[0])]))
        print(f"backfill: {rate:.0f} records a second, of {size} bytes each")
        with stand_in(lambda _: None) as dropping:
            cases = {
                "baseline: no `influxdb`": None,
                "server drops every connection": dropping.url,
                "server hangs": hanging.url,
                "server takes the backlog": server.url,
            }
            best = dict.fromkeys(cases, (math.inf, 0.0))
            for _ in range(2):
                for case, url in cases.items():
                    best[case] = min(best[case], work(url))
    for case, (seconds, beside) in best.items():
        print(f"{case:32}twin {seconds:5.2f} s, sender {beside / seconds:5.1%} of a core")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["queries", "sending"])
    parser.add_argument("--robots", type=int, default=200)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--lean", action="store_true", help="One field in all but the last weeks.")
    parser.add_argument("--keep", type=Path, help="Fill this folder, or use it as it was filled.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (place := given.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        if given.what == "queries":
            sys.exit(not time_queries(place, given.robots, given.days, given.lean))
        time_sending(place)
