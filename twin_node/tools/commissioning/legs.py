"""What `twin doctor` says of a robot's base, IMU and feet."""

from collections.abc import Iterator

import numpy as np

from twin_node.common.signals import Motion
from twin_node.tools.commissioning.remark import Remark
from twin_node.tools.commissioning.trial import Trial
from twin_node.tools.commissioning.walking import Walking

STUCK = 0.01
"""The share of the time under which a contact sensor is never on, or never off."""

SWINGING = 0.05
"""The share of the time in the air, by the twin's own estimate, from which a leg has stepped."""


def examine_legs(trial: Trial, walking: Walking) -> Iterator[Remark]:
    config = trial.condition.config
    if not config.floating_base:
        yield from _taken_as_fixed(walking, "floating_base" in config.model_fields_set)
        return
    if walking.hung:
        yield Remark(
            "note",
            "base",
            "Its legs carry only themselves here, as on a stand. Check a walk too. If it always "
            "hangs, set `floating_base: false`, and remove `imu` and `feet`.",
        )
    elif walking.misfit:
        yield Remark("note", "base", walking.misfit)
    elif walking.on_ground:
        yield Remark("ok", "base", f"It is on the ground: {walking.on_ground}.")
    if trial.motion and trial.robot.legs:
        yield from _imu(trial, trial.motion, walking)
        yield from _feet(trial, trial.motion, walking)


def _taken_as_fixed(walking: Walking, on_purpose: bool) -> Iterator[Remark]:
    keys = ["`floating_base: true`"]
    if link := walking.anatomy and walking.anatomy.imu_link():
        keys.append(f"`imu: {{link: {link}}}` if its IMU is recorded")
    if walking.feet:
        keys.append(f"`feet: [{', '.join(walking.feet)}]`")
    cure = f"set {', and '.join(keys)}"
    if walking.on_ground:
        harm = (
            "As configured its base is fixed, so the ground's forces would be learned as friction"
        )
        yield Remark("problem", "base", f"This robot walks: {walking.on_ground}. {harm}; {cure}.")
    elif walking.hung and not on_purpose:
        text = f"Its legs carry only themselves here, as on a stand. Before it walks, {cure}."
        yield Remark("note", "base", text)
    elif walking.legs and not on_purpose:
        text = f"It may walk: {walking.legs}. If so, {cure}. If not, say `floating_base: false`."
        yield Remark("note", "base", text)


def _imu(trial: Trial, motion: Motion, walking: Walking) -> Iterator[Remark]:
    imu = trial.condition.config.imu
    used = float(np.isfinite(motion.base).all(axis=1).mean())
    without = "The base is taken to be still, which widens each friction shift's sd."
    if not imu:
        link = (walking.anatomy and walking.anatomy.imu_link()) or "<its link>"
        found = "The data has one that is not used" if trial.sent.imu else "None is configured"
        yield Remark("note", "IMU", f"{found}: set `imu: {{link: {link}}}`. {without}")
    elif used > 0.5:
        text = (
            f"It gives the base's motion {used:.0%} of the time, so that is not read as friction."
        )
        yield Remark("ok", "IMU", text)
    elif any(alert.kind.startswith("imu_") for alert in trial.condition.alerts):
        return  # That has said why.
    elif trial.sent.imu:
        text = "It does not show an upright base: check its units, and the pose of `imu.link`."
        yield Remark("problem", "IMU", f"{text} {without}")
    else:
        text = f"No samples came with the joint states, on `{imu.topic}` or in `imu.*` columns."
        yield Remark("problem", "IMU", f"{text} Both need the same clock. {without}")


def _feet(trial: Trial, motion: Motion, walking: Walking) -> Iterator[Remark]:
    unusable = any(alert.kind == "contact_range" for alert in trial.condition.alerts)
    for leg in trial.robot.legs:
        foot, last = leg.links[-1], leg.joints[-1]
        sensed, stance = trial.sent.contact[last], motion.stance[:, last].mean()
        if np.isnan(sensed) or unusable:
            yield Remark("note", foot, "No contact sensor, so stance is inferred from torque.")
        elif sensed < STUCK and walking.on_ground:
            text = "Its contact is never on, though the legs carry the robot. Check its threshold."
            yield Remark("problem", foot, text)
        elif sensed > 1 - STUCK and (
            walking.hung or (walking.support and walking.support.stepping)
        ):
            text = "Its contact is always on, so no swing is seen. Check its threshold."
            yield Remark("problem", foot, text)
            continue
        elif STUCK <= sensed <= 1 - STUCK:
            yield Remark("ok", foot, "Its contact sensor marks stance and touch-downs.")
        if stance > 1 - SWINGING:
            yield Remark("note", foot, "It hardly swings here, and friction is learned in swing.")
        else:
            yield Remark("ok", foot, f"In stance about {round(stance, 1):.0%} of the time.")
