"""arm26 beside OpenSim's InducedAccelerations analysis, on the same bodies and states."""

import tempfile
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.description.robot import plane_axes

from .timing import SHARED, best_times, compare, show

STATES = 2000
TORQUES = (3.0, -1.5)


def opensim_model(opensim, plant: ad.Plant):
    model = opensim.Model()
    model.setGravity(opensim.Vec3(*plant.gravity))
    parent = model.getGround()
    controller = opensim.PrescribedController()
    for name, torque in zip(plant.coordinates, TORQUES, strict=True):
        joint = plant.robot.joints[name]
        link = plant.robot.links[joint.child]
        body = opensim.Body(
            link.name, link.mass, opensim.Vec3(*link.com), opensim.Inertia(*np.diag(link.inertia))
        )
        # A pin turns about its frames' z, so both frames are tilted onto the URDF's axis.
        axes = np.column_stack([*plane_axes(joint.axis), joint.axis])
        tilt = opensim.Vec3(
            np.arctan2(-axes[1, 2], axes[2, 2]),
            np.arcsin(axes[0, 2]),
            np.arctan2(-axes[0, 1], axes[0, 0]),
        )
        pin = opensim.PinJoint(
            f"{name}_pin",
            parent,
            opensim.Vec3(*joint.origin[:3, 3]),
            tilt,
            body,
            opensim.Vec3(0),
            tilt,
        )
        pin.updCoordinate().setName(name)
        actuator = opensim.CoordinateActuator(name)
        actuator.setName(f"{name}_motor")
        actuator.setOptimalForce(1.0)
        model.addBody(body)
        model.addJoint(pin)
        model.addForce(actuator)
        controller.addActuator(actuator)
        controller.prescribeControlForActuator(actuator.getName(), opensim.Constant(torque))
        parent = body
    model.addController(controller)
    model.finalizeConnections()
    return model


def installed_opensim(work: str, data: Path):
    """The package, silenced; or None, if it or the data is missing."""
    try:
        import opensim
    except ImportError:
        opensim = None
    if opensim is None or not data.exists():
        show(work, "skipped: it needs the benchmark extra and ../shared")
        return None
    opensim.Logger.removeFileSink()
    opensim.Logger.setLevelString("error")
    return opensim


def printed_table(analysis, name: str) -> dict[str, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        analysis.printResults("run", folder)
        lines = (
            next(Path(folder).glob(f"*{name}.sto"))
            .read_text()
            .split("endheader")[1]
            .split("\n")[1:]
        )
    return dict(zip(lines[0].split(), np.loadtxt(lines[1:]).T, strict=True))


def arm26() -> None:
    urdf = SHARED / "reference/arm26/arm26.urdf"
    opensim = installed_opensim("arm26 beside OpenSim", urdf)
    if opensim is None:
        return
    plant = ad.load(urdf, gravity=(0, -9.8066, 0))
    time = np.arange(STATES) / 1000
    q = 1 + 0.5 * np.sin(np.outer(time, [5, 7]))
    v = 0.5 * np.cos(np.outer(time, [5, 7])) * [5, 7]
    model = opensim_model(opensim, plant)
    analysis = opensim.InducedAccelerations()
    analysis.setName("induced")
    analysis.setInDegrees(False)
    for name, values in (
        ("coordinate_names", plant.coordinates),
        ("body_names", ["center_of_mass"]),
    ):
        for value in values:
            opensim.PropertyHelper.appendValueString(value, analysis.updPropertyByName(name))
    model.addAnalysis(analysis)
    state = model.initSystem()
    analysis.setModel(model)

    def theirs():
        for step in range(STATES):
            state.setTime(time[step])
            for k in range(2):
                state.updQ().set(k, q[step, k])
                state.updU().set(k, v[step, k])
            (analysis.step if step else analysis.begin)(state, *([step] if step else []))

    def ours():
        parts = ad.decompose(plant, q, v, TORQUES)
        return parts, parts.at_com()

    theirs()
    table = printed_table(analysis, "r_elbow_flex")
    for source in plant.sources:
        assert_allclose(
            ours()[0][source][:, 1], table.get(source, table.get(f"{source}_motor")), atol=1e-6
        )
    spent = best_times(ours, theirs)
    compare("arm26, per state, beside OpenSim's InducedAccelerations", *spent, STATES)
