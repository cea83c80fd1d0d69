"""From an analysis's findings to the sections of its report."""

from dataclasses import replace

from ..analysis.energy.flow import leg_joints
from ..analysis.sampled.balance import leg_inputs
from ..core.errors import listed
from ..report.sections.effort import authority_section, input_bands, inputs_section, power_section
from ..report.sections.feet import feet_section
from ..report.sections.gait import gait_section
from ..report.sections.ground import balance_section, ground_section
from ..report.sections.muscles import muscle_section
from ..report.sections.robot import (
    cut_out_section,
    external_section,
    residual_section,
    torque_section,
)
from ..report.sections.section import Section
from ..report.sections.sensitivity import sensitivity_section
from ..report.sections.sources import ORIGINS_METHODS, acceleration_section, energy_section
from ..report.sections.trust import comparison_section, fit_section, uncertainty_section
from ..report.sections.what_if import (
    branch_section,
)
from .findings import Findings
from .scene import Scene
from .setup import LONG_LOG, Setup


def sections_of(setup: Setup, scene: Scene, found: Findings, of_domain: Section) -> list[Section]:
    """List the report's sections. Under each question, their panels keep this order."""
    told = replace(setup.narration, is_gait=bool(found.gait))
    context = setup.context
    motion = setup.motion
    others = found.other_allocations
    sections = [residual_section(found.inputs.uses, told, leads=setup.is_robot_log)]
    if not context.is_alive and (setup.is_robot_log or not motion.ground):
        uses = found.inputs.uses
        sections.append(torque_section(uses, told, scene.shown.time, scene.torque_parts()))
    if found.external:
        sections.append(external_section(found.external))
    if found.cut_outs:
        sections.append(cut_out_section(found.cut_outs, told))
    if left_out := setup.too_long_for:
        reason = f"the log has over {LONG_LOG:,} samples. Choose a movement with --start and --end."
        sections.append(Section(notes={"Left out": f"{listed(left_out)}, since {reason}"}))
    if found.gait and found.ground:
        sections.append(gait_section(found.gait, found.ground, found.accelerations, told))
    if found.ground:
        sections.append(feet_section(found.ground, told, setup.trusted_until))
        sections.append(ground_section(found.ground, told))
    if motion.plant.fitted_muscles:
        sections.append(muscle_section(found.inputs.peaks, told))
    if found.ground and found.balance:
        sections.append(balance_section(found.balance, found.ground))
    if found.energy:
        flows = [found.energy, *(other.energy for other in others if other.energy)]
        body = context.body_name if setup.traced_body == context.body else found.energy.body
        legs = leg_inputs(motion)
        sections.append(energy_section(flows, told, body, leg_joints(motion, found.energy), legs))
    sections.append(acceleration_section(found.accelerations, told, bool(found.ghosts)))
    if kinds := found.ghost_kinds:
        sections.append(branch_section(kinds, found.accelerations, told, setup.change_in_words))
    if found.sensitivity:
        late = [found.sensitivity, *(other.sensitivity for other in others if other.sensitivity)]
        sections.append(sensitivity_section(late, told, context.units))
    if found.origins:
        sections.append(Section(methods=ORIGINS_METHODS))
    sections.append(of_domain)

    bands = input_bands(found.bands.uncertainty, told, setup.window.u) if found.bands else {}
    sections.append(inputs_section(found.inputs, told, bands, [other.peaks for other in others]))
    if found.power:
        sections.append(power_section(found.power, told))
    if found.authority:
        sections.append(authority_section(found.authority, told))
    if found.bands:
        sections.append(uncertainty_section(found.bands.uncertainty))
    if found.inputs.errors:
        sections.append(comparison_section(found.inputs.errors, told))
    if setup.fit:
        sections.append(fit_section(setup.fit))
    return sections
