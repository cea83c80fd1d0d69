"""A walking trial beside OpenSim's InducedAccelerations with rolling contact, and a dropped
quadruped.
"""

import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

import affinedrift_pin as ad
from tests.grounded import dropped_quadruped

from .against_opensim import installed_opensim, printed_table
from .timing import GAIT, SHARED, best_times, command, compare, show

FEET = {"right": "calcn_r", "left": "calcn_l"}


def walking_analysis(opensim, inputs):
    """The model, and its analysis. Any `inputs` get a unit torque in place of the muscles."""
    model = opensim.Model(str(GAIT / "subject01_simbody.osim"))
    controller = opensim.PrescribedController()
    if inputs:
        model.updForceSet().clearAndDestroy()
    for name in inputs:
        actuator = opensim.CoordinateActuator(name)
        actuator.setName(f"{name}_motor")
        actuator.setOptimalForce(1.0)
        model.addForce(actuator)
        controller.addActuator(actuator)
        controller.prescribeControlForActuator(actuator.getName(), opensim.Constant(1.0))
    model.addController(controller)
    plates = opensim.Storage(str(GAIT / "subject01_walk1_grf.mot"))
    for prefix, foot in zip(("", "1_"), FEET.values(), strict=True):
        columns = (f"{prefix}ground_{kind}" for kind in ("force_v", "force_p", "torque_"))
        load = opensim.ExternalForce(plates, *columns, foot, "ground", "ground")
        load.setName(f"{foot}_load")
        model.addForce(load)
    constraints = "".join(
        f'<RollingOnSurfaceConstraint name="{side}"><isEnforced>true</isEnforced>'
        f"<socket_rolling_body>/bodyset/{foot}</socket_rolling_body><socket_surface_body>/ground</socket_surface_body>"
        "<surface_normal>0 1 0</surface_normal><friction_coefficient>1000</friction_coefficient>"
        "<contact_radius>1</contact_radius></RollingOnSurfaceConstraint>"
        for side, foot in FEET.items()
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "setup.xml").write_text(
            '<OpenSimDocument Version="40000"><InducedAccelerations name="induced">'
            "<in_degrees>false</in_degrees>"
            f"<compute_potentials_only>{str(not inputs).lower()}</compute_potentials_only>"
            "<coordinate_names>All</coordinate_names><body_names>center_of_mass</body_names>"
            f"<ConstraintSet><objects>{constraints}</objects></ConstraintSet><force_threshold>15</force_threshold>"
            "<report_constraint_reactions>true</report_constraint_reactions></InducedAccelerations></OpenSimDocument>"
        )
        analysis = opensim.InducedAccelerations(str(Path(folder, "setup.xml")))
    model.finalizeConnections()
    return model, analysis, plates


def walk() -> None:
    opensim = installed_opensim("the walk beside OpenSim", GAIT)
    if opensim is None:
        return
    with warnings.catch_warnings(action="ignore"):
        plant = ad.load(GAIT / "subject01_simbody.osim")
    motion = ad.read_motion(
        GAIT / "subject01_walk1_ik.mot",
        plant,
        lowpass=6,
        loads=GAIT / "subject01_walk1_grf.xml",
        raw_loads=True,
    )
    # the loads only point to their plates
    model, analysis, _plates = walking_analysis(opensim, plant.inputs)
    state = model.initSystem()
    analysis.setModel(model)
    coordinates = [model.getCoordinateSet().get(name) for name in plant.coordinates]

    def theirs(first=analysis.step):
        for step, (time, q, v) in enumerate(zip(motion.time, motion.q, motion.v, strict=True)):
            state.setTime(time)
            for coordinate, position, speed in zip(coordinates, q, v, strict=True):
                coordinate.setValue(state, position, False)
                coordinate.setSpeedValue(state, speed)
            (analysis.step if step else first)(state, step)

    def ours():
        parts = replace(motion).decompose()
        return parts.at_com(), [parts.reaction(foot) for foot in FEET.values()]

    theirs(lambda state, _: analysis.begin(state))
    table = printed_table(analysis, "center_of_mass")
    # One sample has a load of just 15 N, and the two ways to interpolate a plate put it on either
    # side of that.
    assert np.sort(np.abs(ours()[0]["gravity"][:, 1] - table["gravity_Y"]))[-2] < 1e-3
    spent = best_times(ours, theirs)
    compare("the walk, per state, beside OpenSim's InducedAccelerations", *spent, len(motion.time))


def muscles() -> None:
    """From the files to each muscle's part of the ground's force, on both sides."""
    opensim = installed_opensim("the muscles beside OpenSim", GAIT)
    if opensim is None:
        return
    from tests.opensim_tools import static_optimisation, storage

    def ours():
        plant = ad.load(GAIT / "subject01_simbody.osim", muscles=True)
        loads = GAIT / "subject01_walk1_grf.xml"
        motion = ad.read_motion(
            GAIT / "subject01_walk1_ik.mot", plant, lowpass=6, loads=loads, raw_loads=True
        )
        parts = motion.decompose()
        return motion, parts.at_com(), [parts.reaction(foot) for foot in FEET.values()]

    motion, at_centre, _ = ours()
    names = ad.load(GAIT / "subject01_simbody.osim").coordinates

    def theirs():
        with tempfile.TemporaryDirectory() as folder:
            forces = storage(static_optimisation(GAIT, Path(folder)).with_name("walk_so_force.sto"))
        model, analysis, _plates = walking_analysis(opensim, inputs=())
        state = model.initSystem()
        analysis.setModel(model)
        for step, (time, q, v) in enumerate(zip(motion.time, motion.q, motion.v, strict=True)):
            state.setTime(time)
            for name, position, speed in zip(names, q, v, strict=True):
                model.getCoordinateSet().get(name).setValue(state, position, False)
                model.getCoordinateSet().get(name).setSpeedValue(state, speed)
            analysis.step(state, step) if step else analysis.begin(state)
        # OpenSim gives each muscle's effect for a newton of its force.
        return printed_table(analysis, "center_of_mass")["soleus_r_Y"] * forces.soleus_r.to_numpy()

    soleus = theirs()
    assert np.corrcoef(soleus, at_centre["soleus_r"][:, 1])[0, 1] > 0.95
    own, other = best_times(ours, theirs, repeats=1)
    show("the walk by muscle, from its files", f"{own:.1f} s, beside {other:.1f} s for OpenSim")


def drop() -> None:
    plant, q, v = dropped_quadruped()
    (spent,) = best_times(lambda: ad.simulate(plant, q, v, np.linspace(0, 2, 201)), repeats=3)
    show("2 s of a dropped quadruped, on joint springs and dampers", f"{spent:.1f} s")


def commands() -> None:
    if not GAIT.is_dir():
        show("Whole commands on the ground", "skipped: they need ../shared")
        return
    walking = (GAIT / "subject01_simbody.osim", GAIT / "subject01_walk1_ik.mot", "--lowpass", 6)
    runs = {
        "The walk": (*walking, "--loads", GAIT / "subject01_walk1_grf.xml"),
        "The whole-body swing": (
            "golfer",
            SHARED / "swings/driver.c3d",
            "--body",
            "whole",
            "--body-mass",
            80,
        ),
    }
    for name, arguments in runs.items():
        with tempfile.TemporaryDirectory() as folder:
            command(
                f"{name}, the whole command", "analyze", *arguments, "--out", folder, "--no-open"
            )
