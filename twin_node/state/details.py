"""What only the page's charts show, and the status leaves out."""

import numpy as np

from twin_node.common.signals import Unknown
from twin_node.core.condition import Condition, JointCondition
from twin_node.core.symptoms.angle_map import ResidualProfile
from twin_node.core.vibration import OrderSpectrum
from twin_node.state.status import Document


def details(condition: Condition) -> Document:
    """Friction curves, forecast fans, residuals against angle and order spectra."""
    joints = {
        name: {
            "friction_curve": _curve(own),
            "fan": own.forecast.fan,
            "by_hand": _by_hand(own),
            "residual": _residual(own.residual),
        }
        for name, own in condition.joints.items()
    }
    spectra = {name: _spectrum(own.spectrum) for name, own in condition.sensors.items()}
    return {"joints": joints, "spectra": spectra}


def _curve(own: JointCondition) -> Document | None:
    if not (model := own.model) or isinstance(own.estimates.friction, Unknown):
        return None
    speeds = 3 * model.speed * np.linspace(0, 1, 25) ** 2
    now, then = (law.torque(speeds, model.load, 1.0) for law in (model.law, model.baseline_law))
    return {"speed": _short(speeds), "now": _short(now), "baseline": _short(then)}


def _by_hand(own: JointCondition) -> Document:
    return {name: [(x.time, x.value, x.sd) for x in kept] for name, kept in own.by_hand.items()}


def _residual(profile: ResidualProfile | None) -> Document | None:
    """In whole hundredths of a `cell` and of the `limit`, since it is written at every save."""
    if profile is None or not profile.limit > 0:
        return None
    units = {"position": profile.cell, "backwards": profile.limit, "forwards": profile.limit}
    hundredths = {
        key: np.rint(100 * getattr(profile, key) / unit).astype(int).tolist()
        for key, unit in units.items()
    }
    return {"cell": profile.cell, "limit": profile.limit, **hundredths}


def _spectrum(spectrum: OrderSpectrum | None) -> Document | None:
    if spectrum is None:
        return None
    parts = vars(spectrum).items()
    return {key: _short(part) if isinstance(part, np.ndarray) else part for key, part in parts}


def _short(values: np.ndarray) -> list[float]:
    rounded: list[float] = np.nan_to_num(values).astype(float).round(4).tolist()
    return rounded
