"""The simple causes that would explain a model's mismatch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..plant.plant import Plant
from .fitting import Problem
from .parameters import joint_columns

_TERMS = {
    "friction": ("damping", "friction"),
    "rotor inertia": ("armature",),
    "offset": ("offset",),
}
# A cause is named if it removes this share of the squared error that the likelier ones leave.
_WORTH_NAMING = 0.25
_NEGLIGIBLE = 0.002  # of the whole squared error
_CLEARLY_BETTER = 1.2
_LEAST_MASS = 1e-3  # kg


@dataclass(frozen=True)
class Cause:
    """`explains` is the share of the whole weighted squared error that it removes, after the
    likelier causes.
    """

    name: str
    explains: float
    #: For a payload, the link that carries it and its mass (kg). A negative one is in the model but
    #: not on the robot.
    link: str = ""
    mass: float = 0.0

    def __str__(self) -> str:
        what = {
            "friction": "friction",
            "rotor inertia": "rotor inertia",
            "offset": "an offset in the torques",
        }
        carried = f"a payload of about {self.mass:.2g} kg on '{self.link}'"
        absent = (
            f"a payload of about {-self.mass:.2g} kg on '{self.link}' that the robot does not carry"
        )
        if abs(self.mass) < _LEAST_MASS:
            carried = absent = (
                f"a payload or a wrong inertia on '{self.link}', whose mass the motion does not "
                "show"
            )
        return (
            f"{what.get(self.name, carried if self.mass > 0 else absent)} "
            f"({max(self.explains, 0.01):.0%} of the error)"
        )


def payload_links(plant: Plant) -> list[str]:
    """The last body of each end of the mechanism and, where fingers are the ends, the hand that
    carries them.
    """
    tree = plant.tree
    parents = list(tree.model.parents)
    ends = [body for body in range(1, len(parents)) if body not in parents]
    hands = [parents[body] for body in ends if parents[body] and parents.count(parents[body]) > 1]
    return [tree.built.joints[body - 1].child for body in dict.fromkeys([*hands, *ends])]


def likely_causes(plant: Plant, problem: Problem, links: Sequence[str]) -> list[Cause]:
    """Each in turn is the one that explains most of what the earlier ones leave."""
    candidates = {
        ("payload", link): 10 * (plant.tree.carrier(link) - 1) + np.arange(10) for link in links
    }
    candidates |= {
        (name, ""): np.concatenate([joint_columns(plant, x) for x in terms])
        for name, terms in _TERMS.items()
    }
    chosen = np.zeros(0, dtype=int)
    found = []
    whole = left = problem.misfit(np.zeros(problem.slopes.shape[1]))
    while candidates and left > 1:
        misfits = {
            key: problem.misfit(problem.best_change(np.r_[chosen, own]))
            for key, own in candidates.items()
        }
        # Where the data cannot tell a finger from its hand, a payload goes on the first of the
        # links.
        best = min(
            misfits,
            key=lambda key: misfits[key] * (1 if key[1] in ("", *links[:1]) else _CLEARLY_BETTER),
        )
        if misfits[best] > (1 - _WORTH_NAMING) * left or left < _NEGLIGIBLE * whole:
            break
        found.append((best, (left - misfits[best]) / whole, candidates[best]))
        chosen = np.r_[chosen, candidates[best]]
        left = misfits[best]
        candidates = {key: own for key, own in candidates.items() if key[0] != best[0]}
    change = problem.best_change(chosen)
    return [
        Cause(name, share, link, float(change[own[0]]) if link else 0.0)
        for (name, link), share, own in found
    ]
