"""Predicting cuts from packet sizes."""

import memorability
from memorability.media.video import Video
from tests.support.clips import encode_video, make_pan_frames

FIXED_GOP_OPTIONS = "-g 25 -bf 2 -b_strategy 0 -sc_threshold 0".split()


def test_unmarked_cuts_are_decoded_once(tmp_path, monkeypatch):
    frames = []
    for name, frame_count in [("coffee", 32), ("astronaut", 29), ("chelsea", 30)]:
        frames += make_pan_frames(name, frame_count)
    path = encode_video(tmp_path / "edit.mp4", frames, *FIXED_GOP_OPTIONS)

    with monkeypatch.context() as patch:
        patch.setattr(Video, "estimate_inexact_cuts", lambda _: [])
        two_pass_row = memorability.score(path)

    monkeypatch.setattr(Video, "get_frames_at", None)  # a second pass would fail
    assert memorability.score(path) == two_pass_row
