"""AREA66's word relevance."""

import math

import numpy as np
import pytest

from memorability.training.word_relevance import compute_word_relevance


def test_word_relevance_matches_paper_formula():
    captions = ["hill hill sky", "sky road", "road dog", "dog cake cake cake"]
    documents = [np.array(caption.split()) for caption in captions]

    lowest_quartile, *_, highest_quartile = compute_word_relevance(documents, np.arange(4.0))

    hill = lowest_quartile[0]
    assert hill.word == "hill"
    assert hill.relevance == pytest.approx(1 / 2 * (1 + math.log(4)))
    assert hill.document_count == 1  # a repeated word counts once for each video

    dog = highest_quartile[1]
    assert dog.word == "dog"
    assert dog.relevance == pytest.approx(1 / 2 * (1 + math.log(2)) / 2)
    assert dog.document_count == 1
