"""How the MuJoCo arm ages. It shares no code and no law of wear with the twin's simulator.

Every change grows with the cube of age, to a size of each joint's own. None of it is measured.
"""

import numpy as np
from mujoco_arm import (
    ARCMINUTE,
    BREAKAWAY,
    BREAKAWAY_SPEED,
    COULOMB,
    LOAD_SHARE,
    SHEAR_THINNING,
    VISCOUS,
    Wear,
)


def wear(seed: int, age: float) -> Wear:
    """The arm of this seed, whose new joints are within 10% of their data sheet."""
    draw, worn = np.random.default_rng([seed, 7]).uniform, age**3
    return Wear(
        dry=draw(0.9, 1.1, 6) * (1 + worn * draw(0.3, 0.8, 6)),
        viscous=draw(0.9, 1.1, 6) * (1 + worn * draw(0.2, 0.7, 6)),
        breakaway=1 + worn * draw(0.2, 0.9, 6),
        backlash=ARCMINUTE * (1 + worn * draw(2, 6, 6)),
    )


def true_latent(then: Wear, now: Wear, speed: np.ndarray, load: np.ndarray) -> np.ndarray:
    """(joints, 5) at each joint's usual speed and load, by the definitions in docs/policy.md."""

    def sizes(state):
        def dry(at):
            hump = BREAKAWAY * state.breakaway * np.exp(-at / BREAKAWAY_SPEED)
            return state.dry * (COULOMB * (1 + hump) + LOAD_SHARE * load)

        drag = state.viscous * VISCOUS * speed**SHEAR_THINNING
        return np.array([dry(speed) + drag, dry(0.0), drag, np.ones(6)])

    gap = np.arcsinh((now.backlash - then.backlash) / (speed * 0.002))
    return np.vstack([np.log(sizes(now) / sizes(then)), gap]).T / [0.25, 0.3, 0.35, 0.25, 1.5]
