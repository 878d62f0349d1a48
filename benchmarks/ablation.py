"""The effect of each ingredient of the default model's frames member on accuracy and invariance.

Usage: ablation.py MEMCAT LNSIM BOLD_MOMENTS THINGS_TABLE THINGS_IMAGES CLIP_DIRECTORY

The first three arguments are directories from `memorability download`, and the clips are those of
invariance.py. Only the tuning half of THINGS is read. No model is written.
"""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

import accuracy
import invariance
import numpy as np
from harness import print_table

import memorability
from memorability.datasets.dataset import Dataset
from memorability.datasets.folds import assign_folds, group_rows
from memorability.execution.cores import count_usable_cores
from memorability.features.extractor import get_extractor
from memorability.inference.runtime import Runtime
from memorability.training.metrics import bootstrap_metrics
from memorability.trials.statistics import compute_confidence_interval, compute_spearman

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
import build_models
from build_models import SHIPPED_HYPERPARAMETERS, RegressionSet

EXTRACTOR_NAME = build_models.FRAME_EXTRACTORS["default"]
TUNING_SET_NAMES = ("MemCat", "LNSIM", "THINGS")
FOLD_COUNT = 5
FLOAT32_PHOTO_COUNT = 300  # from each tuning set


def create_variant(memcat=None, lnsim=None, bold_moments=None, **penalties):
    """Return the shipped hyperparameters, with the given set weights and `penalties` replaced."""
    dataset_weights = dict(SHIPPED_HYPERPARAMETERS.dataset_weights)
    for name, weight in (("MemCat", memcat), ("LNSIM", lnsim), ("BOLD Moments", bold_moments)):
        if weight is not None:
            dataset_weights[name] = weight
    return SHIPPED_HYPERPARAMETERS._replace(dataset_weights=dataset_weights, **penalties)


BASELINE_NAME = "Shipped"
VARIANTS = {
    BASELINE_NAME: SHIPPED_HYPERPARAMETERS,
    "No overlay penalty": create_variant(overlay_penalty=0),
    "No overlay penalty, ridge penalty 0.005": create_variant(
        overlay_penalty=0, ridge_penalty=0.005
    ),
    "Overlay penalty 0.5": create_variant(overlay_penalty=0.5),
    "Ridge penalty 0.001": create_variant(ridge_penalty=0.001),
    "Ridge penalty 0.005": create_variant(ridge_penalty=0.005),
    "Equal set weights": create_variant(memcat=1),
    "BOLD Moments at half weight": create_variant(bold_moments=0.5),
    "No BOLD Moments": create_variant(bold_moments=0),
    "No LNSIM": create_variant(lnsim=0),
    "MemCat alone": create_variant(lnsim=0, bold_moments=0),
    "MemCat alone, no overlay penalty": create_variant(lnsim=0, bold_moments=0, overlay_penalty=0),
}


class AblationData(NamedTuple):
    """The dictionaries are keyed by data set name, and include THINGS."""

    datasets: dict[str, Dataset]
    regression_sets: dict[str, RegressionSet]
    groups: dict[str, np.ndarray]  # rows of one group are resampled together, and share a fold
    overlay_shifts: np.ndarray


class Estimate(NamedTuple):
    value: float
    resamples: np.ndarray


def load_ablation_data(memcat, lnsim, bold_moments, things):
    regression_sets = build_models.create_regression_sets(
        memcat, lnsim, bold_moments, EXTRACTOR_NAME
    )
    regression_sets["THINGS"] = RegressionSet.from_dataset(things, EXTRACTOR_NAME)
    return AblationData(
        datasets={"MemCat": memcat, "LNSIM": lnsim, "BOLD Moments": bold_moments, "THINGS": things},
        regression_sets=regression_sets,
        groups={
            "MemCat": group_rows(memcat, ["video"]),
            "LNSIM": group_rows(lnsim, ["video"]),
            "BOLD Moments": group_rows(bold_moments, ["captions"]),
            "THINGS": np.array([accuracy.get_concept(record) for record in things.records]),
        },
        overlay_shifts=build_models.compute_overlay_shifts([memcat, lnsim], EXTRACTOR_NAME),
    )


def select_training_sets(data, hyperparameters, held_out_name=None):
    return {
        name: data.regression_sets[name]
        for name, weight in hyperparameters.dataset_weights.items()
        if weight > 0 and name != held_out_name
    }


def fit_calibrated_weights(data, hyperparameters):
    training_sets = select_training_sets(data, hyperparameters)
    weights = build_models.fit_frame_weights(training_sets, data.overlay_shifts, hyperparameters)
    weights, _ = build_models.calibrate_weights(weights, data.regression_sets["MemCat"].embeddings)
    return weights


def fit_held_out_weights(data, hyperparameters, set_name):
    """Return the weights that are fitted without `set_name`, or None if no training set remains."""
    training_sets = select_training_sets(data, hyperparameters, set_name)
    if not training_sets:
        return None
    return build_models.fit_frame_weights(training_sets, data.overlay_shifts, hyperparameters)


def predict_held_out_set(data, hyperparameters, set_name):
    weights = fit_held_out_weights(data, hyperparameters, set_name)
    return None if weights is None else data.regression_sets[set_name].embeddings @ weights


def predict_out_of_fold(data, hyperparameters, set_name):
    """Predict each fold of `set_name` from its other folds and the other training sets."""
    embeddings, scores = data.regression_sets[set_name]
    folds = assign_folds(scores, data.groups[set_name], FOLD_COUNT, seed=0)
    training_sets = select_training_sets(data, hyperparameters)

    predictions = np.empty(len(scores))
    for fold in range(FOLD_COUNT):
        is_test = folds == fold
        if set_name in training_sets:
            training_sets[set_name] = RegressionSet(embeddings[~is_test], scores[~is_test])
        weights = build_models.fit_frame_weights(
            training_sets, data.overlay_shifts, hyperparameters
        )
        # The regression has no intercept, so folds are comparable only after centring.
        predictions[is_test] = (embeddings[is_test] - embeddings[~is_test].mean(axis=0)) @ weights
    return predictions


def estimate_spearman(predicted, actual, groups):
    resamples = bootstrap_metrics(predicted, actual, groups)["spearman"]
    return Estimate(compute_spearman(predicted, actual), resamples)


def format_difference(estimate, baseline):
    """Format `estimate` minus `baseline`, with the 95% interval of their paired resamples."""
    low, high = compute_confidence_interval(estimate.resamples - baseline.resamples)
    return f"{estimate.value - baseline.value:+.3f} ({low:+.3f} to {high:+.3f})"


def iter_accuracy_rows(data, set_names, predict_set):
    """Yield the baseline's Spearman on each set, and then each variant's difference from it."""
    baselines = {}
    for variant_name, hyperparameters in VARIANTS.items():
        row = [variant_name]
        for set_name in set_names:
            predicted = predict_set(data, hyperparameters, set_name)
            if predicted is None:
                row.append("No training set")
                continue

            actual = data.regression_sets[set_name].scores
            estimate = estimate_spearman(predicted, actual, data.groups[set_name])
            if variant_name == BASELINE_NAME:
                baselines[set_name] = estimate
                row.append(f"{estimate.value:.3f}")
            else:
                row.append(format_difference(estimate, baselines[set_name]))
        yield row


def iter_invariance_rows(data, images):
    """Yield each variant's mean absolute change in score under each perturbation."""
    extractor = get_extractor(EXTRACTOR_NAME)
    runtime = Runtime(thread_count=count_usable_cores())
    embeddings = extractor(images, runtime)
    shifts = [
        extractor(perturbed_images, runtime) - embeddings
        for _, perturbed_images in invariance.iter_perturbed_images(images)
    ]

    for variant_name, hyperparameters in VARIANTS.items():
        score_changes = np.array(shifts) @ fit_calibrated_weights(data, hyperparameters)
        mean_changes = np.abs(score_changes).mean(axis=1)
        yield [variant_name, *(f"{change:.4f}" for change in mean_changes)]


def iter_quantisation_rows(data):
    """Yield the effect of float32 embeddings on a sample of each set. The weights are not refitted."""
    calibrated_weights = fit_calibrated_weights(data, SHIPPED_HYPERPARAMETERS)
    for set_name in TUNING_SET_NAMES:
        embeddings, scores = data.regression_sets[set_name]
        rows = np.random.default_rng(0).permutation(len(scores))[:FLOAT32_PHOTO_COUNT]
        float_embeddings = accuracy.embed_in_float32(data.datasets[set_name].take(rows))

        weights = fit_held_out_weights(data, SHIPPED_HYPERPARAMETERS, set_name)
        groups = data.groups[set_name][rows]
        baseline = estimate_spearman(embeddings[rows] @ weights, scores[rows], groups)
        estimate = estimate_spearman(float_embeddings @ weights, scores[rows], groups)
        score_changes = np.abs((float_embeddings - embeddings[rows]) @ calibrated_weights)
        yield [
            set_name,
            len(rows),
            format_difference(estimate, baseline),
            f"{score_changes.mean():.4f}",
            f"{score_changes.max():.4f}",
        ]


def print_ablation_tables(data, images):
    rows = iter_accuracy_rows(data, TUNING_SET_NAMES, predict_held_out_set)
    print_table(["Spearman, set left out", *TUNING_SET_NAMES], rows)
    print()

    # Leaving a set out cannot show what it contributes on material of its own kind.
    training_set_names = list(SHIPPED_HYPERPARAMETERS.dataset_weights)
    rows = iter_accuracy_rows(data, training_set_names, predict_out_of_fold)
    print_table([f"Spearman, {FOLD_COUNT}-fold", *training_set_names], rows)
    print()

    header = [f"mean absolute change, {len(images)} frames", *invariance.PERTURBATIONS]
    print_table(header, iter_invariance_rows(data, images))
    print()

    header = ["float32 minus 8 bits", "n", "Spearman", "mean absolute change", "largest change"]
    print_table(header, iter_quantisation_rows(data))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("memcat", "lnsim", "bold_moments"):
        parser.add_argument(name, type=memorability.load_dataset)
    for name in ("things_table", "things_images", "clip_directory"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()

    bold_moments = build_models.select_training_videos(arguments.bold_moments)
    things = accuracy.load_things_half(
        arguments.things_table, arguments.things_images, accuracy.THINGS_TUNING_PARITY
    )
    data = load_ablation_data(arguments.memcat, arguments.lnsim, bold_moments, things)
    print_ablation_tables(data, invariance.read_sample_frames(arguments.clip_directory))


if __name__ == "__main__":
    main()
