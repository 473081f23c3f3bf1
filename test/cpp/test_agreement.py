"""The C++ evaluator gives what Python's does, on the same models and inputs."""

import copy
import struct
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
from numpy.testing import assert_allclose
from random_models import random_model, serial

from twin_node.core.compensation.corrector import Corrector
from twin_node.core.compensation.model import CorrectionModel
from twin_node.live import compiled
from twin_node.model.config import parse_config
from twin_node.model.linkage import NONE
from twin_node.model.robot import describe_robot

DT, WIDE = 0.01, 1e9
KINDS = "torque", "offset"
WRIST = np.array([[1, 0, 0, 0], [0, 1, 0, 0.8], [0, 0, 1, 0], [0, -1.2, 0.3, 1]])
ROBOTS = {
    "arm": {"joints": 6, "parents": serial(6), "springs": 5},
    "tree": {"joints": 6, "parents": {3: NONE, 0: 3, 4: 0, 1: 3, 5: NONE}, "prismatic": (3, 4)},
    "wrist": {"joints": 4, "parents": serial(4), "coupling": WRIST},
    "rigid": {"joints": 2, "parents": serial(2), "springs": 0},
    "unlinked": {"joints": 2, "parents": {}},
}


def program(seed, joints, seconds):
    """The stamps, and for each the joints' position, velocity, setpoint and reference velocity."""
    rng = np.random.default_rng(seed)
    t = np.cumsum(rng.uniform(0.7, 1.3, round(seconds / DT))) * DT
    rates, phases = rng.uniform(0.6, 1.6, joints), rng.uniform(0, 6, joints)
    angles = [rates * (t[:, None] - lag) + phases for lag in (0.02, 0.0)]
    samples = np.stack([x for a in angles for x in (np.sin(a), rates * np.cos(a))], axis=-1)
    samples[..., 1] += rng.normal(0, 0.01, (len(t), joints))
    return t, samples


def troubled(seed, joints):
    """A program in which one thing after another goes wrong, on the clock and the stamps too."""
    rng, (now, samples) = np.random.default_rng(seed), program(seed, joints, 16)
    wild = [np.nan, np.inf, -np.inf, 1e300, -1e12, 1e11, 0.0]
    faults = [
        (0, lambda x: np.nan),
        (1, lambda x: np.nan),
        (2, lambda x: np.nan),
        (3, lambda x: np.nan),
        (slice(2, 4), lambda x: np.nan),
        (0, lambda x: x[0]),  # A hung driver.
        (slice(0, 2), lambda x: [x[0, 0], 0]),  # A joint that sticks.
        (slice(2, 4), lambda x: [x[0, 0], 0]),  # A reference that stops.
        (1, lambda x: -10 * x),
        (3, lambda x: 10 * x),
        (0, lambda x: x + 0.6),
        (slice(0, 3, 2), lambda x: x - 2 * np.pi),
        (slice(2, 4), lambda x: np.repeat(x[::4], 4, axis=0) * [1, np.nan]),  # A slow planner.
        (slice(0, 4), lambda x: np.where(rng.random(x.shape) < 0.1, rng.choice(wild, x.shape), x)),
    ]
    for k, (signal, fault) in enumerate(faults):
        part = slice(130 + 90 * k, 202 + 90 * k), rng.integers(joints), signal
        samples[part] = fault(samples[part])
    samples[:10, 0, ::2] = np.nan
    stamps = now + 1.7e9
    stamps[1400:1403], stamps[1420:1440] = stamps[1399], stamps[1419]
    stamps[1460:] -= 50
    stamps[1480], stamps[1500:], now[1550:] = np.nan, stamps[1500:] + 0.7, now[1550:] + 0.7
    return now, stamps, samples


def in_python(models, now, stamps, samples, evaluator=Corrector):
    """By kind, the corrections and the doubts of each step. `models` come at these steps."""
    corrector, rows, doubts = evaluator(samples.shape[1]), [], []
    for k, sample in enumerate(samples):
        if k in models:
            corrector.enabled = models[k] is not None
            if models[k]:
                corrector.receive(models[k].to_bytes(), now[k])
        rows.append(corrector.step(now[k], stamps[k], *sample.T))
        doubts.append((corrector.doubts(), corrector.offset_doubts()))
    by_kind = np.swapaxes(rows, 0, 1), zip(*doubts, strict=True)
    return tuple(dict(zip(KINDS, each, strict=True)) for each in by_kind)


def in_cpp(controller, models, now, stamps, samples, names):
    rows = []
    for k, sample in enumerate(samples):
        if k in models:
            controller.receive(now[k], models[k].to_bytes() if models[k] else b"", names)
        rows.append(controller.step(now[k], stamps[k], sample))
    return np.array(rows)


def assert_same(found, expected, busy=0.3):
    assert (np.mean(expected != 0, axis=0) > busy).all()
    assert_allclose(found, expected, rtol=1e-8, atol=1e-11)
    assert ((found == 0) == (expected == 0)).all()


def limited(model, torques, offsets):
    effort, offset = replace(model.effort, limit=torques), replace(model.offset, limit=offsets)
    return replace(model, effort=effort, offset=offset)


@pytest.mark.parametrize("robot", ROBOTS)
def test_it_agrees_through_every_fault_in_any_order_of_joints(controller, robot):
    joints, seed = ROBOTS[robot]["joints"], list(ROBOTS).index(robot)
    now, stamps, samples = troubled(seed, joints)
    models = {k: random_model(k // 300, **ROBOTS[robot]) for k in range(0, len(now), 100)}
    expected, _ = in_python(models, now, stamps, samples)
    names, order = np.array(list("abcdef")[:joints]), np.roll(np.arange(joints)[::-1], 2)
    for kind in KINDS:
        cpp = controller(kind, dict.fromkeys(names[order], WIDE))
        found = in_cpp(cpp, models, now, stamps, samples[:, order], names)
        assert_same(found, expected[kind][:, order], busy=0.1)


@pytest.fixture
def fast_loops(program):
    """What they evaluate with, where a compiler was at hand for the installation."""
    program("g++")
    assert isinstance(compiled.evaluator(1), compiled.CompiledCorrector), "install twin_node again"
    return compiled.evaluator


@pytest.mark.parametrize("robot", ROBOTS)
def test_it_agrees_when_called_from_python(fast_loops, robot):
    """The last model expires."""
    now, stamps, samples = troubled(9, ROBOTS[robot]["joints"])
    models = {k: random_model(k // 300, **ROBOTS[robot]) for k in range(0, 1300, 100)} | {450: None}
    expected, reasons = in_python(models, now, stamps, samples)
    found, given = in_python(models, now, stamps, samples, fast_loops)
    for kind in KINDS:
        assert_same(found[kind], expected[kind], busy=0.1)
    assert given == reasons


@pytest.mark.parametrize("in_cpp", [False, True])
def test_a_fast_loop_keeps_its_model_through_a_bad_one(fast_loops, in_cpp):
    (now, samples), good = program(0, 2, 1), random_model(0, 2, {}).to_bytes()
    corrector = fast_loops(2) if in_cpp else Corrector(2)
    assert not np.any(corrector.step(0.0, 0.0, *samples[0].T))
    corrector.receive(good, 0.0)
    bad = {"3 joints, not 2": random_model(0, 3, {}).to_bytes(), "ends in the middle": good[:-8]}
    for cause, message in bad.items():
        with pytest.raises(ValueError, match=cause):
            corrector.receive(message, 0.0)
    rows = [corrector.step(t, t, *x.T[:2].astype(">f8")) for t, x in zip(now, samples, strict=True)]
    assert np.any(rows, axis=(0, 2)).tolist() == [True, False]  # No offset without a reference.


def test_its_pointers_cannot_be_copied(fast_loops):
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(fast_loops(2))


@pytest.mark.parametrize(("exists", "cause"), [(False, "No such file"), (True, "file too short")])
def test_python_serves_without_the_library_and_says_why_once(
    exists, cause, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(compiled, "LIBRARY", tmp_path / "library.so")
    if exists:
        compiled.LIBRARY.touch()
    assert [type(compiled.evaluator(2)) for _ in range(2)] == [compiled.PythonCorrector] * 2
    (warning,) = caplog.messages
    assert "evaluated in Python" in warning
    assert cause in warning


def test_it_agrees_as_models_change_expire_and_are_switched_off(controller):
    now, samples = program(0, 4, 11)
    whole = random_model(0, **ROBOTS["wrist"])
    silent = replace(whole.effort, limit=np.zeros(4), slew=np.zeros(4))
    models = {
        0: replace(whole, offset=None, linkage=None),
        50: whole,
        200: replace(whole, motors=replace(whole.motors, coupling=WRIST.T)),
        300: replace(whole, motors=None, linkage=None),
        380: CorrectionModel(silent),
        420: limited(whole, [0.5, 0.3, 9, 9], [0, 1e-3, 9, 9]),
        550: None,
        600: whole,  # The last, which expires.
    }
    expected, _ = in_python(models, now, now, samples)
    for kind in KINDS:
        cpp = controller(kind, dict.fromkeys("abcd", WIDE))
        assert_same(in_cpp(cpp, models, now, now, samples, "abcd"), expected[kind])
        assert expected[kind][750].any()
        assert not expected[kind][950:].any()
        assert set(cpp.withheld(now[-1])) == {"the twin has stopped sending models"}


@pytest.mark.parametrize("kind", KINDS)
def test_it_gives_the_same_reasons(controller, kind):
    (now, stamps, samples), model = troubled(5, 4), random_model(0, **ROBOTS["wrist"])
    alone = limited(model, *(np.full(4, float(kind == each)) for each in KINDS))
    _, expected = in_python({0: alone}, now, stamps, samples)
    cpp = controller(kind, dict.fromkeys("abcd", WIDE))
    cpp.receive(0.0, model.to_bytes(), "abcd")
    for k, doubts in enumerate(expected[kind]):
        cpp.step(now[k], stamps[k], samples[k])
        assert cpp.withheld(0.0) == [doubt or "" for doubt in doubts]
    assert len({doubt for doubts in expected[kind] for doubt in doubts}) > 5


def test_its_own_limits_act_as_the_models_do(controller):
    (now, samples), model = program(0, 4, 2), random_model(0, **ROBOTS["wrist"])
    own = {"torque": np.array([0.5, 0.3, 9, 1]), "offset": np.array([1e-4, 2e-4, 9, 1e-3])}
    least = np.minimum([model.effort.limit, model.offset.limit], list(own.values()))
    expected, _ = in_python({0: limited(model, *least)}, now, now, samples)
    for kind, limits in own.items():
        cpp = controller(kind, dict(zip("abcd", limits, strict=True)))
        found = in_cpp(cpp, {0: model}, now, now, samples, "abcd")
        assert_same(found, expected[kind])
        assert (abs(found) <= limits).all()
        assert abs(found[:, 0]).max() == limits[0]


def test_each_of_two_arms_can_have_a_controller_of_its_own(controller):
    now, samples = program(0, 4, 2)
    models = {0: random_model(0, 4, {0: NONE, 2: 0, 1: NONE, 3: 1})}
    expected, _ = in_python(models, now, now, samples)
    for kind in KINDS:
        cpp = controller(kind, dict.fromkeys(["d", "gripper", "b"], WIDE))
        found = in_cpp(cpp, models, now, now, samples[:, [3, 0, 1]], "abcd")
        assert_same(found[:, [0, 2]], expected[kind][:, [3, 1]])
        assert not found[:, 1].any()
        assert cpp.withheld(2.0) == ["", "the twin has no joint of that name", ""]


def test_offsets_need_the_position_of_every_joint_that_loads_them(controller):
    (now, samples), models = program(0, 3, 2), {0: random_model(0, 3, serial(3))}
    samples[:, 2, 2:] = np.nan
    expected, _ = in_python(models, now, now, samples)
    limits = dict.fromkeys("ab", WIDE)
    seeing, blind = controller("offset", limits, "c"), controller("offset", limits)
    assert_same(in_cpp(seeing, models, now, now, samples, "abc"), expected["offset"][:, :2])
    assert not in_cpp(blind, models, now, now, samples[:, :2], "abc").any()
    assert blind.withheld(2.0) == ["its load depends on `c`, which is not observed"] * 2
    found = in_cpp(controller("torque", limits), models, now, now, samples[:, :2], "abc")
    assert_same(found, expected["torque"][:, :2])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("limit", "observed"), [({"d": 0}, ""), ({}, "d")])
def test_coupled_joints_are_corrected_together_or_not_at_all(controller, kind, limit, observed):
    (now, samples), models = program(0, 4, 1), {0: random_model(0, **ROBOTS["wrist"])}
    cpp = controller(kind, dict.fromkeys("abc", WIDE) | limit, observed)
    found = in_cpp(cpp, models, now, now, samples, "abcd")
    assert found[:, 0].any()
    assert not found[:, 1:].any()
    assert cpp.withheld(1.0)[1] == "it shares a motor with `d`, which gets none"


def test_it_refuses_the_messages_that_python_refuses(controller):
    rng, (now, samples) = np.random.default_rng(0), program(0, 2, 20)
    whole = random_model(0, 2, serial(2), np.array([[1, 0.5], [-1, 1]]), knots=2).to_bytes()
    junk = [struct.pack("<d", x) for x in (np.nan, 1e13, -1e12, -1, 0, 0.5, 1, 2)] + [b"\xff" * 8]
    cuts = range(0, len(whole), 8)
    messages = [whole[:i] + x + whole[i + 8 :] for i in cuts for x in rng.permutation(junk)[:4]]
    messages += [whole[:i] for i in range(1, len(whole), 23)]
    messages += [whole + b"\0", whole + struct.pack("<16sQd", b"future", 1, np.nan)]
    cpp, refusals = controller("offset", {"a": 0.01, "b": 0.01}), []
    for k, message in enumerate(messages):
        try:
            refusals.append(not CorrectionModel.from_bytes(message))
        except ValueError:
            refusals.append(True)
        cpp.receive(now[k], message, "ab")
        assert cpp.withheld(now[k])[0].startswith("correction model: ") == refusals[-1], k
        assert (abs(cpp.step(now[k], now[k], samples[k])) <= 0.01).all()
    assert 0.3 < np.mean(refusals) < 0.7


def test_it_agrees_on_the_linkage_of_a_real_description(controller):
    """Its axes are parallel, its wrist meets a singularity, and its bodies are split over nodes."""
    names = ["base", "shoulder", "elbow", "wrist_1", "wrist_2", "wrist_3"]
    tube = {"tube": {"diameter": 0.06, "wall": 0.003}, "material": "aluminium"}
    settings = {
        "robot": "arm",
        "urdf": str(files("twin_node.sim") / "arm.urdf"),
        "tool_links": ["tool"],
        "joints": {name: {"ratings": {"tilt_stiffness": 1e5}} for name in names},
        "links": {"upper_arm": tube, "forearm": tube},
    }
    linkage = describe_robot(parse_config(settings)).linkage
    (now, samples), rigid = program(0, 6, 4), random_model(0, 6, {})
    models = {0: replace(rigid, linkage=linkage)}
    expected, _ = in_python(models, now, now, samples)
    cpp = controller("offset", dict.fromkeys(names, WIDE))
    assert np.count_nonzero(linkage.compliance) > 20
    assert_same(in_cpp(cpp, models, now, now, samples, names), expected["offset"])
