"""Sanitising the file names that clients send."""

import re

from fastapi import UploadFile

from memorability.tables.cells import escape_control_characters

_MAX_NAME_LENGTH = 255


def get_display_name(file: UploadFile) -> str:
    return clean_file_name(file.filename or "")


def clean_file_name(name: str) -> str:
    """Return the base name of `name`, shortened and without control characters."""
    base_name = re.split(r"[/\\]", name)[-1]
    base_name = base_name.replace("%22", '"')  # browsers percent-encode quotation marks
    return escape_control_characters(base_name[-_MAX_NAME_LENGTH:]) or "upload"
