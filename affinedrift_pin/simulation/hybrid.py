"""Integration through touch-down, slip and lift-off: one mode at a time, with a jump at each
change.
"""

from dataclasses import replace

import numpy as np

from ..affine.solve import least_inverse
from ..contact.impacts import Jump, collision, jump_in
from ..contact.modes import SLIPPING_SPEED, SUNK, TOUCHING, ContactPoints, NoModeError, changes_mode
from ..core.arrays import Array, norm
from ..core.errors import SingularStateError
from ..core.notices import warn
from ..motion.finishing import finished
from ..motion.motion import Change, Motion
from ..plant.constraints.ground import OPEN, SLIDING, STICKING, ContactState
from ..plant.plant import Plant
from .flow import ContactRule, Drive, Flow, Planted
from .guards import CHANGE, Mode
from .integration import SolverSettings, Start, in_one_mode, on_the_loops
from .monitors import Until, event_value

# More changes than this within this time (s) are chatter. A point's last bounces come at most 25 in
# such a span.
_CHATTER_COUNT = 200
_CHATTER_SPAN = 5e-3
_MOST_CAPTURES = 4  # each leaves less to stop, and one is nearly always enough
# times its speed off the plane; a body that tips over an edge has points that go about as fast
# along it
_ROCKING = 3.0
_ON_THE_PLANE = 1e-11  # m
_MEASURED_MISS = 0.005  # m by which a measured foot may well miss its plane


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
    return finished(replace(motion, plant=plant))


def _through_modes(flow: Flow, start: Start, times: Array, settings: SolverSettings) -> Motion:
    visited = start.x[None, : len(flow.plant.positions)] if start.visited is None else start.visited
    time = start.time
    x = _on_the_ground(flow, start)
    pieces: list[Motion] = []
    changes: list[Change] = []
    verdict = None
    while verdict is None:
        try:
            x, ground, jump, losses = _settled(flow, time, x)
        except SingularStateError as error:
            pieces = pieces or [_sample_in_the_air(flow, time, x)]
            verdict = (
                "contact" if isinstance(error, NoModeError) else "singularity",
                str(error).rstrip("."),
            )
            break
        flow.contact_rule = Mode(ground)
        piece = in_one_mode(
            flow,
            Start(time, x, visited),
            np.r_[time, times[times > time]],
            _for(flow, ground, settings),
        )
        after = piece.part(slice(1))
        if pieces or (jump.modes != OPEN).any():
            before = (
                pieces[-1].part(slice(-1, None))
                if pieces
                else _sample_in_the_air(flow, time, start.x)
            )
            changes.append(Change(before, after, jump, losses))
            if settings.until and _jumps_to_event(settings.until, changes[-1]):
                piece = replace(
                    after, ended="event", message=f"At {time:.6g} s the event was reached."
                )
        pieces.append(piece)
        if piece.ended != CHANGE:
            break
        time = float(piece.time[-1])
        x = np.concatenate([piece.q[-1], piece.v[-1], piece.activation[-1]])
        if len(changes) >= _CHATTER_COUNT and time - changes[-_CHATTER_COUNT].time < _CHATTER_SPAN:
            verdict = (
                "contact",
                f"the contacts chatter: they changed {_CHATTER_COUNT} times in "
                f"{1000 * _CHATTER_SPAN:g} ms",
            )
    if verdict:
        pieces[-1] = replace(pieces[-1], ended=verdict[0], message=f"At {time:.6g} s {verdict[1]}.")
    return replace(_joined(pieces, times), changes=tuple(changes))


def _for(flow: Flow, ground: ContactState, settings: SolverSettings) -> SolverSettings:
    """Slow sliding is stiff, and so are light, damped legs once their feet leave the ground."""
    is_stiff = (
        (ground.modes == SLIDING).any() or "damping" in flow.plant.sources or flow.drive.damps
    )
    return replace(settings, method="LSODA") if settings.method == "auto" and is_stiff else settings


def _jumps_to_event(until: Until, change: Change) -> bool:
    before, after = (
        event_value(until, change.time, side.states()) for side in (change.before, change.after)
    )
    return before < 0 <= after


def _joined(pieces: list[Motion], times: Array) -> Motion:
    """The samples at `times`, and the last one.

    At the instant of a change, the sample is the state after it.
    """
    last = pieces[-1]
    sampled = [
        piece.part(np.isin(piece.time, times) & (piece.time < piece.time[-1])) for piece in pieces
    ]
    whole = sampled[0].followed_by([*sampled[1:], last.part(slice(-1, None))])
    left = next((piece for piece in pieces if piece.left_range_at is not None), last)
    return replace(
        whole,
        ended=last.ended,
        message=last.message,
        left_range_at=left.left_range_at,
        left_range_joint=left.left_range_joint,
    )


def _touch(flow: Flow, time: float, x: Array) -> ContactPoints:
    return ContactPoints(flow.plant, flow.states(np.array([time]), x[None]))


def _sample_in_the_air(flow: Flow, time: float, x: Array) -> Motion:
    contacts = flow.plant.contacts
    flow.contact_rule = Mode(ContactState.of(contacts, np.full((1, len(contacts)), OPEN)))
    return in_one_mode(flow, Start(time, x), np.array([time]), SolverSettings(method="DOP853"))


def _on_the_ground(flow: Flow, start: Start) -> Array:
    """The first state, with no point in the ground, and with the `resting` ones on it."""
    x = on_the_loops(flow, start.time, start.x)
    first = _touch(flow, start.time, x)
    resting = np.zeros(len(first.heights), dtype=bool) if start.resting is None else start.resting
    misses = np.where(resting, np.abs(first.heights), -first.heights)
    if misses.max() > (SUNK if start.resting is None else _MEASURED_MISS):
        name = flow.plant.contacts[int(misses.argmax())].name
        miss = float(misses.max())
        message = (
            f"The contact '{name}' started {miss:.3g} m off its plane, and was moved onto it. "
        )
        message += "If its frame stands above its sole, raise the plane's `point` by as much."
        warn(
            "start_projected",
            message,
            severe=miss > 0.05 * flow.plant.tree.length,
            contact=name,
            position=miss,
        )
    x, touch = _onto_planes(flow, start.time, x, resting)
    if not resting.any():
        return x
    return _jumped(flow, x, _captured(touch, np.where(resting, SLIDING, OPEN)))


def _onto_planes(flow: Flow, time: float, x: Array, among: Array) -> tuple[Array, ContactPoints]:
    """The least move, weighed by inertia, that puts these points and any sunk ones on their planes."""
    layout = flow.plant.tree.coordinates
    x = x.copy()
    for _ in range(30):
        touch = _touch(flow, time, x)
        among = among | (touch.heights < 0)
        if np.abs(touch.heights[among]).max(initial=0.0) < _ON_THE_PLANE:
            break
        mobility = touch.mobility[::3][among]
        jacobian = touch.jacobian[::3][among]
        step = -touch.heights[among] @ least_inverse(mobility @ jacobian.T, flow.plant) @ mobility
        if np.abs(step).max() < _ON_THE_PLANE:
            break
        x[: layout.nq] = layout.moved(touch.state.q, step[None])[0]
    return x, touch


def _captured(touch: ContactPoints, modes: Array) -> Jump:
    """The least jump that stops what these modes hold.

    It takes away only speeds that count as rest.
    """
    closed = modes != OPEN
    nowhere = np.zeros((len(modes), 2))
    # A point that rocks off the ground moves along it too, and that slip ends together with the
    # rocking.
    is_rocking = (
        norm(touch.velocities[:, 1:]) < _ROCKING * np.abs(touch.velocities[closed, 0]).max()
    )
    modes = np.where(is_rocking & (touch.friction > 0), STICKING, modes)
    choice = touch.problem(closed, touch.velocities, nowhere, 0.0).in_mode(
        modes[closed], nowhere[closed], checked=False
    )
    return jump_in(touch, closed, choice)


def _jumped(flow: Flow, x: Array, jump: Jump) -> Array:
    velocities = slice(len(flow.plant.positions), len(flow.plant.positions) + len(jump.transfer))
    x = x.copy()
    x[velocities] = jump.transfer @ x[velocities]
    return x


def _settled(flow: Flow, time: float, x: Array) -> tuple[Array, ContactState, Jump, Array]:
    """The state after any impact, the mode in which it goes on, the jump, and the energy that each
    contact took.
    """
    x, arriving = _onto_planes(flow, time, x, np.zeros(len(flow.plant.contacts), dtype=bool))
    if arriving.heights.min() < -SUNK:
        arriving.checked(None, arriving.heights < -SUNK)
    x = np.concatenate([arriving.state.q[0], arriving.state.v[0], arriving.state.activation[0]])
    jump = collision(arriving, arriving.heights < TOUCHING)
    leaving = _touch(flow, time, _jumped(flow, x, jump)) if jump.modes.any() else arriving
    # Stopping one point's last slow bounce can set others sliding, so the mode is then chosen
    # again.
    for _ in range(_MOST_CAPTURES):
        ground = leaving.next_mode()
        if not ground.modes.any():
            break
        capture = _captured(leaving, ground.modes[0])
        jump = jump.then(capture)
        stopped = leaving.jacobian @ (capture.transfer @ leaving.state.v[0] - leaving.state.v[0])
        if np.abs(stopped).max() < SLIPPING_SPEED:
            break
        leaving = _touch(flow, time, _jumped(flow, x, jump))
    return _jumped(flow, x, jump), ground, jump, jump.losses(arriving)
