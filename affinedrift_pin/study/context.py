"""What a domain, such as one sport, knows about a motion before it is analysed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..affine.decomposition import Decomposition
from ..analysis.what_if.outcomes import Measure
from ..core.arrays import Array
from ..measurement.markers.recording import marker_positions
from ..motion.motion import Motion
from ..report.first_screen import FirstScreen
from ..report.presentation import Force, Prop
from ..results.summary import UnreliableSpan


def _loop_forces(solution: Decomposition) -> list[Force]:
    """Return each loop's reaction force, at the origin of its first frame."""
    forces = []
    for name, loop in solution.plant.constraints.loops.items():
        points = marker_positions(solution.plant, loop.frames, solution.states.q)
        forces.append(Force(name, points[:, 0], solution.reaction(name).total[:, :3]))
    return forces


@dataclass(frozen=True, eq=False)
class MotionContext:
    """What a domain knows about a motion before it is analysed. The defaults suit any mechanism."""

    #: The frame that leads the analysis, unless the user names one.
    frame: str | None = None
    #: Times (s) to mark. The last is the moment at which outcomes are read.
    events: Mapping[str, float] = field(default_factory=dict)
    #: Where the branches, the sensitivity and the ensemble begin (s), and the branch to show first.
    start: float | None = None
    branch: float | None = None
    #: A span in which forces and torques are not to be trusted.
    unreliable: UnreliableSpan | None = None
    #: Further outcomes of the frame, and their units.
    measures: Mapping[str, Measure] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    #: The frames of the body whose energy is traced, and what to call it. By default it is the
    #: leading frame's.
    body: tuple[str, ...] = ()
    body_name: str = ""
    #: Whether the mechanism is a living body, whose report opens on what-ifs that keep it one.
    is_alive: bool = False
    #: The joints or groups that a plain ZTCF keeps on their measured paths, unless the user names
    #: others.
    follow: tuple[str, ...] = ()
    #: The sets of groups that a modeller might well prescribe. By default they are the groups, one
    #: at a time.
    prescribable: tuple[tuple[str, ...], ...] | None = None
    #: For the ensemble: further results, and links whose inertia is known better than the others'.
    more_results: Callable[[Motion], Mapping[str, float]] | None = None
    link_scatter: Mapping[str, float] = field(default_factory=dict)
    #: (3,): the way that the ground propels. By default it is the way that the body passes over its
    #: feet.
    forwards: Array | None = None
    #: Plain words for the model's names and sources, and what the page opens on.
    words: Mapping[str, str] = field(default_factory=dict)
    first_screen: FirstScreen | None = None
    #: Sentences about the model, for the methods paragraph.
    methods: str = ""
    #: For the 3D view: directions to look from, forces to draw, scenery that moves with the motion,
    #: and the floor.
    views: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)
    forces: Callable[[Decomposition], list[Force]] = _loop_forces
    force_label: str = "Loop forces"
    props: Callable[[Motion], list[Prop]] | None = None
    floor: float | None = None
