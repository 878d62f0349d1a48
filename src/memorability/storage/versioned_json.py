"""Decoding stored JSON documents that carry a `format_version`."""

import msgspec

from memorability.errors import MemorabilityError


class DamagedJsonError(ValueError):
    """The data is not valid JSON, or does not match its schema."""


class _VersionHeader(msgspec.Struct):
    format_version: int


def decode_versioned_json[Document](
    data: bytes,
    document_type: type[Document],
    *,
    max_version: int,
    location: object,
    error_type: type[MemorabilityError] = MemorabilityError,
) -> Document:
    """Decode `data` as `document_type`. The version is read first, since a newer schema may differ.

    Raises:
        MemorabilityError: Of `error_type`, if the version at `location` is above `max_version`.
        DamagedJsonError: The data cannot be decoded.
    """
    try:
        version = msgspec.json.decode(data, type=_VersionHeader).format_version
        if version > max_version:
            raise error_type(
                f"{location} has format version {version}, so a newer release wrote it. This one "
                f"reads up to version {max_version}. Upgrade memorability."
            )
        return msgspec.json.decode(data, type=document_type)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise DamagedJsonError(str(error)) from error
