"""From format 1, in which the core's attributes were one JSON document, to format 2."""

import ast
import base64
import hashlib
import json
import re
import sqlite3
from typing import Any

import numpy as np

from twin_node.state import tables

_Old = dict[str, Any]

_NEW_COLUMNS = (
    "sensitivity tight_spot joint_ripple motor_ripple binding drag effort_rise following_error "
    "effort_drop outside_force"
)
_TABLES = (
    *(f"ALTER TABLE history ADD {column} REAL" for column in _NEW_COLUMNS.split()),
    "CREATE TABLE blobs (name TEXT PRIMARY KEY, body BLOB NOT NULL)",
    "ALTER TABLE maintenance ADD data_time REAL",
    *(f"ALTER TABLE {log} ADD checksum INTEGER" for log in ("history", "alerts", "maintenance")),
    "UPDATE alerts SET body = json_set(body, '$.critical', NULL)",
    "DROP TABLE documents",
    "DROP TABLE arrays",
)


def migrate(db: sqlite3.Connection) -> None:
    documents, arrays = (dict(db.execute(f"SELECT * FROM {t}")) for t in ("documents", "arrays"))
    for statement in _TABLES:
        db.execute(statement)
    for table in ("history", "alerts", "maintenance"):
        tables.seal(db, table, "true")
    values = {
        "identity": {"robot": documents["robot"], "simulated": documents["clock"] == "simulated"},
        "notes": json.loads(documents.get("notes", "{}")),
        "status": None,
    }
    if "snapshot" in documents:
        status = json.loads(documents["status"])
        untested = {"value": None, "reason": "its self-test needs more motion"}
        for joint in status["joints"].values():
            joint |= {"sensitivity": untested, "provisional": None, "symptoms": {}}
        old = json.loads(documents["snapshot"], object_hook=lambda node: _array(node, arrays))
        values |= _parts(old, status) | {
            "status": status | {"alerts": None},
            "status_alerts": [alert | {"critical": None} for alert in status["alerts"]],
            "details": json.loads(documents["details"]),
        }
    tables.put(db, values)


def _array(node: _Old, arrays: dict[str, bytes]) -> object:
    if isinstance(node.get("$array"), list):
        dtype, shape, text = node["$array"]
        data = base64.b64decode(text)
    elif isinstance(node.get("$stored"), list):
        dtype, shape, key = node["$stored"]
        if hashlib.sha256(data := arrays[key]).hexdigest()[:32] != key:
            raise ValueError("an array does not match its checksum")
    else:
        return node
    return np.frombuffer(data, dtype).reshape(shape)


def _parts(old: _Old, status: _Old) -> _Old:
    stream, health, joints = old["stream"], old["health"], old["joints"]
    around, doubts = health["surroundings"], ("common_step", "unexplained_torque")
    shifts = {name: own["friction_shift"] for name, own in status["joints"].items()}
    encoded = {name for name, own in joints.items() if own["gear"]["output"]}
    return {
        "robot": {"time": old["now"], "joints": list(status["joints"])},
        "stream": _keys(stream, "newest chunk_times=heard")
        | {"earlier_spans": stream["seen"][:-1], "last_span": stream["seen"][-1:]},
        "dynamics": {
            "chains": [_chain(key, own) for key, own in old["estimator"]["chains"].items()],
            "joints": {
                name: _dynamics(own, shifts.get(name, {}))
                for name, own in old["estimator"]["joints"].items()
            },
            "trusted": not any(a["kind"] in doubts and not a["cleared"] for a in status["alerts"]),
            "cycles": [],
        },
        "gait": {"joints": {}},
        "agreement": {"joints": {}},
        "symptoms": {"joints": {}},
        "backlash": {
            "time": max(own["gear"]["now"] for own in joints.values()),
            "joints": {name: _gear(own["gear"]) for name, own in joints.items()},
        },
        "vibration": {"sensors": {name: _sensor(own) for name, own in old["sensors"].items()}},
        "learned": {"joints": {name: _learned(own) for name, own in joints.items()}},
        "usage": {
            "joints": {
                n: own["usage"] | {"moved": old["now"]} for n, own in health["joints"].items()
            }
        },
        "health": _keys(health, "clock_offset forecast_time=forecast_at")
        | {
            "joints": {n: _health(own, n in encoded) for n, own in health["joints"].items()},
            "surroundings": _keys(around, "payloads usual_voltage=usual lowest_voltage=lowest")
            | {"debounced": {name: _pair(own) for name, own in around["latches"].items()}},
        },
        "servo_loops": {"time": 0.0, "joints": {}},
        "compensator": {"joints": {}},
        "alerts": old["alerts"]
        | {"alerts": [alert | {"critical": None} for alert in old["alerts"]["alerts"]]},
    }


def _chain(fingerprint: str, old: _Old) -> _Old:
    ekf, none = old.get("tracker"), np.zeros(len(old["names"]))
    collector = {"bins": None, "load": None} | old["baseline"]
    if bins := collector["bins"]:
        bins |= {"torque_rate": 0 * bins["torque"], "following_error": np.nan * bins["torque"]}
        bins |= {"stance": 0 * bins["direction"], "base": np.full((len(bins["t"]), 9), np.nan)}
        electrical = "voltage", "voltage_rate", "powered_velocity", "winding_rise"
        bins |= dict.fromkeys(electrical, np.nan * bins["torque"])
    return {
        "joints": old["names"],
        "body": fingerprint,
        "collector": collector,
        "ekf": ekf and _ekf(ekf, old["reference"], none),
        "self_test": {"recovered": none * np.nan, "wait": 0.0},
        "misfit_sd": none,
        "hall_known": False,
    }


def _ekf(old: _Old, baseline: _Old, none: Any) -> _Old:
    """Ten rows of joint parameters are new, and the temperature bias starts anew in kelvin."""
    rows = np.r_[:11, [-1] * 3, 11, [-1] * 4, 12, [-1] * 4]  # Of format 1, for each of today's.
    if len(baseline["own"]) != 14:
        raise ValueError("a baseline has other parameters")

    def widened(values: Any, sd: Any) -> Any:
        body = len(values) - 14 * len(none)
        own = body + rows[:, None] * len(none) + np.arange(len(none))
        places = np.append(np.arange(body), np.where(rows[:, None] < 0, -1, own))
        values = np.pad(values, (0, 1))[np.ix_(*[places] * values.ndim)]
        fresh = np.append(np.zeros(body), np.repeat(sd, len(none))) ** 2
        return values + np.diag(fresh) if values.ndim == 2 else values

    by_row = {
        name: np.vstack([baseline[name], none + empty])[rows]
        for name, empty in (("own", 0.0), ("low", -1.0), ("high", 1.0))
    }
    sd = np.r_[np.zeros(21), 0.7, 0.0, 0.03]
    baseline |= by_row | {
        "covariance": widened(baseline["covariance"], 0 * sd),
        "carried_sd": none,
        "load": none,
        "parts_sd": none,
        "inertial_sd": 0 * baseline["inertial"],
        "law": none * np.nan,
        "servo": np.full((5, len(none)), np.nan),
    }
    covariance, hall = widened(old["covariance"], sd), slice(-2 * len(none), -len(none))
    covariance[hall, hall] = 7.0**2
    part = len(covariance) - len(baseline["covariance"]) or len(none)
    return old | {
        "baseline": baseline,
        "mean": np.pad(widened(old["mean"], sd), (part, 0)),
        "covariance": np.pad(covariance, (part, 0)),
        "explored": np.array([none, none]),
        "settled": none,
        "steps": none,
        "novel": 0.0,
        "slid": np.array([none, none]),
        "cooled": True,
    }


def _dynamics(old: _Old, shift: _Old) -> _Old:
    return _named("typical_load link_inertia measured_temperature", old["recent"]) | {
        "thermal": _named("time assumed_torque winding housing", old["thermal"]["state"]),
        "seconds": _named("baseline learned standstill saturation contact missing", old["uses"]),
        "friction": {"shift": shift["value"], "sd": shift["sd"], "law": None}
        if "sd" in shift
        else None,
        "polarity": {"lowest": np.inf, "sums": np.zeros((2, 3))},
    }


def _gear(old: _Old) -> _Old:
    """Readings of backlash from the motor alone are left behind, as they may be invented."""
    names = (
        "twist_backlash=twist_play pushed_backlash=pushed_play twist_stiffness ringing_stiffness"
    )
    return _keys(old, "obstacle output_encoder=output") | {"methods": _keys(old, names)}


def _sensor(old: _Old) -> _Old:
    joint, rate, ratio, gears = ast.literal_eval(old["setup"])
    own = old["condition"]
    orders = re.findall(r"fault='(\w+)', order=(?:np\.float64\()?([\d.e+-]+)", own["signatures"])
    spectrum = "power=_sum _weight _squared_weight _length turns=total reach"
    assessor = _keys(own, "shape time=t _frames _axes") | {
        "rate_hz": rate,
        "gears": gears,
        "fault_orders": [(fault, float(order)) for fault, order in orders],
        "spectrum": _keys(own["tracker"], spectrum),
        "levels": _keys(own["trend"], "declared _spell _count _settled _fall frames past")
        | _keys(own["trend"]["reference"], "baseline_bins=bins baseline_rows=rows"),
        "warning": _keys(own["warning"], "level kind reason _healthy _since _quiet _spell"),
    }
    return _keys(old, "samples judged stamps") | {
        "joint": joint,
        "gear_ratio": ratio,
        "budget": _keys(old["budget"], "_saved time=_t _resting"),
        "quality": _keys(old["quality"], "_shares flaws=_open wrong_rate=_rate_is_wrong"),
        "assessor": assessor,
    }


def _learned(old: _Old) -> _Old:
    """Of the 82 averages in a summary, the 30 of friction were fixed, and still mean the same.

    The others never showed the gear. The one present summary becomes each of the four.
    """
    encoder, layers, times = old["encoder"], old.get("residual"), [0, 1, 1, 1, 1]
    summaries = np.zeros((len(times), 2, 34), np.float32)
    summaries[..., :30] = encoder["summaries"].reshape(2, 2, 82)[times][..., np.r_[:18, 34:46]]
    moved = {
        "summaries": summaries,
        "counts": np.minimum(encoder["counts"][times], [np.inf, 1, 3, 12, 60], dtype=np.float32),
        "baseline_windows": np.empty((0, 8, 384), np.float16),
        "baseline_constants": np.empty((0, 3), np.float32),
    }
    return {
        "encoder": _keys(encoder, "weights=encoder seen") | moved,
        "residual": layers and {"gear_ratio": None, "layers": layers},
    }


def _health(old: _Old, output_encoder: bool) -> _Old:
    """A trend of backlash from the motor alone would go on deciding the phase and the RUL."""
    prognosis, stress, friction = old["prognosis"], old["stress"], old["friction"]
    records = (_readings(each, output_encoder) for each in prognosis["records"])
    return {
        "prognosis": _keys(prognosis, "greasing")
        | _keys(prognosis["phase"], "phase=name run_in")
        | _named("before latest", records),
        "first_backlash": old["first_backlash"] if output_encoder else np.nan,
        "stress": _named("mean_square temperature rise", stress["filters"])
        | {"hot": _pair(stress["hot"]), "overloaded": _pair(stress["over"])},
        "friction": _keys(friction, "settled common_step=common")
        | _named("warning spent common", map(_pair, friction["latches"]))
        | {"greased": 0.0},
        "loose": _pair(old["loose"]),
    }


def _readings(old: _Old, output_encoder: bool) -> _Old:
    empty = {"cells": np.empty((0, 9)), "waiting": None, "run_start": 0.0}
    series = _keys(old, "usage friction backlash vibration") | {"symptom": empty}
    series |= {} if output_encoder else {"backlash": empty}
    new = {"series": series, "symptomatic": False}
    return _keys(old, "time=t alerted") | _keys(old["climb"], "rungs climbed=seen") | new


def _pair(debouncer: _Old) -> tuple[bool, float]:
    return debouncer["set"], debouncer["pressure"]


def _named(names: str, values: Any) -> _Old:
    return dict(zip(names.split(), values, strict=True))


def _keys(old: _Old, names: str) -> _Old:
    """Some of its keys, each as `new=old`, or else as it was but for a leading underscore."""
    pairs = (name.split("=") for name in names.split())
    return {pair[0].lstrip("_"): old[pair[-1]] for pair in pairs}
