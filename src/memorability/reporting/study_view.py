"""The view model of a report's section on a study: measured beside predicted scores."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from memorability.reporting.axis import Axis
from memorability.reporting.study_scores import StudyScores, predict_study_items
from memorability.scoring.records import Score
from memorability.scoring.task import ScoringTask
from memorability.storage.paths import StrPath
from memorability.study.manifest import StudyItem
from memorability.tables.column_names import LONG_TERM, SCORE
from memorability.tables.rows import Rows
from memorability.tables.write import format_csv
from memorability.training.metrics import bootstrap_metrics
from memorability.trials.statistics import (
    compute_confidence_interval,
    compute_spearman,
    compute_wilson_interval,
)
from memorability.trials.trials import build_reliability_rows

_MIN_CORRELATED_ITEMS = 10  # the bootstrap interval of fewer is too narrow
_ESTIMATE_NAMES = ("measured", "predicted", "long_term_measured", "long_term_predicted")


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class ItemView:
    """One item. An estimate is None where there is no score.

    Attributes:
        measured, long_term_measured: People's hit rate, with a 95% interval.
        predicted, long_term_predicted: The model's score, with an 80% interval.
        response_count: The number of short-term responses that were scored.
        is_training_item: Whether the model was trained on it.
    """

    item: StudyItem
    prediction: Score
    poster: bytes
    measured: Estimate | None
    long_term_measured: Estimate | None
    response_count: int
    is_training_item: bool

    @property
    def predicted(self) -> Estimate | None:
        row = self.prediction
        return _create_estimate(row.short_term, row.short_term_low, row.short_term_high)

    @property
    def long_term_predicted(self) -> Estimate | None:
        row = self.prediction
        return _create_estimate(row.long_term, row.long_term_low, row.long_term_high)


class VideoView(NamedTuple):
    """The mean over one video's measured shots. A shot that it shows twice counts once."""

    name: str
    shot_count: int
    measured: Estimate
    predicted: float


class ScorePair(NamedTuple):
    view: ItemView
    measured: Estimate
    predicted: Estimate


@dataclass(frozen=True, kw_only=True)
class StudyView:
    """A study's section.

    Attributes:
        name: The name of its directory.
        items: In the manifest's order.
        lag: The lag that the measured scores are corrected to, if they are.
        reliability: The short-term row of `TrialScores.reliability`.
        has_shots: Whether the items are shots of longer videos.
    """

    name: str
    items: Sequence[ItemView]
    lag: float | None
    reliability: dict[str, Any]
    has_shots: bool

    @property
    def ranked_items(self) -> list[ItemView]:
        return sorted(self.items, key=lambda view: -view.measured.value if view.measured else 1)

    @property
    def pairs(self) -> list[ScorePair]:
        """The items that have both scores."""
        return [
            ScorePair(view, view.measured, view.predicted)
            for view in self.items
            if view.measured and view.predicted
        ]

    @property
    def test_pairs(self) -> list[ScorePair]:
        """The pairs that test the model, because it was not trained on them."""
        return [pair for pair in self.pairs if not pair.view.is_training_item]

    @property
    def axis(self) -> Axis:
        """The axis of scores, which contains all the intervals."""
        estimates = [
            estimate for view in self.items for estimate in (view.measured, view.predicted)
        ]
        return Axis.from_scores([value for estimate in estimates for value in estimate or ()])

    @property
    def csv_text(self) -> str:
        rows = self.list_rows()
        return format_csv(rows, rows.columns)

    def compute_correlation(self) -> Estimate | None:
        """Return Spearman's correlation over `test_pairs`, with a bootstrap interval."""
        pairs = self.test_pairs
        if len(pairs) < _MIN_CORRELATED_ITEMS:
            return None
        predicted = np.array([pair.predicted.value for pair in pairs])
        measured = np.array([pair.measured.value for pair in pairs])
        groups = np.array([pair.view.item.group for pair in pairs])
        resampled = bootstrap_metrics(predicted, measured, groups)["spearman"]
        return _create_estimate(
            compute_spearman(predicted, measured), *compute_confidence_interval(resampled)
        )

    def list_videos(self) -> list[VideoView]:
        """Return the source videos of a study of shots, by descending measured score."""
        pairs_by_name = defaultdict(list)
        for pair in self.pairs if self.has_shots else ():
            for name in {source.name for source in pair.view.item.sources}:
                pairs_by_name[name].append(pair)
        videos = [_average_shots(name, pairs) for name, pairs in sorted(pairs_by_name.items())]
        return sorted(videos, key=lambda video: -video.measured.value)

    def list_rows(self, inputs: Iterable[StrPath | None] = ()) -> Rows[dict[str, Any]]:
        columns: dict[str, type] = {"id": str, "responses": int}
        rows: list[dict[str, Any]] = [
            {"id": view.item.id, "responses": view.response_count} for view in self.items
        ]
        for name in _ESTIMATE_NAMES:
            column_names = (name, f"{name}_low", f"{name}_high")
            columns |= dict.fromkeys(column_names, float)
            for row, view in zip(rows, self.items, strict=True):
                row.update(
                    zip(column_names, getattr(view, name) or (None, None, None), strict=True)
                )
        return Rows(rows, columns, inputs)


def build_study_view(study: StudyScores, task: ScoringTask) -> StudyView:
    """Score the study's items with the model of `task`, and join the results."""
    scored_log = study.scored_log
    predictions = predict_study_items(study, task)
    items = study.manifest.items

    def get_value(column: str, index: int) -> float:
        return float(scored_log.columns[column][index]) if column in scored_log.columns else 0

    views = [
        ItemView(
            item=item,
            prediction=prediction.row,
            poster=prediction.poster,
            measured=_estimate_rate(get_value(SCORE, index), get_value("trials", index)),
            long_term_measured=_estimate_rate(
                get_value(LONG_TERM, index), get_value("long_term_trials", index)
            ),
            response_count=int(get_value("trials", index)),
            is_training_item=prediction.is_training_item,
        )
        for index, (item, prediction) in enumerate(zip(items, predictions, strict=True))
    ]
    return StudyView(
        name=study.directory.resolve().name,
        items=views,
        lag=study.lag,
        reliability=build_reliability_rows(scored_log, seed=0)[0],
        has_shots=study.manifest.has_shots,
    )


def _create_estimate(value: float | None, low: float | None, high: float | None) -> Estimate | None:
    if value is None or low is None or high is None or math.isnan(value + low + high):
        return None
    return Estimate(value, low, high)


def _estimate_rate(rate: float, trial_count: float) -> Estimate | None:
    return Estimate(rate, *compute_wilson_interval(rate, trial_count)) if trial_count else None


def _average_shots(name: str, pairs: Sequence[ScorePair]) -> VideoView:
    """The interval is that of these shots' mean. It treats their errors as independent."""
    mean_rate = fmean(pair.measured.value for pair in pairs)
    effective_count = len(pairs) ** 2 / sum(1 / pair.view.response_count for pair in pairs)
    measured = Estimate(mean_rate, *compute_wilson_interval(mean_rate, effective_count))
    return VideoView(name, len(pairs), measured, fmean(pair.predicted.value for pair in pairs))
