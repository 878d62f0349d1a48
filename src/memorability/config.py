"""The configuration that each public call builds from its keyword arguments."""

import os
import threading
import time
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from memorability.errors import Parameter, UsageError, require_extra, validate_choice

Device = Literal["auto", "cpu", "cuda"]

DEFAULT_TIMEOUT_S = 600.0
MAX_FRAMES = 256
IMPORT_TIME_NS = time.time_ns()  # every public call imports this module before any analysis code


@dataclass(frozen=True, kw_only=True)
class Config:
    """How a call samples its inputs and where it runs. The fields are validated on creation.

    Attributes:
        lag: The number of clips between the two showings. None is the model's reference lag.
        frames: The number of frames to sample from a video. None scores each shot.
        device: Where the encoder runs.
        weights: A directory of pretrained weights to use instead of the Hugging Face hub. It is
            made absolute, because a worker may have another working directory.
        jobs: The number of cores to use. None uses all of them.
        timeout_s: How long one input may make no progress.
        client: A Dask `Client` or a scheduler address. None runs on this machine.
        cache: Whether the analysis of a video uses the analysis cache.
        is_cache_read_only: Whether it leaves that cache unchanged.
    """

    lag: float | None = None
    frames: int | None = None
    device: Device = "auto"
    weights: str | os.PathLike[str] | None = None
    jobs: int | None = None
    timeout_s: float = DEFAULT_TIMEOUT_S
    client: Any = field(default=None, compare=False)
    cache: bool = False
    is_cache_read_only: bool = False

    def __post_init__(self) -> None:
        validate_choice("device", self.device, get_args(Device))
        if self.frames is not None and self.frames not in range(1, MAX_FRAMES + 1):
            raise UsageError(
                t"{Parameter('frames')} must be from 1 to {MAX_FRAMES}, not {self.frames}."
            )
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(t"{Parameter('jobs')} must be 1 or more, not {self.jobs}.")
        if not 0 < self.timeout_s <= threading.TIMEOUT_MAX:
            raise UsageError(
                t"{Parameter('timeout_s')} must be above 0 seconds, not {self.timeout_s}."
            )
        if self.client is not None:
            require_extra("cluster", "distributed")
        if self.weights is not None:
            if not os.path.isdir(self.weights):
                raise UsageError(
                    t"{Parameter('weights')} must be a directory, and {self.weights} is not one."
                )
            object.__setattr__(self, "weights", os.path.abspath(self.weights))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"client": None}  # workers do not need it, and it cannot be pickled
