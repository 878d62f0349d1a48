"""Text tables and lists in the encodings that editors and spreadsheets write."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import memorability
from memorability.tables.read import read_table, read_text
from tests.support.cli import run_cli, run_cli_json

ENCODED_CAPTIONS = [
    *((encoding, "café") for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252", "mac-roman")),
    ("utf-8", "犬"),
    ("cp1252", "Müller\u2019s Straße"),
    ("cp1252", "un niño pequeño"),
    ("mac-roman", "crème brûlée"),
    ("shift_jis", "公園で遊ぶ犬"),
    ("gbk", "公园里的一只狗"),
    ("cp1250", "žluťoučký kůň"),
    ("cp1251", "собака в парке"),
]


@pytest.mark.parametrize(("encoding", "caption"), ENCODED_CAPTIONS)
def test_short_table_is_decoded_and_warns_unless_unicode(tmp_path, caplog, encoding, caption):
    (tmp_path / "t.csv").write_bytes(f"path,caption\na.jpg,{caption}\n".encode(encoding))
    expects_warning = not encoding.startswith("utf")

    table = read_table(tmp_path / "t.csv", ["path"])

    assert table.get_cells("caption") == [caption]
    assert ("`encoding`" in caplog.text) == expects_warning


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman"])
@pytest.mark.parametrize("caption", ["it\u2019s a dog", "Two friends sit at a café"])
def test_single_non_ascii_character_is_decoded(tmp_path, encoding, caption):
    text = f"path,caption\na.jpg,{caption}\nb.jpg,A child is playing with the dog in a park\n"
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))

    assert read_text(tmp_path / "t.csv") == text


@given(
    cells=st.lists(st.text(st.characters(categories=["L", "S", "Zs"])), min_size=1),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_unicode_text_is_decoded(tmp_path_factory, cells, encoding):
    text = "path,caption\n" + "".join(f"a.jpg,{cell}\n" for cell in cells)
    path = tmp_path_factory.mktemp("unicode") / "t.csv"
    path.write_bytes(text.encode(encoding))

    assert read_text(path) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_accent_after_megabyte_of_ascii_is_decoded(tmp_path, encoding):
    text = "path,caption\n" + "a.jpg,a dog\n" * 100_000 + "b.jpg,café\n"
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))

    assert read_table(tmp_path / "t.csv", ["path"]).get_cells("caption")[-1] == "café"


@pytest.mark.parametrize("command", ["score t.csv --keep-columns", "match t.csv --size 1"])
def test_encoding_option_overrides_detection(photo_directory, tmp_path, command):
    for name in ("ψωμί.jpg", "b.jpg"):
        shutil.copy(photo_directory / "coffee.jpg", tmp_path / name)
    (tmp_path / "t.csv").write_bytes("path,score\nψωμί.jpg,0.9\nb.jpg,0.1\n".encode("cp1253"))

    rows = run_cli_json(*command.split(), "--encoding", "cp1253", cwd=tmp_path)

    assert rows[0]["path"] == "ψωμί.jpg"


@pytest.mark.parametrize(
    "command", "score report trials describe match features train evaluate submit".split()
)
def test_command_has_encoding_option(command):
    assert "--encoding" in run_cli(command, "--help").stdout


def test_invalid_encoding_is_named_in_error(tmp_path):
    (tmp_path / "t.csv").write_bytes("path,score\ncafé.jpg,1\n".encode("cp1252"))

    with pytest.raises(memorability.DataError, match="not valid utf-8 at byte 14"):
        memorability.load_dataset(tmp_path / "t.csv", encoding="utf-8")

    with pytest.raises(memorability.UsageError, match="no encoding 'hex'"):
        memorability.load_dataset(tmp_path / "t.csv", encoding="hex")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_path_list_is_decoded(photo_directory, tmp_path, encoding):
    shutil.copy(photo_directory / "coffee.jpg", tmp_path / "café.jpg")
    (tmp_path / "list.txt").write_bytes("café.jpg\r\n".encode(encoding))

    rows = run_cli_json("score", "--from-list", "list.txt", cwd=tmp_path)

    assert rows[0]["path"] == "café.jpg"


def test_path_list_with_raw_bytes_finds_files(photo_directory, tmp_path):
    for name in ("caf\udce9.jpg", "thé.jpg"):
        shutil.copy(photo_directory / "coffee.jpg", tmp_path / name)
    (tmp_path / "list.txt").write_bytes(b"caf\xe9.jpg\nth\xc3\xa9.jpg\n")

    rows = run_cli_json("score", "--from-list", "list.txt", cwd=tmp_path)

    assert [row["status"] for row in rows] == ["ok", "ok"]
