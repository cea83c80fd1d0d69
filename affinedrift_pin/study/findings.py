"""The analyses of one motion, run in turn. Each writes its tables and returns typed data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest

import numpy as np

from ..affine.split import WRENCH_COLUMNS
from ..analysis.energy.flow import EnergyFlow, energy_table, flows_along
from ..analysis.external import ExternalLoad, external_load
from ..analysis.gait.phases import Side, gait_findings
from ..analysis.sampled.accelerations import Accelerations, Power, accelerations, power
from ..analysis.sampled.authority import ControlAuthority, control_authority
from ..analysis.sampled.balance import Balance, balance
from ..analysis.sampled.chunks import Chunks, TableWriter
from ..analysis.sampled.ground import GroundForces, ground_forces
from ..analysis.sampled.inputs import AppliedInputs, applied_inputs, trusted_sizes
from ..analysis.sampled.reactions import reactions
from ..analysis.sampled.speed_origins import SpeedOrigins, speed_origins
from ..analysis.what_if.branches import CONTROLS, Intervention, Restraints
from ..analysis.what_if.choices import each_group, under_other_allocations
from ..analysis.what_if.cut_outs import CutOut, cut_out_table, cut_outs
from ..analysis.what_if.ensemble import Ensemble, Scatter, Uncertainty
from ..analysis.what_if.ghosts import Ghosts, ghosts, warn_of_replays, write_ghosts
from ..analysis.what_if.responses import LateSensitivity, late_sensitivity
from ..analysis.what_if.sensitivity import sensitivity_table
from ..analysis.what_if.sweeps import Schedule
from ..core.arrays import Array
from ..core.errors import listed
from ..core.notices import collected_warnings, warn
from ..core.parallel import Failure, Workers, run_all
from ..core.result import Columns, named_columns
from ..motion.motion import Motion
from .setup import Setup

_MOST_CHOICES = 4  # of prescribed groups; each takes as long as the origins themselves
# The tables that are written again for each other allocation.
_BY_ALLOCATION = ("inputs", "energy", "responses", "sweep", "sweep_with_stops")


class UncertaintySection(Scatter):
    """What the ensemble varied and found, as the summary stores it."""

    start: float
    end: float
    ztcf_from: float
    bands: dict[str, list[float]]
    unstable_signs: tuple[str, ...]
    unstable_rankings: tuple[tuple[str, str], ...]
    failures: tuple[tuple[int, str], ...]


@dataclass(frozen=True, eq=False)
class Bands:
    """An ensemble's result, with what it varied."""

    uncertainty: Uncertainty
    figures: UncertaintySection


@dataclass(frozen=True, eq=False)
class OtherAllocation:
    """The findings that change if the inputs share their load in another way."""

    peaks: dict[str, float]
    energy: EnergyFlow | None
    sensitivity: LateSensitivity | None
    #: None too if the branches keep no control, since they are then the same.
    ghosts: Ghosts | None
    ghosts_with_stops: Ghosts | None


@dataclass(frozen=True, eq=False)
class Findings:
    """None stands for an analysis that was skipped, or that the motion has no use for."""

    accelerations: Accelerations
    inputs: AppliedInputs
    #: Each column of the constraints table at its worst.
    constraints: dict[str, bool | int | float]
    power: Power | None
    authority: ControlAuthority | None
    ground: GroundForces | None
    balance: Balance | None
    energy: EnergyFlow | None
    ghosts: Ghosts | None
    #: For a living body, the same branches with joint stops.
    ghosts_with_stops: Ghosts | None
    #: For a robot's log, each motor's branch.
    cut_outs: list[CutOut]
    external: ExternalLoad | None
    sensitivity: LateSensitivity | None
    origins: SpeedOrigins | None
    bands: Bands | None
    #: By side. A motion that is no walk or run has none.
    gait: dict[str, Side]
    other_allocations: Sequence[OtherAllocation] = ()

    @property
    def ghost_kinds(self) -> list[list[Ghosts]]:
        """Each kind of branch, first that with stops, under its own and the other allocations."""
        every: list[Findings | OtherAllocation] = [self, *self.other_allocations]
        with_stops = [own.ghosts_with_stops for own in every if own.ghosts_with_stops]
        plain = [own.ghosts for own in every if own.ghosts]
        return [kind for kind in (with_stops, plain) if kind]


def findings(setup: Setup, samples: Chunks, write: TableWriter, executor: Workers) -> Findings:
    """Run every analysis that is not skipped. The quick ones come first, since they may refuse."""
    options = setup.options
    skip = (*options.skip, *setup.too_long_for)
    timing = setup.timing
    external = _external(setup, write)
    authority = None
    if "authority" not in skip:
        authority = control_authority(
            samples, write, setup.frame, options.reference, options.increment
        )
    split = accelerations(samples, write, setup.frames, timing.start, timing.moment)
    ground = ground_forces(samples, write, setup.context.forwards)
    tested = balance(setup.motion, ground, write, setup.trusted_until) if ground else None
    plain = None if "branches" in skip else _ghosts(setup, write, executor)
    if fit := setup.fit:
        write(
            "marker_errors",
            [("time", setup.motion.time), *named_columns(fit.errors, fit.markers).items()],
        )
    alternatives = list(under_other_allocations(setup.motion).values())
    sensitivity, *other_sensitivities = _sensitivities(setup, alternatives, skip, executor)
    _write_sensitivity(sensitivity, write)
    found = Findings(
        accelerations=split,
        authority=authority,
        ground=ground,
        gait=gait_findings(setup.motion, ground, write)
        if ground and not setup.context.events
        else {},
        balance=tested,
        energy=None if "energy" in skip else _energy(setup, write),
        ghosts=plain,
        cut_outs=_cut_outs(setup, write, executor) if plain else [],
        external=external,
        ghosts_with_stops=_with_stops(plain, setup, write, executor) if plain else None,
        sensitivity=sensitivity,
        origins=None if "origins" in skip else _origins(setup, samples, write),
        inputs=applied_inputs(samples, write, _is_trusted(setup), _published(setup, tested)),
        constraints={} if "reactions" in skip else reactions(samples, write, options.joint),
        power=None if "power" in skip else power(samples, write),
        bands=_bands(setup, write, executor) if options.members else None,
    )
    others = [
        _other_allocation(replace(setup, motion=motion), found, late, write, executor)
        for motion, late in zip_longest(alternatives, other_sensitivities)
    ]
    return replace(found, other_allocations=others)


def _other_allocation(
    setup: Setup,
    own: Findings,
    sensitivity: LateSensitivity | None,
    write: TableWriter,
    executor: Workers,
) -> OtherAllocation:
    """Repeat those of the analyses `own` that give each input a figure of its own."""
    motion = setup.motion
    suffix = f"_{motion.provenance.allocation}".replace("-", "_")

    def write_apart(stem: str, columns: Columns) -> None:
        if stem in _BY_ALLOCATION:
            write(stem + suffix, columns)

    inputs = _published(setup, own.balance)
    named = named_columns(inputs, motion.plant.inputs)
    write_apart("inputs", [("time", motion.time), *named.items()])
    peaks = trusted_sizes(inputs, _is_trusted(setup)).max(axis=0)
    _write_sensitivity(sensitivity, write_apart)
    with collected_warnings():  # they would repeat those of the motion's own allocation
        plain = None
        if own.ghosts and not setup.options.is_ztcf:
            plain = _ghosts(setup, write_apart, executor)
        return OtherAllocation(
            peaks=dict(zip(motion.plant.inputs, peaks.tolist(), strict=True)),
            energy=_energy(setup, write_apart) if own.energy else None,
            sensitivity=sensitivity,
            ghosts=plain,
            ghosts_with_stops=_with_stops(plain, setup, write_apart, executor) if plain else None,
        )


def _published(setup: Setup, tested: Balance | None) -> Array:
    """Return the inputs (N, nu), with blanks for those that no ground could have allowed."""
    return np.where(tested.withheld, np.nan, setup.motion.u) if tested else setup.motion.u


def _is_trusted(setup: Setup) -> Array:
    """Return which samples (N,) lie outside the span that the domain calls unreliable."""
    time = setup.motion.time
    if span := setup.context.unreliable:
        return np.asarray((time <= span.start) | (time > span.end))
    return np.ones(len(time), dtype=bool)


def _energy(setup: Setup, write: TableWriter) -> EnergyFlow | None:
    can_move = setup.motion.plant.tree.carrier(setup.frame)
    if setup.timing.start >= setup.timing.moment or not can_move:
        return None
    flows = flows_along(setup.window, setup.traced_body)
    write("energy", energy_table("source", flows.by_source))
    write("energy_joints", energy_table("joint", flows.by_joint))
    write("energy_segments", energy_table("segment", flows.by_segment))
    return flows


def _external(setup: Setup, write: TableWriter) -> ExternalLoad | None:
    if setup.options.external is None:
        return None
    found = external_load(setup.motion, setup.options.external)
    time = ("time", found.time)
    write("external", [time, *named_columns(found.wrench, WRENCH_COLUMNS).items()])
    if found.unseen.any():
        write("external_unseen", [time, *named_columns(found.unseen, WRENCH_COLUMNS).items()])
    return found


def _cut_outs(setup: Setup, write: TableWriter, executor: Workers) -> list[CutOut]:
    # With one motor, the ZTCF says the same.
    has_several = len(setup.motion.plant.controls) > 1
    if not (setup.is_robot_log and setup.options.is_ztcf and has_several):
        return []
    # A robot on its feet falls under replayed torques, whichever motor is cut.
    if setup.motion.ground:
        return []
    found = cut_outs(setup.motion, setup.frame, executor)
    if found:
        write("cut_outs", cut_out_table(found))
    return found


def _origins(setup: Setup, samples: Chunks, write: TableWriter) -> SpeedOrigins:
    choices = setup.context.prescribable or each_group(setup.motion.plant)[:_MOST_CHOICES]
    return speed_origins(
        samples, write, setup.frames, setup.timing.start, setup.timing.moment, choices
    )


def _swept(
    setup: Setup, restraints: Restraints, executor: Workers, replays: Sequence[Motion | None] = ()
) -> Ghosts:
    options = setup.options
    timing = setup.timing
    removed = CONTROLS if options.is_ztcf else options.off or ()
    change = Intervention.of(setup.motion.plant, removed, options.scale, options.delay)
    schedule = Schedule(
        timing.starts,
        at=None if timing.horizons else max(timing.moment, *timing.starts),
        horizons=np.unique(timing.horizons) if timing.horizons else None,
        event="arrival" if options.arrival else None,
    )
    return ghosts(
        setup.motion, change, restraints, setup.outcomes, schedule, timing.shown, executor, replays
    )


def _ghosts(setup: Setup, write: TableWriter, executor: Workers) -> Ghosts | None:
    if not setup.timing.starts:
        return None
    found = _swept(setup, setup.ghost_restraints, executor)
    write_ghosts(found, write)
    warn_of_replays(found.sweep, setup.motion.plant)
    return found


def _with_stops(
    plain: Ghosts, setup: Setup, write: TableWriter, executor: Workers
) -> Ghosts | None:
    if setup.options.stops or not setup.context.is_alive:
        return None
    # A replay that kept within the ranges would never have met a stop.
    replays = [
        replay if replay and replay.left_range_at is None else None
        for replay in plain.sweep.replays
    ]
    found = _swept(setup, replace(plain.rules.restraints, stops=True), executor, replays)
    write_ghosts(found, write, "_with_stops")
    return found


def _sensitivities(
    setup: Setup, alternatives: Sequence[Motion], skip: Sequence[str], executor: Workers
) -> list[LateSensitivity | None]:
    """Find the motion's own sensitivity and then, if it has responses, each alternative's."""
    timing = setup.timing
    if "sensitivity" in skip or timing.recent >= timing.moment or not setup.motion.plant.inputs:
        return [None]
    wants_responses = setup.context.is_alive or bool(setup.options.impedance)
    find = partial(
        late_sensitivity,
        start=timing.recent,
        end=timing.moment,
        restraints=setup.restraints,
        outcomes=setup.outcomes,
        wants_responses=wants_responses,
    )
    motions = [setup.motion, *(alternatives if wants_responses else ())]
    workers = executor if len(motions) > 1 else 1
    found = run_all(find, motions, workers, "Sensitivity")
    if isinstance(found[0], Failure):
        warn("no_sensitivity", found[0].cause)
    return [None if isinstance(own, Failure) else own for own in found]


def _write_sensitivity(found: LateSensitivity | None, write: TableWriter) -> None:
    if found:
        write("sensitivity", sensitivity_table(found.sensitivity))
    if found and found.responses:
        write("responses", found.responses.columns())


def _bands(setup: Setup, write: TableWriter, executor: Workers) -> Bands:
    context = setup.context
    options = setup.options
    timing = setup.timing
    branch = timing.recent if timing.recent > timing.start else None
    if timing.shown is not None and timing.recent <= timing.shown < timing.moment:
        branch = timing.shown
    varied = Scatter(
        members=options.members,
        seed=options.seed,
        link_scatter=dict(context.link_scatter),
        prescribed=context.prescribable,
    )
    ensemble = replace(
        Ensemble.of(setup.window, setup.frame, branch, varied),
        more_results=context.more_results,
        trusted_until=setup.trusted_until,
        body=setup.traced_body,
        follow=options.follow or context.follow,
    )
    found = ensemble.run(executor)
    write(
        "uncertainty", [(name, column.to_numpy()) for name, column in found.to_dataframe().items()]
    )
    _warn_of_what_is_unstable(found)
    figures = UncertaintySection(
        **ensemble.varied.stored(),
        start=found.time[0],
        end=found.time[-1],
        ztcf_from=ensemble.ztcf_from,
        bands=dict(zip(found.names, found.bands.tolist(), strict=True)),
        unstable_signs=found.unstable_signs,
        unstable_rankings=found.unstable_rankings,
        failures=found.failures,
    )
    return Bands(found, figures)


def _warn_of_what_is_unstable(found: Uncertainty) -> None:
    if signs := list(found.unstable_signs):
        message = f"The sign of these results does not survive the ensemble: {listed(signs)}."
        warn("unstable_signs", message, results=signs)
    if pairs := len(found.unstable_rankings):
        message = (
            f"{pairs} pairs of results swap ranks in the ensemble. The uncertainty table names "
            "them."
        )
        warn("unstable_rankings", message, pairs=pairs)
