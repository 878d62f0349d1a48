"""Fixed phrases for zero-shot classification.

Their SigLIP vectors ship in the package, so using them does not load the text tower.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from memorability.features.extractor import Vectors

PHRASES_PATH = Path(__file__).with_name("phrases.toml")
PHRASE_VECTORS_PATH = PHRASES_PATH.with_suffix(".npz")  # written by scripts/embed_phrases.py


class PhraseGroup(NamedTuple):
    """The phrases of one table in phrases.toml, and a unit vector for each."""

    names: list[str]
    vectors: Vectors


@cache
def load_phrases(group: str) -> PhraseGroup:
    with np.load(PHRASE_VECTORS_PATH) as arrays:
        return PhraseGroup(
            names=arrays[f"{group}.names"].tolist(), vectors=arrays[group].astype(np.float32)
        )


def load_prompts() -> dict[str, dict[str, str]]:
    """Return, for each group, the text to embed for each phrase: its filled-in template."""
    prompts = {}
    for group, table in tomllib.loads(PHRASES_PATH.read_text("utf-8")).items():
        template = table.get("template", "{}")
        prompts[group] = {phrase: template.format(phrase) for phrase in table["phrases"]}
    return prompts
