"""The stored state of a comparison: its files, and the choices that were made on its page.

These structs define the store's format, so their stored names must stay.
"""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field
from xxhash import xxh3_128_hexdigest

SHA256_PATTERN = "[0-9a-f]{64}"

type ShotChoice = Literal["keep", "exclude"]


class Upload(Struct, frozen=True, omit_defaults=True):
    """One file of a comparison: the client's name for it, its content's hash, and its settings."""

    name: str
    sha256: Annotated[str, Meta(pattern=f"^{SHA256_PATTERN}$")]
    captions: tuple[str, ...] = ()
    lag: float | None = None
    frames: int | None = None

    @property
    def content_key(self) -> tuple[str, tuple[str, ...]]:
        """Equal for duplicates, which a comparison counts once."""
        return self.sha256, self.captions

    def get_derived_name(self, file_name: str) -> str:
        """Return the name of a file that depends on the settings. Defaults leave `file_name`."""
        if not self.captions and self.lag is None and self.frames is None:
            return file_name
        settings = msgspec.json.encode([self.captions, self.lag, self.frames])
        return f"{xxh3_128_hexdigest(settings)}-{file_name}"


class ExpectedFile(Struct, frozen=True):
    """A file that was dropped on the page, and has not arrived."""

    name: str
    byte_count: int


class FileChoices(Struct, frozen=True):
    """The settings of one video's thumbnails and teaser. None means the video's default.

    Attributes:
        shots: The choice for each shot that has one, keyed by its time range, such as "2.5-5.0".
    """

    shots: dict[str, ShotChoice] = field(default_factory=dict)
    aspect: str = ""
    graphics: bool | None = None
    count: int = 3
    seconds: float | None = None


class SequenceChoices(Struct, frozen=True):
    """The settings of the sequence that is selected from all the videos."""

    amount: float = 15
    unit: Literal["seconds", "shots"] = "seconds"
    aspect: str = ""
    graphics: bool = False


class StoredComparison(Struct):
    """A comparison. Its files are keyed by number, and numbers are never reused.

    Attributes:
        lag, frames: The settings of every upload, so that their scores are comparable.
        title: The user's title, or "" for one made of the file names.
        created_s: The Unix time of its creation. None in format 1.
        removed_s: The Unix time at which it was removed, while that can be undone.
        removed_files_s: The same for each removed file.
        browser_ids: The hashed cookies of the browsers that have opened it.
    """

    uploads: dict[int, Upload] = field(default_factory=dict, name="files")
    next_number: int = field(default=0, name="added")
    lag: float | None = None
    frames: int | None = None
    title: str = ""
    created_s: float | None = None
    removed_s: float | None = None
    removed_files_s: dict[int, float] = field(default_factory=dict)
    expected_files: dict[int, ExpectedFile] = field(default_factory=dict)
    choices: dict[int, FileChoices] = field(default_factory=dict)
    sequence: SequenceChoices = field(default_factory=SequenceChoices)
    browser_ids: list[str] = field(default_factory=list)

    @property
    def active_uploads(self) -> dict[int, Upload]:
        """The uploads that have not been removed, in the order of their numbers."""
        numbers = sorted(self.uploads.keys() - self.removed_files_s.keys())
        return {number: self.uploads[number] for number in numbers}

    @property
    def file_count(self) -> int:
        return len(self.uploads) + len(self.expected_files)

    def count_compared_files(self) -> int:
        """Count the uploaded and expected files that are neither removed nor duplicates."""
        contents = {upload.content_key for upload in self.active_uploads.values()}
        return len(contents) + len(self.expected_files.keys() - self.removed_files_s.keys())

    def add_upload(
        self, name: str, sha256: str, captions: tuple[str, ...], number: int | None = None
    ) -> Upload:
        """Add an upload under a new number, or under the `number` of an expected file."""
        if number is None:
            number = self._allocate_number()
        self.expected_files.pop(number, None)
        self.uploads[number] = Upload(name, sha256, captions, self.lag, self.frames)
        return self.uploads[number]

    def expect_files(self, files: list[ExpectedFile]) -> list[int]:
        """Return a number for each file. One that is dropped again gets its earlier number."""
        earlier_numbers = {file: number for number, file in self.expected_files.items()}
        numbers = []
        for file in files:
            number = earlier_numbers.pop(file, None)
            if number is None:
                number = self._allocate_number()
            self.expected_files[number] = file
            self.removed_files_s.pop(number, None)
            numbers.append(number)
        return numbers

    def delete_file(self, number: int) -> None:
        for records in (self.uploads, self.expected_files, self.choices, self.removed_files_s):
            records.pop(number, None)

    def _allocate_number(self) -> int:
        self.next_number += 1
        return self.next_number - 1
