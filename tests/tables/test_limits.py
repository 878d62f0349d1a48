"""Small files that would expand past a limit are refused, in little memory."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from functools import partial

import polars as pl
import pytest
import xlsxwriter

import memorability
from memorability.model.directory import SHIPPED_MODELS
from tests.support.cli import CLI_COMMAND, run_cli
from tests.support.paths import SAMPLE_VIDEO

MAX_RESIDENT_BYTES = 2**30
LAST_XLSX_CELL = "XFD1048576"

# The parent's peak would be inherited through fork, so a small process measures the command.
PEAK_MEMORY_SCRIPT = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], timeout=60).returncode
bytes_per_unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * bytes_per_unit)
sys.exit(status)"""


def write_xlsx_with_stray_cell(path, reference=LAST_XLSX_CELL):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column(0, 0, ["path", "a.jpg"])
        sheet.write(reference, "stray")


def write_ods_with_stray_cell(path):
    cell = '<table:table-cell office:value-type="string"><text:p>path</text:p></table:table-cell>'
    gap = '<table:table-cell table:number-columns-repeated="16000"/>'
    blank_rows = f'<table:table-row table:number-rows-repeated="1000000">{gap}</table:table-row>'
    first_row = f"<table:table-row>{cell}</table:table-row>"
    last_row = f"<table:table-row>{gap}{cell}</table:table-row>"
    rows = first_row + blank_rows + last_row
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')


def write_long_parquet(path):
    pl.select(path=pl.repeat("a.jpg", 50_000_000, dtype=pl.Categorical)).write_parquet(path)


def write_parquet_with_lists(path):
    frame = pl.select(path=pl.repeat("a.jpg", 10), tags=pl.repeat(0, 100_000).implode())
    frame.write_parquet(path)


TEXT_GENERATORS = {
    "list.json": lambda: json.dumps([{"path": "a.jpg", "tags": list(range(100_000))}]),
    "keys.jsonl": lambda: "\n".join(json.dumps({f"k{index}": 0}) for index in range(15_000)),
    "nested.json": lambda: '[{"path": "a.jpg", "tags": ' + "[" * 5000 + "]" * 5000 + "}]",
    "rows.csv": lambda: "path\n" + "a\n" * 6_000_000,
    "wide.csv": lambda: "path" + ",a" * 100_000 + "\na.jpg\n",
    "ragged.csv": lambda: "path," + ",".join(map(str, range(9000))) + "\n" + "a\n" * 100_000,
}
FILE_WRITERS = {
    "stray.xlsx": write_xlsx_with_stray_cell,
    "sparse.xlsx": partial(write_xlsx_with_stray_cell, reference="AU1048576"),
    "stray.ods": write_ods_with_stray_cell,
    "rows.parquet": write_long_parquet,
    "lists.parquet": write_parquet_with_lists,
}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX resource usage")
@pytest.mark.parametrize("name", [*TEXT_GENERATORS, *FILE_WRITERS])
def test_oversized_table_is_refused(tmp_path, name):
    path = tmp_path / name
    if name in TEXT_GENERATORS:
        path.write_text(TEXT_GENERATORS[name]())
    else:
        FILE_WRITERS[name](path)

    command = [sys.executable, "-c", PEAK_MEMORY_SCRIPT, *CLI_COMMAND, "score", path]
    process = subprocess.run(command, capture_output=True, text=True)

    assert process.returncode == 1
    assert "past the limit" in process.stderr
    assert int(process.stdout) < MAX_RESIDENT_BYTES


def test_formatted_blank_cell_does_not_extend_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column(0, 0, ["path", str(SAMPLE_VIDEO)])
        sheet.write_blank(LAST_XLSX_CELL, None, workbook.add_format({"bold": True}))

    assert [row["status"] for row in memorability.score_table(tmp_path / "t.xlsx")] == ["ok"]


def test_caption_limit_applies_to_every_source(tmp_path):
    lines = [f"sample.mp4,caption {index}" for index in range(1001)]
    (tmp_path / "long.csv").write_text("\n".join(["path,caption", *lines]))
    (tmp_path / "wide.json").write_text(json.dumps([{"id": "a", "captions": ["a dog"] * 1001}]))
    calls = [
        lambda: memorability.score_many(SAMPLE_VIDEO, captions=tmp_path / "long.csv"),
        lambda: memorability.score_many(SAMPLE_VIDEO, captions={"sample": ["a dog"] * 1001}),
        lambda: memorability.score_table(tmp_path / "wide.json"),
        lambda: memorability.load_dataset(tmp_path / "wide.json"),
    ]

    for call in calls:
        with pytest.raises(memorability.DataError, match="1,001 captions for one input"):
            call()


def test_deeply_nested_recipe_is_refused(synthetic_dataset_path, tmp_path):
    (tmp_path / "deep.toml").write_text("name = " + "[" * 5000 + "]" * 5000)
    with pytest.raises(memorability.UsageError, match=r"deep\.toml: .*nest"):
        memorability.train(synthetic_dataset_path, tmp_path / "deep.toml", tmp_path / "model")


@pytest.mark.parametrize("name", ["head-0.onnx", "model.json"])
def test_oversized_model_file_is_refused(tmp_path, name):
    directory = shutil.copytree(SHIPPED_MODELS["default"], tmp_path / "model")
    os.truncate(directory / name, 2**30 + 1)

    stderr = run_cli("score", SAMPLE_VIDEO, "--model", directory, expected_exit_code=1).stderr

    assert f"{name} has 1,024 MB" in stderr
