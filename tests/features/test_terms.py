"""Splitting captions into terms."""

from tests.support.extractors import run_extractor


def test_stems_exclude_stopwords():
    assert run_extractor("stems", "The dogs are running.").tolist() == ["dog", "run"]


def test_bigrams_stay_within_one_caption():
    assert run_extractor("words", "A dog", "Cat").tolist() == ["a", "dog", "a dog", "cat"]
