"""Reading tables in the common formats and dialects, and parsing their numbers."""

import polars as pl
import pytest
import xlsxwriter

from memorability.errors import DataError
from memorability.tables.read import read_table

KNOWN_COLUMNS = ("path", "caption", "score")
CLEAN_CSV = 'path,caption,score\na.mp4,"café, at night",0.85\nb.mp4,a dog,0.5\n'
EXPECTED_COLUMNS = {
    "path": ["a.mp4", "b.mp4"],
    "caption": ["café, at night", "a dog"],
    "score": [0.85, 0.5],
}


def read_columns(path):
    table = read_table(path, KNOWN_COLUMNS)
    return {
        "path": list(table.get_cells("path")),
        "caption": list(table.get_cells("caption")),
        "score": table.parse_numbers("score").tolist(),
    }


def create_score_table(tmp_path, *cells):
    path = tmp_path / "t.csv"
    path.write_text("path;score\n" + "".join(f"x;{cell}\n" for cell in cells))
    return read_table(path, KNOWN_COLUMNS)


DELIMITED_VARIANTS = {
    "utf-8-bom": CLEAN_CSV.encode("utf-8-sig"),
    "utf-16": CLEAN_CSV.encode("utf-16"),
    "cp1252": CLEAN_CSV.encode("cp1252"),
    "markdown-fence-full-width-digits": (
        f"```csv\n{CLEAN_CSV}```\n".replace("0.85", "\uff10.\uff185").encode()
    ),
    "crlf": CLEAN_CSV.replace("\n", "\r\n").encode(),
    "cr": CLEAN_CSV.replace("\n", "\r").encode(),
    "title-and-blank-rows": f"Entry 3, pilot scores\n\n,,\n{CLEAN_CSV}\n,,\n".encode(),
    "semicolon-decimal-comma": (
        "sep=;\nPath;CAPTION; Score \na.mp4;café, at night;0,85\nb.mp4;a dog;0,5\n".encode()
    ),
    "tab-percent-empty-columns": (
        "\tpath\tcaption\tscore\t\n\ta.mp4\tcafé, at night\t85%\t\n\t b.mp4 \ta dog\t50 %\t\n"
    ).encode(),
    "padded-repeated-header": (
        'path, caption, score\na.mp4, "café, at night", .85\n'
        "path, caption, score\nb.mp4, a dog, 5e-1"
    ).encode(),
}


@pytest.mark.parametrize("data", DELIMITED_VARIANTS.values(), ids=list(DELIMITED_VARIANTS))
def test_delimited_text_variants_match_clean_csv(tmp_path, data):
    (tmp_path / "t.csv").write_bytes(data)
    assert read_columns(tmp_path / "t.csv") == EXPECTED_COLUMNS


def test_binary_and_json_formats_match_clean_csv(tmp_path):
    frame = pl.DataFrame(EXPECTED_COLUMNS)
    frame.write_parquet(tmp_path / "t.parquet")
    frame.write_json(tmp_path / "t.json")
    frame.write_ndjson(tmp_path / "t.jsonl")

    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        workbook.add_worksheet("Notes").write(0, 0, "Pilot")
        sheet = workbook.add_worksheet("Data")
        for row_index, row in enumerate([["A title"], [], KNOWN_COLUMNS, *frame.rows()], 1):
            sheet.write_row(row_index, 1, row)

    for suffix in ("parquet", "json", "jsonl", "xlsx"):
        assert read_columns(tmp_path / f"t.{suffix}") == EXPECTED_COLUMNS
    assert read_table(tmp_path / "t.xlsx", KNOWN_COLUMNS).format_row_location(0).endswith("row 5")


@pytest.mark.parametrize(
    ("cells", "integer_only", "expected_values"),
    [
        (["1,250", "3"], True, [1250, 3]),
        (["1.250", "1 250", "7.0"], True, [1250, 1250, 7]),
        (["1,250", "0,5"], False, [1.25, 0.5]),
        (["1,250", "2,300.5"], False, [1250, 2300.5]),
        (["1.250", "2.300,5"], False, [1250, 2300.5]),
        (["1.250", "\u22122"], False, [1.25, -2]),
        (["TRUE", "no"], True, [1, 0]),
    ],
)
def test_number_formats_are_parsed(tmp_path, cells, integer_only, expected_values):
    table = create_score_table(tmp_path, *cells)
    assert table.parse_numbers("score", integer_only=integer_only).tolist() == expected_values


@pytest.mark.parametrize(
    ("cell", "expected_message"),
    [
        ("1,250", "decimal or thousands"),
        ("high", "not a number"),
        ("85", "outside 0 to 2"),
        ("1.2.3", "not a number"),
    ],
)
def test_invalid_number_error_names_row(tmp_path, cell, expected_message):
    with pytest.raises(DataError, match=f"row 3.*{expected_message}"):
        create_score_table(tmp_path, "1", cell).parse_numbers("score", minimum=0, maximum=2)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("path,caption\na.mp4,a dog, running\n", "row 2: more cells"),
        ('path,caption\na.mp4,"a dog\nb.mp4,a cat\n', "row 2: a quotation mark"),
        ("path,score,Score\na,1,0\n", "more than one column"),
        ("\n\n", "empty"),
    ],
)
def test_malformed_table_error_names_cause(tmp_path, text, expected_message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(DataError, match=expected_message):
        read_table(tmp_path / "t.csv", KNOWN_COLUMNS)
