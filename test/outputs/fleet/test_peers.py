"""Who is whose peer, and when a joint stands out from them."""

import numpy as np
import pytest
from fleets import alerted, blinded, wearing
from hypothesis import given
from hypothesis import strategies as st
from plant import command

from twin_node.outputs.fleet.peers import compare


def shifts(values, sd=0.02):
    joints = {i: {"friction_shift": {"value": v, "sd": sd}} for i, v in enumerate(values)}
    return [each["friction_shift"] for each in compare(joints).values()]


def yaw(document, quantity="friction_shift"):
    rows = (row for row in document["ranking"] if row["joint"] == "yaw")
    return {row["robot"]: row["peers"][quantity] for row in rows}


@given(st.lists(st.none() | st.integers(-4, 4) | st.floats(-1, 1), min_size=1, max_size=12))
def test_the_statistics_are_numpys_of_the_known_others(values):
    for i, found in enumerate(shifts(values)):
        others = np.array([v for k, v in enumerate(values) if k != i and v is not None])
        assert found.peers == len(others)
        assert found.median == (pytest.approx(np.median(others)) if len(others) else None)
        if len(others) > 2:
            mad = np.median(np.abs(others - np.median(others)))
            assert found.spread == pytest.approx(1.4826 * mad)


def test_an_outlier_takes_enough_peers_and_evidence():
    assert shifts([0.3, 0, 0, 0, 0])[0].outlier is None
    assert shifts([0.3, 0, 0, 0, 0, 0])[0].outlier
    assert shifts([0.3, 0, 0, 0, 0, 0], sd=0.1)[0].outlier is False
    assert shifts([0.03, 0, 0, 0, 0, 0], sd=0.001)[0].outlier is False
    assert shifts([0.3, -0.1, 0, 0.1, 0.2, 0.25])[0].outlier is False
    assert [each.outlier for each in shifts([0.4, 3.0, *[0.0] * 6])] == [True] * 2 + [False] * 6


@pytest.mark.parametrize("robots", [6, 12, 200])
def test_alike_joints_are_seldom_named_though_they_differ_by_twice_their_sd(robots):
    fleets = np.random.default_rng(0).normal(0, 0.04, (6000 // robots, robots))
    assert sum(each.outlier for values in fleets for each in shifts(values.tolist())) <= 6


def test_peers_are_of_one_model_and_neither_simulated_nor_unknown(made, stored, fleet):
    doubted = alerted(made("doubted"), "common_step", category="data")
    found = yaw(
        fleet(
            stored(
                *(wearing(made(f"arm{i}"), "yaw", 0.1, level=None) for i in range(5)),
                wearing(made("worn"), "yaw", 0.4),
                *(blinded(made(f"blind{i}"), "yaw") for i in range(6)),
                doubted,
                made("other", "delta"),
                made("unnamed", None),
                made("twin") | {"simulated": True},
            )
        )
    )
    assert found["worn"] == {"value": 0.4, "peers": 5, "median": 0.1, "spread": 0, "outlier": True}
    assert found["blind0"] == found["doubted"]
    assert (found["blind0"]["value"], found["blind0"]["outlier"]) == (None, None)
    assert [found[name]["peers"] for name in ("other", "unnamed", "twin (simulated)")] == [0] * 3


def test_without_a_model_the_joint_names_decide_and_it_says_so(made, stored, fleet):
    short = made("short", None)
    del short["joints"]["bend"]
    root = stored(made("a", None), made("b", None), short)
    assert {name: own["peers"] for name, own in yaw(fleet(root)).items()} == {
        "a": 1,
        "b": 1,
        "short": 0,
    }
    assert "a and b name no `model`" in command("fleet", root).out


def test_a_young_joint_that_wears_fast_is_named_while_it_is_still_sound(made, stored, fleet):
    robots = [made(f"arm{i}", hours=9000.0) for i in range(6)] + [made("young", hours=500.0)]
    robots.append(made("sampled", hours=0.1))
    for status in robots:
        rate = 8e-10 if status["robot"] == "young" else 1e-10
        status["joints"]["yaw"]["wear_rate"] = {"value": rate, "sd": 2e-11}
    document = fleet(root := stored(*robots))
    found = yaw(document, "wear_per_hour")
    assert [name for name, own in found.items() if own["outlier"]] == ["young"]
    assert document["level"] == "sound"
    assert "young yaw: wear/1000 h +8.0%; 6 peers +1.0%" in command("fleet", root).out
