"""OpenSim's own tools on the Gait2354 walk, for the tests and the benchmarks."""

from pathlib import Path

import opensim
import pandas as pd

ROOT_COORDINATES = (
    "pelvis_tilt",
    "pelvis_list",
    "pelvis_rotation",
    "pelvis_tx",
    "pelvis_ty",
    "pelvis_tz",
)


def run_analysis(gait: Path, folder: Path, analysis, start: float, end: float, controls=None):
    """Run an analysis at 6 Hz, with a reserve of 1 N·m or 1 N on every coordinate."""
    opensim.Logger.removeFileSink()
    opensim.Logger.setLevelString("off")
    model = opensim.Model(str(gait / "subject01_simbody.osim"))
    for coordinate in model.getCoordinateSet():
        reserve = opensim.CoordinateActuator(coordinate.getName())
        reserve.setName(f"{coordinate.getName()}_reserve")
        # The root's residuals are fixed by the motion, and large ones only trouble the optimiser.
        reserve.setOptimalForce(100.0 if coordinate.getName() in ROOT_COORDINATES else 1.0)
        model.addForce(reserve)
    model.printToXML(str(folder / "model.osim"))

    analysis.setStartTime(start)
    analysis.setEndTime(end)
    tool = opensim.AnalyzeTool()
    tool.setName("walk")
    tool.setModelFilename(str(folder / "model.osim"))
    tool.setCoordinatesFileName(str(gait / "subject01_walk1_ik.mot"))
    tool.setLowpassCutoffFrequency(6)
    tool.setExternalLoadsFileName(str(gait / "subject01_walk1_grf.xml"))
    tool.setInitialTime(start)
    tool.setFinalTime(end)
    tool.setResultsDir(str(folder))
    if controls:
        tool.setControlsFileName(str(controls))
    tool.updAnalysisSet().cloneAndAppend(analysis)
    tool.printToXML(str(folder / "setup.xml"))
    opensim.AnalyzeTool(str(folder / "setup.xml")).run()


def static_optimisation(gait: Path, folder: Path, start: float = 0.4, end: float = 1.6) -> Path:
    """Return the file of the activations. That of the forces lies beside it."""
    analysis = opensim.StaticOptimization()
    analysis.setName("so")
    run_analysis(gait, folder, analysis, start, end)
    return folder / "walk_so_activation.sto"


def storage(path: Path) -> pd.DataFrame:
    header = path.read_text().splitlines().index("endheader")
    return pd.read_csv(path, sep="\t", skiprows=header + 1, index_col="time")
