"""`twin compensate`, on the three-joint arm with gears that were measured by hand."""

import gzip
import math
import shutil

import numpy as np
import pinocchio
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plant import EPOCH, JOINTS, URDF, Robot, motion

from twin_node.model.config import JointConfig
from twin_node.model.joint import Joint
from twin_node.state.session import Session
from twin_node.tools.compensate.kinematics import kinematics
from twin_node.tools.compensate.limiting import limited

BACKLASH, STIFFNESS, IDEAL = 0.004, 1e4, {"correction": {"mode": "ideal"}}
SEAL = 0.15 * 0.1 * 120 / 3  # Nm beyond the gear, as guessed from the URDF's effort limit.
HEADER = "time," + ",".join(f"{name}.position" for name in JOINTS)
T = np.arange(300) / 100


@pytest.fixture(scope="module")
def inspected(tmp_path_factory):
    made = Robot(tmp_path_factory.mktemp("inspected")).configure({"max_offset": 0.02}, **IDEAL)
    made("maintenance", "measure", "lift", "--backlash", BACKLASH, "--stiffness", STIFFNESS)
    return made


@pytest.fixture
def arm(inspected, tmp_path):
    return Robot(shutil.copytree(inspected.folder, tmp_path / "arm"))


def text_of(t, position, header=HEADER):
    rows = (",".join(f"{x:.6f}" for x in row) for row in np.column_stack([t, position]))
    return "\n".join([header, *rows, ""])


def compensated(arm, plan, name="plan.csv"):
    """What it printed, and the bytes that it wrote, if any."""
    path, out = arm.folder / name, arm.folder / f"out-{name}"
    path.write_bytes(plan.encode() if isinstance(plan, str) else plan)
    done = arm("compensate", path, "--out", out)
    return done, out.read_bytes() if out.exists() else None


def offsets(arm, t, position, header=HEADER):
    plan = text_of(t, position, header)
    done, out = compensated(arm, plan)
    old, new = (np.loadtxt(x.splitlines()[1:], delimiter=",") for x in (plan, out.decode()))
    return (new - old)[:, 1:], done.out


def test_the_motor_leads_by_its_gears_twist_under_the_plans_own_load(arm):
    path, model = motion(T, pace=2.0), pinocchio.buildModelFromXML(URDF)
    rows, data = zip(*path, strict=True), model.createData()
    load = np.array([pinocchio.rnea(model, data, *row)[1] for row in rows])
    assert (load < -10).all()
    stored = (arm.state / "twin.sqlite3").read_bytes()
    with Session(arm.config, arm.state, live=True):  # As the daemon holds it.
        added, said = offsets(arm, T, path[0])
    lead = (load + SEAL * np.tanh(path[1][:, 1] / 0.005)) / STIFFNESS - BACKLASH / 2
    assert_allclose(added[5:-2, 1], lead[5:-2], atol=1e-5)
    held = pinocchio.computeGeneralizedGravity(model, data, path[0][-1])[1]
    assert added[-1, 1] == pytest.approx(held / STIFFNESS - BACKLASH / 2, abs=1e-8)
    assert not added[0].any()
    assert not added[:, [0, 2]].any()
    assert f"lift  up to {1e3 * abs(added).max():.3g} mrad" in said
    assert "friction left out" in said
    assert (arm.state / "twin.sqlite3").read_bytes() == stored


def test_restore_cancels_only_what_has_grown_since_the_first_reading(arm):
    arm.configure({"max_offset": 0.02})
    assert not offsets(arm, T, 0 * motion(T)[0])[0].any()
    arm("maintenance", "measure", "lift", "--backlash", 3 * BACKLASH)
    assert offsets(arm, T, 0 * motion(T)[0])[0][-1, 1] == pytest.approx(-BACKLASH, rel=0.05)


def test_each_limit_holds_and_is_named(arm):
    arm.configure({"max_offset": 0.003, "max_offset_rate": 0.01}, **IDEAL)
    position = np.outer(np.minimum(2 + T / 2, 3), [0, 1, 0])  # Its weight calls for going further.
    added, said = offsets(arm, T, position)
    assert 0.00299 < added.max() <= 0.003
    assert abs(np.diff(added[:, 1])).max() <= 1e-4 + 2e-9
    assert not added[T >= 2].any()
    assert "clipped by `max_offset`" in said
    assert "cut short by the joint's limits" in said


def test_it_says_why_a_joint_gets_none(arm):
    position = motion(T)[0]
    added, said = offsets(arm, T, position[:, :2], "time,yaw.position,lift.position")
    assert not added.any()
    assert "lift  no offset: its load depends on bend, which the plan lacks" in said
    assert "bend  no offset: the plan has no position for it" in said
    added, said = offsets(arm.configure(**IDEAL), T, position)
    assert not added.any()
    assert "lift  no offset: it has no `max_offset`" in said
    assert "the same as the plan" in said


def european(text):
    return text.replace(",", ";").replace(".", ",").replace(",position", ".position")


FORMS = {
    "windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "european": lambda text: european(text).encode(),
    "quoted": lambda text: ('"' + european(text).replace(";", '","').replace("\n", '"\n"'))[:-1],
    "padded": lambda text: "Program 7\n\n" + text.replace(",", " \t ").rstrip(),
    "spaces": lambda text: "# " + text.replace(",", "  "),
    "notes": lambda text: b"".join(b'"a, \xe9""",%s,1.50\n' % x for x in text.encode().split()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_other_byte_stays_as_it_was(arm, form):
    plan = text_of(T[:30], motion(T[:30])[0])
    plain = compensated(arm, plan)[1].decode()
    expected = FORMS[form](plain)
    assert plain != plan
    assert compensated(arm, FORMS[form](plan))[1] == (
        expected.encode() if isinstance(expected, str) else expected
    )


def test_other_units_a_repeated_row_and_gzip_give_the_same_offsets(arm):
    position = motion(T)[0]
    expected, twice = offsets(arm, T, position)[0], np.r_[:100, 99:300]
    header = HEADER.replace("time", "time [ms]").replace("position", "position [deg]")
    added = offsets(arm, 1e3 * T[twice] + 500, np.degrees(position)[twice], header)[0]
    assert_allclose(np.radians(added), expected[twice], atol=1e-5)
    plan = text_of(T, position).encode()
    packed = compensated(arm, gzip.compress(plan), "plan.csv.gz")[1]
    assert gzip.decompress(packed) == compensated(arm, plan)[1]


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ("0.3,0,,0", "line 32: lift has no position"),
        ("0.3,0,inf,0", "line 32: lift has no position"),
        ("0.3,0,x,0", "line 32: `x` in column 3 is not a number"),
        ("#VALUE!,0,0,0", "line 32: `#VALUE!`"),
        ("0.3,0,0", "line 32: it has 3 cells"),
        ("0.1,0,0,0", "line 32: the time goes back"),
        ("0.29,0,1,0", "line 32: the time stands still"),
        ("0.3,0,45,0", "[deg]"),
    ],
)
def test_a_bad_plan_is_refused_with_its_line(arm, row, named):
    done, out = compensated(arm, text_of(T[:30], np.zeros((30, 3))) + row + "\n")
    assert (done.code, named in done.err, out) == (2, True, None)


def test_the_plan_is_never_overwritten(arm):
    plan, link = arm.folder / "plan.csv", arm.folder / "link.csv"
    plan.write_text(text := text_of(T, motion(T)[0]))
    link.symlink_to(plan)
    assert "overwrite" in arm("compensate", plan, "--out", link).err
    assert plan.read_text() == text


def test_a_trace_has_the_same_offsets_once_they_have_faded_in(arm):
    position, run, trace = motion(T)[0], arm.folder / "run.csv", arm.folder / "trace.csv"
    header = HEADER + "".join(f",{name}.reference_position" for name in JOINTS)
    run.write_text(text_of(T, np.hstack([position, position]), header))
    planned = offsets(arm, T, position)[0]
    assert arm("replay", run, "--trace", trace, "--start", EPOCH).code == 0
    live = np.genfromtxt(trace, delimiter=",", skip_header=1)[:, -3:]
    sliding = abs(motion(T)[1][120:-2, 1]) > 0.1  # Live, a reversal is seen a little later.
    assert sliding.mean() > 0.7
    assert_allclose(live[120:-2][sliding], planned[120:-2][sliding], atol=5e-5)
    assert trace.read_text().split()[0].endswith("bend.residual,yaw.offset,lift.offset,bend.offset")


def moves(t):
    """A second of minimum-jerk motion, a second of rest, and back."""
    count, u = np.divmod(t, 2)
    u, way = u.clip(0, 1), 1 - 2 * (count % 2)
    shape = np.polynomial.Polynomial([0, 0, 0, 10, -15, 6])
    return count % 2 + way * shape(u), way * shape.deriv()(u), way * shape.deriv(2)(u)


EVEN = np.arange(1500) / 250
SAMPLINGS = {
    "rounded": (EVEN, lambda q: q.round(4)),
    "held": (EVEN, lambda q: np.repeat(q[2::5], 5)),
    "wrapped": (EVEN, lambda q: (q + 2.6 + math.pi) % math.tau - math.pi),
    "uneven": (np.cumsum(np.random.default_rng(5).uniform(0.001, 0.03, 400)), lambda q: q),
    "20 Hz": (np.arange(120) / 20, lambda q: q),
}


@pytest.mark.parametrize("name", SAMPLINGS)
def test_derivatives_have_no_lag_and_are_zero_in_a_dwell(name):
    (t, spoil), joint = SAMPLINGS[name], Joint("j", JointConfig(), True)
    position, *true = moves(t)
    *found, _ = kinematics(t, spoil(position), np.nan * t, joint)
    for derived, exact, share in zip(found, true, (0.02, 0.08), strict=True):
        assert np.std(derived - exact) < share * np.std(exact)  # A lag of 10 ms gives 0.035.
        assert not derived[t % 2 > 1.02].any()


@pytest.mark.parametrize(("factor", "used"), [(1, True), (0, False), (-1, False), (57, False)])
def test_the_plans_own_velocity_is_used_if_its_positions_bear_it_out(factor, used):
    position, velocity, _ = moves(EVEN)
    found = kinematics(EVEN, position.round(3), factor * velocity, Joint("j", JointConfig(), True))
    assert found[2] == used
    assert_allclose(found[0], velocity, atol=0 if used else 0.05)


def test_a_step_becomes_a_ramp_at_the_full_rate_that_is_centred_on_it():
    result = limited(T, 0.01 * (T > 1.495), 1.0, 0.1, np.ones((2, len(T))))
    assert_allclose(result.offsets, np.clip(0.005 + 0.1 * (T - 1.495), 0, 0.01), atol=6e-4)


@pytest.mark.parametrize("seed", range(5))
def test_no_demand_passes_the_envelope(seed):
    rng = np.random.default_rng(seed)
    t, room = np.cumsum(rng.exponential(0.01, 500)), rng.normal(0.05, 0.03, (2, 500))
    added = limited(t, np.repeat(rng.normal(0, 0.05, 50), 10), 0.02, 0.2, room).offsets
    assert added[0] == 0
    assert 0.005 < abs(added).max() <= 0.02
    assert (abs(np.diff(added)) <= 0.2 * np.diff(t) + 1e-12).all()
    assert_array_equal(added, np.clip(added, -room[0].clip(0), room[1].clip(0)))
