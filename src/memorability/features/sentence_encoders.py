"""Caption vectors from BERT and MPNet, without torch: the mean of the last layer's tokens.

An item's captions are packed into one sequence, with a mask that keeps attention within each
caption, so no computation is spent on padding.
"""

import shutil
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from memorability.features.encoder_cache import GRAPH_NAME, get_or_build_encoder
from memorability.features.extractor import Vectors
from memorability.features.sentence_graph import (
    BERT_SPEC,
    HIDDEN_SIZE,
    MAX_TOKENS,
    MPNET_SPEC,
    EncoderSpec,
    build_sentence_graph,
)
from memorability.inference.graph_builder import write_graph
from memorability.inference.runtime import Runtime

type _TokenIds = list[int]  # of one caption

_CACHE_VERSION = 2  # increment it with any change to the graph
_TOKENIZER_NAME = "tokenizer.json"
_MASKED_LOGIT = -1e9


def embed_with_bert(captions: Sequence[str], runtime: Runtime) -> Vectors:
    return _embed_captions(BERT_SPEC, captions, runtime)


def embed_with_mpnet(captions: Sequence[str], runtime: Runtime) -> Vectors:
    return _embed_captions(MPNET_SPEC, captions, runtime)


def _embed_captions(spec: EncoderSpec, captions: Sequence[str], runtime: Runtime) -> Vectors:
    tokenizer, session = _load_encoder(spec, runtime)
    tokenized_captions = [tokenizer.encode(caption).ids for caption in captions]

    rows = []
    for pack in _pack_captions(tokenized_captions):
        rows += _embed_pack(session, pack, spec.first_position)

    vectors = np.array(rows, np.float32).reshape(-1, HIDDEN_SIZE)
    if spec.is_normalised:
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def _pack_captions(tokenized_captions: list[_TokenIds]) -> Iterator[list[_TokenIds]]:
    """Group consecutive captions into sequences of at most `MAX_TOKENS` tokens."""
    pack: list[_TokenIds] = []
    for token_ids in tokenized_captions:
        if pack and sum(map(len, pack)) + len(token_ids) > MAX_TOKENS:
            yield pack
            pack = []
        pack.append(token_ids)
    if pack:
        yield pack


def _embed_pack(session: Any, pack: list[_TokenIds], first_position: int) -> list[Vectors]:
    """Run one packed sequence, and return the mean token vector of each caption."""
    token_counts = [len(token_ids) for token_ids in pack]
    caption_indices = np.repeat(np.arange(len(pack)), token_counts)
    positions = np.concatenate([np.arange(token_count) for token_count in token_counts])
    is_same_caption = caption_indices == caption_indices[:, None]

    inputs = {
        "ids": np.concatenate(pack)[None],
        "positions": positions + first_position,
        "distances": (positions - positions[:, None]) + MAX_TOKENS,
        "mask": np.where(is_same_caption, 0, _MASKED_LOGIT).astype(np.float32),
    }
    [[token_vectors]] = session.run(None, inputs)
    return [token_vectors[caption_indices == index].mean(axis=0) for index in range(len(pack))]


@cache
def _load_encoder(spec: EncoderSpec, runtime: Runtime) -> tuple[Any, Any]:
    """Return the tokenizer and the inference session."""
    name = f"{Path(spec.weights.repository).name}-v{_CACHE_VERSION}"
    write_files = partial(_write_encoder_files, spec, runtime.weights_directory)
    directory = get_or_build_encoder(name, write_files)

    tokenizer = Tokenizer.from_file(str(directory / _TOKENIZER_NAME))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    return tokenizer, runtime.create_session(directory / GRAPH_NAME)


def _write_encoder_files(
    spec: EncoderSpec, weights_directory: str | None, output_directory: Path
) -> None:
    tensors = load_file(spec.weights.fetch_tensors(weights_directory))
    build_graph = partial(build_sentence_graph, spec=spec, tensors=tensors)
    write_graph(output_directory / GRAPH_NAME, build_graph)

    tokenizer_path = spec.weights.fetch_file(_TOKENIZER_NAME, weights_directory)
    shutil.copyfile(tokenizer_path, output_directory / _TOKENIZER_NAME)
