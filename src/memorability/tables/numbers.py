"""Parsing numbers as people type them: with decimal commas, thousands separators or percent."""

import math
import re
import unicodedata
from collections.abc import Iterable

_MISSING_VALUES = frozenset(
    {"", "[]", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "\u2013", "\u2014"}
)
_BOOLEAN_DIGITS = {
    **dict.fromkeys(("true", "yes", "y", "hit", "wahr", "vrai"), "1"),
    **dict.fromkeys(("false", "no", "n", "miss", "falsch", "faux"), "0"),
}
_MINUS_SIGN = "\u2212"
_GROUPED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+")
_LAST_SEPARATOR = re.compile(r"[.,](?=[^.,]*$)")
# A space or apostrophe that groups thousands, or precedes a percent sign.
_DIGIT_SPACER = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}\b|%)")


def fold_text(text: str) -> str:
    """Normalize case and Unicode compatibility forms, such as full-width digits."""
    return unicodedata.normalize("NFKC", text).casefold()


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING_VALUES


def normalize_number(cell: str) -> str:
    """Remove spacers, and replace a missing value with "nan" and a boolean word with a digit."""
    text = fold_text(cell)
    if text in _MISSING_VALUES:
        return "nan"
    text = _DIGIT_SPACER.sub("", text.replace(_MINUS_SIGN, "-"))
    return _BOOLEAN_DIGITS.get(text, text)


def detect_decimal_separator(texts: Iterable[str]) -> str | None:
    """Return the separator that a column's unambiguous numbers use, or None if they do not say."""
    separators = set()
    for text in texts:
        match = _LAST_SEPARATOR.search(text)
        if match and not _GROUPED_THOUSANDS.fullmatch(text):
            separators.add(match.group())
    return separators.pop() if len(separators) == 1 else None


def parse_number(text: str, decimal_separator: str | None, *, integer_only: bool) -> float:
    """Parse a normalized number. The text of a `ValueError` is a predicate: "is not a number"."""
    if match := _GROUPED_THOUSANDS.fullmatch(text):
        separator = match.group(1)[0]
        if integer_only or (decimal_separator and separator != decimal_separator):
            text = text.replace(separator, "")
        elif separator == "," and not decimal_separator:
            raise ValueError("could be a decimal or thousands; write it without the comma")

    *integer_groups, fraction = re.split(r"[.,]", text)
    integer_part = text[: -len(fraction) - 1]
    if len(integer_groups) > 1 and not _GROUPED_THOUSANDS.fullmatch(integer_part):
        raise ValueError("is not a number")
    literal = f"{''.join(integer_groups)}.{fraction}" if integer_groups else fraction
    if literal.endswith("%"):
        literal = literal.removesuffix("%") + "e-2"

    try:
        value = float(literal)
    except ValueError:
        raise ValueError("is not a number") from None
    if math.isinf(value) or (integer_only and value % 1 > 0):
        raise ValueError("is not a whole number" if integer_only else "is not a finite number")
    return value
