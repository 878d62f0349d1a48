"""The schema of model.json.

A model's label hashes its encoded `Manifest`, so the names and order of the fields are fixed.
"""

import hashlib
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from memorability.errors import UsageError
from memorability.features.extractor import EXTRACTORS, Modality

FORMAT_VERSION = 1
REFERENCE_LAG = 80  # clips between the two showings, as in Memento10k

Target = Literal["short_term", "long_term"]
Pooling = Literal["mean", "mean_std", "median", "each", "sequence", "padded", "counts"]
# The pattern excludes separators, so a name cannot refer to a file outside the model directory.
FileName = Annotated[str, Meta(pattern=r"^\w[\w.-]*$")]


class MemberInput(Struct, frozen=True, omit_defaults=True):
    """One input of a member's graph.

    Attributes:
        feature: The name of an extractor, or of a precomputed feature.
        pooling: How the feature's rows are reduced to a fixed shape.
        steps: The sequence length, for "sequence" and "padded" pooling.
        vocabulary: The JSON file that lists the terms, for "counts" pooling.
    """

    feature: str
    pooling: Pooling = "mean"
    steps: int = 0
    vocabulary: FileName | None = None


class Member(Struct, frozen=True):
    """An ensemble member: a graph from features to a score and, optionally, a decay column."""

    name: str
    target: Target
    inputs: list[MemberInput]
    file: FileName


class Head(Struct, frozen=True):
    """A graph that combines members' scores. An item uses the first head whose features it has.

    Attributes:
        members: Indices into `Manifest.members`.
        interval: The 10th and 90th percentiles of held-out errors, divided by sqrt(p(1 - p)).
    """

    target: Target
    members: list[int]
    file: FileName
    interval: tuple[float, float]


class LinearFunction(Struct, frozen=True, forbid_unknown_fields=True):
    intercept: float
    slope: float

    def __call__(self, value: Any) -> Any:
        return self.intercept + self.slope * value


class LongTermLink(LinearFunction, frozen=True):
    """Maps short-term to long-term scores, for a model trained without long-term labels."""

    interval: tuple[float, float]


class LagRange(Struct, frozen=True):
    """The lags that a model was trained on, and the reference lag of its scores."""

    reference: float
    low: float
    high: float

    def compute_score_change(self, decay: Any, lag: float) -> Any:
        """Return the score at `lag` minus the score at the reference lag."""
        return decay * (lag - self.reference)


MEMENTO_LAGS = LagRange(reference=REFERENCE_LAG, low=9, high=200)
# Least squares on the 1,704 TRECVid 2021 videos; benchmarks/long_term_link.py refits it.
TRECVID_LINK = LongTermLink(intercept=0.4473, slope=0.3208, interval=(-0.502, 0.5024))


class Manifest(Struct, frozen=True, kw_only=True):
    """The contents of model.json.

    Attributes:
        extractors: The version of each extractor.
        targets: The data set column that each target was trained on.
        lags: None if the model learned no decay.
        decay: The decay as a function of the score, used where no member predicts it.
        human_scores: Percentiles 0 to 100 of the scores that a row's `percentile` refers to.
        metrics: Measured on held-out items.
        files: The SHA-256 of each graph and vocabulary.
        training_items: The content hashes of the training items.
        scale: For a target that is not a rate, such as d': maps the graphs' outputs, from 0 to 1,
            to the target's units.
    """

    format_version: int = FORMAT_VERSION
    name: str
    recipe: dict[str, Any]
    extractors: dict[str, str]
    targets: dict[Target, str]
    members: list[Member]
    heads: Annotated[list[Head], Meta(min_length=1)]
    lags: LagRange | None
    decay: LinearFunction | None
    long_term_link: LongTermLink
    human_scores: list[float]
    metrics: list[dict[str, Any]]
    files: dict[FileName, str]
    training_items: list[str]
    scale: LinearFunction | UnsetType = UNSET

    @property
    def primary_target(self) -> Target:
        """The target to rank by."""
        return "short_term" if "short_term" in self.targets else "long_term"

    @property
    def custom_target_column(self) -> str | None:
        """The column that the primary target was trained on, unless that is `score`."""
        column = self.targets[self.primary_target]
        return None if column == "score" else column

    def get_head_features(self, head: Head) -> set[str]:
        """Return the names of the features that the members of `head` require."""
        feature_names: set[str] = set()
        for member_index in head.members:
            member = self.members[member_index]
            feature_names.update(member_input.feature for member_input in member.inputs)
        return feature_names

    def list_extractors(self, modality: Modality) -> list[str]:
        return [name for name in self.extractors if EXTRACTORS[name].modality == modality]

    def check_predicts_rates(self) -> None:
        """Raise `UsageError` unless the model predicts hit rates, as reports require."""
        if self.scale:
            raise UsageError(
                f"Model {self.name} does not predict a fraction of viewers, which reports show. "
                "Use it with score, timeline or compare."
            )

    def check_lag(self, lag: float | None) -> None:
        """Raise `UsageError` if `lag` is given and the model cannot predict at it."""
        if lag is None:
            return
        if self.lags is None:
            raise UsageError(f"Model {self.name} learned no decay, so it cannot take a lag.")
        if not self.lags.low <= lag <= self.lags.high:
            raise UsageError(
                f"A lag of {lag:g} is outside the range that this model has seen: "
                f"{self.lags.low:g} to {self.lags.high:g}."
            )


def compute_sha256(data: bytes) -> str:
    """Return the digest of `data`, in the form that `Manifest.files` stores."""
    return hashlib.sha256(data).hexdigest()
