"""How well a capture's markers are explained."""

import numpy as np

from ...core.schema import Stored
from ...report.presentation import Panel, Plot, Series
from ..stage import Stage


class FitSection(Stored):
    """In metres. Each group of markers adds a NAME_rms."""

    rms: float
    by_marker: dict[str, float]


class FitQuality(Stage):
    def finish(self) -> None:
        if fit := self.case.fit:
            errors = zip(fit.markers, fit.errors.T, strict=True)
            self.case.tables.append("marker_errors", [("time", self.case.motion.time), *errors])

    def sections(self) -> dict[str, Stored]:
        if not (fit := self.case.fit):
            return {}
        groups = {f"{name}_rms": fit.rms(*markers) for name, markers in fit.groups.items()}
        return {"fit": FitSection(rms=fit.rms(), by_marker=fit.rms_by_marker(), **groups)}

    def notes(self) -> dict[str, str]:
        if not (fit := self.case.fit):
            return {}
        groups = {**fit.groups, "all": fit.markers}
        return {
            "Marker RMS": ", ".join(
                f"{name} {1000 * fit.rms(*markers):.1f} mm" for name, markers in groups.items()
            )
        }

    def panels(self) -> list[Panel]:
        if not (fit := self.case.fit):
            return []
        time = fit.motion.time
        errors = 1000 * fit.errors
        seen = np.isfinite(errors).sum(axis=1)
        rms = np.sqrt(np.nansum(errors**2, axis=1) / np.where(seen, seen, np.nan))
        worst = np.fmax.reduce(errors, axis=1)
        plots = [
            Plot(
                "All markers",
                "mm",
                [Series("RMS", time, rms, "total"), Series("worst marker", time, worst, "inputs")],
            )
        ]
        plots += [
            Plot(name, "mm", [Series(name, time, errors[:, k], "total")])
            for k, name in enumerate(fit.markers)
        ]
        note = (
            "How far the measured markers lie from the model's. Distrust moments where this jumps."
        )
        return [Panel("fit", "Fit quality", note, plots, question="trust")]
