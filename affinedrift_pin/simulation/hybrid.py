"""Integration through touch-down, slip and lift-off: one mode at a time, with jumps between.

Rigid contact with Coulomb friction has states that no mode can go on from: a sliding point jams, or
the modes chatter. There the contacts are let go for an instant, and then collide with the ground.
That is one step of Moreau's time-stepping, whose impulses always exist.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..affine.solve import least_inverse
from ..contact.impacts import Jump, capture, collision
from ..contact.modes import SLIPPING_SPEED, SUNK, TOUCHING, ContactPoints, NoModeError, changes_mode
from ..contact.support import with_reactions_as_loads
from ..core.arrays import Array
from ..core.errors import SingularStateError
from ..core.notices import warn
from ..motion.finishing import finished
from ..motion.motion import Change, Motion
from ..plant.constraints.ground import OPEN, SLIDING, ContactState
from ..plant.plant import Plant
from .flow import ContactRule, Drive, Flow, Planted
from .guards import CHANGE, Mode
from .integration import SolverSettings, Start, in_one_mode, on_the_loops
from .monitors import Until, event_value

# This many changes within this time (s) are chatter. A point's last bounces come 1e-4 s apart.
_CHATTER_COUNT = 8
_CHATTER_SPAN = 2e-5
# A run that has had to let go of its contacts this often makes no headway.
_MOST_LET_GO = 200
_MOST_CAPTURES = 4  # each leaves less to stop, and one is nearly always enough
_MOST_PROJECTIONS = 30  # Newton's steps onto the planes, of which two or three are usual
_ON_THE_PLANE = 1e-11  # m
_MEASURED_MISS = 0.005  # m by which a measured foot may well miss its plane


@dataclass(frozen=True, eq=False)
class _Settled:
    """The state x just after any impact, with what the impact did."""

    x: Array
    jump: Jump
    #: (contacts,): the kinetic energy (J) that each impulse took.
    losses: Array
    points: ContactPoints
    #: The mode in which the motion goes on, if there is one.
    ground: ContactState | None


def integrate(
    plant: Plant,
    drive: Drive,
    start: Start,
    times: Array,
    settings: SolverSettings,
    kept: ContactRule | None = None,
) -> Motion:
    """Integrate from `start`, and sample at `times` (s).

    The plant's points follow Coulomb's law and its soles stay welded, unless `kept` holds them
    instead.
    """
    anchored = plant.anchored(start.x[: len(plant.positions)])
    if kept is None and changes_mode(plant):
        motion = _through_modes(Flow(anchored, drive), start, times, settings)
    else:
        rule = kept or (Planted(plant.feet) if plant.feet else None)
        motion = in_one_mode(Flow(anchored, drive, rule), start, times, settings)
    motion = replace(motion, plant=plant)
    if motion.ground and motion.ground.support is not None:
        residual = drive.residual(motion.time) if drive.residual else None
        states = with_reactions_as_loads(plant, replace(motion.sampled_states(), residual=residual))
        motion = replace(motion, u=states.u, ground=states.ground)
    return finished(motion)


def _through_modes(flow: Flow, start: Start, times: Array, settings: SolverSettings) -> Motion:
    visited = start.x[None, : len(flow.plant.positions)] if start.visited is None else start.visited
    time = start.time
    x = _on_the_ground(flow, start)
    pieces: list[Motion] = []
    changes: list[Change] = []
    times_let_go = 0
    while not pieces or pieces[-1].ended == CHANGE:
        try:
            settled = _settled(flow, time, x)
            is_given_state = not pieces and not settled.jump.modes.any()
            if settled.ground is None and is_given_state:
                raise settled.points.no_mode(settled.points.resting)
            if settled.ground is not None and not _chatters(changes, time):
                mode = Mode(settled.ground)
            elif (times_let_go := times_let_go + 1) <= _MOST_LET_GO:
                mode = Mode.let_go(settled.points, time)
            else:
                raise NoModeError(
                    f"the contacts chatter: {_MOST_LET_GO} times they had no mode that would last"
                )
        except SingularStateError as error:
            last = pieces.pop() if pieces else _sample_in_the_air(flow, time, x)
            reason = "contact" if isinstance(error, NoModeError) else "singularity"
            pieces.append(
                replace(last, ended=reason, message=f"At {time:.6g} s {str(error).rstrip('.')}.")
            )
            break

        before = None
        if not is_given_state:
            before = (
                pieces[-1].part(slice(-1, None))
                if pieces
                else _sample_in_the_air(flow, time, start.x)
            )
        flow.contact_rule = mode
        remaining = np.r_[time, times[times > time]]
        piece = in_one_mode(
            flow, Start(time, settled.x, visited), remaining, _suited_to(mode, flow, settings)
        )
        if before:
            changes.append(Change(before, piece.part(slice(1)), settled.jump, settled.losses))
            if settings.until and _jumps_to_event(settings.until, changes[-1]):
                piece = replace(
                    changes[-1].after,
                    ended="event",
                    message=f"At {time:.6g} s the event was reached.",
                )
        pieces.append(piece)
        time = float(piece.time[-1])
        x = np.concatenate([piece.q[-1], piece.v[-1], piece.activation[-1]])
    return replace(_joined(pieces, times), changes=tuple(changes))


def _chatters(changes: list[Change], time: float) -> bool:
    return len(changes) >= _CHATTER_COUNT and time - changes[-_CHATTER_COUNT].time < _CHATTER_SPAN


def _suited_to(mode: Mode, flow: Flow, settings: SolverSettings) -> SolverSettings:
    """Choose a mode's method. Slow sliding is stiff, and so are light, damped legs in the air."""
    is_stiff = mode.slides or "damping" in flow.plant.sources or flow.drive.damps
    return replace(settings, method="LSODA") if settings.method == "auto" and is_stiff else settings


def _jumps_to_event(until: Until, change: Change) -> bool:
    before = event_value(until, change.time, change.before.states())
    return before < 0 <= event_value(until, change.time, change.after.states())


def _joined(pieces: list[Motion], times: Array) -> Motion:
    """Keep the samples at `times`, and the last one. At a change, that is the state after it."""
    last = pieces[-1]
    sampled = [
        piece.part(np.isin(piece.time, times) & (piece.time < piece.time[-1])) for piece in pieces
    ]
    whole = sampled[0].followed_by([*sampled[1:], last.part(slice(-1, None))])
    first_to_leave = next((piece for piece in pieces if piece.left_range_at is not None), last)
    return replace(
        whole,
        ended=last.ended,
        message=last.message,
        left_range_at=first_to_leave.left_range_at,
        left_range_joint=first_to_leave.left_range_joint,
    )


def _points_at(flow: Flow, time: float, x: Array) -> ContactPoints:
    return ContactPoints(flow.plant, flow.states(np.array([time]), x[None]))


def _sample_in_the_air(flow: Flow, time: float, x: Array) -> Motion:
    in_the_air = Flow(flow.plant, flow.drive, Mode(ContactState.all_in(OPEN, flow.plant.contacts)))
    return in_one_mode(
        in_the_air, Start(time, x), np.array([time]), SolverSettings(method="DOP853")
    )


def _on_the_ground(flow: Flow, start: Start) -> Array:
    """Return the first state, with no point in the ground, and with the `resting` ones on it."""
    x = on_the_loops(flow, start.time, start.x)
    heights = _points_at(flow, start.time, x).heights
    resting = np.zeros(len(heights), dtype=bool) if start.resting is None else start.resting
    misses = np.where(resting, np.abs(heights), -heights)
    miss = float(misses.max())
    if miss > (SUNK if start.resting is None else _MEASURED_MISS):
        name = flow.plant.contacts[int(misses.argmax())].name
        warn(
            "start_projected",
            f"The contact '{name}' started {miss:.3g} m off its plane, and was moved onto it. If "
            "its frame stands above its sole, raise the plane's `point` by as much.",
            severe=miss > 0.05 * flow.plant.tree.length,
            contact=name,
            position=miss,
        )
    points = _onto_planes(flow, start.time, x, resting)
    if not resting.any():
        return _state_after(points)
    return _state_after(points, capture(points, np.where(resting, SLIDING, OPEN)))


def _onto_planes(flow: Flow, time: float, x: Array, among: Array | bool = False) -> ContactPoints:
    """Put these points and any sunk ones on their planes, by the least move in M's norm."""
    layout = flow.plant.tree.coordinates
    x = x.copy()
    for _ in range(_MOST_PROJECTIONS):
        points = _points_at(flow, time, x)
        among = among | (points.heights < 0)
        heights = points.heights[among]
        if np.abs(heights).max(initial=0.0) < _ON_THE_PLANE:
            break
        mobility = points.mobility[::3][among]
        normal_rows = points.jacobian[::3][among]
        step = -heights @ least_inverse(mobility @ normal_rows.T, flow.plant) @ mobility
        if np.abs(step).max() < _ON_THE_PLANE:
            break
        x[: layout.nq] = layout.moved(points.state.q, step[None])[0]
    return points


def _state_after(points: ContactPoints, jump: Jump | None = None) -> Array:
    """Return x = (q, v, activation) at these points, after a jump if there is one."""
    state = points.state
    v = jump.transfer @ state.v[0] if jump else state.v[0]
    return np.concatenate([state.q[0], v, state.activation[0]])


def _settled(flow: Flow, time: float, x: Array) -> _Settled:
    """Put the state x on the ground, resolve any impact, and choose its next mode."""
    arriving = _onto_planes(flow, time, x)
    if (is_sunk := arriving.heights < -SUNK).any():
        raise arriving.no_mode(is_sunk)
    jump = collision(arriving, arriving.heights < TOUCHING)
    leaving = _points_at(flow, time, _state_after(arriving, jump)) if jump.modes.any() else arriving
    # Stopping one point's last slow bounce can set others sliding, so the mode is then chosen
    # again.
    for _ in range(_MOST_CAPTURES):
        ground = leaving.next_mode()
        if ground is None or not ground.modes.any():
            break
        stop = capture(leaving, ground.modes[0])
        jump = jump.then(stop)
        v = leaving.state.v[0]
        if np.abs(leaving.jacobian @ (stop.transfer @ v - v)).max() < SLIPPING_SPEED:
            break
        leaving = _points_at(flow, time, _state_after(arriving, jump))
    return _Settled(_state_after(arriving, jump), jump, jump.losses(arriving), leaving, ground)
