"""Reading the item that each row of a table identifies."""

from pathlib import Path
from typing import NamedTuple

from memorability.errors import DataError, Parameter
from memorability.tables.captions import ID_COLUMNS, get_row_captions
from memorability.tables.column_names import MEDIA_COLUMNS, URL_COLUMNS
from memorability.tables.table import Table, normalize_column_name, raise_validation_errors

_SPLIT_ALIASES = {
    **dict.fromkeys(("training", "trainset", "train_set", "training_set"), "train"),
    **dict.fromkeys(("development", "devset", "dev_set"), "dev"),
    **dict.fromkeys(("valid", "validation"), "val"),
    **dict.fromkeys(("testing", "testset", "test_set"), "test"),
}


class Item(NamedTuple):
    """A video, image or caption, as one row of a table describes it."""

    id: str
    path: Path | None  # as written in the table
    captions: tuple[str, ...]
    split: str
    group: str
    url: str


def normalize_split_name(name: str) -> str:
    """Return the standard name of a split, such as "train" for "Training set"."""
    normalized_name = normalize_column_name(name)
    return _SPLIT_ALIASES.get(normalized_name, normalized_name)


def read_items(table: Table, default_split: str = "") -> list[Item]:
    """Return an item for each row. A row needs an id, a path or a caption."""
    paths = table.get_cells(*MEDIA_COLUMNS)
    ids = table.get_cells(*ID_COLUMNS)
    groups = table.get_cells("group")
    urls = table.get_cells(*URL_COLUMNS)
    splits = table.get_cells("split", "set")
    captions = get_row_captions(table)
    _check_rows_identified(table, [any(cells) for cells in zip(ids, paths, captions, strict=True)])

    return [
        Item(
            id=ids[row] or paths[row] or f"row {row + 1}",
            path=Path(paths[row].replace("\\", "/")) if paths[row] else None,
            captions=captions[row],
            split=normalize_split_name(splits[row]) if splits[row] else default_split,
            group=groups[row].casefold(),
            url=urls[row],
        )
        for row in range(len(table))
    ]


def _check_rows_identified(table: Table, is_identified: list[bool]) -> None:
    if not len(table):
        raise DataError(f"{table.path} has a header but no rows.")
    if not any(is_identified):
        problem = table.format_missing_column("path, caption or id")
        raise DataError(t"{problem} Map one with {Parameter('columns', {'path': 'NAME'})}.")
    raise_validation_errors(
        [
            f"{table.format_row_location(row)}: no id, path or caption."
            for row in range(len(table))
            if not is_identified[row]
        ]
    )
