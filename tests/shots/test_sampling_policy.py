"""Choosing sample times from a duration."""

from hypothesis import given
from hypothesis import strategies as st

from memorability.shots.sampling_policy import draw_stratified_times


@given(duration_s=st.floats(1, 86_400), sample_count=st.integers(1, 300), seed=st.integers(0, 9))
def test_each_stratum_has_one_sample(duration_s, sample_count, seed):
    times_s = draw_stratified_times(duration_s, sample_count, seed)

    stratum_indices = [int(time_s / duration_s * sample_count) for time_s in times_s]
    assert stratum_indices == list(range(sample_count))
