"""Grouping similar items."""

import numpy as np

from memorability.editing.selection.appearance import Appearance
from memorability.study.look_alikes import group_look_alikes


def group_by_angle(*angles_degrees, initial_labels=None):
    """Vectors 25 degrees apart are similar, and those 18 degrees apart are near duplicates."""
    appearances = [
        Appearance(np.array([np.cos(angle), np.sin(angle)]), layout=np.zeros(2))
        for angle in np.radians(angles_degrees)
    ]
    return group_look_alikes(appearances, initial_labels or range(len(appearances)))


def test_chain_of_similar_items_is_not_one_group():
    assert group_by_angle(0, 22, 46, 120).labels == [0, 0, 1, 2]


def test_near_duplicates_share_a_group_of_any_size():
    assert group_by_angle(*range(12)) == ([0] * 12, False)


def test_chain_of_near_duplicates_stops_at_the_size_limit():
    labels, is_size_limited = group_by_angle(*range(0, 200, 10))

    assert 4 <= np.bincount(labels).max() <= 8
    assert is_size_limited


def test_large_group_takes_no_item_that_is_only_similar():
    assert group_by_angle(*[0] * 8, 22) == ([0] * 8 + [1], True)


def test_initial_labels_stay_joined():
    assert group_by_angle(0, 90, 180, initial_labels=[5, 6, 5]).labels == [0, 1, 0]
