"""The public `submit` call: MediaEval run files."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

from memorability.config import Config, Device
from memorability.datasets.dataset import Dataset
from memorability.datasets.feature_loader import FeatureLoader, InputSelection
from memorability.datasets.load_dataset import resolve_dataset
from memorability.errors import Parameter, UsageError, validate_choice
from memorability.evaluation.model_inputs import select_model_features
from memorability.model.manifest import Target
from memorability.model.model import Model
from memorability.model.persistence import ModelLike, resolve_model
from memorability.model.predict import Predictions
from memorability.storage.outputs import check_outputs, lock_output
from memorability.storage.paths import StrPath
from memorability.storage.urls import redact_path
from memorability.tables.read import TableSource
from memorability.tables.write import write_csv

_COLUMN_CHOICES = ("video", "id", "video_id", "url", "score", "confidence")
_TEAM_PATTERN = re.compile(r"\w[\w .-]*")
_PLACEHOLDER_PATTERN = re.compile(r"\{(\w*)\}")
_SCORE_DECIMALS = 6
_CONFIDENCE_DECIMALS = 4


def submit(
    data: Dataset | TableSource,
    model: ModelLike,
    output: StrPath,
    *,
    team: str,
    run: int,
    split: str | None = None,
    inputs: InputSelection | None = None,
    name: str = "me19mem_{team}_{task}_run{run}.csv",
    columns: Sequence[str] = ("video", "score", "confidence"),
    header: bool = False,
    skip_missing: bool = False,
    jobs: int | None = None,
    device: Device = "auto",
    weights: StrPath | None = None,
    client: Any = None,
) -> list[Path]:
    """Write MediaEval run files: one for each target that the model was trained on.

    Args:
        data: A `Dataset`, or a path or DataFrame that `load_dataset` opens.
        model: A shipped model's name, a directory that `train` wrote, or a loaded `Model`.
        output: The directory to write to.
        team: The name of your team.
        run: The number of this run.
        split: The split to predict. By default test, or else every row.
        inputs: "video", "captions" or "both". By default, all that the model uses.
        name: The pattern of the file names.
        columns: The columns of each row. `confidence` is 1 minus the width of the 80% interval.
        header: Begin each file with the column names.
        skip_missing: Skip rows whose media or captions are missing, instead of raising an error.
        jobs: The number of cores to use. All by default.
        device: Where the encoder runs: "cpu", "cuda", or "auto" for CUDA where it loads.
        weights: A directory of pretrained weights, to use instead of the Hugging Face hub.
        client: A Dask `Client` or a scheduler's address, to run on a cluster.

    Returns:
        The files that were written.

    Raises:
        DataError: A row lacks what the model needs.
        UsageError: An argument is invalid, or another run has this number.

    Example:
        >>> memorability.submit("scores.csv", "default", "runs", team="us", run=1)[0].name
        'me19mem_us_shortterm_run1.csv'
    """
    dataset = resolve_dataset(data)
    model = resolve_model(model)
    config = Config(device=device, weights=weights, jobs=jobs, client=client)
    output_paths = _get_output_paths(model, Path(output), name, team, run)
    for column in columns:
        validate_choice("submission column", column, _COLUMN_CHOICES)
    check_outputs(output_paths.values(), chain(dataset.sources(), model.files), [output])

    # Only a call with the same model and data may overwrite a run file.
    owner = repr((model.label, [path.resolve() for path in dataset.files], split, inputs))
    default_split = "test" if "test" in dataset.splits else "all"
    dataset = dataset.split(split or default_split)

    with ExitStack() as locks:
        for path in output_paths.values():
            message = t"{path} holds another run. Pass another {Parameter('run')}, or delete it."
            locks.enter_context(lock_output(path, owner, message))

        feature_names = select_model_features(model, dataset, inputs)
        loader = FeatureLoader(config, skip_missing=skip_missing)
        dataset, features = loader.load(dataset, feature_names)
        for target, path in output_paths.items():
            rows = _iter_rows(dataset, model.predict(features, target), columns)
            write_csv(rows, path, columns if header else None)
    return list(output_paths.values())


def _get_output_paths(
    model: Model, directory: Path, name_pattern: str, team: str, run: int
) -> dict[Target, Path]:
    """Return a path for each trained target. Derived long-term scores would rank the same."""
    if not _TEAM_PATTERN.fullmatch(team):
        raise UsageError(
            f"The team name {team!r} is used in file names: use letters, digits and -."
        )

    paths = {
        target: directory / _format_file_name(name_pattern, team, run, target)
        for target in model.manifest.targets
    }
    if len(set(paths.values())) < len(paths):
        raise UsageError(t"{Parameter('name')} needs {{task}}, since this model has two targets.")
    return paths


def _format_file_name(name_pattern: str, team: str, run: int, target: Target) -> str:
    fields = {"team": team, "run": str(run), "task": target.replace("_", "")}

    def get_field_value(placeholder: re.Match[str]) -> str:
        return fields[validate_choice("field", placeholder[1], fields)]

    return _PLACEHOLDER_PATTERN.sub(get_field_value, name_pattern)


def _iter_rows(
    dataset: Dataset, predictions: Predictions, columns: Sequence[str]
) -> Iterator[list[Any]]:
    widths = predictions.high.clip(0, 1) - predictions.low.clip(0, 1)
    for record, score, width in zip(dataset.records, predictions.scores, widths, strict=True):
        cells = {
            "video": record.id,
            "id": record.id,
            "video_id": record.id,
            "url": redact_path(record.url),
            "score": round(score, _SCORE_DECIMALS),
            "confidence": round(1 - width, _CONFIDENCE_DECIMALS),
        }
        yield [cells[column] for column in columns]
