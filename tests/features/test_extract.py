"""Running several extractors on one item."""

from unittest.mock import patch

import numpy as np

from memorability.features.extract import extract_item_features
from memorability.inference.runtime import Runtime
from memorability.media.video import Video
from tests.support.paths import SAMPLE_VIDEO


def extract_sample_features(*names):
    return extract_item_features(SAMPLE_VIDEO, (), names, Runtime()).features


def test_video_is_decoded_once_for_all_extractors():
    expected_colour = extract_sample_features("colour")["colour"]

    with patch.object(
        Video, "get_frames_at", autospec=True, side_effect=Video.get_frames_at
    ) as get_frames_at:
        features = extract_sample_features("siglip", "colour", "blur")

    assert get_frames_at.call_count == 1
    assert np.array_equal(features["colour"], expected_colour)
