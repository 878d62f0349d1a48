"""Creating a study from real clips and pictures, with the real encoder."""

import shutil

import av
import pytest
from PIL import Image

import memorability
from memorability.study.manifest import read_manifest
from memorability.study.source_files import list_source_files
from tests.support.cli import run_cli
from tests.support.clips import encode_video, load_photo, make_flat_frames, make_pan_frames
from tests.support.studies import query_study

FILLER_NAMES = (
    "brick grass gravel coins moon page text clock cell retina logo colorwheel horse camera".split()
)


@pytest.fixture(scope="module")
def filler_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("fillers")
    for name in FILLER_NAMES:
        load_photo(name).save(directory / f"{name}.png")
    return directory


def test_command_encodes_files_and_names_those_left_out(tmp_path, filler_directory):
    media = tmp_path / "media"
    media.mkdir()
    frames = make_pan_frames("astronaut", 120, size=(960, 540))
    sound_options = "-f lavfi -i sine -shortest -metadata title=secret-title".split()
    encode_video(media / "long.mp4", frames, *sound_options, rate="60")
    load_photo("chelsea", (900, 1200)).save(media / "cat.jpg", comment="secret-comment")
    load_photo("chelsea", (900, 1200)).rotate(3).save(media / "cat-turned.png")
    shutil.copy(media / "cat.jpg", media / "copy.jpg")
    encode_video(media / "black.mp4", make_flat_frames(0, 25))
    (media / "broken.mp4").write_bytes(b"not a video")
    consent_path = tmp_path / "consent.txt"
    consent_path.write_bytes("Café “consent”\r\nSecond line".encode("utf-16"))
    directory = tmp_path / "study"

    process = run_cli(
        *("study", "create", media, "-o", directory, "--fillers", filler_directory),
        *(
            "--lags",
            "2-9",
            "--item-seconds",
            1,
            "--responses-per-item",
            5,
            "--consent",
            consent_path,
        ),
    )

    for name in (
        "black.mp4: It shows only black",
        "broken.mp4",
        "copy.jpg: It is a copy of cat.jpg",
    ):
        assert f"Left out {name}" in process.stderr
    assert "fillers with --fillers" in process.stderr
    [[sequence_count]] = query_study(directory, "SELECT count(*) FROM sequences")
    assert f"with 3 items and {len(FILLER_NAMES)} fillers" in process.stdout
    assert f"{sequence_count} participants must finish" in process.stdout

    manifest = read_manifest(directory)
    turned_cat, cat, clip = manifest.items
    assert manifest.consent.text == "Café “consent”\nSecond line"
    assert cat.group == turned_cat.group != clip.group
    assert Image.open(directory / cat.path).size == (480, 640)
    assert (clip.sources[0].start_s, clip.sources[0].end_s) == (0.5, 1.5)
    with av.open(directory / clip.path) as container:
        [stream] = container.streams
        codec = stream.codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == (
            "h264",
            "yuv420p",
            640,
            360,
        )
        assert (stream.frames, stream.average_rate) == (30, 30)
    for path in directory.rglob("*.*"):
        assert b"secret-" not in path.read_bytes()
        assert str(tmp_path).encode() not in path.read_bytes()


def test_shot_that_cuts_share_is_one_item(tmp_path, filler_directory):
    astronaut, coffee, rocket = (
        make_pan_frames(name, 50) for name in ("astronaut", "coffee", "rocket")
    )
    small_cut = encode_video(tmp_path / "a.mp4", coffee[10:] + rocket, "-s", "256x144")
    cut = encode_video(tmp_path / "b.mp4", astronaut + make_flat_frames(0, 25) + coffee)

    study = memorability.create_study(
        [small_cut, cut],
        tmp_path / "study",
        shots=True,
        fillers=filler_directory,
        lags=(2, 9),
        item_seconds=1,
    )

    items = {item.id: item for item in read_manifest(study.directory).items}
    assert items.keys() == {"a.mp4 shot 2", "b.mp4 shot 1", "b.mp4 shot 3"}
    encoded_source, other_source = items["b.mp4 shot 3"].sources  # the larger copy is encoded
    assert (encoded_source.start_s, encoded_source.end_s) == pytest.approx((3.5, 4.5), abs=0.05)
    assert other_source.name == "a.mp4"


def test_too_few_items_write_nothing(tmp_path, photo_directory):
    with pytest.raises(memorability.DataError, match=r"Add at least \d+ fillers"):
        memorability.create_study(photo_directory, tmp_path / "study")

    assert not list(tmp_path.iterdir())


def test_directory_with_files_is_never_replaced(tmp_path, filler_directory):
    (tmp_path / "notes.txt").write_text("keep")

    with pytest.raises(memorability.UsageError, match="already has files"):
        memorability.create_study(filler_directory, tmp_path, lags=(2, 9))

    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"completion_url": "javascript:alert(1)"}, "completion_url"),
        ({"consent": "consent.docx"}, r"\.txt or \.md"),
        ({"fillers": "missing"}, "No such file"),
        ({"long_term_completion_url": "https://a.example"}, "long_term=True"),
    ],
)
def test_invalid_argument_is_refused(tmp_path, filler_directory, arguments, expected_message):
    with pytest.raises(memorability.MemorabilityError, match=expected_message):
        memorability.create_study(filler_directory, tmp_path / "study", **arguments)


def test_listing_skips_nested_fillers_and_earlier_studies(tmp_path):
    for name in ("a.mp4", "stock/b.mp4", "study/items/1.mp4", "study/study.sqlite"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()

    files = list_source_files([tmp_path, tmp_path / "a.mp4"], tmp_path / "stock")

    assert [(file.name, file.is_filler) for file in files] == [("a.mp4", False), ("b.mp4", True)]
    assert [file.name for file in list_source_files(tmp_path / "study/items", ())] == ["1.mp4"]
