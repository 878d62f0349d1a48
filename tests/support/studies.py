"""Writing small studies, and running their server in a process that a test can kill."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from fractions import Fraction
from typing import NamedTuple

from PIL import Image

from memorability.editing.selection.clip_encoder import open_clip_encoder
from memorability.study.create_study import write_study
from memorability.study.design import ItemSupply, StudyDesign, plan_game
from memorability.study.manifest import ItemSource, StudyItem, StudyManifest
from memorability.study.practice import write_practice_items
from tests.support.cli import CLI_COMMAND
from tests.support.clips import make_numbered_frames

_FRAME_RATE = 25


class StudyProcess(NamedTuple):
    process: subprocess.Popen
    url: str
    preview_url: str
    port: int


def write_numbered_study(
    directory, item_count, filler_count=0, *, has_clips=False, manifest_fields=None, **design_fields
):
    """Write a study whose items each show their index as a barcode, and return `directory`."""
    design = StudyDesign(**design_fields)
    (directory / "items").mkdir(parents=True)
    items = []
    for index, pixels in enumerate(make_numbered_frames(item_count + filler_count)):
        path = f"items/{index}.{'mp4' if has_clips else 'jpg'}"
        image = Image.fromarray(pixels)
        if has_clips:
            _write_still_clip(directory / path, image, design.item_seconds)
        else:
            image.save(directory / path)
        name = f"secret-name-{index}"
        items.append(StudyItem(id=name, path=path, group=index, sources=[ItemSource(name)]))

    manifest = StudyManifest(
        design=design,
        plan=plan_game(design, ItemSupply(item_count, len(items))),
        items=items[:item_count],
        fillers=items[item_count:],
        practice=write_practice_items(directory, design.item_seconds if has_clips else None),
        **(manifest_fields or {}),
    )
    write_study(manifest, directory)
    return directory


def query_study(directory, statement, *parameters):
    """Run one SQL statement, and return its rows."""
    with closing(sqlite3.connect(directory / "study.sqlite", timeout=30)) as connection, connection:
        return connection.execute(statement, parameters).fetchall()


def advance_hours(directory, hours):
    """Move everything that is stored into the past."""
    seconds = 3600 * hours
    query_study(directory, "UPDATE responses SET received_at = received_at - ?", seconds)
    query_study(
        directory,
        "UPDATE visits SET started_at = started_at - ?1, active_at = active_at - ?1, finished_at = finished_at - ?1",
        seconds,
    )


def edit_manifest(directory, **fields):
    path = directory / "study.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@contextmanager
def start_study_process(directory, port=0):
    """Yield a running `study serve`. It must print nothing to standard error."""
    command = [*CLI_COMMAND, "study", "serve", directory, "--port", str(port)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            output = process.stdout.readline() + process.stdout.readline()
            assert output, process.stderr.read()
            url, preview_url = re.findall(r"http://\S+", output)
            yield StudyProcess(process, url, preview_url, int(re.search(r":(\d+)/", url)[1]))
        finally:
            process.terminate()
        assert not process.stderr.read()


def _write_still_clip(path, image, duration_s):
    with open_clip_encoder(path, Fraction(_FRAME_RATE), image.size, has_audio=False) as encoder:
        for _ in range(round(duration_s * _FRAME_RATE)):
            encoder.write_image(image)
