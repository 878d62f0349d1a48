"""Embed the phrases of phrases.toml, and store their vectors in the package."""

import numpy as np

from memorability.features.phrases import PHRASE_VECTORS_PATH, load_prompts
from memorability.features.siglip import embed_captions
from memorability.inference.runtime import Runtime
from memorability.storage.atomic import write_atomically


def main():
    runtime = Runtime(thread_count=2)
    arrays = {}
    for group, prompt_by_phrase in load_prompts().items():
        vectors = embed_captions(list(prompt_by_phrase.values()), runtime)
        arrays[f"{group}.names"] = np.array(list(prompt_by_phrase))
        arrays[group] = vectors.astype(np.float16)

    with write_atomically(PHRASE_VECTORS_PATH) as temporary_path:
        np.savez_compressed(temporary_path, **arrays)


if __name__ == "__main__":
    main()
