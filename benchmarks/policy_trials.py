"""Runs trained policies on one MuJoCo arm, from new to the end of its life, beside a real twin."""

import itertools
import json
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import torch
from ageing_arm import true_latent, wear
from mujoco_arm import COULOMB, CYCLE, JOINTS, URDF, Arm, pick_and_place, stack
from policy_training import DELAY

import twin_node
from twin_node.sim.gym import Observer

AGES = (0.0, 0.6, 0.8, 1.0)
BASELINE_PROGRAMS, BASELINE = 3, 16.0  # Seconds of each.
WATCHED, LEAD_IN, SCORED = 16.0, 1.5, 8.0  # Seconds at each age.
GAUGE_SD = 0.05
CATCH_UP = 1.0  # Seconds of simulation between waits for the twin's estimator.
BORN, LIFE, PAUSE = 1.6e9, 1000 * 86_400.0, 100.0  # Unix time; seconds; seconds between runs.
SIGNALS = "position", "velocity", "effort", "reference_position", "reference_velocity"

LIMITS = {"friction_warning": 0.9, "friction_end_of_life": 1.0}
"""The twin is shown four ages and nothing between. Under its usual limits it takes such a step on
all joints for a change of the driver's unit, and withholds its corrections."""


@dataclass
class Results:
    """Every list has an entry for each age at which it was tried."""

    errors: dict = field(default_factory=lambda: defaultdict(list))  # mrad, by policy.
    true: list = field(default_factory=list)  # Latents, (joints, 5).
    published: list = field(default_factory=list)  # Their means over the scored run.
    stale: int = 0  # Cycles in which corrections were wanted, and the estimator was late.


class Controller:
    """One policy on all six joints, at 50 Hz."""

    def __init__(self, arm, policy, usual_speed=1.0, latent=0.0):
        self._arm, self._policy, self.latent = arm, policy, latent
        self._observer, self._action = Observer(COULOMB, arm._kp, usual_speed), np.zeros(6)

    def __call__(self, state):
        if is_due(state, Observer.PERIOD):
            program = self._arm.program
            planned = program(state.t)
            seen = self._observer(
                position_error=state.reference_position - state.position,
                velocity_error=state.reference_velocity - state.velocity,
                action=self._action,
                preview=[program(state.t + ahead)[1] for ahead in Observer.PREVIEW],
                acceleration=planned[2],
                feedforward=self._arm._inverse(*planned),
                latent=self.latent,
            )
            self._action = self._policy(torch.from_numpy(seen))[:, 0].numpy()
            self._torque = self._observer.torque(self._action)
        return self._torque


class Life:
    """One arm and its twin, whose state is in `folder`. The twin sees what a driver would send."""

    def __init__(self, seed, policies, folder, thermometers=True):
        self._warmth = {"temperature": np.full(6, 25.0)} if thermometers else {}
        self._seed, self._policies, self._results = seed, policies, Results()
        self._programs, self._clock = itertools.count(1000 * seed), BORN
        self._scored = next(self._programs)  # The twin first sees it when it is scored.
        self._paths = folder / "robot.yaml", folder / "state"
        limits = zip(JOINTS, (3 * COULOMB).tolist(), strict=True)
        joints = {name: {"gear_ratio": 100, "max_correction": most} for name, most in limits}
        robot = {"robot": "arm", "urdf": str(URDF), "joints": joints, "limits": LIMITS}
        self._paths[0].write_text(json.dumps(robot))

    def live(self):
        self._make_baseline()
        twin = self._open()
        try:
            for age in AGES:
                self._clock = max(self._clock, BORN + age * LIFE)
                worn = wear(self._seed, age)
                self._results.published.append(self._fed(twin, "conditioned", "conditioned", worn))
                # A running twin takes 45 s to trust a rise in friction; a restarted one, a second.
                twin.close()
                twin = self._open()
                self._score("corrected", self._corrected(twin, worn))
                self._without_twin(worn, last=age == AGES[-1])
            twin.close()
            self._measure_backlash(worn)
            twin = self._open()
            self._fed(twin, "gauged", "truth", worn)
        finally:
            twin.close()
        return self._results

    def _open(self):
        return twin_node.LiveTwin(*self._paths, simulated=True)

    def _make_baseline(self):
        self._open().close()  # This marks the state as simulated.
        new, runs = wear(self._seed, 0.0), []
        with twin_node.Twin(*self._paths) as twin, twin.baseline():
            for program in itertools.islice(self._programs, BASELINE_PROGRAMS):
                arm = arm_on(program, new)
                runs.append(
                    run := arm.run(BASELINE, Controller(arm, self._policies["conditioned"]))
                )
                added = np.vstack([run.correction[1:], run.correction[-1]])
                warmth = {name: 0 * added + each for name, each in self._warmth.items()}
                twin.feed(self._next_start() + run.t, **signals(run, added), **warmth)
        runs = stack(runs)
        sliding = np.where(abs(runs.velocity) > 0.02, 1, np.nan)
        self._speed = np.nanmedian(sliding * abs(runs.velocity), (0, 1))
        self._load = np.sqrt(np.nanmean(sliding * runs.command**2, (0, 1)))

    def _measure_backlash(self, worn):
        """With a dial gauge, as if once when new and once now."""
        rng, (config, state) = np.random.default_rng([self._seed, 8]), map(str, self._paths)
        for then, own in ((BORN, wear(self._seed, 0.0)), (self._clock + PAUSE / 2, worn)):
            for name, gap in zip(JOINTS, own.backlash * rng.normal(1, GAUGE_SD, 6), strict=True):
                told = [
                    "--backlash",
                    f"{gap}rad",
                    "--at",
                    str(then),
                    "--config",
                    config,
                    "--state",
                    state,
                ]
                command = [sys.executable, "-m", "twin_node.cli", "maintenance", "measure", name]
                subprocess.run(command + told, check=True, stdout=subprocess.DEVNULL)

    def _fed(self, twin, name, policy, worn):
        """Score a policy on the twin's latent, and return the mean of that."""
        self._watched(twin, policy, next(self._programs), worn, WATCHED)
        states, latent = self._watched(twin, policy, self._scored, worn, LEAD_IN + SCORED)
        self._score(name, states)
        return latent

    def _watched(self, twin, policy, program, worn, seconds):
        arm, start, latents = arm_on(program, worn), self._next_start(), []
        controller = Controller(arm, self._policies[policy], self._speed)
        twin.enabled = False

        def control(state):
            torque = controller(state)
            controller.latent = self._tell(twin, start, state, torque).latent
            latents.append(controller.latent)
            return torque

        return arm.run(seconds, control), np.mean(latents, 0)

    def _corrected(self, twin, worn):
        arm, start = arm_on(self._scored, worn), self._next_start()
        controller = Controller(arm, self._policies["new"])

        def control(state):
            torque = controller(state)
            correction = self._tell(twin, start, state, torque).torque
            self._results.stale += twin.stale
            return torque + correction

        return arm.run(LEAD_IN + SCORED, control)

    def _without_twin(self, worn, last):
        true = true_latent(wear(self._seed, 0.0), worn, self._speed, self._load)
        self._results.true.append(true)
        runs = {"new": ("new", 0.0), "randomised": ("randomised", 0.0), "truth": ("truth", true)}
        if last:  # These tell the twin's part of a shortfall from the policy's.
            runs["exact"] = "conditioned", true
            runs["exact_friction"] = "conditioned", true * [1, 1, 1, 0, 0]
        for name, (policy, told) in runs.items():
            arm = arm_on(self._scored, worn)
            controller = Controller(arm, self._policies[policy], self._speed, told)
            self._score(name, arm.run(LEAD_IN + SCORED, controller))

    def _score(self, name, states):
        off = (states.link - states.reference_position)[-round(SCORED / CYCLE) :]
        self._results.errors[name].append(1e3 * np.sqrt(np.mean(off**2)))

    def _tell(self, twin, start, state, added):
        if is_due(state, CATCH_UP):
            twin.catch_up()
        return twin.step(start + state.t, **signals(state, added), **self._warmth)

    def _next_start(self):
        self._clock += PAUSE
        return self._clock


def arm_on(program, worn):
    return Arm(pick_and_place(program), worn, DELAY, knows_friction=False, seed=program)


def is_due(state, period):
    return round(state.t / CYCLE) % round(period / CYCLE) == 0


def signals(state, added):
    return {name: getattr(state, name) for name in SIGNALS} | {"command": state.command + added}
