"""Word vectors from BERT's input embeddings and from a GloVe file."""

import pytest

from memorability.features.extractor import get_extractor
from tests.support.extractors import compute_cosine, run_extractor


@pytest.fixture
def glove_path(tmp_path, monkeypatch):
    path = tmp_path / "glove.txt"
    path.write_text("the 9 9\ndog 1 2\nruns 3 4\n")
    monkeypatch.setenv("MEMORABILITY_GLOVE", str(path))
    return path


def test_bert_vectors_of_related_words_are_similar():
    dog, puppy, bridge = run_extractor("word-vectors-bert", "a dog and a puppy on the bridge")

    assert len(dog) == 100
    assert compute_cosine(dog, puppy) > compute_cosine(dog, bridge) + 0.2


def test_glove_skips_stopwords_and_unknown_words(glove_path):
    assert run_extractor("glove", "The dog zigzags, runs").tolist() == [[1, 2], [3, 4]]


def test_glove_version_depends_on_file_content(glove_path):
    previous_version = get_extractor("glove").version

    glove_path.write_text("dog 0 0\n")

    assert get_extractor("glove").version != previous_version
