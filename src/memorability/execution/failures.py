"""Converting the exception of one input to a `Failure`, with credentials redacted."""

from collections.abc import Iterator
from contextlib import contextmanager

from memorability.errors import (
    DataError,
    Failure,
    MediaError,
    MemorabilityError,
    get_system_error_code,
)
from memorability.storage.urls import redact_text


def classify_error(error: Exception) -> Failure:
    """Classify an error raised for one input. An error that affects the whole run is re-raised.

    Only a `MediaError` is attributed to the file. An unexpected exception is an internal error.
    """
    code, message = _create_failure(error)
    return Failure(code, redact_text(message))


@contextmanager
def add_error_context(source: object) -> Iterator[None]:
    """Prefix the errors raised in the block with the name of `source`."""
    prefix = redact_text(f"{source}: ")
    try:
        yield
    except MemorabilityError as error:
        parts = (prefix, *error.message_parts)
        error.set_message_parts(
            redact_text(part) if isinstance(part, str) else part for part in parts
        )
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.filename:  # it names a file, such as an output
            raise
        failure = classify_error(error)
        raise MediaError(prefix + failure.message, failure.code) from error


def _create_failure(error: Exception) -> Failure:
    if isinstance(error, MediaError):
        return Failure(error.code, str(error))
    if isinstance(error, DataError):
        return Failure("missing_input", str(error))
    if isinstance(error, MemorabilityError):
        raise error

    cause = getattr(error, "strerror", None) or error
    match code := get_system_error_code(error):
        case "out_of_memory":
            return Failure(code, "The machine ran out of memory. Use fewer jobs.")
        case "denied":
            return Failure(code, f"Access was denied: {cause}.")
        case "storage":
            return Failure(code, f"The storage failed: {cause}.")
    return Failure(
        "internal",
        f"Internal error, not a fault of the file ({type(error).__name__}: {error}). "
        "Please report it.",
    )
