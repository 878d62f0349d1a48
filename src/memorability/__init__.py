"""Predict how well people will remember a video, minutes and days later."""

from importlib import import_module as _import_module
from typing import Any

import lazy_loader

from memorability.errors import require_extra

__version__ = "0.1.0"

# __init__.pyi lists the public names. Importing all of them would take over a second.
_load_attribute, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# `trials` is both a subpackage and a public function. Python binds a subpackage to its parent only
# on the first import, so importing and unbinding it here leaves the name to the function.
_import_module("memorability.trials")
globals().pop("trials", None)


def __getattr__(name: str) -> Any:
    try:
        return _load_attribute(name)
    except ModuleNotFoundError as error:
        require_extra("train", error.name or "")
        raise
