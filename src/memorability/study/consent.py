"""Reading a user's consent text."""

from pathlib import Path

from memorability.errors import DataError, Parameter, UsageError
from memorability.study.manifest import Consent
from memorability.tables.text import decode_text

_MAX_CONSENT_BYTES = 200_000
_MARKDOWN_SUFFIXES = (".md", ".markdown")
_TEXT_SUFFIXES = (".txt", "")


def read_consent(path: Path, encoding: str | None) -> Consent:
    suffix = path.suffix.lower()
    if suffix not in (*_MARKDOWN_SUFFIXES, *_TEXT_SUFFIXES):
        raise UsageError(
            t"{Parameter('consent')} must be plain text or Markdown. Save {path} as .txt or .md."
        )
    if not path.is_file():
        raise DataError(f"{path}: no such file.")
    if path.stat().st_size > _MAX_CONSENT_BYTES:
        raise DataError(
            f"{path} is past the limit of {_MAX_CONSENT_BYTES:,} bytes for a consent text."
        )

    with path.open("rb") as file:
        lines = decode_text(file, path, encoding).strip().splitlines()
    if not lines:
        raise DataError(f"{path} is empty. Write the consent text in it.")
    return Consent(
        text="\n".join(lines), format="markdown" if suffix in _MARKDOWN_SUFFIXES else "text"
    )
