"""Rebuild the shipped models: python scripts/build_models.py MEMCAT LNSIM BOLD_MOMENTS

The arguments are directories from `memorability download`. docs/methods.md describes the method.
"""

import argparse
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
import overlays
from msgspec.structs import replace

import memorability
from memorability.datasets.cached_extraction import compute_media_hash
from memorability.datasets.feature_loader import FeatureLoader
from memorability.datasets.fingerprints import compute_fingerprints
from memorability.datasets.folds import group_rows
from memorability.execution.cores import count_usable_cores
from memorability.features.extractor import get_extractor
from memorability.features.feature_cache import FeatureCache
from memorability.inference.runtime import Runtime
from memorability.media.source import open_media
from memorability.model.directory import SHIPPED_MODELS
from memorability.model.interval import fit_error_quantiles
from memorability.model.manifest import Member, MemberInput
from memorability.model.persistence import save_model
from memorability.model.score_fields import compute_percentiles
from memorability.progress import track_progress
from memorability.storage.paths import compute_file_hash
from memorability.training.ensembles import build_weighted_sum_graph
from memorability.training.model_builder import ModelBuilder
from memorability.training.model_card import format_model_card
from memorability.training.recipe import load_recipe
from memorability.training.training_data import TrainingData
from memorability.trials.statistics import compute_spearman

FRAME_EXTRACTORS = {"default": "siglip", "large": "siglip-224"}
CAPTION_EXTRACTOR = "siglip-text"
OVERLAID_PHOTO_COUNT = 450  # from each photo data set

# The mean and SD of human scores for ordinary video, as in Memento10k.
VIDEO_MEAN = 0.80
VIDEO_SD = 0.09
VIDEO_CORRELATION = 0.58  # calibrated predictions have an SD of this times VIDEO_SD
# The mean and SD of predictions on MemCat that put ordinary video on that scale.
MEMCAT_MEAN = 0.81
MEMCAT_SD = 0.07

CARD_DATA_DESCRIPTION = """\
| Data | Use | Terms |
|---|---|---|
| MemCat: 1,000 photos of animals, food, landscapes, sports and vehicles (Goetschalckx and Wagemans 2019), as chosen by Almog et al. 2023 | Frames | Offered by its authors as a benchmark for predictors. The copy used has no licence text, and the photos belong to others (COCO, ImageNet, Open Images, SUN) |
| LNSIM: 2,632 outdoor photos (Lu, Xu, Yang and Wang 2020, IEEE TIP 29) | Frames | Published as an open data set with citation requested, and no licence text |
| BOLD Moments: captions and scores of {clip_count:,} three-second videos (Lahner et al. 2024, Nature Communications 15, 6241) | Captions, frames, decay. `percentile` ranks among these clips, moved to a mean of 0.80 | CC0 |

These terms are apart from the MIT licence of the code. People were tested by the authors named."""
# Measured on data that the project does not hold; docs/benchmarks.md gives the method.
CARD_VIDEO_SPEARMANS = {"default": "0.54 (0.22 to 0.77)", "large": "0.61 (0.32 to 0.81)"}
CARD_VIDEO_RESULTS = """\
## On real video

| Data | Spearman with people, and its 95% interval |
|---|---|
| 40 clips of about 3 s, with Memento10k or BOLD Moments scores (Newman et al. 2020; Lahner et al. 2024) | {spearman} |
| 220 adverts, against recall after one to three days (LAMBDA's test split; Harini SI et al. 2025), by `default` | -0.11 (-0.25 to 0.03) |

The clips were in view when the training sets were chosen, and 26 were rebuilt from a few stills each. The 80% interval of `default` held 82% of their scores.
The adverts had no pixels, so each scene's description was scored as a caption, and the scores averaged.
There is no evidence that the average of an edit's shots predicts whether the advert is recalled."""
CARD_LIMITS = (
    "The held-out figures are somewhat optimistic, since the penalties and weights were chosen with these "
    "sets in view. MemCat's is more so: its photos were chosen for their spread.",
    "No video with human scores trained this model. Its level and spread are set for ordinary short "
    "video, so they do not match the scale of any set of photos.",
    "From frames, the interval rests on the errors on each set of photos when it was left out, moved to "
    "the scale of video.",
    "People saw photos and short, silent clips. Speech, music and brand recall are not measured, and "
    "nor are motion and the order of shots.",
    "The training captions are in English, and describe what is seen.",
)


class Hyperparameters(NamedTuple):
    """The settings of the frame member's regression. benchmarks/ablation.py varies each."""

    dataset_weights: dict[str, float]
    ridge_penalty: float  # on the squared norm of the weights
    overlay_penalty: float  # on the mean squared change in score from each augmentation


SHIPPED_HYPERPARAMETERS = Hyperparameters(
    dataset_weights={"MemCat": 8, "LNSIM": 1, "BOLD Moments": 1},
    ridge_penalty=0.002,
    overlay_penalty=0.15,
)


class RegressionSet(NamedTuple):
    """One data set's SigLIP embeddings, with a row for each score."""

    embeddings: np.ndarray
    scores: np.ndarray

    @classmethod
    def from_dataset(cls, dataset, extractor_name):
        embeddings = memorability.extract_features(dataset, extractor_name).means
        return cls(embeddings, dataset.column("score"))


def select_training_videos(bold_moments):
    """Return the 1,069 of BOLD Moments' 1,102 videos whose hashes the shipped model records."""
    training_items = set(memorability.load_model().manifest.training_items)
    return bold_moments.where(
        lambda record: compute_fingerprints(record, with_media=False) <= training_items
    )


def create_regression_sets(memcat, lnsim, bold_moments, frame_extractor):
    return {
        "MemCat": RegressionSet.from_dataset(memcat, frame_extractor),
        "LNSIM": RegressionSet.from_dataset(lnsim, frame_extractor),
        "BOLD Moments": RegressionSet.from_dataset(bold_moments, CAPTION_EXTRACTOR),
    }


def standardise_values(values):
    return (values - values.mean()) / values.std()


def embed_augmented_images(path, extractor_name, seed, runtime):
    """Return the embedding of the image at `path` under each augmentation."""
    with open_media(path) as media:
        image = next(media.get_frames_at([0])).image
    rng = np.random.default_rng(seed)
    augmented_images = [augment(image, rng) for augment in overlays.AUGMENTATIONS]
    return get_extractor(extractor_name)(augmented_images, runtime)


def compute_overlay_shifts(photo_datasets, extractor_name):
    """Return the change in embedding as a (photo, augmentation, dimension) array.

    The embeddings of the original photos must already be in the feature cache.
    """
    records = []
    for dataset in photo_datasets:
        stride = max(1, len(dataset) // OVERLAID_PHOTO_COUNT)
        records += dataset.records[::stride][:OVERLAID_PHOTO_COUNT]

    runtime = Runtime(thread_count=count_usable_cores())
    script_hash = compute_file_hash(Path(overlays.__file__))
    shifts = []
    with closing(FeatureCache()) as cache:
        for seed, record in enumerate(track_progress(records, "Overlaying", len(records))):
            media_hash = compute_media_hash(record)
            cache_key = f"overlays {script_hash} {seed} {media_hash}"
            embeddings = cache.read_vectors(extractor_name, cache_key)
            if embeddings is None:
                embeddings = embed_augmented_images(record.path, extractor_name, seed, runtime)
                cache.write_vectors(extractor_name, cache_key, embeddings)
            shifts.append(embeddings - cache.read_vectors(extractor_name, media_hash))
    return np.array(shifts, float)


def fit_frame_weights(regression_sets, overlay_shifts, hyperparameters=SHIPPED_HYPERPARAMETERS):
    """Fit one ridge regression to all the sets, each centred and with standardised scores."""
    dataset_weights, ridge_penalty, overlay_penalty = hyperparameters
    dimension = overlay_shifts.shape[-1]
    flat_shifts = overlay_shifts.reshape(-1, dimension)
    overlay_gram = overlay_penalty * flat_shifts.T @ flat_shifts / len(overlay_shifts)
    gram = ridge_penalty * np.eye(dimension) + overlay_gram
    moments = np.zeros(dimension)

    total_weight = sum(dataset_weights[name] for name in regression_sets)
    for name, (embeddings, scores) in regression_sets.items():
        row_weight = dataset_weights[name] / total_weight / len(embeddings)
        centred_embeddings = embeddings - embeddings.mean(axis=0)
        gram += row_weight * centred_embeddings.T @ centred_embeddings
        moments += row_weight * centred_embeddings.T @ standardise_values(scores)
    return np.linalg.solve(gram, moments)


def predict_held_out_sets(regression_sets, overlay_shifts):
    """Predict each set with the weights that are fitted to the others."""
    predictions = {}
    for name, regression_set in regression_sets.items():
        other_sets = dict(regression_sets)
        del other_sets[name]
        weights = fit_frame_weights(other_sets, overlay_shifts)
        predictions[name] = regression_set.embeddings @ weights
    return predictions


def calibrate_weights(weights, memcat_embeddings):
    """Return the weights and intercept whose predictions have `MEMCAT_MEAN` and `MEMCAT_SD`."""
    scaled_weights = weights * (MEMCAT_SD / (memcat_embeddings @ weights).std())
    return scaled_weights, MEMCAT_MEAN - (memcat_embeddings @ scaled_weights).mean()


def build_frame_graph(regression_sets, overlay_shifts):
    """Fit the frame member to every set, and calibrate its predictions on MemCat."""
    weights = fit_frame_weights(regression_sets, overlay_shifts)
    weights, intercept = calibrate_weights(weights, regression_sets["MemCat"].embeddings)
    return build_weighted_sum_graph(weights, intercept)


def fit_frame_error_quantiles(held_out_predictions, regression_sets, video_scores):
    """Fit the interval to held-out errors, giving each photo the video score of the same rank."""
    predicted = []
    actual = []
    for name in ("MemCat", "LNSIM"):
        scores = regression_sets[name].scores
        quantiles = (scores.argsort().argsort() + 0.5) / len(scores)
        actual.append(np.quantile(video_scores, quantiles))
        z_scores = standardise_values(held_out_predictions[name])
        predicted.append(VIDEO_MEAN + VIDEO_SD * VIDEO_CORRELATION * z_scores)
    return fit_error_quantiles(np.concatenate(predicted), np.concatenate(actual))


def compute_card_metrics(held_out_predictions, regression_sets, bold_moments):
    """Return the rows of the card's table of held-out figures."""

    def create_row(dataset_name, member_name, protocol, spearman):
        return {
            "data": dataset_name,
            "member": member_name,
            "rows": protocol,
            "n": len(regression_sets[dataset_name].scores),
            "spearman": round(spearman, 3),
        }

    rows = []
    for name, regression_set in regression_sets.items():
        spearman = compute_spearman(held_out_predictions[name], regression_set.scores)
        rows.append(create_row(name, "frames", "set left out", spearman))

    [caption_row] = memorability.evaluate(bold_moments, recipes=["default"], inputs="captions")
    rows.append(create_row("BOLD Moments", "captions", "5-fold", caption_row["spearman"]))
    return rows


def add_linear_head(parts, member_weights, intercept, error_quantiles):
    """Add a short-term head. `member_weights` maps the index of each member to its weight."""
    graph = build_weighted_sum_graph(np.array(list(member_weights.values())), intercept)
    parts.add_head("short_term", list(member_weights), graph, error_quantiles)


def collect_fingerprints(datasets):
    fingerprints = set()
    for dataset in datasets:
        for record in dataset.records:
            fingerprints |= compute_fingerprints(record, with_media=bool(record.path))
    return fingerprints


def build_model(name, memcat, lnsim, bold_moments, output_directory):
    """Fit the shipped model `name`, and save it with its card."""
    frame_extractor = FRAME_EXTRACTORS[name]
    regression_sets = create_regression_sets(memcat, lnsim, bold_moments, frame_extractor)
    overlay_shifts = compute_overlay_shifts([memcat, lnsim], frame_extractor)
    held_out_predictions = predict_held_out_sets(regression_sets, overlay_shifts)

    recipe = load_recipe("default").select_inputs("captions")
    bold_moments, caption_features = FeatureLoader().load(bold_moments, [CAPTION_EXTRACTOR])
    caption_data = TrainingData(
        bold_moments,
        caption_features,
        groups=group_rows(bold_moments, ["captions"]),
        target_columns={"short_term": "score"},
    )
    builder = ModelBuilder(replace(recipe, name=name), caption_data)
    parts = builder.parts

    frame_inputs = [MemberInput(frame_extractor, "each")]
    frame_member = Member("frames", "short_term", frame_inputs, "member-0-frames.onnx")
    frame_index = parts.add_member(frame_member, build_frame_graph(regression_sets, overlay_shifts))
    caption_index, caption_predictions = builder.get_or_fit_member("short_term", recipe.members[0])

    # The caption member predicts on the scale of BOLD Moments, which heads move to VIDEO_MEAN.
    caption_offset = VIDEO_MEAN - bold_moments.column("score").mean()
    video_scores = bold_moments.column("score") + caption_offset
    frame_errors = fit_frame_error_quantiles(held_out_predictions, regression_sets, video_scores)
    caption_errors = fit_error_quantiles(caption_predictions + caption_offset, video_scores)
    add_linear_head(parts, {frame_index: 0.5, caption_index: 0.5}, caption_offset / 2, frame_errors)
    add_linear_head(parts, {frame_index: 1.0}, 0, frame_errors)
    add_linear_head(parts, {caption_index: 1.0}, caption_offset, caption_errors)
    parts.metrics = compute_card_metrics(held_out_predictions, regression_sets, bold_moments)

    model = builder.assemble_model(collect_fingerprints([memcat, lnsim, bold_moments]))
    model.manifest = replace(
        model.manifest,
        human_scores=compute_percentiles(video_scores),
        recipe={"description": recipe.description},
    )
    data_description = CARD_DATA_DESCRIPTION.format(clip_count=len(bold_moments))
    video_results = CARD_VIDEO_RESULTS.format(spearman=CARD_VIDEO_SPEARMANS[name])
    card = format_model_card(model.manifest, data_description, CARD_LIMITS, video_results)
    return save_model(model, card, output_directory)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs=3, type=memorability.load_dataset)
    parser.add_argument("--model", choices=FRAME_EXTRACTORS, action="append")
    arguments = parser.parse_args()

    memcat, lnsim, bold_moments = arguments.data
    bold_moments = select_training_videos(bold_moments)
    for name in arguments.model or FRAME_EXTRACTORS:
        print(build_model(name, memcat, lnsim, bold_moments, SHIPPED_MODELS[name]))


if __name__ == "__main__":
    main()
