"""The cost of training at the size of Memento10k: 7,000 videos with five captions each.

`best` is timed end to end. Fitting alone is timed on random features that are weakly correlated
with the score.
"""

import os
import resource
import tempfile
import time

import numpy as np
from harness import CLI_COMMAND, describe_machine, measure_command
from tables import write_score_table

from memorability.datasets.load_dataset import load_dataset
from memorability.features.terms import extract_unigrams_and_bigrams
from memorability.tables.text_table import format_markdown_table
from memorability.training.model_builder import ModelBuilder
from memorability.training.recipe import load_recipe
from memorability.training.training_data import TrainingData

VIDEO_COUNT = 7000
CAPTIONS_PER_VIDEO = 5
FEATURE_SHAPES = {
    "resnet50": (3, 2048),
    "efficientnet-b3": (3, 1536),
    "resnet50-sequence": (8, 2048),
}
CAPTION_FEATURE_SHAPE = (CAPTIONS_PER_VIDEO, 768)
RECIPE_INPUTS = {
    "best": "captions",
    "bernoulli": "both",
    "bernoulli-lstm": "video",
    "transformer": "video",
}


def measure_cold_training(table_path):
    """Return the table row of the `train` command with an empty feature cache."""
    with tempfile.TemporaryDirectory() as cache_directory:
        os.environ["MEMORABILITY_CACHE"] = cache_directory
        options = ["--recipe", "best", "--inputs", "captions", "-o", "best"]
        cost = measure_command(*CLI_COMMAND, "train", table_path, *options)
    description = f"train best on {VIDEO_COUNT:,} videos' captions, cold cache"
    return description, round(cost.seconds), cost.megabytes


def create_synthetic_features(record, feature_names, rng):
    features = {}
    for name in feature_names:
        if name == "words":
            features[name] = extract_unigrams_and_bigrams(record.captions)
        else:
            noise = rng.random(FEATURE_SHAPES.get(name, CAPTION_FEATURE_SHAPE), np.float32)
            features[name] = noise + np.float32(record.values["score"] / 8)
    return features


def measure_fitting(recipe_name, inputs, dataset):
    """Return the table row of fitting one recipe. Its memory is this process's peak so far."""
    recipe = load_recipe(recipe_name).select_inputs(inputs)
    rng = np.random.default_rng(0)
    features = [
        create_synthetic_features(record, recipe.feature_names, rng) for record in dataset.records
    ]
    data = TrainingData(
        dataset, features, groups=np.arange(len(dataset)), target_columns={"short_term": "score"}
    )

    start_s = time.perf_counter()
    ModelBuilder(recipe, data).fit_model(with_fallbacks=True)
    elapsed_s = time.perf_counter() - start_s

    peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000
    return f"Fit {recipe_name} to {VIDEO_COUNT:,} ({inputs})", round(elapsed_s), peak_megabytes


def main():
    print(describe_machine(), end="\n\n")
    table_path = write_score_table(VIDEO_COUNT, CAPTIONS_PER_VIDEO)
    dataset = load_dataset(table_path)

    rows = [measure_cold_training(table_path)]
    rows += [measure_fitting(name, inputs, dataset) for name, inputs in RECIPE_INPUTS.items()]
    print(format_markdown_table(["job", "s", "MB"], rows))


if __name__ == "__main__":
    main()
