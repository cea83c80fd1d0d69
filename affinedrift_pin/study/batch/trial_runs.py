"""One motion of a batch: its results are reused if they still hold, and otherwise made again."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import AffineDriftError, NoEffectError, located
from ...core.files import sha256
from ...core.notices import collected_warnings
from ...plant.plant import Plant
from ...results.folder import Folder, plain
from ...results.summary import SUMMARY, read_summary
from ..analysis import write_results
from ..domain import domain_of
from ..options import Options, checked_options
from ..subject import Sources, loaded_plant
from .manifest import Entry, headings_of
from .study_table import Row

_TOO_FINE = ("by_marker", "model_minus_measured_rms")


@dataclass(frozen=True)
class Done:
    reused: bool
    figures: Row


@dataclass(frozen=True)
class TrialRun:
    """All its paths are absolute, since workers elsewhere do not share the working directory."""

    entry: Entry
    #: The batch's model and options, which the entry's own override.
    shared: dict[str, object]
    out: Path

    @property
    def model(self) -> str:
        return str((self.shared | self.entry.options)["model"])

    def options(self) -> Options:
        keywords = {
            key: x
            for key, x in (self.shared | self.entry.options).items()
            if key not in ("name", "model")
        }
        with located(self.entry.place), self._naming_columns():
            if self.entry.fault:
                raise AffineDriftError(self.entry.fault)
            options = checked_options(keywords)
            options.refuse_idle()
        return options

    def run(self) -> Done:
        options = self.options()
        plant = self._plant(options)
        wanted = Sources.of(plant, self.entry.motion, options).fingerprint(options)
        reused = (
            Folder(self.out, SUMMARY).is_whole() and read_summary(self.out).fingerprint == wanted
        )
        if not reused:
            with self._naming_columns():
                write_results(self.model, self.entry.motion, self.out, options, 1)
        summary = read_summary(self.out)
        stored = plain(summary)
        sections = ("events", *domain_of(plant).sections, "fit", "results", "energy")
        figures = _flattened({key: stored[key] for key in sections if key in stored})
        return Done(
            reused, {"warnings": len(summary.notices), "frame": summary.frames[0], **figures}
        )

    @contextmanager
    def _naming_columns(self) -> Iterator[None]:
        """A column such as "weight" may have been meant as a label."""
        try:
            yield
        except NoEffectError as error:
            if headings := headings_of(self.entry, error.options):
                error.args = (
                    f"{error} To keep the column '{headings[0]}' as a label, give it another name.",
                )
            raise

    def _plant(self, options: Options) -> Plant:
        with collected_warnings():  # the analysis gives them
            return loaded_plant(self.model, options)

    def has_outdated_results(self) -> bool:
        """After a run that failed: whether a file of its earlier results is known to have changed
        since.
        """
        try:
            earlier = read_summary(self.out)
            if (
                self.entry.motion.exists()
                and sha256(self.entry.motion) != earlier.inputs["motion"].sha256
            ):
                return True
            options = self.options()
            sources = Sources.of(self._plant(options), self.entry.motion, options)
        except (AffineDriftError, OSError):
            return False
        has_changed = any(
            earlier.inputs.get(role, file).sha256 != file.sha256
            for role, file in sources.files.items()
        )
        return has_changed or earlier.model_sha256 not in ("", sources.model)


def _flattened(tree: Mapping[str, object], prefix: str = "") -> dict[str, float]:
    flat: dict[str, float] = {}
    for key, value in tree.items():
        if isinstance(value, Mapping) and key not in _TOO_FINE:
            flat |= _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, int | float):
            flat[prefix.removeprefix("results.") + key] = float(value)
    return flat
