"""The one routine that selects thumbnails, a teaser's clips, and shots from many files.

Defects rank a shot lower, and never exclude it. Only similarity to an earlier pick does.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memorability.editing.selection.appearance import (
    NEAR_DUPLICATE,
    SIMILAR_TAKE,
    Appearance,
    compare_appearances,
    stack_appearances,
)

_MAX_DISTINCT_FRAME_COSINE = 0.8  # within one shot, whose layout is always alike


class Defect(IntEnum):
    """How unfit a candidate is. Any candidate without a major defect precedes all that have one."""

    NONE = 0
    SLIGHT = 1
    MINOR = 2
    MAJOR = 3


@dataclass(frozen=True, kw_only=True, eq=False)
class Candidate[Item]:
    """One frame or clip. `shot` is equal for the candidates of one shot of one file."""

    item: Item
    shot: Hashable
    score: float
    defect: Defect
    appearance: Appearance

    @property
    def selection_order(self) -> tuple[Defect, float]:
        return self.defect, -self.score

    @property
    def display_order(self) -> tuple[bool, float]:
        """Sorts by descending score, with any major defect last."""
        return self.defect == Defect.MAJOR, -self.score


class SelectionPass(NamedTuple):
    """What a candidate needs in order to be picked in one pass over the candidates."""

    max_defect: Defect
    max_same_shot_cosine: float  # with an earlier pick from its own shot
    max_other_shot_similarity: float


_ANY = math.inf
_NEW_SHOT_ONLY = -math.inf

SHOT_PASSES = (SelectionPass(Defect.MAJOR, _NEW_SHOT_ONLY, SIMILAR_TAKE),)
THUMBNAIL_PASSES = (
    SelectionPass(Defect.MINOR, _NEW_SHOT_ONLY, SIMILAR_TAKE),
    SelectionPass(Defect.SLIGHT, _MAX_DISTINCT_FRAME_COSINE, SIMILAR_TAKE),
    *SHOT_PASSES,
)
TEASER_PASSES = (  # a teaser must reach its length, and may continue a shot
    SelectionPass(Defect.MINOR, _ANY, NEAR_DUPLICATE),
    SelectionPass(Defect.MINOR, _ANY, _ANY),
    SelectionPass(Defect.MAJOR, _ANY, _ANY),
)


def select_candidates[Item](
    candidates: Sequence[Candidate[Item]],
    passes: Sequence[SelectionPass],
    required: Iterable[Candidate[Item]] = (),
) -> Iterator[Candidate[Item]]:
    """Yield the `required` ones of `candidates`, and then the others from the best down."""
    if not candidates:
        return
    ranked = sorted(candidates, key=lambda candidate: candidate.selection_order)
    tracker = _SimilarityTracker(ranked)
    for candidate in required:
        tracker.add_pick(ranked.index(candidate))
        yield candidate

    for selection_pass in passes:
        for index, candidate in enumerate(ranked):
            is_fit = candidate.defect <= selection_pass.max_defect
            if is_fit and tracker.is_distinct(index, selection_pass):
                tracker.add_pick(index)
                yield candidate


def merge_similar_shots[Item](candidates: Sequence[Candidate[Item]]) -> list[Candidate[Item]]:
    """Treat shots as one if any of their frames are similar, as across a jump cut."""
    appearances = stack_appearances([item.appearance for item in candidates])
    shots = _encode_shots(candidates)
    for index in range(len(candidates)):
        _, similarities = compare_appearances(appearances, index)
        shots[np.isin(shots, shots[similarities > SIMILAR_TAKE])] = shots[index]
    return [replace(item, shot=int(shot)) for item, shot in zip(candidates, shots, strict=True)]


class _SimilarityTracker:
    """Holds each candidate's highest similarity to the picks so far."""

    def __init__(self, candidates: Sequence[Candidate[Any]]) -> None:
        self._appearances = stack_appearances([item.appearance for item in candidates])
        self._shots = _encode_shots(candidates)
        self._is_picked = np.zeros(len(candidates), bool)
        self._same_shot = np.full(len(candidates), -math.inf)
        self._other_shot = np.full(len(candidates), -math.inf)

    def is_distinct(self, index: int, selection_pass: SelectionPass) -> bool:
        return bool(
            not self._is_picked[index]
            and self._same_shot[index] <= selection_pass.max_same_shot_cosine
            and self._other_shot[index] <= selection_pass.max_other_shot_similarity
        )

    def add_pick(self, index: int) -> None:
        cosines, similarities = compare_appearances(self._appearances, index)
        is_same_shot = self._shots == self._shots[index]
        np.maximum(self._same_shot, cosines, out=self._same_shot, where=is_same_shot)
        np.maximum(self._other_shot, similarities, out=self._other_shot, where=~is_same_shot)
        self._is_picked[index] = True


def _encode_shots(candidates: Sequence[Candidate[Any]]) -> NDArray[np.intp]:
    codes = {item.shot: index for index, item in enumerate(candidates)}
    return np.array([codes[item.shot] for item in candidates], np.intp)
