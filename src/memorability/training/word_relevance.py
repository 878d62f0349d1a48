"""AREA66's word relevance: how specific a word is to one quartile of the scores."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memorability.features.extractor import Vectors
from memorability.trials.statistics import FloatArray

QUARTILE_COUNT = 4


class WordRelevance(NamedTuple):
    word: str
    relevance: float
    document_count: int  # within the quartile; all the captions of a video are one document


def compute_word_relevance(
    documents: Sequence[Vectors], scores: FloatArray
) -> list[list[WordRelevance]]:
    """Return each quartile's words by descending relevance, with the lowest scores first."""
    quartiles = []
    for document_indices in np.array_split(np.argsort(scores, kind="stable"), QUARTILE_COUNT):
        document_counts = Counter[str]()
        for index in document_indices:
            document_counts.update(set(documents[index].tolist()))
        quartiles.append(document_counts)
    return [_rank_words(document_counts, quartiles) for document_counts in quartiles]


def _rank_words(
    document_counts: Counter[str], quartiles: Sequence[Counter[str]]
) -> list[WordRelevance]:
    """Rank one quartile's words by tf-idf over quartiles, divided by their count in the others."""
    total_count = document_counts.total()
    entries = []
    for word, document_count in document_counts.items():
        occurrences = [quartile[word] for quartile in quartiles if word in quartile]
        idf = 1 + math.log(QUARTILE_COUNT / len(occurrences))
        other_count = sum(occurrences) - document_count
        relevance = document_count / total_count * idf / (other_count + 1)
        entries.append(WordRelevance(word, relevance, document_count))
    return sorted(entries, key=lambda entry: (-entry.relevance, entry.word))
