"""Running one extractor, and comparing its vectors."""

import numpy as np

from memorability.features.extractor import get_extractor
from memorability.inference.runtime import Runtime


def run_extractor(name, *inputs):
    return get_extractor(name)(inputs, Runtime(thread_count=2))


def compute_cosine(first, second):
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)
