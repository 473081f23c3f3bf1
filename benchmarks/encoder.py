"""The twin with and without its encoder on worn MuJoCo arms, beside recursive least squares.

    python benchmarks/encoder.py [--seed N] [--arms N] [--seal SHARE]

The plant shares no code with the simulator that trained the encoder. Every method gets position,
velocity and effort at 500 Hz, the URDF, and the same recordings of the new arm. A method that
gives no answer is scored as saying that the joint is as new.
"""

import argparse
import copy
from dataclasses import replace

import mujoco_arm as plant
import numpy as np

from twin_node.common.signals import Batch, Estimate, JointBlock
from twin_node.core.twin import TwinCore
from twin_node.model.config import parse_config
from twin_node.model.robot import describe_robot
from twin_node.state.schema import TwinState

CONFIG = parse_config(
    {"robot": "arm", "urdf": str(plant.URDF), "joints": dict.fromkeys(plant.JOINTS)}
)
EPOCH, DAY, SECONDS, SLIDING = 1.75e9, 86_400.0, 40.0, 0.02
QUANTITIES = ("friction", "breakaway", "damping", "backlash")
AS_NEW = np.array([0, 0, 0, plant.Wear().backlash])[:, None]
UNITS = np.array([100, 100, 100, 1 / plant.ARCMINUTE])  # Percent, and arcminutes.

FORGETTING, STRIBECK_SPEED = 30.0, 0.04  # s, as the encoder's; rad/s, near the plant's own.
WIDTHS = np.geomspace(0.5, 40, 14) * plant.ARCMINUTE


def record(program, wear, day, seconds=SECONDS):
    run = plant.Arm(program, wear, delay=0.002, seed=day).run(seconds)
    signals = {name: getattr(run, name) for name in ("position", "velocity", "effort")}
    return JointBlock.of(EPOCH + day * DAY + run.t, 6, **signals)


def recordings(seed, arms):
    """The new arm on two programs, and worn arms on others. A fifth of the joints are unworn."""
    rng, new = np.random.default_rng(seed), plant.Wear()
    programs = plant.sweep(100 * seed, pace=1.3), plant.pick_and_place(100 * seed)
    baseline = [record(program, new, day, 30) for day, program in enumerate(programs)]
    cases = []
    for k in range(1, arms + 1):
        aged = rng.random(6) < 0.8
        wear = plant.Wear(
            dry=np.where(aged, rng.uniform(0.95, 1.5, 6), 1),
            breakaway=np.where(aged, rng.uniform(1, 3, 6), 1),
            viscous=np.where(aged, rng.uniform(0.85, 1.5, 6), 1),
            backlash=np.where(aged, rng.uniform(1, 20, 6), 1) * plant.ARCMINUTE,
        )
        sweep = plant.sweep(100 * seed + k, pace=rng.uniform(0.9, 1.7))
        stops = plant.pick_and_place(100 * seed + k, move=rng.uniform(1.3, 2.2))
        cases.append((wear, record(sweep if k % 2 else stops, wear, day=30)))
    return baseline, cases


def dynamics(block):
    """The acceleration, without lag, and the URDF's torque, which is exact for this plant."""
    acceleration = (np.roll(block.velocity, -4, 0) - np.roll(block.velocity, 4, 0)) / 0.016
    acceleration[:4] = acceleration[-4:] = 0
    body = describe_robot(CONFIG).chains[0].body
    return acceleration, body.regressor(block.position, block.velocity, acceleration) @ body.nominal


def truth(wear, speed, load):
    """The changes of the plant's law, over the speeds and loads of the baseline."""

    def law(wear):
        def dry(speed):
            hump = plant.BREAKAWAY * wear.breakaway * np.exp(-speed / plant.BREAKAWAY_SPEED)
            return wear.dry * (plant.COULOMB * (1 + hump) + plant.LOAD_SHARE * load)

        wet = wear.viscous * plant.VISCOUS * speed**plant.SHEAR_THINNING
        return np.nanmean([dry(speed) + wet, dry(0 * speed), wet], axis=1)

    return np.vstack([law(wear) / law(plant.Wear()) - 1, wear.backlash])


def least_squares(block, speed, load, memory):
    """Each joint's friction, breakaway, damping and backlash, with their standard deviations.

    This is where recursive least squares with forgetting ends, on inertia, offset, and Coulomb,
    load, Stribeck and viscous friction. Backlash is linear in no parameter, so a bank of filters
    runs, each with friction that turns round only after its own travel, and the best fit wins.
    """
    acceleration, rigid = dynamics(block)
    weight = np.exp((block.t - block.t[-1]) / memory / 2)
    flanks, link = np.empty((len(block), 6, len(WIDTHS))), block.position[0, :, None] + 0 * WIDTHS
    for k, motor in enumerate(block.position[..., None]):
        link = np.clip(link, motor - WIDTHS / 2, motor + WIDTHS / 2)
        flanks[k] = (motor - link) / WIDTHS
    flanks = np.sign(flanks) * (abs(flanks) > 0.499)

    answers = []
    for j, v in enumerate(block.velocity.T):
        way, w = np.sign(v), weight * (abs(v) > 0.005)
        hump = np.exp(-((v / STRIBECK_SPEED) ** 2))
        terms = [way, way * abs(rigid[:, j]), way * hump, v, acceleration[:, j], 1 + 0 * v]
        target, fits = w * (block.effort[:, j] - rigid[:, j]), []
        for flank in flanks[:, j].T:
            design = w[:, None] * np.column_stack([*terms, flank])
            covariance = np.linalg.inv(design.T @ design + 1e-3 * np.eye(7))
            values = covariance @ design.T @ target
            fits.append((np.sum((target - design @ values) ** 2), values, covariance))
        best = int(np.argmin([fit[0] for fit in fits]))
        misfit, values, covariance = fits[best]
        own = np.nanmean([load[:, j], np.exp(-((speed[:, j] / STRIBECK_SPEED) ** 2))], axis=1)
        rows = np.zeros((3, 7))
        rows[0] = 1, *own, np.nanmean(speed[:, j]), 0, 0, 1
        rows[1], rows[2, 3] = (1, own[0], 1, 0, 0, 0, 1), 1
        sd = np.sqrt(np.diag(rows @ covariance @ rows.T) * misfit / np.sum(w**2))
        answers.append([[*rows @ values, WIDTHS[best]], [*sd, np.nan]])
    return np.transpose(answers, (1, 2, 0))


def twins(saved, block):
    """The twin's values and sds without the encoder and with it; then the encoder's weight,
    and the squared error of the expected torque over the last seconds, again without and with."""
    twin, missed = TwinCore(CONFIG, copy.deepcopy(saved)), []

    def predict(motion):
        if motion.t[0] > block.t[-1] - 5:
            expected = (
                twin._parts.dynamics.predict(motion, exact=True).expected,
                twin.expected(motion),
            )
            sliding = abs(motion.velocity) > SLIDING
            missed.append(np.where(sliding, motion.torque - np.array(expected), np.nan))

    twin.on_motion = predict
    twin.feed(Batch(block))
    twin.flush()
    fit, without = twin._parts.dynamics.fit, []
    for j, condition in enumerate(twin._estimates):
        breakaway = Estimate(fit.breakaway[j], fit.breakaway_sd[j])
        damping, gap = (
            Estimate(fit.damping[j], fit.damping_sd[j]),
            twin._parts.backlash.backlash(j),
        )
        without.append(replace(condition, breakaway=breakaway, damping=damping, backlash=gap))

    def table(conditions):
        answers = [[getattr(each, name) for each in conditions] for name in QUANTITIES]
        return [[[getattr(a, k, np.nan) for a in row] for row in answers] for k in ("value", "sd")]

    torque = np.nanmean(np.concatenate(missed, axis=1) ** 2, axis=(1, 2))
    return (
        table(without),
        table(twin._estimates),
        (twin._parts.learned.encoder.reading.weight.mean(), *torque),
    )


def compare(baseline, cases):
    """Truths as (arms, quantities, joints), each method's (arms, 2, ...), and each arm's rest."""
    twin, whole = TwinCore(CONFIG), JointBlock.join(baseline)
    twin.begin_baseline()
    twin.feed(Batch(whole))
    twin.close_baseline()
    speed = np.where(abs(whole.velocity) > SLIDING, abs(whole.velocity), np.nan)
    load = abs(dynamics(whole)[1]) + 0 * speed
    then = least_squares(whole, speed, load, np.inf)[0]

    results = []
    for wear, block in cases:
        fitted = least_squares(block, speed, load, FORGETTING)
        fitted[:, :3] /= then[:3]
        fitted[0, :3] -= 1
        results.append((truth(wear, speed, load), fitted, *twins(TwinState(**twin.state()), block)))
    truths, *answers, rest = map(np.array, zip(*results, strict=True))
    names = "recursive least squares", "twin without the encoder", "twin with the encoder"
    return truths, dict(zip(names, answers, strict=True)), rest


def report(truths, methods, rest):
    """Print the tables, and say whether every target is met."""
    errors = {"always as new": np.sqrt(np.mean((truths - AS_NEW) ** 2, (0, 2)))}
    held, answered = {}, {}
    for name, answers in methods.items():
        value, sd = answers.swapaxes(0, 1)
        error = np.where(np.isnan(value), AS_NEW, value) - truths
        errors[name] = np.sqrt(np.mean(error**2, (0, 2)))
        with np.errstate(invalid="ignore"):
            held[name] = (abs(error) < 1.645 * sd).sum((0, 2)) / np.isfinite(sd).sum((0, 2))
        answered[name] = np.isfinite(value).mean((0, 2))
    tables = {
        "RMS error: % and arcminutes": (errors, UNITS),
        "90% intervals that hold, %": (held, 100),
        "Joints with an answer, %": (answered, 100),
    }
    for title, (rows, unit) in tables.items():
        print(f"{title:30}" + "".join(f"{name:>11}" for name in QUANTITIES))
        for name, row in rows.items():
            print(f"  {name:28}" + "".join(f"{cell:11.1f}" for cell in row * unit))
    weight, without, learned = rest.mean(axis=0)
    print(f"{6 * len(rest)} joints, on which the encoder's mean weight is {weight:.2f}")
    print(f"RMS torque error: {without**0.5:.3f} Nm, and {learned**0.5:.3f} with the residual")

    ours = "twin with the encoder"
    ratios, met = errors[ours] / errors["recursive least squares"], []
    for k, most in ((0, 1.0), (1, 0.5), (3, 0.5)):
        met += [ratios[k] <= most, 0.8 <= held[ours][k] <= 0.95]
        error, interval = ("met" if each else "missed" for each in met[-2:])
        print(
            f"{QUANTITIES[k]}: {ratios[k]:.2f} x least squares (at most {most}: {error}), "
            f"{held[ours][k]:.0%} held (80 to 95%: {interval})"
        )
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--arms", type=int, default=10)
    seal = "the share of dry friction that acts beyond the backlash"
    parser.add_argument("--seal", type=float, default=plant.SEAL_SHARE, help=seal)
    arguments = parser.parse_args()
    plant.SEAL_SHARE = arguments.seal
    return 0 if report(*compare(*recordings(arguments.seed, arguments.arms))) else 1


if __name__ == "__main__":
    raise SystemExit(main())
