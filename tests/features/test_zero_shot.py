"""The shipped phrase vectors, and the zero-shot features that use them."""

import numpy as np
from PIL import ImageFilter

from memorability.features.phrases import load_phrases, load_prompts
from tests.support.clips import load_photo
from tests.support.extractors import run_extractor


def test_shipped_phrase_vectors_match_text_tower():
    for group, prompt_by_phrase in load_prompts().items():
        phrases = load_phrases(group)
        assert phrases.names == list(prompt_by_phrase)

        last_prompt = prompt_by_phrase[phrases.names[-1]]
        [expected_vector] = run_extractor("siglip-text", last_prompt)
        assert np.dot(phrases.vectors[-1], expected_vector) > 0.995


def test_blur_lowers_aesthetic_scores():
    image = load_photo("coffee")
    blurred_image = image.filter(ImageFilter.GaussianBlur(5))
    sharpness_index = load_phrases("good").names.index("a sharp photo")

    scores, blurred_scores = run_extractor("aesthetics-prompts", image, blurred_image)

    assert scores[sharpness_index] > blurred_scores[sharpness_index]
    assert scores.mean() > blurred_scores.mean()


def test_caption_matches_its_location_and_emotion():
    locations = load_phrases("locations").names
    emotions = load_phrases("emotions").names

    [scores] = run_extractor("location-emotion", "A furious man is yelling in a kitchen")

    location_scores, emotion_scores = np.split(scores, [len(locations)])
    top_emotions = [emotions[index] for index in emotion_scores.argsort()[-2:]]
    assert locations[location_scores.argmax()] == "in a kitchen"
    assert "angry" in top_emotions
