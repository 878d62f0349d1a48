"""The ONNX encoders agree with the reference implementations in transformers."""

import numpy as np
import pytest
import torch
import transformers
from torch.nn.functional import normalize

import memorability
from memorability.features import siglip
from memorability.features.encoder_cache import GRAPH_NAME
from memorability.features.extractor import get_extractor
from memorability.features.pretrained_weights import SIGLIP
from memorability.features.siglip_loader import get_or_build_tower
from memorability.inference.runtime import Runtime
from tests.support.clips import PHOTO_NAMES, load_photo

CAPTIONS = ["A toddler feeds cake to a dog.", "Un été à Tōkyō 夏", "a very " * 60 + "long caption"]


def load_reference_tokenizer(weights):
    return transformers.AutoTokenizer.from_pretrained(weights.repository, revision=weights.revision)


@torch.no_grad()
def compute_reference_image_vectors(images, grid_size):
    model = transformers.SiglipVisionModel.from_pretrained(SIGLIP.fetch_snapshot())
    embeddings = next(module for module in model.modules() if hasattr(module, "patch_embedding"))
    positions = siglip.create_image_inputs(images[0], grid_size)["positions"]
    embeddings.position_ids = torch.tensor(positions[None])

    pixels = np.array([siglip.resize_to_grid(image, grid_size) for image in images])
    pixel_values = torch.tensor(pixels).permute(0, 3, 1, 2) / 127.5 - 1
    return normalize(model(pixel_values).pooler_output).numpy()


@torch.no_grad()
def compute_reference_text_vectors(captions):
    model = transformers.SiglipTextModel.from_pretrained(SIGLIP.fetch_snapshot())
    inputs = load_reference_tokenizer(SIGLIP)(
        [caption.lower() for caption in captions],
        padding="max_length",
        max_length=64,
        truncation=True,
        return_tensors="pt",
    )
    return normalize(model(inputs.input_ids).pooler_output).numpy()


@torch.no_grad()
def compute_reference_sentence_vectors(weights, captions):
    model = transformers.AutoModel.from_pretrained(weights.fetch_snapshot())
    tokenizer = load_reference_tokenizer(weights)
    rows = []
    for caption in captions:
        token_vectors = model(**tokenizer(caption, return_tensors="pt")).last_hidden_state
        rows.append(token_vectors.mean(dim=1))
    return torch.cat(rows).numpy()


def embed_images_in_float32(images, grid_size):
    session = Runtime().create_session(get_or_build_tower("image", quantised=False) / GRAPH_NAME)
    rows = []
    for image in images:
        [vector] = session.run(None, siglip.create_image_inputs(image, grid_size))
        rows.append(vector)
    return np.concatenate(rows)


def predict_scores(feature_name, vectors):
    items = [{feature_name: vector[None]} for vector in vectors]
    return memorability.load_model().predict(items).scores


@pytest.mark.parametrize("grid_size", [siglip.DEFAULT_GRID_SIZE, siglip.FULL_GRID_SIZE])
def test_image_tower_matches_transformers(grid_size):
    images = [load_photo(name) for name in PHOTO_NAMES]
    expected_vectors = compute_reference_image_vectors(images, grid_size)
    expected_scores = predict_scores("siglip", expected_vectors)

    float32_vectors = embed_images_in_float32(images, grid_size)
    int8_vectors = siglip.embed_images(images, Runtime(), grid_size)

    assert float32_vectors == pytest.approx(expected_vectors, abs=1e-4)
    assert np.vecdot(int8_vectors, expected_vectors).min() > 0.99
    assert predict_scores("siglip", int8_vectors) == pytest.approx(expected_scores, abs=0.01)


def test_text_tower_matches_transformers():
    expected_vectors = compute_reference_text_vectors(CAPTIONS)
    expected_scores = predict_scores("siglip-text", expected_vectors)

    vectors = siglip.embed_captions(CAPTIONS, Runtime())

    assert np.vecdot(vectors, expected_vectors).min() > 0.995
    assert predict_scores("siglip-text", vectors) == pytest.approx(expected_scores, abs=0.01)


@pytest.mark.parametrize(("name", "max_relative_error"), [("bert", 1e-3), ("mpnet", 0.08)])
def test_sentence_encoder_matches_transformers(name, max_relative_error):
    extractor = get_extractor(name)
    captions = [*CAPTIONS, "one more " * 100]  # too many tokens for one packed sequence
    expected_vectors = compute_reference_sentence_vectors(extractor.weights, captions)
    if name == "mpnet":
        expected_vectors /= np.linalg.norm(expected_vectors, axis=1, keepdims=True)

    vectors = extractor(captions, Runtime())

    errors = np.linalg.norm(vectors - expected_vectors, axis=1)
    relative_errors = errors / np.linalg.norm(expected_vectors, axis=1)
    assert relative_errors.max() < max_relative_error
