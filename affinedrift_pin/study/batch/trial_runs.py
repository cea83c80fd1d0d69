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
from ...results.summary import SUMMARY, Summary, read_summary
from ..analysis import write_results
from ..domain import domain_of
from ..options import Options, checked_options
from ..subject import Sources, loaded_plant
from .manifest import Entry, headings_of
from .study_table import PAGE, Row

# These parts of a summary would add a column to the study's table for every marker or input.
_TOO_FINE = ("by_marker", "model_minus_measured_rms")


@dataclass(frozen=True)
class Done:
    """A run that succeeded, with the figures for its row of the study's table."""

    reused: bool
    figures: Row


@dataclass(frozen=True)
class TrialRun:
    """The analysis of one motion into the folder `out`, which any worker can run.

    All its paths are absolute, since workers elsewhere do not share the working directory.
    """

    entry: Entry
    #: The batch's model and options, which the entry's own override.
    shared: dict[str, object]
    out: Path

    @property
    def keywords(self) -> dict[str, object]:
        """Its options, unchecked, with `model` and any `name`."""
        return self.shared | self.entry.options

    @property
    def model(self) -> str:
        return str(self.keywords["model"])

    def options(self) -> Options:
        """Return its checked options. A refusal names its line of the manifest."""
        given = {key: value for key, value in self.keywords.items() if key not in ("name", "model")}
        with located(self.entry.place), self._naming_columns():
            if self.entry.fault:
                raise AffineDriftError(self.entry.fault)
            options = checked_options(given)
            options.refuse_idle()
        return options

    def run(self) -> Done:
        """Analyse the motion, unless its folder is whole and nothing has changed."""
        options = self.options()
        plant = self._plant(options)
        fingerprint = Sources.of(plant, self.entry.motion, options).fingerprint(options)
        is_whole = Folder(self.out, SUMMARY).is_whole()
        reused = is_whole and read_summary(self.out).fingerprint == fingerprint
        if not reused:
            with self._naming_columns():
                write_results(self.model, self.entry.motion, self.out, options, 1, f"../{PAGE}")
        return Done(reused, _figures(read_summary(self.out), plant))

    def has_outdated_results(self) -> bool:
        """Tell whether a file of its earlier results is known to have changed since."""
        motion = self.entry.motion
        try:
            earlier = read_summary(self.out)
            # This much can be told even if its options are refused.
            if motion.exists() and sha256(motion) != earlier.inputs["motion"].sha256:
                return True
            options = self.options()
            sources = Sources.of(self._plant(options), motion, options)
        except (AffineDriftError, OSError):
            return False
        for role, file in sources.files.items():
            if role in earlier.inputs and earlier.inputs[role].sha256 != file.sha256:
                return True
        return earlier.model_sha256 not in ("", sources.model)

    @contextmanager
    def _naming_columns(self) -> Iterator[None]:
        """Add to the refusal of an idle option that its column may have been meant as a label."""
        try:
            yield
        except NoEffectError as error:
            headings = headings_of(self.entry, error.options)
            if headings:
                fix = f"To keep the column '{headings[0]}' as a label, give it another name."
                error.args = (f"{error} {fix}",)
            raise

    def _plant(self, options: Options) -> Plant:
        with collected_warnings():  # the analysis gives them
            return loaded_plant(self.model, options)


def _figures(summary: Summary, plant: Plant) -> Row:
    """Return what a summary gives its trial's row."""
    stored = plain(summary)
    sections = ("events", *domain_of(plant).sections, "gait", "fit", "results", "energy")
    numbers = _flattened({key: stored[key] for key in sections if key in stored})
    return {"warnings": len(summary.notices), "frame": summary.frames[0], **numbers}


def _flattened(tree: Mapping[str, object], prefix: str = "") -> dict[str, float]:
    """Return the numbers in nested dicts, by dotted paths that leave out "results."."""
    flat: dict[str, float] = {}
    for key, value in tree.items():
        if isinstance(value, Mapping) and key not in _TOO_FINE:
            flat |= _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, int | float):
            flat[prefix.removeprefix("results.") + key] = float(value)
    return flat
