"""The lags and the balance of the planned sequences."""

import re
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from memorability.errors import DataError, UsageError
from memorability.study.design import ItemSupply, StudyDesign, check_design, plan_game
from memorability.study.sequences import generate_sequences


@st.composite
def draw_studies(draw):
    """Return a design that `create_study` accepts, with the groups of its items and fillers."""
    min_lag = draw(st.integers(1, 30))
    design = StudyDesign(
        responses_per_item=draw(st.integers(1, 6)),
        duration_minutes=draw(st.floats(5, 10)),
        lags=(min_lag, min_lag + draw(st.sampled_from([0, 1, 20, 200]))),
        long_term=draw(st.booleans()),
        seed=draw(st.integers(0, 1000)),
    )
    group_sizes = draw(st.lists(st.sampled_from([1, 1, 1, 2, 5]), min_size=2, max_size=60))
    item_groups = [group for group, size in enumerate(group_sizes) for _ in range(size)]
    # The first filler looks like an item.
    filler_groups = [0, *range(100, 100 + draw(st.integers(30, 150)))]
    try:
        plan = plan_game(design, get_supply(item_groups, filler_groups))
    except DataError:
        reject()
    return design, plan, item_groups, filler_groups


def get_supply(item_groups, filler_groups=()):
    group_count = len({*item_groups, *filler_groups})
    return ItemSupply(len(item_groups), group_count, max(Counter(item_groups).values()))


def generate_for_distinct_items(item_count, **design_fields):
    design = StudyDesign(**design_fields)
    plan = plan_game(design, ItemSupply(item_count, item_count))
    return list(generate_sequences(design, plan, range(item_count), []))


@given(draw_studies())
def test_every_sequence_follows_the_plan(study):
    design, plan, item_groups, filler_groups = study
    groups = item_groups + filler_groups
    min_lag, max_lag = design.lags

    for sequence in generate_sequences(*study):
        assert [(trial.visit, trial.position) for trial in sequence] == [
            (visit_number, position)
            for visit_number, visit in enumerate(plan.visits, 1)
            for position in range(visit.trial_count)
        ]
        showings_by_item = defaultdict(list)
        for trial in sequence:
            showings_by_item[trial.item].append(trial)
        assert len({groups[item] for item in showings_by_item}) == len(showings_by_item)

        for first, *repeats in showings_by_item.values():
            if not repeats:
                assert first.role == "filler"
                continue
            [repeat] = repeats
            assert (repeat.first_visit, repeat.first_position) == (first.visit, first.position)
            lag = repeat.position - first.position - 1
            if repeat.role == "vigilance":
                block_length = plan.visits[repeat.visit - 1].block_length
                assert (first.role, first.visit) == ("filler", repeat.visit)
                assert 1 <= lag <= 4
                assert first.position // block_length == repeat.position // block_length
            elif repeat.visit == 1:
                assert (first.role, repeat.role) == ("first", "repeat")
                assert min_lag <= lag <= max_lag
            else:
                assert (first.visit, first.role, repeat.role) == (1, "filler", "repeat")


@given(draw_studies())
def test_items_get_equal_responses_and_fillers_none(study):
    design, plan, item_groups, _ = study
    repeat_counts = np.zeros((len(plan.visits), len(item_groups)), int)

    for sequence in generate_sequences(*study):
        for trial in sequence:
            if trial.role == "repeat":
                repeat_counts[trial.visit - 1, trial.item] += 1
        assert np.ptp(repeat_counts, axis=1).max() <= 2  # so a study can stop at any time

    assert repeat_counts.min() == design.responses_per_item
    assert repeat_counts.max() <= design.responses_per_item + 1


@pytest.mark.parametrize("item_count", [30, 150])
def test_items_get_a_like_spread_of_lags(item_count):
    lags_by_item = defaultdict(list)
    filler_items = set()
    for sequence in generate_for_distinct_items(item_count, responses_per_item=40):
        for trial in sequence:
            if trial.role == "repeat":
                lags_by_item[trial.item].append(trial.position - trial.first_position - 1)
            elif trial.role == "filler":
                filler_items.add(trial.item)

    lag_sd = np.concatenate(list(lags_by_item.values())).std()
    random_sd_of_means = lag_sd / np.sqrt(40)
    assert np.std([np.mean(lags) for lags in lags_by_item.values()]) < random_sd_of_means / 2
    assert [np.std(lags) for lags in lags_by_item.values()] == pytest.approx(
        [lag_sd] * item_count, rel=0.25
    )
    assert filler_items == set(range(item_count))


def test_seed_determines_sequences():
    sequences = [
        generate_for_distinct_items(40, responses_per_item=2, seed=seed) for seed in (1, 1, 2)
    ]

    assert sequences[0] == sequences[1] != sequences[2]


@given(st.integers(2, 12), st.integers(5, 40), st.booleans())
def test_suggested_filler_counts_are_enough(item_count, min_lag, long_term):
    design = StudyDesign(lags=(min_lag, 200), long_term=long_term)
    with pytest.raises(DataError) as error:
        plan_game(design, ItemSupply(item_count, item_count))
    min_count, full_count = map(
        int, re.search(r"at least (\d+) .* or (\d+) for", str(error.value)).groups()
    )

    assert plan_game(design, ItemSupply(item_count, item_count + min_count)).lags[1] >= 2 * min_lag
    full_plan = plan_game(design, ItemSupply(item_count, item_count + full_count))
    assert full_plan.visits[0].trial_count == design.trial_count


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        ({"lags": (20, 9)}, "lags"),
        ({"lags": (0, 9)}, "lags"),
        ({"lags": "9-200"}, "wrong type"),
        ({"responses_per_item": 0}, "responses_per_item"),
        ({"item_seconds": float("nan")}, "item_seconds"),
        ({"duration_minutes": 1}, "duration_minutes=1.4"),
        ({"duration_minutes": 60, "item_seconds": 0.1}, "limit of 3,000"),
    ],
)
def test_invalid_design_is_refused(fields, expected_message):
    with pytest.raises(UsageError, match=expected_message):
        check_design(StudyDesign(**fields))


def test_design_takes_numpy_values_and_lists():
    assert check_design(StudyDesign(seed=np.int64(3), lags=[9, 20])) == StudyDesign(
        seed=3, lags=(9, 20)
    )
