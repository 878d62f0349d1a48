"""Splitting captions into terms: words, bigrams and stems."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from memorability.features.extractor import Vectors
from memorability.inference.runtime import Runtime

_WORD_PATTERN = re.compile(r"[^\W_]{1,40}")  # up to 40 letters or digits
_STOPWORDS = frozenset(
    """a about after again all also am an and another any are as at be been before being both but
    by can could did do does doing during each for from had has have having he her here hers herself
    him himself his how i if in into is it its itself just me more most my no nor not of off on once
    only onto or other our out own s same she should so some such t than that the their them
    themselves then there these they this those through to too until up very was we were what when
    where which while who whom why will with would you your""".split()
)


def extract_content_words(captions: Sequence[str]) -> list[str]:
    """Return the words of all the captions, excluding stopwords."""
    content_words = []
    for caption in captions:
        content_words += [word for word in _split_words(caption) if word not in _STOPWORDS]
    return content_words


def extract_unigrams_and_bigrams(captions: Sequence[str], _: Runtime | None = None) -> Vectors:
    """Return the words of each caption, followed by its pairs of adjacent words."""
    terms = []
    for caption in captions:
        words = _split_words(caption)
        terms += words
        terms += [f"{first} {second}" for first, second in pairwise(words)]
    return np.array(terms, str)


def extract_stems(captions: Sequence[str], _: Runtime | None = None) -> Vectors:
    """Return the English Snowball stem of each word, excluding stopwords."""
    return np.array([_stem_word(word) for word in extract_content_words(captions)], str)


def _split_words(caption: str) -> list[str]:
    return _WORD_PATTERN.findall(caption.casefold())


@cache
def _stem_word(word: str) -> str:
    from snowballstemmer import stemmer  # requires the train extra

    return str(stemmer("english").stemWord(word))
