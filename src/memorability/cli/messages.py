"""Printing the library's errors and log messages, with each `Parameter` as its option."""

import logging
import shlex
import sys
from collections.abc import Iterator, Mapping

from memorability.errors import MemorabilityError, Parameter
from memorability.storage.urls import redact_text

# Any other parameter has the option of the same name, with hyphens for underscores.
_OPTION_NAMES = {
    "client": "--scheduler",
    "columns": "--column",
    "end": "--until",
    "models": "--model",
    "recipes": "--recipe",
    "splits": "--split",
    "start": "--from",
    "start_from": "--from",
    "timeout_s": "--timeout",
    "values": "--value",
}


class StderrHandler(logging.Handler):
    """Prints each record to the current `sys.stderr`, which a progress bar may redirect."""

    def emit(self, record: logging.LogRecord) -> None:
        if isinstance(record.args, tuple):
            record.args = tuple(map(_format_log_argument, record.args))
        print(redact_text(record.getMessage()), file=sys.stderr)


def format_option(parameter: Parameter) -> str:
    """Format `parameter` as command-line arguments that can be pasted into a shell."""
    default_name = "--" + parameter.name.replace("_", "-")
    name = _OPTION_NAMES.get(parameter.name, default_name)
    if parameter.value is None or parameter.value is True:
        return name
    return " ".join(f"{name} {shlex.quote(text)}" for text in _format_values(parameter.value))


def _format_values(value: object) -> Iterator[str]:
    """Yield one argument for each use of the option: VALUE, KEY=VALUE or COLUMN:KEY=VALUE."""
    if isinstance(value, Mapping):
        for key, nested_value in value.items():
            separator = ":" if isinstance(nested_value, Mapping) else "="
            for text in _format_values(nested_value):
                yield f"{key}{separator}{text}"
    elif isinstance(value, list | tuple):
        yield from map(str, value)
    else:
        yield str(value)


def _format_log_argument(argument: object) -> object:
    if isinstance(argument, Parameter):
        return format_option(argument)
    if isinstance(argument, MemorabilityError):
        return "".join(str(_format_log_argument(part)) for part in argument.message_parts)
    return argument
