"""The simple causes that would explain a model's mismatch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..plant.plant import Plant
from .equations import body_columns, joint_columns
from .fitting import Problem

# The joint terms that each cause but a payload changes.
_TERMS = {
    "friction": ("damping", "friction"),
    "rotor inertia": ("armature",),
    "offset": ("offset",),
}
# A cause is named if it removes this share of the squared error that the likelier ones leave.
_WORTH_NAMING = 0.25
# Of the whole squared error: once less is left, no further cause is sought.
_NEGLIGIBLE = 0.002
# Where the data cannot tell a finger from its hand, a payload goes on the first of the links. On
# any other, its misfit counts this many times.
_OTHER_LINK_HANDICAP = 1.2
_LEAST_MASS = 1e-3  # kg: a lighter payload's mass is not quoted
_LEAST_SHOWN_SHARE = 0.01  # so that no named cause is said to explain 0%


@dataclass(frozen=True)
class Cause:
    """One simple cause of a mismatch."""

    name: str
    #: The share of the whole weighted squared error that it removes, after the likelier causes.
    explains: float
    #: For a payload, the link that carries it and its mass (kg). A negative one is in the model but
    #: not on the robot.
    link: str = ""
    mass: float = 0.0

    def __str__(self) -> str:
        share = max(self.explains, _LEAST_SHOWN_SHARE)
        return f"{self._in_words()} ({share:.0%} of the error)"

    def _in_words(self) -> str:
        if self.name == "offset":
            return "an offset in the torques"
        if self.name != "payload":
            return self.name
        if abs(self.mass) < _LEAST_MASS:
            return (
                f"a payload or a wrong inertia on '{self.link}', whose mass the motion does not "
                "show"
            )
        payload = f"a payload of about {abs(self.mass):.2g} kg on '{self.link}'"
        return payload if self.mass > 0 else f"{payload} that the robot does not carry"


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A cause that may be named, and the entries of Δθ that it frees."""

    name: str
    columns: Array
    link: str = ""
    #: The factor on its misfit when it competes with the others.
    handicap: float = 1.0


def payload_links(plant: Plant) -> list[str]:
    """Return the links that may carry a payload, the likeliest first.

    They are the last body of each end of the mechanism and, before those, any hand whose fingers
    are the ends.
    """
    tree = plant.tree
    parents = list(tree.model.parents)
    ends = [body for body in range(1, len(parents)) if body not in parents]
    hands = []
    for end in ends:
        parent = parents[end]
        if parent != 0 and parents.count(parent) > 1 and parent not in hands:
            hands.append(parent)
    return [tree.built.joints[body - 1].child for body in hands + ends]


def _candidates(plant: Plant, links: Sequence[str]) -> list[_Candidate]:
    candidates = []
    for link in links:
        columns = body_columns(plant.tree.carrier(link))
        handicap = 1.0 if link == links[0] else _OTHER_LINK_HANDICAP
        candidates.append(_Candidate("payload", columns, link, handicap))
    for name, terms in _TERMS.items():
        candidates.append(_Candidate(name, joint_columns(plant, *terms)))
    return candidates


def likely_causes(plant: Plant, problem: Problem, links: Sequence[str]) -> list[Cause]:
    """Name the causes in turn, each the one that explains most of what the earlier ones leave.

    A payload is sought on each of the `links`, but is named only once.
    """
    candidates = _candidates(plant, links)
    shares: dict[_Candidate, float] = {}
    freed = np.zeros(0, dtype=int)
    whole = problem.least_misfit(freed)
    remaining = whole
    # The problem is weighted by its noise, so a misfit under 1 leaves nothing to explain.
    while candidates and remaining > 1 and remaining >= _NEGLIGIBLE * whole:
        misfits = {
            candidate: problem.least_misfit(np.r_[freed, candidate.columns])
            for candidate in candidates
        }
        best = min(candidates, key=lambda candidate: misfits[candidate] * candidate.handicap)
        if misfits[best] > (1 - _WORTH_NAMING) * remaining:
            break
        shares[best] = (remaining - misfits[best]) / whole
        remaining = misfits[best]
        freed = np.r_[freed, best.columns]
        candidates = [candidate for candidate in candidates if candidate.name != best.name]

    change = problem.best_change(freed)
    causes = []
    for candidate, share in shares.items():
        # The first of a body's parameters is its mass.
        mass = float(change[candidate.columns[0]]) if candidate.link else 0.0
        causes.append(Cause(candidate.name, share, candidate.link, mass))
    return causes
