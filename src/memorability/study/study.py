"""`Study`: what `create_study` made, and what running it will take."""

from pathlib import Path
from typing import Any

from memorability.study.manifest import StudyManifest, list_study_paths
from memorability.tables.rows import Rows

_ITEM_COLUMNS: dict[str, type] = {
    "id": str,
    "path": str,
    "is_filler": bool,
    "group": int,
    "source": str,
    "start_s": float,
    "end_s": float,
}
_SKIPPED_COLUMNS: dict[str, type] = {"name": str, "reason": str}

# The assumed hit rates of a uniform and of a varied set of items.
_MEAN_HIT_RATE = 0.8
_HIT_RATE_SDS = (0.06, 0.10)


class Study(Rows[dict[str, Any]]):
    """A new study's items and fillers: a list of dictionaries, with the methods of `Rows`.

    Attributes:
        directory: The study directory.
        participant_count: How many people must finish the game and pass its checks.
        trial_counts: The number of trials of the first visit, and of any long-term visit.
        minutes: The playing time of each visit, without its instructions and breaks.
        lags: The shortest and the longest lag that the game reaches.
        expected_split_half: The split-half consistency to expect for uniform and varied items.
        skipped: `Rows` of the `name` of each file or shot that was left out, with the `reason`.

    Example:
        >>> study = memorability.create_study("clips", "game", lags=(2, 9), allow_look_alikes=True)
        >>> study.participant_count, study.lags
        (224, (2, 9))
    """

    def __init__(
        self,
        directory: Path,
        manifest: StudyManifest,
        participant_count: int,
        skipped: dict[str, str],
    ) -> None:
        rows = [
            {
                "id": item.id,
                "path": str(directory / item.path),
                "is_filler": index >= len(manifest.items),
                "group": item.group,
                "source": item.sources[0].name,
                "start_s": item.sources[0].start_s,
                "end_s": item.sources[0].end_s,
            }
            for index, item in enumerate(manifest.all_items)
        ]
        inputs = list_study_paths(directory, manifest)
        super().__init__(rows, _ITEM_COLUMNS, inputs)
        self.directory = directory
        self.participant_count = participant_count
        self.trial_counts = tuple(visit.trial_count for visit in manifest.plan.visits)
        self.minutes = tuple(map(manifest.design.compute_minutes, self.trial_counts))
        self.lags = manifest.plan.lags
        self.expected_split_half = tuple(
            _predict_split_half(sd, manifest.design.responses_per_item) for sd in _HIT_RATE_SDS
        )
        skipped_rows = [{"name": name, "reason": reason} for name, reason in skipped.items()]
        self.skipped = Rows(skipped_rows, _SKIPPED_COLUMNS, inputs)


def _predict_split_half(hit_rate_sd: float, response_count: int) -> float:
    """Return the fraction of the variance of half the responses that is not binomial noise."""
    item_variance = hit_rate_sd**2
    trial_variance = _MEAN_HIT_RATE * (1 - _MEAN_HIT_RATE) - item_variance
    return item_variance / (item_variance + trial_variance / (response_count / 2))
