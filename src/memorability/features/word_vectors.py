"""A vector for each word of the captions, excluding stopwords.

If no word has a vector, the result is one row of zeros.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from memorability.errors import ModelError
from memorability.features.extractor import Vectors
from memorability.features.pretrained_weights import BERT
from memorability.features.terms import extract_content_words
from memorability.features.weights import GloveFile
from memorability.inference.runtime import Runtime

_BERT_COMPONENT_COUNT = 100


def embed_words_with_glove(captions: Sequence[str], _: Runtime) -> Vectors:
    vector_by_word = _load_glove_vectors(GloveFile().fetch_file())
    words = extract_content_words(captions)
    rows = [vector_by_word[word] for word in words if word in vector_by_word]
    if not rows:
        first_vector = next(iter(vector_by_word.values()))
        rows.append(0 * first_vector)
    return np.array(rows)


def embed_words_with_bert(captions: Sequence[str], runtime: Runtime) -> Vectors:
    """Average the tokens of each word, in BERT's input embeddings reduced by whitened PCA."""
    tokenizer, token_vectors = _load_bert_vocabulary(runtime.weights_directory)
    rows = []
    for word in extract_content_words(captions):
        token_ids = tokenizer.encode(word, add_special_tokens=False).ids
        if token_ids:
            rows.append(token_vectors[token_ids].mean(axis=0))
    if not rows:
        rows.append(0 * token_vectors[0])
    return np.array(rows)


@cache
def _load_glove_vectors(path: Path) -> dict[str, Vectors]:
    """Parse GloVe's text format: on each line a word, which may hold spaces, and its numbers."""
    vector_by_word = {}
    with path.open(encoding="utf-8", errors="replace") as file:
        dimension = len(file.readline().split()) - 1
        file.seek(0)

        lines = (line for line in file if line.strip())
        for line_number, line in enumerate(lines, 1):
            word, *values = line.rstrip().rsplit(" ", dimension)
            try:
                # The reshape rejects a line with no values, or with the wrong number of them.
                vector_by_word[word] = np.array(values, np.float32).reshape(max(dimension, 1))
            except ValueError:
                raise ModelError(
                    f"{path}, line {line_number}: expected a word and its vector."
                ) from None

    if not vector_by_word:
        raise ModelError(f"{path} is empty.")
    return vector_by_word


@cache
def _load_bert_vocabulary(weights_directory: str | None) -> tuple[Any, Vectors]:
    """Return the tokenizer, and the reduced vector of each token."""
    from tokenizers import Tokenizer  # requires the train extra

    with safe_open(BERT.fetch_tensors(weights_directory), "np") as file:
        embeddings = file.get_tensor("bert.embeddings.word_embeddings.weight").astype(float)
    embeddings -= embeddings.mean(axis=0)
    token_vectors = _project_with_whitened_pca(embeddings, _BERT_COMPONENT_COUNT)

    tokenizer = Tokenizer.from_file(str(BERT.fetch_file("tokenizer.json", weights_directory)))
    return tokenizer, token_vectors.astype(np.float32)


def _project_with_whitened_pca(centred_rows: np.ndarray, component_count: int) -> np.ndarray:
    eigenvectors = np.linalg.eigh(centred_rows.T @ centred_rows).eigenvectors
    components = eigenvectors[:, ::-1][:, :component_count]  # by decreasing eigenvalue

    # An eigenvector's sign is arbitrary, so fix it to get the same result on every machine.
    largest_entries = components[np.abs(components).argmax(axis=0), range(component_count)]
    components *= np.sign(largest_entries)

    projected = centred_rows @ components
    return np.asarray(projected / projected.std(axis=0))
