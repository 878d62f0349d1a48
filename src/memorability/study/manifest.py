"""The manifest of a study directory, and the names of the directory's files."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from memorability.errors import DataError
from memorability.storage.versioned_json import DamagedJsonError, decode_versioned_json
from memorability.study.design import GamePlan, StudyDesign, VisitPlan

FORMAT_VERSION = 1
MANIFEST_NAME = "study.json"
DATABASE_NAME = "study.sqlite"
ITEM_DIRECTORY_NAME = "items"
PRACTICE_DIRECTORY_NAME = "practice"

_SECONDS_PER_HOUR = 3600

# The server publishes these files, so a manifest from elsewhere must not name any others.
type MediaPath = Annotated[str, Meta(pattern=r"^(items|practice)/\d+\.(mp4|jpg)\Z")]
type Rate = Annotated[float, Meta(ge=0, le=1)]
type WebUrl = Annotated[str, Meta(pattern=r"^https?://")]


class ItemSource(Struct, frozen=True):
    """Where an item comes from: a file's name and, for a video, the times in it."""

    name: str
    start_s: float | None = None
    end_s: float | None = None


class StudyItem(Struct, frozen=True, kw_only=True):
    """One encoded clip or picture.

    Attributes:
        id: Its name in every table.
        path: Its file, relative to the study directory.
        group: Its look-alike group.
        sources: More than one if several files have it. The first was encoded.
    """

    id: str
    path: MediaPath
    group: int
    sources: list[ItemSource]


class Exclusions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A visit fails with vigilance under the minimum, or false alarms at the limit or above it."""

    min_vigilance: Rate = 0.6
    false_alarm_limit: Rate = 0.4


class Consent(Struct, frozen=True, kw_only=True):
    text: str
    format: Literal["text", "markdown"]


class StudyManifest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The content of study.json. Users may edit it, so a misspelt key is an error.

    Attributes:
        format_version: That of the whole directory, including the database.
        design: What was requested.
        plan: What every participant sees.
        exclusions: The checks that `trials` applies by default.
        return_hours: When the long-term visit opens and closes, after the end of the first.
        consent: The text of the consent screen. None shows the default text.
        completion_url, long_term_completion_url: Where a participant goes after each visit.
        has_shots: Whether the items are shots of longer videos.
        items: Those that get a score.
        fillers: Those that are never targets.
        practice: The files of the practice round.
    """

    format_version: int = FORMAT_VERSION
    design: StudyDesign
    plan: GamePlan
    exclusions: Exclusions = Exclusions()
    return_hours: tuple[float, float] = (24, 72)
    consent: Consent | None = None
    completion_url: WebUrl | None = None
    long_term_completion_url: WebUrl | None = None
    has_shots: bool = False
    items: list[StudyItem]
    fillers: list[StudyItem]
    practice: list[MediaPath]

    @property
    def all_items(self) -> list[StudyItem]:
        """The items and then the fillers, as a sequence indexes them."""
        return self.items + self.fillers

    @property
    def visit_numbers(self) -> range:
        return range(1, len(self.plan.visits) + 1)

    def compute_return_window(self, finished_at: float) -> tuple[float, float]:
        """Return when the long-term visit opens and closes, if the first ended at `finished_at`."""
        first_hour, last_hour = self.return_hours
        return (
            finished_at + first_hour * _SECONDS_PER_HOUR,
            finished_at + last_hour * _SECONDS_PER_HOUR,
        )

    def get_visit_plan(self, visit_number: int) -> VisitPlan:
        return self.plan.visits[visit_number - 1]


def write_manifest(manifest: StudyManifest, directory: Path) -> None:
    data = msgspec.json.format(msgspec.json.encode(manifest))
    (directory / MANIFEST_NAME).write_bytes(data + b"\n")


def read_manifest(directory: Path) -> StudyManifest:
    """Raise `DataError` if `directory` is not a study, or is one of a newer release."""
    path = directory / MANIFEST_NAME
    if not path.is_file():
        raise DataError(
            f"{directory} is not a study: it has no {MANIFEST_NAME}. Pass the directory that "
            "`study create` wrote."
        )
    try:
        return decode_versioned_json(
            path.read_text("utf-8-sig").encode(),  # Notepad may add a byte order mark
            StudyManifest,
            max_version=FORMAT_VERSION,
            location=path,
            error_type=DataError,
        )
    except (DamagedJsonError, UnicodeError) as error:
        raise DataError(f"{path} is invalid: {error}.") from None


def find_study_directory(path: Path) -> Path | None:
    """Return the study directory that `path` is, or whose manifest or database it is."""
    directory = path.parent if path.name in (MANIFEST_NAME, DATABASE_NAME) else path
    return directory if (directory / DATABASE_NAME).is_file() else None


def list_study_paths(directory: Path, manifest: StudyManifest) -> list[Path]:
    """Return every file of a study, including SQLite's own, so that no output replaces one."""
    names = [MANIFEST_NAME, DATABASE_NAME, f"{DATABASE_NAME}-wal", f"{DATABASE_NAME}-shm"]
    names += [item.path for item in manifest.all_items]
    return [directory / name for name in (*names, *manifest.practice)]
