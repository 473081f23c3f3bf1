"""The latent on worn MuJoCo arms, with and without the network, beside recursive least squares.

    python benchmarks/encoder.py [--seed N] [--arms N] [--plant torque|position]

The plants share no code with the simulator that trained the temporal encoder. Every method gets
the URDF, and position, velocity and effort at 500 Hz of the same recordings, unless its row says
otherwise. A method that gives no answer is scored as saying that the joint is as new.
"""

import argparse
import copy

import encoder_plants as plants
import mujoco_arm as plant
import numpy as np
from least_squares import SLIDING, dynamics, least_squares

from twin_node.common.signals import Batch, JointBlock
from twin_node.core.twin import TwinCore
from twin_node.model.config import parse_config
from twin_node.model.latent import CROSSING_TIME, NINETY_PERCENT, SCALES, SHIFTS
from twin_node.state.schema import TwinState

MOTOR = "position", "velocity", "effort"
SETUPS = {  # The signals, every how many samples, and whether there is a URDF.
    "the latent": (MOTOR, 1, True),
    "  with setpoints": ((*MOTOR, "reference_position"), 1, True),
    "  with output encoders": ((*MOTOR, "output_position"), 1, True),
    "  without a URDF": (MOTOR, 1, False),
    "  at 100 Hz": (MOTOR, 5, True),
}
UNITS = np.array([100, 100, 100, 100, 1 / plant.ARCMINUTE])  # Percent, and arcminutes.
FORGETTING = 30.0  # s, as the encoder's longest memory.


def truth(wear, speed, load):
    """(dimensions, joints): the changes of the plant's law, at the baseline's speeds and loads."""

    def law(wear):
        def dry(speed):
            hump = plant.BREAKAWAY * wear.breakaway * np.exp(-speed / plant.BREAKAWAY_SPEED)
            return wear.dry * (plant.COULOMB * (1 + hump) + plant.LOAD_SHARE * load)

        wet = wear.viscous * plant.VISCOUS * speed**plant.SHEAR_THINNING
        return np.nanmean([dry(speed) + wet, dry(0 * speed), wet], axis=1)

    gear = wear.stiffness - 1, wear.backlash - plants.NEW.backlash
    return np.vstack([law(wear) / law(plants.NEW) - 1, *gear])


def in_units(latent, twin):
    """(..., joints, dimensions) of the latent, as (..., dimensions, joints) shares and radians."""
    changes, speed = np.swapaxes(latent * SCALES, -1, -2), twin._parts.dynamics.fit.speed
    backlash = np.sinh(changes[..., 4:, :]) * speed * CROSSING_TIME
    return np.concatenate([np.expm1(changes[..., :4, :]), backlash], -2)


def commissioned(baseline, urdf=True):
    document = {"robot": "arm", "joints": dict.fromkeys(plant.JOINTS)}
    twin = TwinCore(parse_config(document | ({"urdf": str(plant.URDF)} if urdf else {})))
    twin.begin_baseline()
    twin.feed(Batch(baseline))
    twin.close_baseline()
    return twin


def copied(twin):
    return TwinCore(twin.config, copy.deepcopy(TwinState(**twin.state())))


def sent(block, signals=MOTOR, stride=1):
    return JointBlock.of(block.t, 6, **{name: vars(block)[name] for name in signals})[::stride]


def watched(twin, block):
    """The latent's value and 90% interval, the same from the EKF alone, and the confidence."""
    twin = copied(twin)
    twin.feed(Batch(block))
    twin.flush()
    own = [joint.encoder for joint in twin.condition().joints.values()]
    mean, sd, confidence = (
        np.array([vars(x)[k] for x in own]) for k in ("latent", "sd", "confidence")
    )
    ends = np.array([0, -NINETY_PERCENT, NINETY_PERCENT])[:, None, None]
    fit, unknown = twin._parts.dynamics.fit, np.full((2, 6), np.nan)
    value = np.vstack([fit.shift, fit.breakaway, fit.damping, unknown])
    spread = np.vstack([fit.shift_sd, fit.breakaway_sd, fit.damping_sd, unknown])
    return in_units(mean + ends * sd, twin), value + ends * spread, confidence.T


def compare(baseline, cases, setups):
    """Truths as (arms, dimensions, joints), and each method's (arms, value and ends, ...)."""
    speed = np.where(abs(baseline.velocity) > SLIDING, abs(baseline.velocity), np.nan)
    load = abs(dynamics(baseline)[1]) + 0 * speed
    truths = np.array([truth(case.wear, speed, load) for case in cases])
    then, fits = least_squares(baseline, speed, load, np.inf)[0], []
    for case in cases:
        value, sd = least_squares(case.block, speed, load, FORGETTING)
        value = np.vstack([value[:3] / then[:3] - 1, np.nan * sd[0], value[3] - then[3]])
        sd = NINETY_PERCENT * np.vstack([sd[:3] / then[:3], np.nan * sd[:2]])
        fits.append([value, value - sd, value + sd])
    methods = {"always as new": np.nan * np.array(fits), "recursive least squares": np.array(fits)}
    for name, (signals, stride, urdf) in setups.items():
        twin = commissioned(sent(baseline, signals, stride), urdf)
        found = (watched(twin, sent(case.block, signals, stride)) for case in cases)
        latent, *rest = map(np.array, zip(*found, strict=True))
        if len(methods) == 2:
            methods["the EKF, without the network"], confidence = rest
        methods[name] = latent
    return truths, methods, confidence


def report(title, truths, methods, chosen):
    print(f"{f'{title} ({chosen.sum()})':44}" + "".join(f"{name:>12}" for name in SHIFTS))
    true = truths.swapaxes(1, 2)[chosen]
    for name, answers in methods.items():
        value, low, high = answers.transpose(1, 0, 3, 2)[:, chosen]
        errors = UNITS * np.sqrt(np.mean((np.nan_to_num(value) - true) ** 2, axis=0))
        held = np.where(np.isnan(low).all(0), np.nan, ((low <= true) & (true <= high)).mean(0))
        cells = (
            f"{e:6.1f}" + (f" {h:4.0%}" if h >= 0 else 5 * " ")
            for e, h in zip(errors, held, strict=True)
        )
        print(f"  {name:43}" + " ".join(cells), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=2, help="1 was used in development")
    parser.add_argument("--arms", type=int, default=16)
    parser.add_argument("--plant", choices=("torque", "position"), default="torque")
    parser.add_argument("--brief", action="store_true", help="motor-side signals at 500 Hz alone")
    arguments = parser.parse_args()
    record = getattr(plants, f"{arguments.plant}_controlled")
    baseline, cases = plants.recordings(record, arguments.seed, arguments.arms)
    setups = dict(list(SETUPS.items())[: 1 if arguments.brief else None])
    show(cases, *compare(baseline, cases, setups))


def show(cases, truths, methods, confidence):
    print("RMS errors in % and arcminutes, with the share of 90% intervals that hold")
    reverses = np.array([case.reverses for case in cases])
    report("Joints whose load reverses", truths, methods, reverses)
    report("The others", truths, methods, ~reverses)
    ours = {name: methods[name] for name in ("always as new", "the latent")}
    for j in np.flatnonzero(reverses.any(axis=0)):
        chosen = reverses & (np.arange(6) == j)
        report(f"{plant.JOINTS[j]}, where its load reverses", truths, ours, chosen)
        print(
            f"  {'its mean confidence':43}"
            + "".join(f"{x:6.2f}      " for x in confidence[chosen[:, j], :, j].mean(0))
        )
    others = confidence.swapaxes(1, 2)[~reverses].mean(0)
    print(f"{'Mean confidence on the others':45}" + "".join(f"{x:6.2f}      " for x in others))


if __name__ == "__main__":
    main()
