"""A column of text, blank in most rows, beside a table's numbers."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.motion.motion import WARNING_PREFIX
from affinedrift_pin.recordings.headers import Vocabulary
from affinedrift_pin.recordings.logs import open_log
from affinedrift_pin.recordings.options import ReadOptions
from affinedrift_pin.results.table_files import Tables

VOCABULARY = Vocabulary(ad.load("arm_2r"))
TIME = np.arange(40) / 100
NOTES = f"{WARNING_PREFIX}notes"  # a column map keeps such a column
ENTRY = {"time": 1.5, "name": 'a  "b; c,\t|é,', "list": [1, 2]}
WRITERS = {
    "commas.csv": lambda frame, path: frame.to_csv(path, index=False),
    "semicolons.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
    "tabs.tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t", na_rep="NaN"),
    "pandas.parquet": lambda frame, path: frame.to_parquet(path),
    "book.xlsx": lambda frame, path: frame.to_excel(path, index=False),
}


def make_log(entries=1):
    notes = [""] * len(TIME)
    notes[0] = json.dumps([ENTRY] * entries, ensure_ascii=False)
    notes[7] = json.dumps(ENTRY, separators=(",", ":"))
    frame = pd.DataFrame({"time": TIME, "shoulder": np.sin(TIME), "elbow": np.cos(TIME)})
    frame[NOTES] = [note or None for note in notes]
    return frame, notes


def check(source, notes, **options):
    table = open_log([source], VOCABULARY, ReadOptions(**options))
    column = table.headings.index(NOTES)
    before_reading = table.texts(column)
    values, _ = table.read([0, table.headings.index("shoulder")])
    assert_allclose(values, np.column_stack([TIME, np.sin(TIME)]), atol=1e-12)
    assert before_reading == table.texts(column) == notes


@pytest.mark.parametrize("name", WRITERS)
def test_long_json_in_the_first_row(tmp_path, name):
    # Excel holds 32,767 characters in a cell.
    frame, notes = make_log(400 if name == "book.xlsx" else 15_000)
    WRITERS[name](frame, tmp_path / name)
    check(tmp_path / name, notes)


@pytest.mark.parametrize("table_format", ["csv", "parquet"])
def test_our_own_writer(tmp_path, table_format):
    frame, notes = make_log(5000)
    numbers = [(name, frame[name].to_numpy()) for name in ("time", "shoulder", "elbow")]
    with Tables(tmp_path, table_format) as tables:
        tables.append("motion", [*numbers, (NOTES, np.array(notes, dtype=object))])
    check(tmp_path / f"motion.{table_format}", notes)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_data_frames(dtype):
    frame, notes = make_log()
    check(frame.astype({NOTES: dtype}).set_index("time"), notes)
    check(frame.assign(**{NOTES: np.nan}), [""] * len(TIME))


def test_through_a_column_map_and_a_rate(tmp_path):
    frame, notes = make_log()
    path = tmp_path / "log.csv"
    frame.rename(columns={"time": "clock"}).iloc[:, ::-1].to_csv(path, index=False)
    check(path, notes, columns={"time": "clock"})
    check(path, notes, rate=100)
    check(path, notes, columns={"time": "clock"}, rate=100)


def test_rows_that_are_not_data_are_left_out(tmp_path):
    frame, notes = make_log()
    heading, *rows = frame.to_csv(index=False).splitlines()
    rows = [row.removesuffix(",") for row in rows]
    lines = ["Trial 3", heading, "s,rad,rad,", *rows[:3], "", "# a comment", heading, *rows[3:]]
    (tmp_path / "log.csv").write_text("\n".join([*lines, "mean,1,2,text"]), encoding="utf-8")
    with pytest.warns(ad.AffineDriftWarning, match="has no time") as raised:
        check(tmp_path / "log.csv", notes)
    assert len(raised) == 1


def test_json_does_not_decide_the_decimal_mark(tmp_path):
    (tmp_path / "log.csv").write_text('time;shoulder;notes\n1;1,234;"{""a"": 0.5}"\n2;1,235;\n')
    table = open_log([tmp_path / "log.csv"], VOCABULARY, ReadOptions())
    assert_allclose(table.read([0, 1])[0], [[1, 1.234], [2, 1.235]])
