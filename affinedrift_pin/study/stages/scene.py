"""What the 3D view shows, gathered from the runs as they go by."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...affine.inputs.authority import attainable_totals
from ...analysis.what_if.outcomes import frame_speed
from ...analysis.what_if.sweeps import Sweep
from ...core.arrays import Array, apply
from ...description.spec import WORLD
from ...motion.motion import Motion
from ...plant.plant import Plant
from ...report.plots.panels import MOST_SOURCES
from ...report.presentation import BodyLayout, Force, Prop, SceneContent, Track
from ...report.scene import scene_data, spread_rows, track_data
from ...report.shapes import body_shapes
from ...report.view import BranchData, SceneData
from ..showing.ground_arrows import ground_forces, largest_sources
from ..stage import Case, Run, Stage

_MOST_POSES = 60_000  # bodies × instants, for the motion and again for all its branches
_MOST_INSTANTS = 3000
_MOST_FAMILIES = 40  # of inputs whose arrows are gathered, before the largest are chosen
_MOST_GHOSTS = 40
_MOST_GENERATORS = 60  # of an attainable set that the page can redraw at every frame
_MUSCLE = (0.75, 0.27, 0.27, 1.0)


def body_layout(plant: Plant) -> BodyLayout:
    tree = plant.tree
    bodies = {
        tree.carrier(name): name for name in (WORLD, *(joint.child for joint in tree.built.joints))
    }
    links = [*tree.robot.links, WORLD]
    return BodyLayout(
        robot=tree.robot,
        package_dirs=plant.spec.package_dirs,
        body_of={link: bodies[tree.carrier(link)] for link in links},
        poses=dict(
            zip(links, tree.placements(tree.coordinates.neutral()[None], links)[0], strict=True)
        ),
        centres={
            body: np.array(tree.model.inertias[index].lever) for index, body in bodies.items()
        },
        size=tree.length,
    )


class Scene(Stage):
    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self._shapes = body_shapes(body_layout(case.plant))
        self._carried = [*self._shapes, case.frame]
        time = case.motion.time
        events = np.minimum(
            np.searchsorted(time, list(case.framing.events.values())), len(time) - 1
        )
        self._rows = spread_rows(
            len(time), min(_MOST_INSTANTS, _MOST_POSES // len(self._carried)), events.tolist()
        )
        self._arrows: list[dict[str, Array]] = []
        self._attainable: list[Array] = []
        self._forces: list[list[Force]] = []
        self._on_feet: list[list[Force]] = []

    def visit(self, run: Run) -> None:
        plant = self.case.plant
        rows = (
            self._rows[(self._rows >= run.rows.start) & (self._rows < run.rows.stop)]
            - run.rows.start
        )
        if not rows.size:
            return
        solution = run.solution.part(rows)
        split = solution.at(self.case.frame)
        families = plant.input_families()
        if len(families) <= _MOST_FAMILIES:
            increments = {name: split[name] for name in families}
        else:
            increments = {"inputs": split.total - split.drift}
        self._arrows.append({"drift": split.drift, **increments, "total": split.total})
        self._forces.append(self.case.framing.forces(solution))
        if (footing := solution.states.ground) is not None:
            self._on_feet.append(ground_forces(solution, footing))
        bounds = plant.bounds[plant.is_control]
        if 0 < len(bounds) <= _MOST_GENERATORS and np.isfinite(bounds).all():
            centre, generators = attainable_totals(run.at_unit_controls)
            self._attainable.append(np.concatenate([centre[:, None], generators], axis=1)[rows])

    def data(self) -> SceneData:
        case = self.case
        framing = self.case.framing
        motion = self.case.motion.part(self._rows)
        forces = _joined(self._forces)
        floor = None if framing.floor is None else (case.plant.up, framing.floor)
        if motion.ground and np.isfinite((contact := motion.ground.contacts[0]).level):
            floor = (contact.normal, contact.level)
        content = SceneContent(
            frame=case.frame,
            track=self._track(motion),
            up=case.plant.up,
            arrows=_largest(
                {
                    name: np.vstack([x[name][:, :3] for x in self._arrows])
                    for name in self._arrows[0]
                }
            ),
            attainable=np.concatenate(self._attainable) if self._attainable else None,
            forces=forces,
            ground_forces=largest_sources(_joined(self._on_feet)),
            force_label=framing.force_label,
            props=[*(framing.props(motion) if framing.props else ()), *_muscle_lines(motion)],
            markers=case.fit.measured[self._rows] if case.fit else None,
            floor=floor,
            views=framing.views,
        )
        return scene_data(self._shapes, content)

    def ghosts(self, swept: Sweep | None) -> list[BranchData]:
        """As many of the branches as the page has room for, with the shown one among them."""
        timing = self.case.timing
        made = [
            (start, branch)
            for start, branch in zip(timing.starts, swept.branches if swept else (), strict=False)
            if branch
        ]
        every = -(-len(made) // _MOST_GHOSTS)
        kept = [
            (start, branch)
            for k, (start, branch) in enumerate(made)
            if k % every == 0 or start == timing.shown
        ]
        most = min(_MOST_INSTANTS, 2 * _MOST_POSES // (len(self._carried) * max(1, len(kept))))
        return [self.ghost(start, branch, most) for start, branch in kept]

    def ghost(
        self, start: float, branch: Motion, most_instants: int = _MOST_INSTANTS
    ) -> BranchData:
        return BranchData(
            **dict(
                track_data(self._track(branch.part(spread_rows(len(branch.time), most_instants))))
            ),
            start=start,
            left_range_at=branch.left_range_at,
            left_range_joint=branch.left_range_joint,
            stopped="" if branch.ended in ("completed", "event") else branch.message,
        )

    def _track(self, motion: Motion) -> Track:
        plant = self.case.plant
        speed = frame_speed(plant, motion.q, motion.v, self.case.frame)
        return Track(motion.time, plant.tree.placements(motion.q, self._carried), speed)


def _largest(arrows: dict[str, Array]) -> dict[str, Array]:
    """The drift, the largest increments, the sum of the other ones, and the total."""
    increments = list(arrows)[1:-1]
    minor = sorted(increments, key=lambda name: -float(np.square(arrows[name]).sum()))[
        MOST_SOURCES:
    ]
    if len(minor) < 2:
        return arrows
    kept = {name: arrows[name] for name in ("drift", *increments) if name not in minor}
    return kept | {
        "others": np.sum([arrows[name] for name in minor], axis=0),
        "total": arrows["total"],
    }


def _joined(runs: list[list[Force]]) -> list[Force]:
    return [
        replace(
            pieces[0],
            points=np.vstack([x.points for x in pieces]),
            vectors=np.vstack([x.vectors for x in pieces]),
        )
        for pieces in zip(*runs, strict=True)
    ]


def _muscle_lines(motion: Motion) -> Iterator[Prop]:
    plant = motion.plant
    for muscle in plant.spec.muscle:
        poses = plant.tree.placements(motion.q, [point.frame for point in muscle.path])
        points = apply(poses, np.array([[*point.xyz, 1.0] for point in muscle.path]))[..., :3]
        yield Prop(points, 0.012 * plant.tree.length, _MUSCLE)
