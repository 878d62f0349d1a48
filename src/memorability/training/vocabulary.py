"""Selecting the terms that a member counts. This is part of fitting, so each fold repeats it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from memorability.features.extractor import Vectors
from memorability.training.examples import Examples
from memorability.training.word_relevance import compute_word_relevance

_MAX_COMMON_TERM_COUNT = 4000
_MIN_DOCUMENT_COUNT = 2
_MAX_TERMS_PER_QUARTILE = 100
_PLACEHOLDER_TERM = ""  # gives an empty vocabulary one column


def select_common_terms(documents: Sequence[Vectors]) -> list[str]:
    """Return the terms with the highest document frequency."""
    document_counts = Counter[str]()
    for document in documents:
        document_counts.update(sorted(set(document.tolist())))  # the order breaks ties
    terms = [
        term
        for term, document_count in document_counts.most_common(_MAX_COMMON_TERM_COUNT)
        if document_count >= _MIN_DOCUMENT_COUNT
    ]
    return terms or [_PLACEHOLDER_TERM]


def select_relevant_terms(documents: Sequence[Vectors], examples: Examples) -> list[str]:
    """Return the most relevant terms of each score quartile, ignoring the validation rows."""
    train_indices = np.flatnonzero(~examples.is_validation)
    train_documents = [documents[index] for index in train_indices.tolist()]

    terms = []
    for quartile in compute_word_relevance(train_documents, examples.labels[train_indices]):
        terms += [entry.word for entry in quartile[:_MAX_TERMS_PER_QUARTILE]]
    return list(dict.fromkeys(terms)) or [_PLACEHOLDER_TERM]


def compute_inverse_document_frequency(term_counts: Vectors) -> Vectors:
    """Return the smoothed IDF of each column of a (document, term) array."""
    document_counts = (term_counts > 0).sum(axis=0)
    return np.asarray(np.log((1 + len(term_counts)) / (1 + document_counts)) + 1, np.float32)
