"""An OpenSim muscle's force curves, as tables."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from ..spec import CurveSpec

# In optimal lengths, and in the greatest shortening velocity. Force changes fastest near rest.
_LENGTHS = np.linspace(0.2, 2.0, 73)
_RATES = np.linspace(-1, 1, 41) * np.abs(np.linspace(-1, 1, 41))
_DIGITS = 7

KINDS = ("Thelen2003Muscle", "Millard2012EquilibriumMuscle", "DeGrooteFregly2016Muscle")
Curve = Callable[[float], float]


def force_curves(opensim: ModuleType, muscle: Any) -> tuple[list[CurveSpec], float]:
    """Return the active force by length and by velocity, the passive force, and the damping."""
    kind = muscle.getConcreteClassName()
    own = getattr(opensim, kind).safeDownCast(muscle)
    curves: tuple[Curve, Curve, Curve]
    if kind == "Thelen2003Muscle":
        curves = _thelen_curves(own)
        damping = 0.0
    elif kind == "Millard2012EquilibriumMuscle":
        curves = (
            own.getActiveForceLengthCurve().calcValue,
            own.getForceVelocityCurve().calcValue,
            own.getFiberForceLengthCurve().calcValue,
        )
        damping = own.getFiberDamping()
    else:
        curves = (
            own.calcActiveForceLengthMultiplier,
            own.calcForceVelocityMultiplier,
            own.calcPassiveForceMultiplier,
        )
        damping = own.get_fiber_damping()
    tables = [
        CurveSpec(
            at=tuple(points.round(_DIGITS)),
            values=tuple(round(curve(point), _DIGITS) for point in points.tolist()),
        )
        for curve, points in zip(curves, (_LENGTHS, _RATES, _LENGTHS), strict=True)
    ]
    return tables, damping


def _thelen_curves(muscle: Any) -> tuple[Curve, Curve, Curve]:
    """Return Thelen's (2003) curves at full activation. OpenSim does not expose them."""
    shape = muscle.get_Af()
    plateau = muscle.get_Flen()
    exponent = muscle.get_KshapePassive()

    def active(length: float) -> float:
        return float(np.exp(-((length - 1) ** 2) / muscle.get_KshapeActive()))

    def by_velocity(rate: float) -> float:
        if rate <= 0:
            return float((1 + rate) / (1 - rate / shape))
        scaled = rate * (2 + 2 / shape) / (plateau - 1)
        return float((1 + scaled * plateau) / (1 + scaled))

    def passive(length: float) -> float:
        strain = max(length - 1, 0) / muscle.get_FmaxMuscleStrain()
        return float(np.expm1(exponent * strain) / np.expm1(exponent))

    return active, by_velocity, passive
