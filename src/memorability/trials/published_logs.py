"""The layouts of the published trial logs: MediaEval 2020 and CNeuroMod-THINGS."""

import string

from memorability.tables.captions import ID_COLUMNS, PATH_COLUMNS
from memorability.tables.published_formats import Columns, PublishedFormat
from memorability.tables.table import Table


def _derive_mediaeval_columns(table: Table) -> Columns:
    """Mark every row as a repeat. Only the short-term log has the two positions of a lag."""
    all_true = ["1"] * len(table)
    if table.find_column("video_position"):
        return {"repeat": all_true, "long_term": all_true}
    second_positions = table.parse_numbers("video_position_second")
    first_positions = table.parse_numbers("video_position_first")
    return {"repeat": all_true, "lag": [str(lag) for lag in second_positions - first_positions]}


def _derive_cneuromod_columns(table: Table) -> Columns:
    """Take each photo's group and caption from the concept in its name: coffee_pot_02s.jpg."""
    file_names = table.get_cells(*ID_COLUMNS, *PATH_COLUMNS)
    concepts = [file_name.rpartition("_")[0] for file_name in file_names]
    subconditions = table.get_cells("subcondition")
    return {
        "group": concepts,
        "caption": [concept.replace("_", " ").rstrip(string.digits) for concept in concepts],
        "long_term": [str(cell.casefold() == "seen-between") for cell in subconditions],
    }


MEDIAEVAL_LOG = PublishedFormat(
    name="MediaEval 2020 trial logs",
    marker_columns=("video_position_first", "video_position"),
    derive_columns=_derive_mediaeval_columns,
    file_patterns={"logs": r".*short_term_annotations.*\.csv"},
)

CNEUROMOD_LOG = PublishedFormat(
    name="CNeuroMod-THINGS",
    marker_columns=("subcondition",),
    column_aliases={"lag": ["trials_since_lastrep"]},
    derive_columns=_derive_cneuromod_columns,
)
