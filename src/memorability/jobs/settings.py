"""`_settings.json`: how the rows of a results directory were scored."""

import msgspec

from memorability.errors import MemorabilityError, Parameter, UsageError
from memorability.jobs.backends import Backend
from memorability.shots.sampling_policy import MIN_FRAMES
from memorability.storage.versioned_json import DamagedJsonError, decode_versioned_json

FORMAT_VERSION = 3
SETTINGS_NAME = "_settings.json"  # pandas, Spark and Arrow skip names that start with _ or .


class ResultSettings(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    model: str
    lag: float | None = None
    frames: int | None = None
    captions: bool = False
    migrated_from: int | None = None  # the format version in which the directory was created
    # Its existing videos were scored from evenly spaced frames, so further ones must be too.
    uniform_sampling: bool = False


def write_settings(backend: Backend, settings: ResultSettings) -> None:
    backend.write_bytes(SETTINGS_NAME, msgspec.json.format(msgspec.json.encode(settings)) + b"\n")


def read_settings(backend: Backend) -> ResultSettings:
    data = backend.read_bytes(SETTINGS_NAME)
    try:
        return decode_versioned_json(
            data, ResultSettings, max_version=FORMAT_VERSION, location=backend
        )
    except DamagedJsonError:
        raise MemorabilityError(
            f"{backend}/{SETTINGS_NAME} is damaged. Restore it, or name a new directory."
        ) from None


def check_settings(
    backend: Backend, stored: ResultSettings, requested: ResultSettings, *field_names: str
) -> None:
    """Raise `UsageError` if `requested` differs from `stored` in one of `field_names`."""
    for name in field_names:
        stored_value = getattr(stored, name)
        requested_value = getattr(requested, name)
        # Version 1 sampled by default, which for a short clip is the same as MIN_FRAMES frames.
        is_version_1_default = name == "frames" and stored.uniform_sampling and stored_value is None
        if is_version_1_default and requested_value == MIN_FRAMES:
            continue
        if stored_value != requested_value:
            raise UsageError(
                t"{backend} was scored with {Parameter(name)} {_format_value(stored_value)}, not "
                t"{_format_value(requested_value)}. Rows that cannot be compared are never mixed: "
                t"use the same settings, or a new directory."
            )


def _format_value(value: object) -> str:
    return "at its default" if value is None else str(value)
