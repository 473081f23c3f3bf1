"""How soon does the published latent follow a sudden change? Simulated, in MuJoCo.

An arm sweeps as new for 20 s, and is then worn within one cycle. The latent is sampled as a
policy would get it, at 25 Hz. The baseline is the EKF's friction shift. A push of 2 s follows on
another new arm, to show what that promptness costs.
"""

from dataclasses import replace

import encoder_plants as plants
import mujoco_arm as plant
import numpy as np
from encoder import commissioned, copied, in_units, sent

from twin_node.common.signals import Batch, JointBlock
from twin_node.live.glide import PERIOD, Glide

ARMS, BEFORE, TIMES, RISE = 6, 20.0, (0.5, 1, 1.5, 2, 3, 5, 10, 20), 0.35
WORN = replace(plants.NEW, dry=1 + RISE, viscous=1 + RISE, backlash=15 * plant.ARCMINUTE)


def stepped(seed, pushed):
    """The step falls anywhere within the twin's half second."""
    arm = plant.Arm(plant.sweep(seed, pace=1.3), plants.NEW, delay=0.002, seed=seed)
    runs = [arm.run(BEFORE)]
    if pushed:
        arm.push = 0.5 * plant.COULOMB
    else:
        arm.wear = WORN
        arm._plant.jnt_range[arm._gaps] *= WORN.backlash / plants.NEW.backlash
    runs.append(arm.run(2.0))
    arm.push = 0 * arm.push
    runs.append(arm.run(TIMES[-1] - 1.5))
    start = plants.EPOCH + 30 * plants.DAY + 0.5 * seed / ARMS
    signals = (
        {name: vars(run)[name] for name in ("position", "velocity", "effort")} for run in runs
    )
    blocks = [
        JointBlock.of(start + run.t, 6, **own) for run, own in zip(runs, signals, strict=True)
    ]
    return JointBlock.join(blocks)


def followed(twin, block):
    """(times, the latent's five and the EKF's shift, joints). The estimator looks every 0.1 s."""
    twin, rows = copied(twin), round(PERIOD / plant.CYCLE)
    glide, seen, fed = Glide(twin.latent), [], 0
    for end in range(rows, len(block), rows):
        glide.goal = twin.latent
        if end - fed >= 0.1 / plant.CYCLE:
            twin.feed(Batch(block[fed:end]))
            fed = end
        latent = in_units(glide.at(block.t[end])[0], twin)
        seen.append(np.vstack([latent, twin._parts.dynamics.fit.shift]))
    return np.array(seen)[[round((BEFORE + t) / PERIOD) - 1 for t in TIMES]]


def main():
    twin = commissioned(sent(plants.recordings(plants.torque_controlled, 2, 0)[0]))
    steps, pushes = (
        np.array([followed(twin, stepped(seed, pushed)) for seed in range(300, 300 + count)])
        for pushed, count in ((False, ARMS), (True, ARMS // 2))
    )
    added = WORN.backlash - plants.NEW.backlash
    rows = {
        "Friction: median share of the step": np.median(steps[:, :, 0], (0, 2)) / RISE,
        "  of the slowest tenth of joints": np.quantile(steps[:, :, 0], 0.1, (0, 2)) / RISE,
        "  the EKF's, median": np.median(steps[:, :, 5], (0, 2)) / RISE,
        "Breakaway, median": np.median(steps[:, :, 1], (0, 2)) / RISE,
        "Backlash of base and wrist 3, median": np.median(steps[:, :, 4, ::5], (0, 2)) / added,
        "RMS friction shift from a push": np.sqrt(np.mean(pushes[:, :, 0] ** 2, (0, 2))),
    }
    print(f"{'Seconds after the step':38}" + "".join(f"{t:6g}" for t in TIMES))
    for name, row in rows.items():
        print(f"{name:38}" + "".join(f"{x:6.0%}" for x in row))


if __name__ == "__main__":
    main()
