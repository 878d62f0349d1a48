"""`score_into`: scoring into a resumable results directory."""

import os
from typing import Any

from memorability.config import DEFAULT_TIMEOUT_S, Config, Device
from memorability.errors import require_extra
from memorability.execution.shard import Shard
from memorability.jobs.job import run_job
from memorability.jobs.prune import Pruner
from memorability.jobs.summary import JobSummary
from memorability.model.persistence import ModelLike
from memorability.scoring.inputs import Caption, CaptionTable, Sources
from memorability.scoring.score_many import plan_scoring
from memorability.scoring.task import ScoringTask
from memorability.storage.outputs import check_outputs
from memorability.storage.paths import StrPath
from memorability.storage.urls import is_url


def score_into(
    folder: StrPath,
    sources: Sources | None = None,
    *,
    caption: Caption = None,
    captions: CaptionTable = None,
    lag: float | None = None,
    frames: int | None = None,
    model: ModelLike = None,
    device: Device = "auto",
    weights: StrPath | None = None,
    jobs: int | None = None,
    timeout_s: float = DEFAULT_TIMEOUT_S,
    shard: str = "0/1",
    client: Any = None,
    encoding: str | None = None,
    prune: bool = False,
    prune_empty_directories: bool = False,
) -> JobSummary:
    """Score into a directory of Parquet parts, skipping the inputs whose rows are up to date.

    Call it again after any interruption. `pandas.read_parquet(folder)` reads the rows.

    Args:
        folder: The results directory, or its URL. Shards may share one.
        sources: Paths, directories or URLs, or one of them. With None, the captions are scored
            alone.
        caption: A description of what is seen, or several, for every source.
        captions: Each file's captions: a mapping from paths, or a table of path and caption.
        lag: The number of clips between the two showings. By default the model's reference, 80.
        frames: Estimate a video from this many sampled frames, instead of scoring each shot.
        model: A shipped model's name, a directory that `train` wrote, or a loaded `Model`.
        device: Where the encoder runs: "cpu", "cuda", or "auto" for CUDA where it loads.
        weights: A directory of pretrained weights, to use instead of the Hugging Face hub.
        jobs: The number of cores to use. All by default.
        timeout_s: How long one file may make no progress before it gets an error row.
        shard: "I/N" to score only part I, from 0, of N disjoint parts.
        client: A Dask `Client` or a scheduler's address, to run on a cluster.
        encoding: The encoding of a table of captions, such as "cp1252". By default it is detected.
        prune: Drop the rows of files that were deleted from a directory that this run listed, and
            that still holds another file with a row.
        prune_empty_directories: Prune, and also drop the rows of missing files that may only be
            on a disk that is not mounted.

    Returns:
        A `JobSummary` of this run's inputs.

    Raises:
        UsageError: An argument is invalid, or the directory was scored with other settings.
        MemorabilityError: The model cannot be loaded, storage is down, or another run holds the
            same inputs.

    Example:
        >>> memorability.score_into("results", "examples")
        JobSummary(statuses={'ok': 1}, scored=1, kept=0)
    """
    require_extra("tables", "polars")
    check_outputs([], directories=[] if is_url(os.fspath(folder)) else [folder])
    config = Config(
        lag=lag,
        frames=frames,
        device=device,
        weights=weights,
        jobs=jobs,
        timeout_s=timeout_s,
        client=client,
    )
    task = ScoringTask.from_model(model, config)

    pruner = None
    if prune or prune_empty_directories:
        pruner = Pruner(includes_empty_directories=prune_empty_directories)
    on_directory = pruner.add_directory if pruner else None
    task, items = plan_scoring(task, sources, caption, captions, encoding, on_directory)
    return run_job(task, items, folder, Shard.parse(shard), pruner)
