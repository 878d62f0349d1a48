"""Converting one value for an output format."""

import json
import math
import re
from datetime import date, time
from typing import Any

from memorability.storage.suffixes import is_media

_FORMULA_START = re.compile(r"\s*[=+@-]")
# These start as a formula does, but are harmless: "-1,250.5", "+2e-3", "-5 %", "--", "-clip.mp4".
_SIGNED_NUMBER = re.compile(r"\s*[-+][\d.,]*\d[\d.,]*([eE][-+]?\d+)? ?%?\s*")
_SIGNS_ONLY = re.compile(r"\s*[-+]+\s*")
_FILE_NAME_WITH_DASH = re.compile(r"-[\w .-]+")
# Control codes, surrogates, and the two noncharacters that XML forbids.
_UNPRINTABLE = re.compile(r"[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def escape_control_characters(text: str) -> str:
    """Replace each unprintable character with its backslash escape."""
    return _UNPRINTABLE.sub(lambda match: ascii(match.group())[1:-1], text)


def escape_surrogates(value: Any) -> Any:
    """Escape the surrogates that stand for non-UTF-8 bytes in a file name."""
    if isinstance(value, str) and not value.isascii():
        return value.encode(errors="backslashreplace").decode()
    return value


def convert_to_plain(value: Any) -> Any:
    """Convert a NumPy scalar to a Python one, and NaN or infinity to None."""
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def convert_to_json(value: Any) -> Any:
    """Convert the values that JSON has no type for, such as NaN, dates and decimals."""
    if isinstance(value, float):
        return convert_to_plain(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, dict):
        return {str(key): convert_to_json(element) for key, element in value.items()}
    if isinstance(value, list | tuple):
        return list(map(convert_to_json, value))
    return convert_to_json(value.tolist()) if hasattr(value, "tolist") else str(value)


def format_text_cell(value: Any) -> Any:
    """Encode a list, mapping or array as JSON text."""
    if isinstance(value, list | tuple | dict) or getattr(value, "ndim", None):
        return json.dumps(convert_to_json(value), ensure_ascii=False)
    return value


def escape_csv_formula(value: Any) -> Any:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    if not isinstance(value, str) or not _FORMULA_START.match(value):
        return value
    if _SIGNED_NUMBER.fullmatch(value) or _SIGNS_ONLY.fullmatch(value):
        return value
    if _FILE_NAME_WITH_DASH.fullmatch(value) and is_media(value):
        return value
    return f"'{value}"
