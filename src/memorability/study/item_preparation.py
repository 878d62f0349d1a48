"""Turning a user's files, or their shots, into a study's encoded and grouped items."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from memorability.errors import DataError, Failure, MediaError, Parameter
from memorability.execution.runner import Runner
from memorability.progress import format_count, logger, track_progress
from memorability.scoring.task import ScoringTask
from memorability.storage.paths import compute_file_hash
from memorability.study.item_encoder import EncodedItem, Excerpt, ItemEncodingTask
from memorability.study.look_alikes import group_look_alikes
from memorability.study.manifest import ITEM_DIRECTORY_NAME, ItemSource, StudyItem
from memorability.study.shot_items import Shot, ShotListingTask, group_shared_shots
from memorability.study.source_files import MAX_ITEM_COUNT, SourceFile

_TIME_DECIMALS = 3


class PreparedItems(NamedTuple):
    items: list[StudyItem]
    fillers: list[StudyItem]
    skipped: dict[str, str]  # the reason for each name that was left out


class _Candidate(NamedTuple):
    """An item that has not been encoded yet."""

    id: str
    file: SourceFile
    frames: range | None = None
    other_sources: Sequence[ItemSource] = ()
    footage_id: str = ""  # equal for crops of one shot


@dataclass
class ItemPreparer:
    """Writes the items of one study. It logs each file that it leaves out."""

    task: ScoringTask
    directory: Path
    item_seconds: float
    allows_look_alikes: bool

    def __post_init__(self) -> None:
        self._skipped: dict[str, str] = {}

    def prepare_items(self, files: Sequence[SourceFile], *, by_shot: bool) -> PreparedItems:
        """Raise `MediaError` if no item is left, not counting fillers."""
        if by_shot:
            candidates = self._list_shot_candidates(files)
        else:
            candidates = [_Candidate(file.name, file) for file in files]
        candidates.sort(key=lambda candidate: candidate.file.is_filler)
        if len(candidates) > MAX_ITEM_COUNT:
            raise DataError(
                f"{len(candidates):,} shots are past the limit of {MAX_ITEM_COUNT:,} items for "
                "one study. Divide the videos among several."
            )

        with tempfile.TemporaryDirectory(dir=self.directory) as encoding_directory:
            encoded_items = self._encode_candidates(candidates, Path(encoding_directory))
            item_count = sum(not candidate.file.is_filler for candidate, _ in encoded_items)
            if not item_count:
                raise MediaError("No file can be an item of the study.")
            if not by_shot:
                self._log_trimmed_files(encoded_items)
            items = self._store_items(encoded_items)
        return PreparedItems(items[:item_count], items[item_count:], self._skipped)

    def _list_shot_candidates(self, files: Sequence[SourceFile]) -> list[_Candidate]:
        """Return a candidate for each distinct shot, and for each still image."""
        results = Runner(self.task.config).map(
            ShotListingTask(self.task), [file.location for file in files]
        )
        still_candidates = []
        file_shots: list[tuple[SourceFile, Shot]] = []
        unused_count = 0
        for file, result in zip(
            files, track_progress(results, "Finding shots", len(files)), strict=True
        ):
            if isinstance(result, Failure):
                self._handle_failure(file.name, result)
                continue
            if result.damage_message:
                logger.warning("%s: %s", file.name, result.damage_message)
            if not result.shots:
                still_candidates.append(_Candidate(file.name, file))
            file_shots += [(file, shot) for shot in result.shots]
            unused_count += result.unused_count

        if unused_count:
            logger.info(
                "Left out %s of graphics, blanks or under half a second.",
                format_count(unused_count, "shot"),
            )
        return _merge_shared_shots(file_shots, self.item_seconds) + still_candidates

    def _encode_candidates(
        self, candidates: Sequence[_Candidate], output_directory: Path
    ) -> list[tuple[_Candidate, EncodedItem]]:
        """Return the candidates that could be encoded, without copies of an earlier one."""
        task = ItemEncodingTask(self.task, output_directory, self.item_seconds)
        excerpts = [Excerpt(candidate.file.location, candidate.frames) for candidate in candidates]
        results = Runner(self.task.config).map(task, enumerate(excerpts))

        items_by_hash: dict[str, tuple[_Candidate, EncodedItem]] = {}
        tracked_results = track_progress(results, "Encoding", len(candidates))
        for candidate, result in zip(candidates, tracked_results, strict=True):
            if isinstance(result, Failure):
                self._handle_failure(candidate.id, result)
                continue
            original, _ = items_by_hash.setdefault(
                compute_file_hash(result.path), (candidate, result)
            )
            if original is not candidate:
                self._skip_item(candidate.id, f"It is a copy of {original.id}.")
        return list(items_by_hash.values())

    def _store_items(
        self, encoded_items: Sequence[tuple[_Candidate, EncodedItem]]
    ) -> list[StudyItem]:
        """Move the files to their final names."""
        (self.directory / ITEM_DIRECTORY_NAME).mkdir()
        groups = self._assign_groups(encoded_items)
        items = []
        for index, (candidate, encoded) in enumerate(encoded_items):
            path = f"{ITEM_DIRECTORY_NAME}/{index + 1:05}{encoded.path.suffix}"
            encoded.path.rename(self.directory / path)
            source = ItemSource(candidate.file.name, encoded.start_s, encoded.end_s)
            sources = list(map(_round_times, [source, *candidate.other_sources]))
            items.append(
                StudyItem(id=candidate.id, path=path, group=groups[index], sources=sources)
            )
        return items

    def _assign_groups(self, encoded_items: Sequence[tuple[_Candidate, EncodedItem]]) -> list[int]:
        if self.allows_look_alikes:
            return list(range(len(encoded_items)))

        keys = [candidate.footage_id or candidate.id for candidate, _ in encoded_items]
        label_by_key = {key: index for index, key in enumerate(keys)}
        initial_labels = [label_by_key[key] for key in keys]
        appearances = [encoded.appearance for _, encoded in encoded_items]
        groups, is_size_limited = group_look_alikes(appearances, initial_labels)
        if is_size_limited:
            logger.warning(
                "So many items look alike that one person will see several. Expect false alarms."
            )
        return groups

    def _log_trimmed_files(self, encoded_items: Sequence[tuple[_Candidate, EncodedItem]]) -> None:
        if trimmed_count := sum(encoded.is_trimmed for _, encoded in encoded_items):
            logger.info(
                "Used the middle %g s of %s. To test every shot, pass %s.",
                self.item_seconds,
                format_count(trimmed_count, "longer video"),
                Parameter("shots", True),
            )

    def _handle_failure(self, name: str, failure: Failure) -> None:
        """Leave out a bad file, but stop if the disk or the memory is at fault."""
        if failure.code in ("storage", "out_of_memory"):
            raise MediaError(f"{name}: {failure.message}", failure.code)
        self._skip_item(name, failure.message)

    def _skip_item(self, name: str, reason: str) -> None:
        logger.warning("Left out %s: %s", name, reason)
        self._skipped[name] = reason


def _merge_shared_shots(
    file_shots: Sequence[tuple[SourceFile, Shot]], item_seconds: float
) -> list[_Candidate]:
    def get_preference(file_shot: tuple[SourceFile, Shot]) -> tuple[bool, float, int]:
        """Sorts an item before a filler, then by usable length, and then by resolution."""
        file, shot = file_shot
        return file.is_filler, -round(min(shot.length_s, item_seconds), 1), -shot.pixel_count

    candidates = []
    for indices, footage_index in group_shared_shots([shot for _, shot in file_shots]):
        copies = [file_shots[index] for index in sorted(indices)]
        (file, shot), *other_copies = sorted(copies, key=get_preference)
        candidates.append(
            _Candidate(
                id=f"{file.name} shot {shot.number}",
                file=file,
                frames=shot.frames,
                other_sources=[
                    ItemSource(other_file.name, *other_shot.time_range)
                    for other_file, other_shot in other_copies
                    if not other_file.is_filler
                ],
                footage_id=f"footage {footage_index}",
            )
        )
    if shared_count := len(file_shots) - len(candidates):
        logger.info(
            "Merged %s with the same footage elsewhere.", format_count(shared_count, "shot")
        )
    return candidates


def _round_times(source: ItemSource) -> ItemSource:
    if source.start_s is None or source.end_s is None:
        return source
    return replace(
        source,
        start_s=round(source.start_s, _TIME_DECIMALS),
        end_s=round(source.end_s, _TIME_DECIMALS),
    )
