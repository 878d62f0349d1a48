"""Learning curves of `train --from default`.

Usage: adaptation.py FIGURE.png SCORES [SCORES...]

Each training size is sampled several times from the training groups, and every model is evaluated
on the same test groups.
"""

import sys
from pathlib import Path

import numpy as np
from harness import print_table
from matplotlib.figure import Figure

import memorability
from memorability.datasets.feature_loader import FeatureLoader
from memorability.datasets.folds import group_rows
from memorability.training.base_model import BaseModelPredictor, create_adaptation_recipe
from memorability.training.model_builder import ModelBuilder
from memorability.training.training_data import TrainingData
from memorability.trials.statistics import compute_spearman

TRAINING_SIZES = (50, 100, 200, 400, 1000, 2000, 5000)
TEST_FRACTION = 0.3  # of the groups
MAX_SMALL_SIZE = 400
SMALL_SIZE_SAMPLE_COUNT = 20
LARGE_SIZE_SAMPLE_COUNT = 4
LINE_STYLES = {"default": "k:", "from scratch": "s--", "--from default": "o-"}


def load_training_data(table_path):
    dataset = memorability.load_dataset(table_path).scored("score")
    dataset, features = FeatureLoader(skip_missing=True).load(dataset, ["siglip"])
    groups = group_rows(dataset, ["video"])
    return TrainingData(dataset, features, groups, target_columns={"short_term": "score"})


def get_sample_count(size, available_count):
    if size == available_count:
        return 1
    return SMALL_SIZE_SAMPLE_COUNT if size <= MAX_SMALL_SIZE else LARGE_SIZE_SAMPLE_COUNT


def measure_spearman(model, test_data):
    predicted = model.predict(test_data.features).scores
    return compute_spearman(predicted, test_data.dataset.column("score"))


def iter_learning_curve(table_path):
    """Yield each training size, followed by the mean test Spearman of each of `LINE_STYLES`."""
    data = load_training_data(table_path)
    default_model = memorability.load_model()
    recipe = create_adaptation_recipe(default_model).select_inputs("video")
    is_seen = BaseModelPredictor.from_dataset(default_model, data.dataset).is_seen

    rng = np.random.default_rng(0)
    is_test_group = rng.random(data.groups.max() + 1) < TEST_FRACTION
    is_test = is_test_group[data.groups]
    train_indices = np.flatnonzero(~is_test)
    test_data = data.select_rows(np.flatnonzero(is_test))
    default_spearman = measure_spearman(default_model, test_data)

    for size in sorted({min(size, len(train_indices)) for size in TRAINING_SIZES}):
        scratch_spearmans = []
        adapted_spearmans = []
        for _ in range(get_sample_count(size, len(train_indices))):
            sample_indices = rng.permutation(train_indices)[:size]
            sample = data.select_rows(sample_indices)
            base_model = BaseModelPredictor(default_model, is_seen[sample_indices])
            scratch_model = ModelBuilder(recipe, sample).fit_model()
            adapted_model = ModelBuilder(recipe, sample, base_model=base_model).fit_model()
            scratch_spearmans.append(measure_spearman(scratch_model, test_data))
            adapted_spearmans.append(measure_spearman(adapted_model, test_data))
        yield size, default_spearman, np.mean(scratch_spearmans), np.mean(adapted_spearmans)


def format_row(row):
    size, *spearmans = row
    return [size, *(f"{spearman:.3f}" for spearman in spearmans)]


def draw_learning_curve(axes, rows, title):
    sizes, *curves = np.transpose(rows)
    for (label, style), spearmans in zip(LINE_STYLES.items(), curves, strict=True):
        axes.semilogx(sizes, spearmans, style, label=label)
    axes.set_xticks(sizes, sizes.astype(int))
    axes.set_xticks([], minor=True)
    axes.set(title=title, xlabel="Scored items trained on", ylabel="Held-out Spearman")
    axes.legend()


def main(figure_path, *table_paths):
    figure = Figure((4.5 * len(table_paths), 3.4), layout="constrained")
    [panels] = figure.subplots(1, len(table_paths), squeeze=False)
    for axes, table_path in zip(panels, table_paths, strict=True):
        rows = list(iter_learning_curve(table_path))
        print_table(["rows", *LINE_STYLES], map(format_row, rows))
        draw_learning_curve(axes, rows, title=Path(table_path).stem)
    figure.savefig(figure_path, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
