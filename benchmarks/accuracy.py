"""The accuracy of the shipped models on data outside their training sets, compared with resmem.

Usage: accuracy.py MEMCAT LNSIM THINGS_TABLE THINGS_IMAGES

MEMCAT and LNSIM are directories from `memorability download`.
Model selection uses the half of THINGS whose concept has an even CRC-32. This reports the odd half.
"""

import subprocess
import sys
import zlib
from contextlib import closing

import numpy as np
from harness import WORK_DIRECTORY, describe_machine, get_resmem_command, print_table
from media_files import make_link_directory, read_middle_frame

import memorability
from memorability.datasets.cached_extraction import compute_media_hash
from memorability.execution.cores import count_usable_cores
from memorability.features import siglip
from memorability.features.encoder_cache import GRAPH_NAME
from memorability.features.feature_cache import FeatureCache
from memorability.features.siglip_loader import get_or_build_tower
from memorability.inference.runtime import Runtime
from memorability.training.metrics import bootstrap_metrics
from memorability.trials.statistics import compute_confidence_interval, compute_spearman

QUANTISATION_ROW_INDICES = range(0, 1000, 5)  # of MemCat
THINGS_TUNING_PARITY = 0
THINGS_TEST_PARITY = 1


def get_concept(record):
    concept, _, _ = record.id.rpartition("_")
    return concept


def load_things_half(table_path, image_directory, parity):
    """Return the photos that exist, and whose concept has a CRC-32 of this `parity`."""

    def is_selected(record):
        return zlib.crc32(get_concept(record).encode()) % 2 == parity and record.path.exists()

    return memorability.load_dataset(table_path, media=image_directory).where(is_selected)


def predict_with_resmem(dataset_name, dataset):
    """Return resmem's score for each photo, from the work directory if it is cached there."""
    cache_path = WORK_DIRECTORY / f"resmem-{dataset_name}.txt"
    if not cache_path.exists():
        photo_paths = [record.path.resolve() for record in dataset.records]
        photo_directory = make_link_directory(dataset_name, photo_paths, len(dataset))
        cache_path.write_bytes(
            subprocess.check_output(get_resmem_command("photos", photo_directory))
        )
    return np.loadtxt(cache_path)


def format_estimate(value, resamples):
    low, high = compute_confidence_interval(resamples)
    return f"{value:.3f} ({low:.3f} to {high:.3f})"


def iter_things_rows(things):
    """Yield each model's Spearman and its paired difference from resmem's. Concepts are resampled."""
    actual = things.column("score")
    concepts = np.array([get_concept(record) for record in things.records])
    predictions = {"resmem": predict_with_resmem("things", things)}
    for run in memorability.evaluate(things, ["default", "large"]).runs:
        predictions[run.model] = run.predicted

    spearmans = {}
    resamples = {}
    for name, predicted in predictions.items():
        spearmans[name] = compute_spearman(predicted, actual)
        resamples[name] = bootstrap_metrics(predicted, actual, concepts)["spearman"]

    for name in predictions:
        difference = format_estimate(
            spearmans[name] - spearmans["resmem"], resamples[name] - resamples["resmem"]
        )
        yield name, len(actual), format_estimate(spearmans[name], resamples[name]), difference


def embed_in_float32(dataset):
    """Return each photo's embedding from the default encoder without quantisation. It is cached."""
    graph_path = get_or_build_tower("image", quantised=False) / GRAPH_NAME
    session = Runtime(thread_count=count_usable_cores()).create_session(graph_path)

    embeddings = []
    with closing(FeatureCache()) as cache:
        for record in dataset.records:
            cache_key = f"float32 {compute_media_hash(record)}"
            embedding = cache.read_vectors("siglip", cache_key)
            if embedding is None:
                image = read_middle_frame(record.path)
                inputs = siglip.create_image_inputs(image, siglip.DEFAULT_GRID_SIZE)
                [embedding] = session.run(None, inputs)
                cache.write_vectors("siglip", cache_key, embedding)
            embeddings.append(embedding)
    return np.vstack(embeddings)


def print_quantisation_error(dataset):
    """Print how much the 8-bit encoder changes scores, compared with the float32 one."""
    features = [{"siglip": embedding[None]} for embedding in embed_in_float32(dataset)]
    float_scores = memorability.load_model().predict(features).scores
    images = [read_middle_frame(record.path) for record in dataset.records]
    quantised_scores = [memorability.score(image).short_term for image in images]

    errors = np.abs(float_scores - quantised_scores)
    print(
        f"8 bits against float32, {len(errors)} photos: "
        f"mean {errors.mean():.4f}, largest {errors.max():.4f}"
    )


def main(memcat_path, lnsim_path, things_table_path, things_image_directory):
    print(describe_machine(), end="\n\n")

    things = load_things_half(things_table_path, things_image_directory, THINGS_TEST_PARITY)
    header = ["THINGS", "n", "Spearman", "less resmem's"]
    print_table(header, iter_things_rows(things))

    lnsim = memorability.load_dataset(lnsim_path)
    spearman = compute_spearman(predict_with_resmem("lnsim", lnsim), lnsim.column("score"))
    print(f"resmem on LNSIM: {spearman:.3f}")

    memcat = memorability.load_dataset(memcat_path)
    print_quantisation_error(memcat.take(QUANTISATION_ROW_INDICES))


if __name__ == "__main__":
    main(*sys.argv[1:])
