"""The checked-in dashboards, and their queries as Grafana would send them."""

import json
import re

import yaml

from twin_node.common.resources import shipped

FOLDER = shipped("dashboards")
BOARDS = {path.stem: json.loads(path.read_bytes()) for path in sorted(FOLDER.glob("json/*.json"))}
RULES = yaml.safe_load((FOLDER / "provisioning/alerting/twin.yaml").read_bytes())["groups"][0][
    "rules"
]


def queries(name):
    """Every query of a dashboard, by what it is for."""
    board = BOARDS[name]
    found = {
        (panel["type"], panel["title"], target["refId"]): target["query"]
        for panel in board["panels"]
        for target in panel["targets"]
    }
    for each in board.get("annotations", {}).get("list", ()):
        found["annotation", each["name"], "A"] = each["target"]["query"]
    for each in board["templating"].get("list", ()):
        if each["type"] == "query":
            found["variable", each["name"], "A"] = each["query"]
    return found


def displayed(shown, ask, board, *titles):
    """Tables and stats by title, after Grafana's own merging, filtering and sorting.

    `ask(query)` gives rows. Of two panels with one title, the later counts.
    """
    panels = [p for p in BOARDS[board]["panels"] if p["type"] in ("stat", "table")]
    panels = [p for p in panels if p["title"] in titles or not titles]
    given = [{"panel": p, "answers": [ask(t["query"]) for t in p["targets"]]} for p in panels]
    return {p["title"]: t for p, t in zip(panels, shown(given)["tables"], strict=True)}


def cells(table, *names):
    return list(zip(*(table["values"].get(name, ()) for name in names), strict=True))


def firing(ask):
    """The robots for which each rule fires. `ask(query, seconds)` gives rows."""
    found = {}
    for rule in RULES:
        asked, _, threshold = rule["data"]
        rows = ask(asked["model"]["query"], asked["relativeTimeRange"]["from"])
        last = {row["robot"]: list(row.values())[-1] for row in rows}
        fires = threshold["model"]["conditions"][0]["evaluator"]
        sign = {"gt": 1, "lt": -1}[fires["type"]]
        found[rule["uid"]] = {k for k, v in last.items() if sign * (v - fires["params"][0]) > 0}
    return found


def default_seconds(name):
    return 86_400 * int(re.fullmatch(r"now-(\d+)d", BOARDS[name]["time"]["from"])[1])


def filled(query, now, seconds, detail="twin_hour", reach="36500d", **names):
    """With Grafana's macros and the variables replaced, for the `seconds` before `now`."""
    start, end = round(1000 * (now - seconds)), round(1000 * now)
    values = {
        "$timeFilter": f"time >= {start}ms and time <= {end}ms",
        "$__interval": f"{max(seconds // 60_000, 1)}m",  # For a panel 1000 pixels wide.
        "${__to}": str(end),
        "${detail:raw}": detail,
        "${reach:raw}": reach,
    }
    for variable, name in names.items():
        values[f"${{{variable}:regex}}"] = re.sub(r"[\\^$*+?.()|[\]{}/]", r"\\\g<0>", name)
    return re.sub(r"\$\{[^}]*\}|\$\w+", lambda found: values[found[0]], query)
