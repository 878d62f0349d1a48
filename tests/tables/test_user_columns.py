"""A user's rows, sheets, columns, cells and dtypes are all read, and are preserved in the output."""

import csv
import datetime
import decimal
import json
import shutil
from xml.etree import ElementTree

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import memorability
from memorability.tables.read import read_table
from tests.support.cli import run_cli, run_cli_json
from tests.support.paths import SAMPLE_VIDEO

KNOWN_COLUMNS = ("path", "file", "image", "stimulus", "caption", "score")
CELL_STRATEGY = st.text(st.sampled_from([*" ab1.,;|\t\"'\n\r=+-@#%é犬`"]), max_size=6)
HEADER_STRATEGY = st.lists(
    st.sampled_from(["CS+", "CS-", "#", "%", "note", "Note", "status", "a b", "a_b"])
)


@pytest.fixture
def directory(photo_directory, tmp_path, monkeypatch):
    shutil.copy(photo_directory / "coffee.jpg", tmp_path / "a.jpg")
    shutil.copy(photo_directory / "rocket.jpg", tmp_path / "b.jpg")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def in_process_scoring():
    """Score in this process, so that each example need not start a worker."""

    def run_in_process(_, task, items):
        return (task.run(item, 1) for item in items)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("memorability.execution.runner.Runner.map", run_in_process)
        yield


def read_csv_text(directory, text):
    (directory / "t.csv").write_text(text, "utf-8", newline="")
    return read_table(directory / "t.csv", KNOWN_COLUMNS)


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as workbook:
        for name, sheet_rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate(sheet_rows):
                sheet.write_row(index, 0, row)
    return path


def test_similar_column_names_keep_separate_values(directory):
    (directory / "t.csv").write_text(
        ",path,CS+,CS-,#,%,note,note\n7,a.jpg,11,22,1,50,first,second\n"
    )

    [row] = run_cli_json("score", "t.csv", "--keep-columns")

    expected_cells = {
        "column_1": "7",
        "path": "a.jpg",
        "CS+": "11",
        "CS-": "22",
        "#": "1",
        "%": "50",
        "note": "first",
        "note_2": "second",
    }
    assert list(row.items())[: len(expected_cells)] == list(expected_cells.items())


def test_match_distinguishes_similar_columns(directory):
    lines = [f"{index}.jpg,{index / 10},{index % 2},{100 + index},old,x,y" for index in range(8)]
    (directory / "t.csv").write_text("\n".join(["path,rating,CS+,CS-,score,note,note", *lines]))
    columns = {"score": "rating"}

    for row in memorability.match("t.csv", 2, ["CS+"], columns=columns):
        index = int(row["path"].removesuffix(".jpg"))
        assert row["CS+"] == index % 2
        assert row["CS-"] == str(100 + index)
        assert row["your_score"] == "old"
        assert row["note"] == "x"
        assert row["note_2"] == "y"

    with pytest.raises(memorability.DataError, match="more than one column named 'note'"):
        memorability.match("t.csv", 2, ["note"], columns=columns)


def test_rescoring_output_overwrites_no_column(directory):
    frame = pd.DataFrame({"path": ["a.jpg"], "status": ["mine"], "predicted_status": ["earlier"]})

    [row] = memorability.score_table(frame)

    assert row["status"] == "mine"
    assert row["predicted_status"] == "earlier"
    assert row["predicted_status_2"] == "ok"


@pytest.mark.parametrize(
    "body",
    [
        'IMG 1.jpg,"big\nIMG 2.jpg,x\nIMG 3.jpg,y\n',
        'IMG 1.jpg,"big\nIMG 2.jpg,"x"\nIMG 3.jpg,y\n',
        'IMG 1.jpg,"big\nIMG 2.jpg,a 12"\nIMG 3.jpg,y\n',
    ],
)
def test_unclosed_quote_is_refused(directory, body):
    with pytest.raises(memorability.DataError, match="row 2: a quotation mark is never closed"):
        read_csv_text(directory, f"path,note\n{body}")


@pytest.mark.parametrize(
    ("field", "expected_cell"),
    [
        ('"line one\nred,green"', "line one\nred,green"),
        ('"Hello" she said', '"Hello" she said'),
        (' "padded, quoted" ', "padded, quoted"),
        ('a 12" record', 'a 12" record'),
    ],
)
def test_nonstandard_quotes_are_preserved(directory, field, expected_cell):
    table = read_csv_text(directory, f"path,note\na.jpg,{field}\nb.jpg,x\n")
    assert list(table.get_cells("note")) == [expected_cell, "x"]


@pytest.mark.parametrize(
    "text",
    [
        "file,modality,role\na.jpg,photo,filler\nb.jpg,image,stimulus\nc.jpg,x,y\n",
        "caption,modality,role\na dog,photo,filler\na cat,image,stimulus\na cow,x,y\n",
        "Video,pilot\npath,caption\na.jpg,x\nb.jpg,y\nc.jpg,z\n",
        "file,modality,role\na.jpg,photo,filler\n,image,stimulus\nc.jpg,x,y\n",
        "Image,17\npath,caption\na.jpg,x\nb.jpg,y\nc.jpg,z\n",
    ],
)
def test_data_row_is_not_detected_as_header(directory, text):
    assert len(read_csv_text(directory, text)) == 3


def test_sheets_with_same_header_are_joined(directory, caplog):
    path = write_workbook(
        directory / "t.xlsx",
        First=[["path", "views"], ["a.jpg", 900]],
        Notes=[["Collected in spring"]],
        Second=[["A title"], ["Views", "Path", "ratio"], [10_000, "b.jpg", 0.123456789012345]],
    )

    rows = memorability.score_table(path)

    assert [row["path"] for row in rows] == ["a.jpg", "b.jpg"]
    assert [row["views"] for row in rows] == [900, 10_000]
    assert [row["ratio"] for row in rows] == [None, 0.123456789012345]
    assert "Skipped sheet 'Notes'" in caplog.text


@pytest.mark.parametrize(
    ("cells", "expected_values"),
    [
        ([5, "NA"], [5, "NA"]),
        ([5.5, True], [5.5, True]),
        (["007", " padded "], ["007", " padded "]),
        ([None, "NA"], [None, "NA"]),
    ],
)
def test_mixed_spreadsheet_cells_keep_their_types(directory, caplog, cells, expected_values):
    sheet_rows = [[None, "path", "value"], *([None, "a.jpg", cell] for cell in cells)]

    rows = memorability.score_table(write_workbook(directory / "t.xlsx", Data=sheet_rows))

    assert [repr(row["value"]) for row in rows] == list(map(repr, expected_values))
    assert not caplog.text


def test_media_sheets_with_different_headers_are_refused(directory):
    sheets = {"One": [["path", "a"], ["a.jpg", 1]], "Two": [["file", "b"], ["b.jpg", 2]]}
    with pytest.raises(memorability.DataError, match="'One' and 'Two' have different headers"):
        memorability.score_table(write_workbook(directory / "t.xlsx", **sheets))


@pytest.mark.parametrize(
    "text", ["path,n\na.jpg,1\n,2\nb.jpg,3\n", "caption,n\na dog,1\n,2\na cat,3\n"]
)
def test_empty_cell_gives_one_error_row(directory, text):
    (directory / "t.csv").write_text(text)

    rows = run_cli_json("score", "t.csv", "--keep-columns", expected_exit_code=1)

    assert [row["n"] for row in rows] == ["1", "2", "3"]
    assert [row["error"] for row in rows] == [None, "missing_input", None]
    assert "row 3" in rows[1]["message"]


def test_caption_applies_only_to_its_row(directory):
    shutil.copytree(directory, directory / "other", ignore=shutil.ignore_patterns("other"))
    frame = pd.DataFrame({"path": ["a.jpg", "other/a.jpg"], "caption": ["a clown", None]})

    rows = memorability.score_table(frame)

    assert rows[1]["short_term"] == memorability.score("a.jpg").short_term


def test_url_cells_lose_only_credentials(directory):
    url = "https://example.com/search?q=golden+retriever&photo=52837461928&compass=north"
    frame = pd.DataFrame({"path": ["a.jpg"] * 2, "page": [url, f"{url}&access_token=SECRET"]})
    assert [row["page"] for row in memorability.score_table(frame)] == [url, url]


def test_pandas_dtypes_round_trip(directory):
    frame = pd.DataFrame(
        {
            "path": ["a.jpg", "b.jpg"],
            "views": [900, 10_000],
            "id": pd.array([2**60 + 1, None], "Int64"),
            "ratio": pd.array([0.1, float("inf")], "float32"),
            "kept": [True, False],
            "group": pd.Categorical(["x", "y"]),
            "day": pd.to_datetime(["2020-01-02", None], utc=True),
            "tags": [["a", "b"], []],
        }
    )

    rows = memorability.score_table(frame)
    pd.testing.assert_frame_equal(rows.to_pandas()[frame.columns], frame)

    rows.save("out.parquet")
    assert pl.read_parquet("out.parquet")["id"].to_list() == [2**60 + 1, None]

    rows.save("out.json")
    assert json.loads((directory / "out.json").read_text())[0]["day"] == "2020-01-02T00:00:00+00:00"


def test_parquet_dtypes_round_trip(directory):
    frame = pl.DataFrame(
        {
            "path": ["a.jpg", "b.jpg"],
            "id": pl.Series([1, None], dtype=pl.UInt16),
            "ratio": pl.Series([float("nan"), 0.1], dtype=pl.Float32),
            "day": [datetime.date(2020, 1, 2), None],
            "price": [decimal.Decimal("1.50"), None],
            "tags": [["a"], []],
            "size": [{"width": 1}, {"width": 2}],
        }
    )
    frame.write_parquet("t.parquet")

    run_cli("score", "t.parquet", "--keep-columns", "-o", "out.parquet")

    saved_frame = pl.read_parquet("out.parquet").select(frame.columns)
    assert saved_frame.schema == frame.schema
    assert saved_frame.equals(frame)


@given(data=st.data(), headers=HEADER_STRATEGY, delimiter=st.sampled_from(",;\t"))
def test_any_table_round_trips_with_keep_columns(
    tmp_path_factory, in_process_scoring, data, headers, delimiter
):
    row_strategy = st.lists(CELL_STRATEGY, min_size=len(headers), max_size=len(headers))
    body = data.draw(st.lists(row_strategy, min_size=1, max_size=4))
    expected_rows = [[f"{index}.jpg", *cells] for index, cells in enumerate(body)]

    path = tmp_path_factory.mktemp("table") / "t.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([["path", *headers], *expected_rows])

    rows = memorability.score_table(path)

    assert [list(row.values())[: len(headers) + 1] for row in rows] == expected_rows


def test_noncharacter_in_file_name_leaves_xml_well_formed(tmp_path):
    timeline = memorability.timeline(shutil.copy(SAMPLE_VIDEO, tmp_path / "a\uffff\ufffe.mp4"))
    for path in (tmp_path / "t.xml", tmp_path / "t.fcpxml"):
        timeline.export(path)
        assert ElementTree.parse(path).getroot().tag in ("xmeml", "fcpxml")
