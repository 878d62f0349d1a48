"""Grouping rows, and assigning the groups to folds."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from memorability.datasets.folds import assign_folds, group_rows
from tests.support.data_files import load_dataset_from_files


def test_equal_captions_and_groups_are_joined_transitively(tmp_path):
    lines = ["caption,score,group", "A dog,0.5,", "a  dog,0.5,g", "cat,0.5,g"]
    lines += [f"other {index},0.5," for index in range(30)]
    dataset = load_dataset_from_files(tmp_path, {"table.csv": "\n".join(lines)})
    assert group_rows(dataset, ["captions"]).tolist()[:4] == [0, 0, 0, 1]


@given(seed=st.integers(0, 999), fold_count=st.integers(2, 6))
def test_folds_keep_groups_together_and_are_balanced(seed, fold_count):
    rng = np.random.default_rng(seed)
    groups = rng.integers(150, size=300)
    scores = rng.random(150)[groups]

    folds = assign_folds(scores, groups, fold_count, seed)

    assert all(len(set(folds[groups == group])) == 1 for group in np.unique(groups))
    largest_group_size = np.bincount(groups).max()
    assert np.ptp(np.bincount(folds)) <= largest_group_size
    fold_means = [scores[folds == fold].mean() for fold in range(fold_count)]
    assert np.ptp(fold_means) < 0.13
