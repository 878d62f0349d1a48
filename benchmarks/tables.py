"""Synthetic tables of realistic size, for timing. Their scores have no meaning."""

from contextlib import closing

import numpy as np
import polars as pl
from harness import WORK_DIRECTORY

from memorability.features.feature_cache import FeatureCache, compute_text_hash
from memorability.features.siglip_dimensions import HIDDEN_SIZE
from memorability.storage.paths import compute_file_hash

# A caption is one phrase from each group, in this order.
_PHRASE_GROUPS = {
    "subject": "A young woman|An old man|Two children|A brown dog|A chef|Several workers|A baby|A cyclist",
    "appearance": "in a red coat|with a big hat|wearing glasses|in muddy boots|with long hair|in a uniform",
    "action": "slowly walks|dances|jumps up and down|is eating|sits quietly|waves|is painting|runs",
    "setting": "on a busy street|in a small kitchen|by a lake|at a party|on a stage|in the snow|in a shop",
    "circumstance": "while it rains|at night|as others watch|in bright sunshine|and then stops|as music plays",
    "landmark": "near a car|by a wooden table|under a tree|beside a window|next to a wall|behind a fence",
}
_FRAMES_PER_VIDEO = 3
_LATENT_DIMENSION = 32
_TRIALS_PER_SCORE = 90
_TRIALS_PER_VIDEO = 100
_TRIALS_PER_PARTICIPANT = 200


def write_score_table(row_count, caption_count=1, distinct_count=None):
    """Write a score table with `captions` caption columns, unless it exists, and return its path.

    With `distinct`, the captions repeat after that many rows, so that fewer need encoding.
    """
    path = WORK_DIRECTORY / f"scores-{row_count}-{caption_count}-{distinct_count}.csv"
    if path.exists():
        return path

    rng = np.random.default_rng(0)
    phrases = {
        name: rng.choice(choices.split("|"), (caption_count, distinct_count or row_count))
        for name, choices in _PHRASE_GROUPS.items()
    }
    columns = {}
    for index in range(caption_count):
        phrase_columns = [group[index] for group in phrases.values()]
        texts = [" ".join(parts) for parts in zip(*phrase_columns, strict=True)]
        columns[f"caption_{index}"] = np.resize(texts, row_count)

    # The signal for a model to learn: the fraction of a row's captions that mention dancing.
    dance_fraction = np.resize((phrases["action"] == "dances").mean(axis=0), row_count)
    columns["id"] = np.arange(row_count)
    columns["score"] = rng.uniform(0.6, 0.8, row_count) + 0.2 * dance_fraction
    columns["trials"] = np.full(row_count, _TRIALS_PER_SCORE)
    columns["brightness"] = rng.random(row_count) + dance_fraction
    pl.DataFrame(columns).write_csv(path)
    return path


def write_cached_table(row_count):
    """Write a table of distinct videos and captions, unless it exists, and return its path.

    The videos are placeholders. Synthetic vectors for them and for the captions are written to the
    feature cache, which therefore must not be the user's own.
    """
    path = WORK_DIRECTORY / f"cached-{row_count}.csv"
    if path.exists():
        return path

    directory = WORK_DIRECTORY / "placeholders"
    directory.mkdir(exist_ok=True)
    rng = np.random.default_rng(0)
    loadings = rng.standard_normal((_LATENT_DIMENSION, HIDDEN_SIZE), np.float32)

    rows = []
    with closing(FeatureCache()) as cache:
        for index in range(row_count):
            video_path = directory / f"{index}.mp4"
            video_path.write_text(str(index))
            caption = f"Scene {index}"
            latent = rng.standard_normal(_LATENT_DIMENSION, np.float32)
            vectors = rng.standard_normal((1 + _FRAMES_PER_VIDEO, HIDDEN_SIZE), np.float32)
            vectors += latent @ loadings
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            cache.write_vectors("siglip-text", compute_text_hash([caption]), vectors[:1])
            cache.write_vectors("siglip", compute_file_hash(video_path), vectors[1:])
            score = rng.uniform(0.6, 0.8) + 0.1 * np.tanh(latent[0])
            rows.append({"path": str(video_path), "caption": caption, "score": score})

    pl.DataFrame(rows).write_csv(path)
    return path


def write_trial_log(row_count):
    """Write a trial log in MediaEval 2020's layout, unless it exists, and return its path."""
    path = WORK_DIRECTORY / f"log-{row_count}.csv"
    if path.exists():
        return path

    rng = np.random.default_rng(0)
    first_positions = rng.integers(1, 50, row_count)
    lags = rng.integers(9, 200, row_count)
    is_hit = rng.random(row_count) < 0.9 - lags / 1000
    video_ids = rng.integers(row_count // _TRIALS_PER_VIDEO, size=row_count)
    columns = {
        "video_id": video_ids,
        "video_url": [f"clips/{video_id}.mp4" for video_id in video_ids],
        "user_id": rng.integers(row_count // _TRIALS_PER_PARTICIPANT, size=row_count),
        "correct": is_hit.astype(int),
        "rt": np.where(is_hit, rng.integers(400, 3000, row_count), -1),
        "video_position_first": first_positions,
        "video_position_second": first_positions + lags,
    }
    pl.DataFrame(columns).write_csv(path)
    return path
