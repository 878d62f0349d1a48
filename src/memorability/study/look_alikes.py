"""Grouping the items that a participant could mistake for one another."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from memorability.editing.selection.appearance import (
    NEAR_DUPLICATE,
    SIMILAR_TAKE,
    Appearance,
    compare_appearances,
    stack_appearances,
)

_MAX_GROUP_SIZE = 8  # a group of n items needs n times `responses_per_item` participants
_MAX_NEIGHBOUR_COUNT = 64


class LookAlikeGroups(NamedTuple):
    labels: list[int]  # numbered from 0, in order of appearance
    is_size_limited: bool  # whether some look-alikes stayed apart, to keep their groups small


class _SimilarPair(NamedTuple):
    similarity: float
    first: int
    second: int  # above `first`


def group_look_alikes(
    appearances: Sequence[Appearance], initial_labels: Sequence[int]
) -> LookAlikeGroups:
    """Join groups, the most similar first. Equal `initial_labels` are joined already.

    Chains of similar pairs link unrelated items, such as 77 of 2,000 landscapes. So a joined group
    must be small, and similar in every pair. Near duplicates need only one of the two.
    """
    labels = np.array(initial_labels)
    pairs = sorted(_find_similar_pairs(appearances), reverse=True)
    similar_indices = {(pair.first, pair.second) for pair in pairs}
    is_size_limited = False
    for similarity, first, second in pairs:
        if labels[first] == labels[second]:
            continue
        members = np.flatnonzero(labels == labels[first]).tolist()
        other_members = np.flatnonzero(labels == labels[second]).tolist()
        cross_pairs = ((min(pair), max(pair)) for pair in product(members, other_members))
        is_uniform = similar_indices.issuperset(cross_pairs)
        is_small = len(members) + len(other_members) <= _MAX_GROUP_SIZE
        is_near_duplicate = similarity > NEAR_DUPLICATE
        if is_uniform + is_small + is_near_duplicate >= 2:
            labels[other_members] = labels[first]
        elif is_uniform or is_near_duplicate:
            is_size_limited = True

    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels.tolist()))}
    return LookAlikeGroups([numbers[label] for label in labels.tolist()], is_size_limited)


def _find_similar_pairs(appearances: Sequence[Appearance]) -> Iterator[_SimilarPair]:
    stacked_appearances = stack_appearances(appearances)
    for index in range(len(appearances)):
        _, similarities = compare_appearances(stacked_appearances, index)
        similar_indices = np.flatnonzero(similarities[:index] > SIMILAR_TAKE)
        order = np.argsort(-similarities[similar_indices])[:_MAX_NEIGHBOUR_COUNT]
        for other_index in similar_indices[order].tolist():
            yield _SimilarPair(float(similarities[other_index]), other_index, index)
