"""Many unlike geared joints, simulated at once, and the flawed sensors that watch them.

Each is two masses with a gear between them, under PD control. It shares no code with the simulator.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import lfilter
from table_files import EPOCH, robot

from twin_node.common.signals import JointBlock
from twin_node.core.backlash import GearObserver
from twin_node.core.dynamics.motion import Differentiator
from twin_node.model.robot import describe_robot

CYCLE, SUBSTEPS, TURN = 0.002, 6, 2 * np.pi


@dataclass(frozen=True)
class Gear:
    """The link's inertia is 1 kg·m², so torques are also accelerations."""

    backlash: float = 0.0
    ringing: float = 40.0  # Hz of the link on its gear.
    rotor: float = 0.5
    hertz: float = 0.5  # Of the swing.
    swing: float = 0.5  # rad
    cruise: float = 0.0  # Towards 1, the swing is at a constant speed between sharp turns.
    weight: float = 0.0  # Gravity, with the link level, as a share of the swing's peak torque.
    centre: float = 0.0
    stance: float = 0.0  # A foot's load during half of each cycle, likewise. No model knows it.
    friction: float = 0.2  # In the motor, likewise.
    drag: float = 0.0  # Friction beyond the gear, likewise.
    hysteresis: float = 0.0  # Friction within the gear's spring, likewise.
    soft: float = 0.0  # The load under which the gear has half of its stiffness, likewise.
    transmission_error: float = 0.0  # rad, twice a turn of the motor.
    ratio: float = 50.0

    # The sensors.
    every: int = 1  # Control cycles between samples.
    noise: float = 1e-5
    bits: int = 20
    eccentricity: float = 0.0  # rad once a turn, and a third of it twice.
    lag: float = 0.0  # Seconds by which the output encoder is late.
    smoothing: float = 0.0  # Seconds: the time constant of its filter.
    hold: int = 1  # Samples for which its driver repeats one reading.
    modelled: bool = True

    @property
    def stiffness(self):
        return (TURN * self.ringing) ** 2

    @property
    def peak(self):
        return self.swing * (TURN * self.hertz) ** 2


def drawn(count, seed):
    """From slow arms to legs. Half have no backlash, and each flaw is in about half."""
    rng = np.random.default_rng(seed)

    def between(low, high, share=1.0):
        return float(np.exp(rng.uniform(np.log(low), np.log(high))) * (rng.random() < share))

    def one():
        hertz = between(0.1, 4)
        return Gear(
            backlash=between(3e-4, 3e-2, 0.5),
            ringing=between(max(12, 10 * hertz), 90),
            rotor=between(0.3, 2),
            hertz=hertz,
            swing=between(0.15, 1) / max(hertz / 2, 1),
            cruise=rng.uniform(0.9, 0.995) * (rng.random() < 0.3),
            weight=between(0.3, 5, 0.6),
            centre=rng.uniform(-0.5, 0.5),
            stance=between(0.5, 4, 0.3),
            friction=between(0.05, 1),
            drag=between(0.02, 1, 0.5),
            hysteresis=between(0.02, 0.2, 0.4),
            soft=between(0.05, 0.5, 0.4),
            transmission_error=between(3e-5, 5e-4, 0.5),
            ratio=between(6, 120),
            every=int(rng.choice([1, 1, 2, 5])),
            noise=between(3e-6, 3e-4),
            bits=int(rng.choice([12, 14, 17, 20])),
            eccentricity=between(2e-4, 3e-3, 0.5),
            lag=between(1e-3, 3e-2, 0.5) * rng.choice([1, 1, 1, -1]),
            smoothing=between(1e-3, 1e-2, 0.3),
            hold=int(rng.choice([1, 1, 1, 1, 2, 4])),
            modelled=bool(rng.random() < 0.5),
        )

    return [one() for _ in range(count)]


def simulate(gears, seconds):
    """Exact (motor angle, motor speed, motor torque, link angle), as (gears, 4, cycles)."""
    own = Gear(**{key: np.array([vars(each)[key] for each in gears]) for key in vars(gears[0])})
    k, peak, h = own.stiffness, own.peak, CYCLE / SUBSTEPS
    t = np.arange(0, seconds, CYCLE)[:, None]
    phase, fade = TURN * own.hertz * t, np.tanh(t) ** 2
    waves = 0.8 * np.sin(phase) + 0.3 * np.sin(0.37 * phase)
    ramps = np.arcsin(own.cruise * np.sin(phase)) / 2
    goal = own.centre + fade * own.swing * np.where(own.cruise, ramps, waves)
    speed = np.gradient(goal, CYCLE, axis=0)
    ahead = (1 + own.rotor) * np.gradient(speed, CYCLE, axis=0) + own.weight * peak * np.sin(goal)
    foot = fade * own.stance * peak * np.clip(4 * np.cos(phase), 0, 1)
    half, soft, give = own.backlash / 2, 2 * own.soft * peak / k, own.hysteresis * peak / k
    damping, dry, drag = 0.3 * np.sqrt(k), own.friction * peak * h, own.drag * peak * h

    def within(value, limit):
        return np.minimum(np.maximum(value, -limit), limit)

    q, link, (v, w, slider) = goal[0], goal[0], np.zeros((3, len(gears)))
    rows = np.empty((len(t), 4, len(gears)))
    for i in range(len(t)):
        torque = ahead[i] + own.rotor * (3600 * (goal[i] - q) + 120 * (speed[i] - v))
        rows[i] = q, v, torque, link
        outside = own.weight * peak * np.sin(link) + foot[i]
        for _ in range(SUBSTEPS):
            twist = q - link + own.transmission_error * np.sin(2 * own.ratio * q)
            wound = twist - within(twist, half)
            slider = wound - within(wound - slider, give)
            carried = k * (2 * wound - slider - within(wound, soft) / 2)
            carried += damping * (v - w) * (wound != 0)
            v, w = v + (torque - carried) * h / own.rotor, w + (carried - outside) * h
            v, w = v - within(v, dry / own.rotor), w - within(w, drag)
            q, link = q + v * h, link + w * h
    return rows.T


def rarer_flank(gear, run):
    """The share of the time that the gear spends on it."""
    twist = run[0] - run[3] + gear.transmission_error * np.sin(2 * gear.ratio * run[0])
    return min(np.mean(twist > gear.backlash / 2), np.mean(twist < -gear.backlash / 2))


def observe(gear, run, seed=0, **spoilers):
    """An observer that has watched this run through the gear's sensors, and then `spoilers`."""
    noise, (position, velocity, torque, link) = np.random.default_rng(seed).standard_normal, run
    t, count = CYCLE * np.arange(len(link)), TURN / 2**gear.bits
    kept = gear.smoothing / (gear.smoothing + CYCLE)
    link = link[0] + lfilter([1 - kept], [1, -kept], link - link[0])
    link = CubicSpline(t, link)((t - gear.lag).clip(0, t[-1]))
    link += gear.eccentricity * (np.sin(link + 1) + np.sin(2 * link + 2) / 3)
    link = np.round((link + gear.noise * noise(len(t))) / count) * count
    columns = {
        "position": position + 2e-6 * noise(len(t)),
        "velocity": velocity + 3e-4 * noise(len(t)),
        "effort": torque + 0.01 * gear.peak * noise(len(t)),
        "output_position": link[np.arange(len(t)) // (n := gear.every * gear.hold) * n],
    }
    columns |= {name: spoil(columns[name]) for name, spoil in spoilers.items()}
    block = JointBlock.of(EPOCH + t, 1, **{key: each[:, None] for key, each in columns.items()})
    block, config = block[:: gear.every], robot(["joint"])

    observer = GearObserver(describe_robot(config).joints)
    motion, known = Differentiator(config).derive(block), 1.1 if gear.modelled else np.nan
    load = known * (motion.acceleration + gear.weight * gear.peak * np.sin(motion.position))
    friction = gear.friction * gear.peak * np.sign(motion.velocity)
    excess = motion.torque - load - gear.rotor * motion.acceleration - friction
    inertia = np.array([gear.rotor]), np.array([known])
    for rows in np.array_split(np.arange(len(block)), round(2 * t[-1])):
        observer.update(motion[rows], load[rows], excess[rows], inertia)
    return observer
