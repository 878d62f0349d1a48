"""`score_table`: scoring the files or captions that a table lists."""

import os
from collections.abc import Sequence
from typing import Any

from memorability.config import Config
from memorability.errors import DataError, Failure, Parameter, UsageError
from memorability.execution.runner import Runner
from memorability.execution.shard import Shard
from memorability.model.persistence import ModelLike
from memorability.scoring.inputs import (
    create_file_item,
    load_captions,
    make_absolute_path,
    normalize_captions,
)
from memorability.scoring.item import ScoringItem
from memorability.scoring.records import Score, create_error_row
from memorability.scoring.row_messages import format_empty_cell_message
from memorability.scoring.task import ScoringTask
from memorability.storage.discovery import MediaFile
from memorability.storage.outputs import check_outputs
from memorability.storage.paths import StrPath
from memorability.storage.urls import is_url
from memorability.tables.captions import (
    CAPTION_COLUMNS,
    PATH_COLUMNS,
    CaptionIndex,
    get_row_captions,
)
from memorability.tables.kept_columns import get_kept_columns, make_unique_name
from memorability.tables.limits import check_caption_count
from memorability.tables.read import TableSource, read_table
from memorability.tables.rows import Rows, get_column_types
from memorability.tables.table import Table, normalize_column_name, raise_validation_errors

_MEDIA_COLUMNS = (*PATH_COLUMNS, "stimulus", "url")


def score_table(
    source: TableSource, *, keep_columns: bool = True, encoding: str | None = None, **settings: Any
) -> Rows[dict[str, Any]]:
    """Score each row of a table, from its `path`, its `caption` or both.

    Args:
        source: A table or DataFrame. Paths are relative to the table.
        keep_columns: Begin each row with the table's cells, unchanged. A score column with the
            same name as one of the table's gets the prefix `predicted_`.
        encoding: The encoding of text tables, such as "cp1252". By default it is detected.
        **settings: The keywords of `score_many`, such as `model` and `jobs`.

    Returns:
        `Rows` of dictionaries, in the table's order. A bad file or an empty cell gets an error row.

    Raises:
        DataError: The table is invalid or ambiguous.

    Example:
        >>> memorability.score_table("scores.csv")[0]["split"]
        'train'
    """
    return score_table_for_output(
        source, output=None, keep_columns=keep_columns, encoding=encoding, **settings
    )


def score_table_for_output(
    source: TableSource,
    output: StrPath | None,
    keep_columns: bool,
    encoding: str | None,
    *,
    caption: Any = None,
    captions: Any = None,
    model: ModelLike = None,
    shard: str = "0/1",
    **config_fields: Any,
) -> Rows[dict[str, Any]]:
    """Run `score_table` for the command, first checking that `output` would overwrite no input."""
    if Shard.parse(shard).total > 1:
        raise UsageError(t"A table is scored whole, so it takes no {Parameter('shard')}.")
    config = Config(**config_fields)
    task = ScoringTask.from_model(model, config)

    table = read_table(source, (*_MEDIA_COLUMNS, *CAPTION_COLUMNS), encoding)
    media_column = table.find_column(*_MEDIA_COLUMNS)
    shared_captions = normalize_captions(caption)
    caption_index = load_captions(captions, encoding)
    items = _create_row_items(table, media_column, shared_captions, caption_index)

    media_paths = [item.source for item in items if item and isinstance(item.source, str)]
    input_paths: list[StrPath] = [table.path, *media_paths]
    check_outputs([output], input_paths)

    scores = _score_row_items(task, table, media_column, items)
    return _build_rows(table, scores, input_paths, keep_columns=keep_columns)


def _create_row_items(
    table: Table,
    media_column: str | None,
    shared_captions: tuple[str, ...],
    caption_index: CaptionIndex | None,
) -> list[ScoringItem | None]:
    """Return an item for each row, or None for a row with nothing to score."""
    row_captions = get_row_captions(table)
    for row_index, captions in enumerate(row_captions):
        if captions:
            check_caption_count(table.format_row_location(row_index), len(captions))
    if media_column:
        return _create_file_items(table, media_column, row_captions, shared_captions, caption_index)

    if not any(row_captions):
        raise DataError(table.format_missing_column("path or caption"))
    if caption_index:
        raise UsageError(f"{table.path} has no path column to match a table of captions to.")
    items: list[ScoringItem | None] = []
    for row_number, captions in zip(table.row_numbers, row_captions, strict=True):
        item = ScoringItem(f"row {row_number}", source=None, captions=shared_captions + captions)
        items.append(item if captions else None)
    return items


def _create_file_items(
    table: Table,
    media_column: str,
    row_captions: Sequence[tuple[str, ...]],
    shared_captions: tuple[str, ...],
    caption_index: CaptionIndex | None,
) -> list[ScoringItem | None]:
    """Return the item of each row's file. `caption_index` overrides the table's captions."""
    items: list[ScoringItem | None] = []
    captions_by_path: dict[str, tuple[str, ...]] = {}
    errors = []
    for row_index, cell in enumerate(table.columns[media_column]):
        if not cell:
            items.append(None)
            continue

        path = cell if is_url(cell) else str(table.path.parent / cell.replace("\\", "/"))
        captions = () if caption_index else row_captions[row_index]
        item = create_file_item(
            MediaFile(path), make_absolute_path(path), shared_captions + captions, caption_index
        )
        items.append(item)

        if os.path.isdir(path):
            errors.append(f"{table.format_row_location(row_index)}: {path} is a directory.")
        if captions_by_path.setdefault(path, captions) != captions:
            location = table.format_row_location(row_index)
            errors.append(f"{location}: {item.path} has other captions in an earlier row.")
    raise_validation_errors(errors)
    return items


def _score_row_items(
    task: ScoringTask, table: Table, media_column: str | None, items: Sequence[ScoringItem | None]
) -> list[Score]:
    """Return a score for each row. Equal items are scored once, and None gets an error row."""
    distinct_items = list(dict.fromkeys(item for item in items if item is not None))
    has_captions = any(item.captions for item in distinct_items)
    task = task.with_modalities(has_media=bool(media_column), has_captions=has_captions)
    distinct_scores = Runner(task.config).map(task, distinct_items)
    scores_by_item = dict(zip(distinct_items, distinct_scores, strict=True))

    scores = []
    for row_index, item in enumerate(items):
        if item is not None:
            scores.append(scores_by_item[item])
            continue
        location = table.format_row_location(row_index)
        message = format_empty_cell_message(location, media_column or "caption")
        scores.append(create_error_row(None, Failure("missing_input", message), task.model.label))
    return scores


def _build_rows(
    table: Table, scores: Sequence[Score], input_paths: Sequence[StrPath], *, keep_columns: bool
) -> Rows[dict[str, Any]]:
    """Join the table's columns, if `keep_columns`, with the fields of `scores`."""
    user_columns = get_kept_columns(table) if keep_columns else {}
    reserved_names = set(map(normalize_column_name, user_columns))
    column_types = {name: column.plain_type for name, column in user_columns.items()}
    names_by_field = {}
    for field, field_type in get_column_types(Score).items():
        if field == "path" and user_columns:
            continue
        name = field
        if field in reserved_names:
            name = make_unique_name(f"predicted_{field}", reserved_names)
        names_by_field[field] = name
        column_types[name] = field_type

    rows = []
    for row_index, score in enumerate(scores):
        user_cells = {name: column.values[row_index] for name, column in user_columns.items()}
        score_cells = {name: getattr(score, field) for field, name in names_by_field.items()}
        rows.append(user_cells | score_cells)
    dtypes = {name: column.dtype for name, column in user_columns.items()}
    return Rows(rows, column_types, input_paths, dtypes, names_by_field)
