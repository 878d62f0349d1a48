"""Embedding frames and captions as unit vectors in one space with SigLIP 2, without torch."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from memorability.features.extractor import Vectors
from memorability.features.siglip_dimensions import (
    HIDDEN_SIZE,
    PATCH_SIZE_PX,
    TEXT_TOKEN_COUNT,
    TOKEN_EMBEDDING_DTYPE,
)
from memorability.features.siglip_loader import load_vocabulary, start_loading_tower
from memorability.inference.runtime import Runtime

# Patches per side. SigLIP was trained on the full grid, which costs 2.4 times as much.
DEFAULT_GRID_SIZE = 9
FULL_GRID_SIZE = 14

_MAX_CACHED_CAPTIONS = 1024  # one caption may be used by many files, or by several extractors


def embed_images(
    images: Sequence[Image.Image], runtime: Runtime, grid_size: int = DEFAULT_GRID_SIZE
) -> Vectors:
    """Return a unit vector for each image."""
    session_future = start_loading_tower("image", runtime)
    rows = []
    for image in images:  # unbatched, so that a result cannot depend on the other images
        [vector] = session_future.result().run(None, create_image_inputs(image, grid_size))
        rows.append(vector)
    return _stack_rows(rows)


def embed_full_grid_images(images: Sequence[Image.Image], runtime: Runtime) -> Vectors:
    return embed_images(images, runtime, FULL_GRID_SIZE)


def embed_mirrored_images(images: Sequence[Image.Image], runtime: Runtime) -> Vectors:
    return embed_images([ImageOps.mirror(image) for image in images], runtime)


def embed_regions(image: Image.Image, region_weights: np.ndarray, runtime: Runtime) -> Vectors:
    """Embed `image` once per region, in one pass through the tower.

    A region is a row of positive weights, which multiply the pooling attention to each patch of
    the full grid.
    """
    inputs = create_image_inputs(image, FULL_GRID_SIZE)
    inputs["bias"] = np.log(region_weights, dtype=np.float32)
    [vectors] = start_loading_tower("image", runtime).result().run(None, inputs)
    return np.asarray(vectors)


def embed_captions(captions: Sequence[str], runtime: Runtime) -> Vectors:
    """Return a unit vector for each caption."""
    start_loading_tower("text", runtime)  # even without captions, for `Extractor.load`
    return _stack_rows([_embed_caption(caption, runtime) for caption in captions])


def resize_to_grid(image: Image.Image, grid_size: int) -> np.ndarray:
    """Return the pixels of `image`, resized to a square of `grid_size` patches per side."""
    size_px = grid_size * PATCH_SIZE_PX
    return np.asarray(image.resize((size_px, size_px), Image.Resampling.BICUBIC))


def create_image_inputs(image: Image.Image, grid_size: int) -> dict[str, np.ndarray]:
    """Return the image tower's inputs, by name."""
    pixels = resize_to_grid(image, grid_size)
    patches = pixels.reshape(grid_size, PATCH_SIZE_PX, grid_size, -1).swapaxes(1, 2)
    patch_count = grid_size**2

    # A smaller grid uses the nearest trained positions, because interpolation loses accuracy.
    nearest_indices = np.linspace(0, FULL_GRID_SIZE - 1, grid_size).round().astype(np.int64)
    positions = nearest_indices[:, None] * FULL_GRID_SIZE + nearest_indices
    return {
        "patches": patches.reshape(1, patch_count, -1),
        "positions": positions.ravel(),
        "bias": np.zeros((1, patch_count), np.float32),
    }


def _stack_rows(rows: list[Vectors]) -> Vectors:
    return np.array(rows, np.float32).reshape(-1, HIDDEN_SIZE)


@lru_cache(maxsize=_MAX_CACHED_CAPTIONS)
def _embed_caption(caption: str, runtime: Runtime) -> Vectors:
    vocabulary = load_vocabulary(runtime)
    token_ids = _tokenize_caption(caption, vocabulary.tokenizer)
    token_embeddings = _read_token_embeddings(vocabulary.embeddings_path, token_ids)

    session = start_loading_tower("text", runtime).result()
    [vector] = session.run(None, {"x": token_embeddings[None]})
    return np.asarray(vector)


def _tokenize_caption(caption: str, tokenizer: Any) -> list[int]:
    """Return `TEXT_TOKEN_COUNT` ids: the truncated caption, the end token, and padding."""
    text = caption.lower().encode(errors="replace")
    token_ids: list[int] = tokenizer.encode(text)[: TEXT_TOKEN_COUNT - 1]
    token_ids.append(tokenizer.eos_id())
    return token_ids + [tokenizer.pad_id()] * (TEXT_TOKEN_COUNT - len(token_ids))


def _read_token_embeddings(path: Path, token_ids: list[int]) -> Vectors:
    """Read single rows, because memory-mapping would make most of the 400 MB file resident."""
    row_bytes = HIDDEN_SIZE * TOKEN_EMBEDDING_DTYPE.itemsize
    row_by_id = {
        token_id: np.fromfile(path, TOKEN_EMBEDDING_DTYPE, HIDDEN_SIZE, offset=token_id * row_bytes)
        for token_id in set(token_ids)
    }
    return np.array([row_by_id[token_id] for token_id in token_ids], np.float32)
