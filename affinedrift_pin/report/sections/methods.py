"""How an analysis was done: short notes, and a paragraph to paste into a paper.

Both are written from the summary, so they cannot disagree with it.
"""

from collections.abc import Mapping, Sequence

from ...core.errors import listed
from ...measurement.markers.fit import MarkerFit
from ...results.summary import PlantSummary, Summary
from ..numbers import counted
from .section import Section

SIMULATED = "Simulated, not measured."

_ALLOCATIONS = {
    "min-norm": "the least sum of squares",
    "strength": "the least sum of squares relative to their bounds",
    "bounded": "the least weighted sum of squares within their bounds",
}
# What a paper calls each source that is not an input.
_DRIFT_WORDS = {
    "gravity": "gravity",
    "velocity": "velocity terms",
    "prescribed": "prescribed motion",
    "activation": "muscle activation",
    "support": "the feet's own motion",
}


def preparation_notes(summary: Summary, locked: Mapping[str, float]) -> dict[str, str]:
    """Say how the motion was prepared. `locked` is where (rad or m) each locked joint stands."""
    notes = {}
    if smoothing := summary.filter:
        cutoffs = " and ".join(f"{cutoff:.3g} Hz" for cutoff in smoothing.cutoffs)
        chosen = f"chosen {smoothing.chosen}" if cutoffs and smoothing.chosen else ""
        notes["Filter"] = ", ".join(filter(None, [smoothing.method, cutoffs, chosen]))
    if steadied := summary.motion.steadied_hz:
        notes["Steadied"] = (
            f"the centre of mass jittered, so its path was smoothed at {steadied:g} Hz"
        )
    if repaired := summary.motion.repaired:
        notes["Glitches repaired"] = listed(
            f"{heading} ({len(times)})" for heading, times in repaired.items()
        )
    if reconciled := summary.motion.reconciled:
        notes["Velocities"] = f"made to agree with the positions, for {listed(reconciled)}"
    if locked:
        logged = dict.fromkeys(summary.motion.locked, " as logged")
        logged |= dict.fromkeys(summary.motion.unlogged, " (not logged)")
        notes["Locked (rad or m)"] = ", ".join(
            f"{name} at {place:.4g}{logged.get(name, '')}" for name, place in locked.items()
        )
    if not summary.plant.inputs:
        notes["Inputs"] = "none"
    elif summary.allocation:
        notes["Inputs"] = f"from inverse dynamics ({summary.allocation})"
    else:
        notes["Inputs"] = "as given"
    return notes


def methods_paragraph(
    summary: Summary,
    sections: Sequence[Section],
    *,
    rate: float | None,
    engine: str,
    model: str,
    fit: MarkerFit | None,
) -> str:
    """Write the paragraph.

    Args:
        summary: The analysis, complete but for its words.
        sections: Each adds its own methods.
        rate: The sample rate (Hz), if there are several samples.
        engine: The name and version of the library that gave the dynamics.
        model: The domain's sentences about the model.
        fit: The marker fit, if the motion came from one.
    """
    plant = summary.plant
    kind = "A simulated motion" if summary.motion.simulated else "A motion"
    sampled = f" at {rate:.4g} Hz" if rate else ""
    sentences = [
        f"{kind} of {summary.motion.samples} samples{sampled} was analysed with affinedrift_pin "
        f"{summary.version} and {engine}, using a rigid-body model of {plant.mass:.3g} kg with "
        f"{counted(len(plant.coordinates), 'coordinate')} and "
        f"{counted(len(plant.inputs), 'input')}.",
        model,
        _smoothing(summary),
    ]
    if fit:
        sentences.append(
            f"The model was fitted to {len(fit.markers)} markers by least squares, with an RMS "
            f"error of {1000 * fit.rms():.1f} mm."
        )
    sentences += [_inputs(summary), _split(plant), *(section.methods for section in sections)]
    if summary.unreliable:
        sentences.append(summary.unreliable.reason)
    return " ".join(filter(None, sentences))


def _smoothing(summary: Summary) -> str:
    smoothing = summary.filter
    if smoothing is None:
        return ""
    method = smoothing.method.removeprefix("markers: ")
    if not smoothing.cutoffs:
        return f"The data were differentiated without smoothing ({method})."
    cutoffs = " and ".join(f"{cutoff:.3g}" for cutoff in smoothing.cutoffs)
    return (
        f"The {'markers' if smoothing.groups else 'data'} were low-pass filtered at {cutoffs} Hz "
        f"({method})."
    )


def _inputs(summary: Summary) -> str:
    recovery = summary.inverse_dynamics
    if not summary.plant.inputs:
        return ""
    if recovery is None or not recovery.recovered:
        return "The inputs were those given with the motion."
    measured = summary.motion.measured
    found = "The inputs were found by inverse dynamics"
    if measured and measured.inputs:
        found = "The inputs that were not given with the motion were found by inverse dynamics"
    if not recovery.nullity:
        return f"{found}."
    return f"{found}; where the motion does not fix them, by {_ALLOCATIONS[recovery.allocation]}."


def _split(plant: PlantSummary) -> str:
    drift = [name for name in plant.sources if name not in (*plant.inputs, "residual")]
    *first, last = dict.fromkeys(_DRIFT_WORDS.get(name, "passive forces") for name in drift)
    others = " and the increment of each input"
    if "residual" in plant.sources:
        others = ", the increment of each input and the residual that these leave unexplained"
    return (
        f"At each sample the acceleration was split into the drift ({', '.join(first)} and "
        f"{last}){others}, with all constraints enforced."
    )


def page_titles(summary: Summary) -> tuple[str, str]:
    """Return the title of an analysis's page, and the line under it."""
    subtitle = ""
    name = "Motion"
    if summary.motion.simulated:
        subtitle = SIMULATED
        name = "Simulated motion"
    if "motion" in summary.inputs:
        name = summary.inputs["motion"].name
    return f"{name} · {summary.plant.name}", subtitle
