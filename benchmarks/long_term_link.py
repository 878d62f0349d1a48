"""Refit TRECVID_LINK, the linear map from short-term to long-term scores.

Usage: python benchmarks/long_term_link.py "TRECVid Data"
"""

import sys

import numpy as np

from memorability.datasets.load_dataset import load_dataset
from memorability.model.interval import fit_error_quantiles


def print_link(dataset_directory):
    dataset = load_dataset(dataset_directory, columns={"score": "scores_raw_short_term"})
    dataset = dataset.scored("long_term")
    short_term = dataset.column("score")
    long_term = dataset.column("long_term")

    slope, intercept = np.polyfit(short_term, long_term, deg=1)
    error_quantiles = fit_error_quantiles(intercept + slope * short_term, long_term)
    print(f"{len(dataset)} videos; means {short_term.mean():.3f} and {long_term.mean():.3f}")
    print(f"Link({intercept:.4f}, {slope:.4f}, {error_quantiles})")


if __name__ == "__main__":
    print_link(sys.argv[1])
