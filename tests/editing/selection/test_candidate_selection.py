"""Properties of the routine that selects thumbnails, teaser clips and shots."""

from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from memorability.editing.selection.appearance import Appearance
from memorability.editing.selection.candidate_selection import (
    SHOT_PASSES,
    TEASER_PASSES,
    THUMBNAIL_PASSES,
    Candidate,
    Defect,
    merge_similar_shots,
    select_candidates,
)

SCENE_COUNT = 6
SHOTS_PER_SCENE = 2


@st.composite
def draw_candidate(draw):
    """A candidate whose item is its scene. The shots of one scene look the same."""
    shot = draw(st.integers(0, SCENE_COUNT * SHOTS_PER_SCENE - 1))
    scene = shot // SHOTS_PER_SCENE
    vector = np.eye(SCENE_COUNT)[scene]
    return Candidate(
        item=scene,
        shot=shot,
        score=draw(st.floats(0, 1)),
        defect=draw(st.sampled_from(Defect)),
        appearance=Appearance(vector, vector),
    )


CANDIDATES = st.lists(draw_candidate(), max_size=20)


@given(candidates=CANDIDATES, passes=st.sampled_from([SHOT_PASSES, THUMBNAIL_PASSES]))
def test_each_scene_gives_its_best_candidate_whatever_its_defects(candidates, passes):
    picks = list(select_candidates(candidates, passes))

    assert sorted(pick.item for pick in picks) == sorted({item.item for item in candidates})
    for pick in picks:
        rivals = [item for item in candidates if item.item == pick.item]
        assert pick.selection_order == min(item.selection_order for item in rivals)


@given(candidates=CANDIDATES)
def test_teaser_gets_every_candidate_with_major_defects_last(candidates):
    picks = list(select_candidates(candidates, TEASER_PASSES))

    assert len(picks) == len(candidates)
    for earlier, later in combinations(picks, 2):
        assert later.defect == Defect.MAJOR or earlier.defect != Defect.MAJOR


@given(candidates=st.lists(draw_candidate(), min_size=1, max_size=20))
def test_required_candidate_comes_first_and_excludes_its_duplicates(candidates):
    required = candidates[-1]

    first_pick, *other_picks = select_candidates(candidates, THUMBNAIL_PASSES, [required])

    assert first_pick is required
    assert required.item not in [pick.item for pick in other_picks]


@given(candidates=CANDIDATES)
def test_shots_of_one_scene_are_merged(candidates):
    merged = merge_similar_shots(candidates)

    for first, second in combinations(merged, 2):
        assert (first.shot == second.shot) == (first.item == second.item)
