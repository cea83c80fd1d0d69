"""What differs between two runs, and by how much. Each difference is the second less the first."""

from collections.abc import Collection, Mapping, Sequence

from ..results.summary import Figure, Summary
from .numbers import decimals_for, figure, fixed, in_si, number, rounded, unit_text, with_unit
from .presentation import Panel, Table
from .sections.section import in_a_sentence

_MOST_FIGURES = 5
_MOST_NAMED = 2  # in a sentence
_MOST_ROWS = 12

#: A figure's unit, and its value in each run.
_Pair = tuple[str, float, float]


def differences(
    summaries: Sequence[Summary],
    names: Sequence[str],
    words: Mapping[str, str],
    leading: Collection[str],
) -> tuple[list[Figure], list[Panel]]:
    """Return the figures and the answers of a comparison's first screen.

    Args:
        summaries, names: Of the two runs.
        words: Plain words for the models' names.
        leading: The labels of the headlines to prefer.
    """
    first, second = (_headlines(summary) for summary in summaries)
    # A label holds a figure's span of time, so figures over unlike spans are never subtracted.
    pairs = {label: (*first[label], second[label][1]) for label in first if label in second}
    wanted = [summaries[0].whole_label(label) for label in leading]
    cards = [_card(label, pairs[label], names) for label in wanted if label in pairs]
    panels = [
        _figures_panel(pairs, [first, second], names),
        _energy_panel(summaries, names, words),
        _inputs_panel(summaries, names, words),
        _settings_panel(summaries, names),
    ]
    return cards[:_MOST_FIGURES], [panel for panel in panels if panel]


def _headlines(summary: Summary) -> dict[str, tuple[str, float]]:
    """Return each headline's unit and value, by its whole label."""
    return {
        summary.whole_label(line.label): (line.unit, line.value)
        for line in summary.headlines
        if line.value is not None
    }


def _decimals(pair: _Pair) -> int:
    return decimals_for(pair[1:])


def _change(pair: _Pair) -> str:
    unit, first, second = pair
    return number(second - first, unit, _decimals(pair), signed=True)


def _is_alike(pair: _Pair) -> bool:
    return float(in_si(_change(pair))) == 0


def _values(pair: _Pair) -> list[str]:
    unit, *_ = pair
    return [figure(value, unit, _decimals(pair)) for value in pair[1:]]


def _card(label: str, pair: _Pair, names: Sequence[str]) -> Figure:
    return Figure(
        figure=with_unit(_change(pair), unit_text(pair[0])),
        label=label,
        remark=_both(_values(pair), names),
        panel="figures_difference",
    )


def _table(heading: str, pairs: Mapping[str, _Pair], names: Sequence[str]) -> Table:
    rows = [
        [name, *_values(pair), with_unit(_change(pair), unit_text(pair[0]))]
        for name, pair in pairs.items()
    ]
    return Table([heading, *names, "Difference"], rows)


def _against(pairs: Mapping[str, _Pair], names: Sequence[str]) -> str:
    """List the first few pairs that differ, each with both of its values."""
    unlike = [(name, pair) for name, pair in pairs.items() if not _is_alike(pair)]
    return in_a_sentence(
        [f"{name} ({_both(_values(pair), names)})" for name, pair in unlike[:_MOST_NAMED]]
    )


def _both(values: Sequence[str], names: Sequence[str]) -> str:
    return ", ".join(f"{value} in {name}" for value, name in zip(values, names, strict=True))


def _relative_change(pair: _Pair) -> float:
    _, first, second = pair
    return abs(second - first) / (max(abs(first), abs(second)) or 1.0)


def _figures_panel(
    pairs: Mapping[str, _Pair],
    runs: Sequence[Mapping[str, tuple[str, float]]],
    names: Sequence[str],
) -> Panel:
    ranked = dict(sorted(pairs.items(), key=lambda item: -_relative_change(item[1])))
    answer = f"{names[0]} and {names[1]} agree in all the figures that they share."
    if not pairs:
        answer = "The two runs have no figure in common."
    elif unlike := _against(ranked, names):
        answer = f"For their size, the figures differ most in {unlike}."
    table = _table("Figure", pairs, names)
    rows = list(table.rows)
    for column, run in enumerate(runs):
        for label in (label for label in run if label not in pairs):
            unit, value = run[label]
            cells = ["", "", ""]
            cells[column] = figure(value, unit)
            rows.append([label, *cells])
    note = f"Each difference is {names[1]} less {names[0]}, before rounding."
    if len(rows) > len(pairs):
        note += (
            " There is none for a figure that only one has, or that covers another span of time."
        )
    table = Table(table.headings, rows)
    return Panel("figures_difference", "What differs?", note, [], answer=answer, table=table)


def _ranked(
    pairs: Mapping[str, _Pair], names: Sequence[str], heading: str, unlike: str, alike: str
) -> tuple[str, Table]:
    """Return the answer and the table of the pairs that differ most, which lead both.

    The answer is `unlike` and then those pairs, or else `alike`.
    """
    order = sorted(pairs, key=lambda name: -abs(pairs[name][2] - pairs[name][1]))
    largest = {name: pairs[name] for name in order[:_MOST_ROWS]}
    named = _against(largest, names)
    return f"{unlike} {named}." if named else alike, _table(heading, largest, names)


def _energy_panel(
    summaries: Sequence[Summary], names: Sequence[str], words: Mapping[str, str]
) -> Panel | None:
    """Compare each source's work, where both runs sum it between the same events or times."""
    labels = [
        [line.label for line in summary.headlines if line.label.startswith("net work")]
        for summary in summaries
    ]
    first, second = (summary.stored().get("energy", {}).get("work", {}) for summary in summaries)
    if not labels[0] or labels[0] != labels[1]:
        return None
    pairs = {
        words.get(name, name): ("J", first[name], second[name]) for name in first if name in second
    }
    answer, table = _ranked(
        pairs, names, "Source", "Work differs most for", "Each source does the same work."
    )
    note = _allocation_note(summaries)
    title = "Who worked differently?"
    return Panel("energy_difference", title, note, [], answer=answer, table=table)


def _inputs_panel(
    summaries: Sequence[Summary], names: Sequence[str], words: Mapping[str, str]
) -> Panel | None:
    """Compare the peaks of the inputs in the commonest unit, leaving out measured loads."""
    first, second = (summary.stored()["results"].get("peak_inputs", {}) for summary in summaries)
    plant = summaries[0].plant
    loads = {
        item["name"]
        for item in plant.stored().get("input", ())
        if item.get("role") == "disturbance"
    }
    units = {name: unit for name, unit in plant.input_units.items() if name not in loads}
    shared = [name for name in units if name in first and name in second]
    if not shared:
        return None
    unit = max(units.values(), key=list(units.values()).count)
    pairs = {
        words.get(name, name): (unit, first[name], second[name])
        for name in shared
        if units[name] == unit
    }
    answer, table = _ranked(
        pairs, names, "Peak input", "The peaks differ most for", "Each input has the same peak."
    )
    note = _allocation_note(summaries)
    return Panel("inputs_difference", "Which inputs differ?", note, [], answer=answer, table=table)


def _allocation_note(summaries: Sequence[Summary]) -> str:
    recoveries = [summary.inverse_dynamics for summary in summaries]
    if not any(recovery and recovery.nullity for recovery in recoveries):
        return ""
    return "These are for each run's own allocation. Its report gives the range over the others."


def _cutoffs(summary: Summary) -> str:
    cutoffs = summary.filter.cutoffs if summary.filter else []
    return f"{' and '.join(map(rounded, cutoffs))} Hz" if cutoffs else "none"


def _settings_panel(summaries: Sequence[Summary], names: Sequence[str]) -> Panel | None:
    """Name the settings that differ, since those change the figures as the motion does."""
    first, second = (
        {
            "model": summary.plant.name,
            "mass": f"{fixed(summary.plant.mass, 1)} kg",
            "version": summary.version,
            "cut-off": _cutoffs(summary),
            **{
                name.replace("_", " "): str(value)
                for name, value in summary.options.items()
                if name not in ("lowpass", "body_mass")  # the two above say more
            },
        }
        for summary in summaries
    )
    rows = [
        [name, first.get(name, "default"), second.get(name, "default")]
        for name in first | second
        if first.get(name) != second.get(name)
    ]
    if not rows:
        return None
    named = [f"{name} ({_both(values, names)})" for name, *values in rows[:_MOST_NAMED]]
    answer = (
        f"No. They differ in {in_a_sentence(named + [name for name, *_ in rows[_MOST_NAMED:]])}."
    )
    table = Table(["Setting", *names], rows)
    return Panel(
        "settings_difference", "Were they analysed alike?", "", [], answer=answer, table=table
    )
