"""Writing rows in each output format."""

import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorability.errors import UsageError
from memorability.tables.read import read_table
from memorability.tables.write import write_rows

COLUMN_TYPES = {"path": str, "caption": str, "score": float}


def read_csv_body(path):
    return list(csv.reader(path.read_text().splitlines()))[1:]


@given(
    caption=st.text('=+-@ab1,;"é|( ', min_size=1).map(str.strip).filter(bool),
    suffix=st.sampled_from(["csv", "json", "jsonl", "parquet"]),
)
def test_written_rows_round_trip(tmp_path_factory, caption, suffix):
    path = tmp_path_factory.mktemp("written") / f"t.{suffix}"
    write_rows([{"path": "a", "caption": caption, "score": 0.25}], COLUMN_TYPES, output=path)

    table = read_table(path, COLUMN_TYPES)

    assert list(table.get_cells("path")) == ["a"]
    assert list(table.get_cells("caption")) == [caption]
    assert table.parse_numbers("score").tolist() == [0.25]


@pytest.mark.parametrize(
    "cell", ["=1+1.mp4", "@SUM(1)", "-2+3", "-A1", "-B2/C3", "-1+A1", "+SUM(A1)", "\t=1"]
)
def test_csv_escapes_formula(tmp_path, cell):
    write_rows([{"note": cell}], {"note": str}, output=tmp_path / "t.csv")
    assert read_csv_body(tmp_path / "t.csv") == [[f"'{cell}"]]


@pytest.mark.parametrize("cell", ["-1.25", "+3", "-1,5", "-2e-3", "-5%", "-", "-clip.mp4"])
def test_csv_does_not_escape_signed_number_or_file_name(tmp_path, cell):
    write_rows([{"note": cell}], {"note": str}, output=tmp_path / "t.csv")
    assert read_csv_body(tmp_path / "t.csv") == [[cell]]


def test_nan_is_written_as_empty_or_null(tmp_path):
    rows = [{"path": "=1+1.mp4", "score": float("nan")}]
    for name in ("t.csv", "t.json"):
        write_rows(rows, {"path": str, "score": float}, output=tmp_path / name)

    assert read_csv_body(tmp_path / "t.csv") == [["'=1+1.mp4", ""]]
    assert json.loads((tmp_path / "t.json").read_text()) == [{"path": "=1+1.mp4", "score": None}]


def test_format_must_match_extension(tmp_path):
    with pytest.raises(UsageError, match="contradicts"):
        write_rows([], {}, "json", tmp_path / "t.csv")
