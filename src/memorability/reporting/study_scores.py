"""A study's measured scores, and a model's predictions for the same files."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memorability.datasets.dataset import Dataset, Record
from memorability.datasets.feature_loader import FeatureLoader
from memorability.editing.open_source import open_source
from memorability.evaluation.model_inputs import select_model_features
from memorability.execution.cores import get_core_count
from memorability.media.conversion.images import encode_preview_jpeg
from memorability.scoring.analysis import POSTER_SIDE_PX
from memorability.scoring.records import Score
from memorability.scoring.row_builder import RowBuilder
from memorability.scoring.task import ScoringTask
from memorability.study.manifest import StudyManifest, list_study_paths, read_manifest
from memorability.training.base_model import flag_seen_rows
from memorability.trials.options import ScoringMethod
from memorability.trials.read_log import read_trial_log
from memorability.trials.scored_log import ScoredLog, score_trial_log


class StudyScores(NamedTuple):
    """What `trials` computes for a study directory, with its default options."""

    directory: Path
    manifest: StudyManifest
    scored_log: ScoredLog

    @property
    def input_paths(self) -> list[Path]:
        return list_study_paths(self.directory, self.manifest)

    @property
    def lag(self) -> float | None:
        """The lag that the scores are corrected to. None until an item has two different lags."""
        lags = self.scored_log.columns.get("reference_lag")
        return None if lags is None else float(lags[0])


class ItemPrediction(NamedTuple):
    row: Score
    poster: bytes
    is_training_item: bool


def read_study_scores(directory: Path) -> StudyScores:
    manifest = read_manifest(directory)
    scored_log = score_trial_log(read_trial_log(directory), ScoringMethod())
    return StudyScores(directory, manifest, scored_log)


def predict_study_items(study: StudyScores, task: ScoringTask) -> list[ItemPrediction]:
    """Score each item at the nearest lag to the study's.

    The vectors are those of `evaluate` and `train`, so the three share the feature cache.
    """
    model = task.model
    lag = None
    if model.manifest.lags and study.lag:
        lag = min(max(study.lag, model.manifest.lags.low), model.manifest.lags.high)

    paths = [study.directory / item.path for item in study.manifest.items]
    dataset = Dataset(study.directory.name, [Record(path.name, str(path), path) for path in paths])
    feature_names = select_model_features(model, dataset, inputs="video")
    _, item_features = FeatureLoader(task.config).load(dataset, feature_names)

    core_count = get_core_count(task.config)
    with ThreadPoolExecutor(core_count) as executor:
        posters = list(executor.map(_create_poster, paths))

    row_builder = RowBuilder(model, task.create_runtime(core_count), lag, captions=())
    predictions = []
    for path, features, poster, is_training_item in zip(
        paths, item_features, posters, flag_seen_rows(model, dataset).tolist(), strict=True
    ):
        frame_count = len(features[feature_names[0]])
        row = row_builder.build_row([features], kind=None, frame_count=frame_count)
        predictions.append(ItemPrediction(replace(row, path=str(path)), poster, is_training_item))
    return predictions


def _create_poster(path: Path) -> bytes:
    with open_source(path, thread_count=1) as media:
        [frame] = media.get_frames_at([(media.duration_s or 0) / 2])
    return encode_preview_jpeg(frame.image, POSTER_SIDE_PX)
