"""Joining a published data set's caption files to its records."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memorability.datasets.columns import open_table
from memorability.datasets.dataset import Record
from memorability.datasets.dataset_files import infer_split
from memorability.datasets.table_records import read_records
from memorability.tables.media_locator import get_item_key
from memorability.tables.read import read_text
from memorability.tables.table import Table


class CaptionJoin(NamedTuple):
    records: list[Record]
    # The items that only the caption file has. Test items have no scores, so they are among these.
    unmatched_records: list[Record]


def join_caption_file(records: Iterable[Record], file: Path, encoding: str | None) -> CaptionJoin:
    """Add the captions in `file` to the records of its split that have none."""
    split = infer_split(file)
    caption_records = _read_caption_records(file, split, encoding)

    joined_records = []
    matched_keys = set()
    for record in records:
        if not split or record.split in ("", split):
            key = get_item_key(record.id)
            matched_keys.add(key)
            if key in caption_records and not record.captions:
                record = replace(record, captions=caption_records[key].captions)
        joined_records.append(record)

    unmatched_records = [
        record for key, record in caption_records.items() if key not in matched_keys
    ]
    return CaptionJoin(joined_records, unmatched_records)


def _read_caption_records(file: Path, split: str, encoding: str | None) -> dict[str, Record]:
    """Return a record for each item key: its first row, with the captions of all its rows."""
    if file.suffix.lower() == ".txt":
        table = _read_videomem_captions(file, encoding)
    else:
        table = open_table(file, encoding=encoding)

    records_by_key: dict[str, Record] = {}
    for record in read_records(table, split):
        key = get_item_key(record.id)
        if earlier_record := records_by_key.get(key):
            record = replace(earlier_record, captions=earlier_record.captions + record.captions)
        records_by_key[key] = record
    return records_by_key


def _read_videomem_captions(file: Path, encoding: str | None) -> Table:
    """Read lines such as "video10.webm<TAB>words-joined-by-hyphens". There is no header."""
    video_names = []
    captions = []
    line_numbers = []
    for line_number, line in enumerate(read_text(file, encoding).splitlines(), start=1):
        if not line.strip():
            continue
        video_name, *caption = line.split(maxsplit=1)
        video_names.append(video_name)
        captions.append("".join(caption).replace("-", " ").strip())
        line_numbers.append(line_number)
    return Table(file, {"video": video_names, "caption": captions}, line_numbers)
