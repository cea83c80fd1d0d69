"""The public plant, and `load`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType
from typing import Any

from .._arrays import Array, frozen
from .._errors import AffineDriftError, located
from .._files import Location, user_path
from .._notices import Notice, issue, notice
from .._result import Face, behind
from ..description.plant_file import save_description
from ..description.plausibility import doubts
from ..description.reading import ModelSource, described
from .system import System


class Plant(Face[System]):
    """A declared mechanical model, M(q) a + h(q, v) = B(q, v) u + Jc' λ. Make one with `load`."""

    def __init__(self, system: System) -> None:
        self._inner = system

    @property
    def name(self) -> str:
        """The model's own name."""
        return self._inner.name

    @cached_property
    def model(self) -> Any:
        """The `pinocchio.Model`, with mimic joints independent. It is a copy: changing it leaves the plant as it is."""
        return self._inner.tree.model.copy()

    @property
    def coordinates(self) -> tuple[str, ...]:
        """Names, in the order of v and of every acceleration."""
        return self._inner.coordinates

    @property
    def positions(self) -> tuple[str, ...]:
        """Names, in the order of q. They differ from `coordinates` only at floating joints."""
        return self._inner.positions

    @property
    def inputs(self) -> tuple[str, ...]:
        """Names, in the order of u."""
        return self._inner.inputs

    @property
    def bounds(self) -> Array:
        """(nu, 2): each input's lower and upper bound."""
        return frozen(self._inner.bounds)

    @property
    def groups(self) -> MappingProxyType[str, tuple[str, ...]]:
        """The inputs in each group."""
        return MappingProxyType(self._inner.groups)

    @property
    def prescribed(self) -> tuple[str, ...]:
        """The coordinates that follow the motion, in the order of `coordinates`."""
        return self._inner.prescribed

    @property
    def activations(self) -> tuple[str, ...]:
        """The muscles whose activation is a state."""
        return self._inner.activations

    @property
    def sources(self) -> tuple[str, ...]:
        """The drift sources that this plant has, then its inputs."""
        return self._inner.sources

    @property
    def frames(self) -> tuple[str, ...]:
        """The links, then the declared frames."""
        return self._inner.frames

    @property
    def gravity(self) -> Array:
        """(3,): m/s², in world axes."""
        return frozen(self._inner.gravity)

    def save(self, path: Location) -> None:
        """Write a plant file at `path` (.toml) and its URDF beside it. Neither may exist yet."""
        save_description(self._inner.description, user_path(path))

    def __repr__(self) -> str:
        return f"<Plant '{self.name}': {len(self.coordinates)} coordinates, {len(self.inputs)} inputs>"


def system_of(plant: object) -> System:
    """What stands behind a user's plant."""
    if not isinstance(plant, Plant):
        raise AffineDriftError(f"Expected a plant from load(...), but got {type(plant).__name__}.")
    return behind(plant)


def load(model: ModelSource, **keys: Any) -> Plant:
    """Load the plant M(q) a + h(q, v) = B(q, v) u + Jc' λ.

    Args:
        model: A bundled name; a URDF, xacro, MJCF or .osim file; a plant file (.toml); URDF text; or a
            `pinocchio.Model`.
        **keys: Plant-file keys, such as `gravity=(0, -9.81, 0)` or `loop=[{"name": ...}]`. Each replaces the
            file's value for that key. docs/plant-file.md lists them. A Pinocchio model also takes `geometry`.

    Returns:
        The plant. What looks wrong in it is issued as an `AffineDriftWarning`.
    """
    return Plant(load_system(model, **keys))


def load_system(model: ModelSource, **keys: object) -> System:
    description, path = described(model, keys)
    with located(path):
        system = System(description)
    for item in (*_doubts_about_loops(system), *doubts(description.robot, description.spec)):
        description.remarks.notices.append(replace(item, message=f"{path}: {item.message}"))
    issue(description.notices())
    return system


def _doubts_about_loops(system: System) -> Iterator[Notice]:
    if system.constraints.rank == len(system.coordinates) and not system.prescribed:
        yield notice(
            "no_freedom",
            "the loops leave no freedom, so every acceleration is zero. If the mechanism should move, close "
            'hinges with kind = "point" and write the URDF\'s angles with more digits.',
        )
    if system.constraints.overdetermined:
        yield notice(
            "prescribed_joints_tied",
            "the loops tie the prescribed joints to each other, so their motions can contradict each other, and "
            "only the sum of the sources 'velocity' and 'prescribed' is meaningful. Prescribe fewer joints.",
        )
