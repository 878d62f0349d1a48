"""Fixtures that tests in several packages share."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import memorability
from memorability.scoring.analysis_cache import open_store
from tests.support.clips import PHOTO_NAMES, load_photo
from tests.support.paths import REPOSITORY_ROOT

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

# Hundreds of tests start the command, and each would otherwise compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

MEMORABLE_SUBJECTS = ["a baby", "a cake", "a clown", "a puppy", "a pizza", "a dancer"]
FORGETTABLE_SUBJECTS = ["a valley", "a forest", "a lake", "a mountain", "a field", "a coast"]
DATASET_ROW_COUNT = 60
TRAIN_ROW_COUNT = 48


@pytest.fixture(scope="session", autouse=True)
def isolated_cache(tmp_path_factory, worker_id):
    """A new cache that the test processes share, so that each encoder is built once."""
    base_directory = tmp_path_factory.getbasetemp()
    run_directory = base_directory if worker_id == "master" else base_directory.parent
    cache_directory = run_directory / "cache"
    cache_directory.mkdir(exist_ok=True)
    os.environ["MEMORABILITY_CACHE"] = str(cache_directory)
    # Tests that compare two analyses of a file would otherwise compare one with itself.
    os.environ["MEMORABILITY_ANALYSIS_CACHE_MB"] = "0"


@pytest.fixture
def analysis_store_path(tmp_path, monkeypatch):
    """Enable an empty analysis cache, and return its file. The built encoders are still shared."""
    shared_encoder_directory = Path(os.environ["MEMORABILITY_CACHE"], "encoders")
    shared_encoder_directory.mkdir(exist_ok=True)
    cache_directory = tmp_path / "cache"
    cache_directory.mkdir()
    (cache_directory / "encoders").symlink_to(shared_encoder_directory)

    monkeypatch.setenv("MEMORABILITY_CACHE", str(cache_directory))
    monkeypatch.delenv("MEMORABILITY_ANALYSIS_CACHE_MB")
    return open_store().path


@pytest.fixture(scope="session")
def shared_data_directory():
    directory = REPOSITORY_ROOT.parent / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("needs the human-scored data in ../shared/data, which is not redistributed")
    return directory


@pytest.fixture(scope="session")
def photo_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("photos")
    for name in PHOTO_NAMES:
        load_photo(name).save(directory / f"{name}.jpg", quality=92)
    return directory


@pytest.fixture(scope="session")
def synthetic_dataset_path(tmp_path_factory):
    """A table of captioned images, in which odd rows have a face and a high score."""
    directory = tmp_path_factory.mktemp("dataset")
    rng = np.random.default_rng(0)
    forgettable_photo = load_photo("rocket", (400, 300))
    memorable_photo = load_photo("astronaut", (400, 300))

    rows = []
    for index in range(DATASET_ROW_COUNT):
        is_memorable = index % 2 == 1
        left, double_top = rng.integers(0, 100, 2).tolist()
        top = double_top // 2
        photo = memorable_photo if is_memorable else forgettable_photo
        photo.crop((left, top, left + 300, top + 200)).save(directory / f"{index}.jpg")

        subject = rng.choice(MEMORABLE_SUBJECTS if is_memorable else FORGETTABLE_SUBJECTS)
        score = rng.normal(0, 0.02) + (0.9 if is_memorable else 0.65)
        rows.append(
            {
                "id": index,
                "path": f"{index}.jpg",
                "caption": f"{subject} in take {index}",
                "score": score,
                "trials": 90,
                "long_term": score - 0.2,
                "decay": (score - 1) / 100,
                "response_time": 2 - score,
                "split": "train" if index < TRAIN_ROW_COUNT else "dev",
            }
        )

    path = directory / "scores.csv"
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture(scope="session")
def dataset(synthetic_dataset_path):
    """48 training rows and 12 dev rows. Those at odd indices have high scores."""
    return memorability.load_dataset(synthetic_dataset_path)
