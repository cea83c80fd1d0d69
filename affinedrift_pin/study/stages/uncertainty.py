"""The ensemble, when it is asked for."""

from dataclasses import replace

import numpy as np

from ...analysis.what_if.ensemble import Ensemble, Scatter
from ...core.errors import listed
from ...core.notices import warn
from ...core.schema import Stored
from ...report.presentation import Panel, Plot, Series
from ..stage import Stage

_FAMILIES = {
    "energy_share": ("Shares of the final energy", "fraction"),
    "work": ("Work", "J"),
    "origin": ("Origins of speed", "m/s"),
    "accounting": ("Speed accounting", "m/s"),
    "peak_input": ("Peak inputs", "each input's unit"),
}


class UncertaintySection(Scatter):
    start: float
    end: float
    ztcf_from: float
    bands: dict[str, list[float]]
    unstable_signs: tuple[str, ...]
    unstable_rankings: tuple[tuple[str, str], ...]
    failures: tuple[tuple[int, str], ...]


class EnsembleBands(Stage):
    _section: UncertaintySection | None = None

    def finish(self) -> None:
        case = self.case
        timing = self.case.timing
        options = self.case.options
        if not options.members:
            return
        branch = timing.recent if timing.recent > timing.start else None
        if timing.shown is not None and timing.recent <= timing.shown < timing.moment:
            branch = timing.shown
        varied = Scatter(
            members=options.members,
            seed=options.seed,
            link_scatter=dict(case.framing.link_scatter),
            prescribed=case.framing.prescribable,
        )
        ensemble = Ensemble.of(case.window, case.frame, branch, varied)
        trusted_until = case.framing.unreliable.start if case.framing.unreliable else np.inf
        ensemble = replace(
            ensemble,
            more_results=case.framing.more_results,
            trusted_until=trusted_until,
            body=case.traced_body,
            follow=case.options.follow or case.framing.follow,
        )
        case.uncertainty = found = ensemble.run(case.executor)
        case.tables.append(
            "uncertainty",
            [(name, column.to_numpy()) for name, column in found.to_dataframe().items()],
        )
        self._section = UncertaintySection(
            **ensemble.varied.stored(),
            start=found.time[0],
            end=found.time[-1],
            ztcf_from=ensemble.ztcf_from,
            bands=dict(zip(found.names, found.bands.tolist(), strict=True)),
            unstable_signs=found.unstable_signs,
            unstable_rankings=found.unstable_rankings,
            failures=found.failures,
        )
        if signs := list(found.unstable_signs):
            message = f"The sign of these results does not survive the ensemble: {listed(signs)}."
            warn("unstable_signs", message, results=signs)
        if pairs := len(found.unstable_rankings):
            message = (
                f"{pairs} pairs of results swap ranks in the ensemble. The uncertainty table "
                "names them."
            )
            warn("unstable_rankings", message, pairs=pairs)

    def sections(self) -> dict[str, Stored]:
        return {"uncertainty": self._section} if self._section else {}

    def panels(self) -> list[Panel]:
        found = self.case.uncertainty
        if found is None:
            return []
        plots = []
        for family, (label, unit) in _FAMILIES.items():
            rows = np.array(
                [k for k in np.argsort(-found.nominal) if found.names[k].startswith(f"{family}:")]
            )
            if rows.size:
                low, high = found.bands[rows].T
                plots.append(
                    Plot(
                        label,
                        unit,
                        [Series("nominal", rows, found.nominal[rows], "drift", band=(low, high))],
                    )
                )
        names = [
            name.split(":", 1)[-1] + (" (sign unsure)" if name in found.unstable_signs else "")
            for name in found.names
        ]
        note = (
            f"Bars hold 95% of {len(found.samples)} reruns with other masses, filters, "
            "allocations and prescribed groups. Do not rank what overlaps."
        )
        return [
            Panel(
                "uncertainty", "Uncertainty", note, plots, x="names", names=names, question="trust"
            )
        ]

    def methods(self) -> str:
        if self.case.uncertainty is None:
            return ""
        count = len(self.case.uncertainty.samples)
        return (
            f"Intervals hold 95% of {count} reruns with other inertias, filters, allocations and "
            "prescribed groups."
        )
