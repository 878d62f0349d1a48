"""Logging the inputs that could not be scored."""

from memorability.progress import logger
from memorability.scoring.records import Score
from memorability.tables.cells import escape_control_characters


def log_error_row(row: Score) -> None:
    logger.warning("%s", escape_control_characters(f"{row.path}: {row.message}"))
