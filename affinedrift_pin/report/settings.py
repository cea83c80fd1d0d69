"""The short table of what an analysis assumed. summary.json has all of it."""

from .._errors import listed
from ..results.summary import Summary

# These notes are findings, and the page gives them elsewhere.
_FINDINGS = ("Ground", "Energy", "Kinematic sequence", "Sensitivity")


def settings_of(summary: Summary) -> list[tuple[str, str]]:
    plant, motion = summary.plant, summary.motion
    sizes = f"{len(plant.coordinates)} coordinates, {len(plant.inputs)} inputs, {plant.mass:.4g} kg"
    samples = f"{motion.samples} {'simulated ' if motion.simulated else ''}samples"
    rows = {
        "Files": listed(file.name for file in summary.inputs.values()),
        "Model": f"{plant.name}, with {sizes}",
        "Gravity": "(" + ", ".join(f"{x:.4g}" for x in plant.stored().get("gravity", (0, 0, -9.81))) + ") m/s²",
        "Motion": f"{samples} from {motion.start:.3f} to {motion.end:.3f} s",
        **{title: text for title, text in summary.notes.items() if title not in _FINDINGS},
        "Options": ", ".join(f"{name} = {value}" for name, value in summary.options.items()) or "the defaults",
        "Software": f"affinedrift_pin {summary.version}",
    }
    return list(rows.items())
