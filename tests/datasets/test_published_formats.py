"""Loading the directories of published data sets without editing them."""

import json

import numpy as np
import pytest

from memorability import DataError, load_dataset
from memorability.datasets.feature_loader import FeatureLoader
from tests.support.data_files import load_dataset_from_files

VIDEOMEM_FILES = {
    "ground-truth_dev-set.csv": (
        "video,short-term_memorability,nb_short-term_annotations,long-term_memorability,nb_long-term_annotations\n"
        "video10.webm,0.95,40,0.9,10\n"
    ),
    "dev-set_video-captions.txt": "video10.webm\tcouple-relaxing-on-picnic\n",
    "test-set_video-captions.txt": "video7.webm\tcat-on-sofa\n",
    "sources/video10.webm": "",
    "sources/video100.webm": "",
    "features/C3D/video10.txt": " ".join(["0.5"] * 101),
    "features/HMP/video10.txt": "1:0.25 6075:0.75",
    "features/ColorHistogram/video10-0.txt": "0:0\n1:1\n255:2\n",
    "features/ColorHistogram/video10-56.txt": "0:56\n1:1\n255:2\n",
    "features/ColorHistogram/video10-112.txt": "0:112\n1:1\n255:2\n",
    "features/ORB/video10-0.p": "",
}


def load_first_vectors(dataset, directory_name):
    """Return the first record's vectors from a directory of feature files."""
    feature_name = f"file:{directory_name}"
    _, row_features = FeatureLoader().load(dataset, [feature_name])
    return row_features[0][feature_name]


def test_videomem_scores_media_and_captions(tmp_path):
    dev_record, test_record = load_dataset_from_files(tmp_path, VIDEOMEM_FILES).records

    assert dev_record.values == {
        "score": 0.95,
        "trials": 40,
        "long_term": 0.9,
        "long_term_trials": 10,
    }
    assert dev_record.path == tmp_path / "sources/video10.webm"
    assert dev_record.captions == ("couple relaxing on picnic",)
    assert test_record.id == "video7.webm"
    assert test_record.split == "test"
    assert test_record.values == {}


def test_videomem_feature_files(tmp_path):
    dev_split = load_dataset_from_files(tmp_path, VIDEOMEM_FILES).split("dev")

    assert load_first_vectors(dev_split, "C3D").shape == (1, 101)
    assert load_first_vectors(dev_split, "HMP")[0, [1, 6075]].tolist() == [0.25, 0.75]
    assert load_first_vectors(dev_split, "ColorHistogram")[:, 0].tolist() == [0, 56, 112]
    with pytest.raises(DataError, match="pickle"):
        load_first_vectors(dev_split, "ORB")


def test_mediaeval_2020_is_joined_with_its_log(tmp_path):
    header = "video_id,video_url,ann_1,ann_2,part_1_scores,part_2_scores\n"
    files = {
        "scores_v2.csv": f"{header}8, https://a.test/x.mp4,20,7,0.75,0.57\n",
        "dev_scores.csv": f"{header}9,https://a.test/y.mp4,20,7,0.8,0.5\n",
        "short_term_annotations_v2.csv": (
            "video_id,video_url,user_id,rt,key_press,video_position_first,video_position_second,correct\n"
            "8,u,1,900,32,3,43,1\n"
            "8,u,2,-1,-1,5,95,0\n"
        ),
        "Videos/00008.mp4": "",
    }

    [record] = load_dataset_from_files(tmp_path, files).split("train").records

    assert record.values["score"] == 0.75
    assert record.values["response_time"] == 900
    assert record.path.name == "00008.mp4"
    assert record.repeats.lags.tolist() == [40, 90]
    assert record.repeats.hits.tolist() == [1, 0]


def test_mediaeval_2022_splits_and_captions(tmp_path):
    header = "\ufeffvideo_id,video_url,annotations_short_term,scores_raw_short_term,scores_normalized_short_term,decay_alpha\n"
    files = {
        "training_set/train_scores.csv": f"{header}1,u1,90,0.8,0.75,-0.001\n",
        "training_set/train_text_descriptions.csv": "video_id,description_0,description_1\n1,a dog,a hound\n",
        "dev_set/dev_scores.csv": f"{header}2,u2,90,0.9,1.002,0\n",
        "dev_set/dev_text_descriptions.csv": "video_id,video_url,description\n2,u2,a cat\n2,u2,a kitten\n",
        "test_set/test_text_descriptions.csv": "video_id,description_0\n3,a cow\n",
    }

    records = load_dataset_from_files(tmp_path, files).records

    assert [record.split for record in records] == ["dev", "train", "test"]
    assert [record.values.get("score") for record in records] == [1, 0.75, None]
    expected_captions = [("a cat", "a kitten"), ("a dog", "a hound"), ("a cow",)]
    assert [record.captions for record in records] == expected_captions
    assert load_dataset(tmp_path / "dev_set/dev_scores.csv").records == records[:1]


def test_memento_scores_media_and_captions(tmp_path):
    scored_item = {
        "filename": "a.mp4",
        "url": "u",
        "mem_score": 0.8,
        "alpha": -0.002,
        "captions": ["x", "y"],
        "action_labels": ["z"],
    }
    unscored_item = {"filename": "b.mp4", "captions": ["w"]}
    files = {
        "memento_val_data.json": json.dumps([scored_item]),
        "memento_test_data.json": json.dumps([unscored_item]),
        "videos/a.mp4": "",
    }

    dataset = load_dataset_from_files(tmp_path, files)

    [record] = dataset.first_split("dev", "val", "test").records
    assert record.values == {"score": 0.8, "decay": -0.002}
    assert record.captions == ("x", "y")
    assert record.path == tmp_path / "videos/a.mp4"


def test_videm_captions_features_and_brand_target(tmp_path):
    (tmp_path / "ViT").mkdir()
    np.save(tmp_path / "ViT" / "-Ab_9.npy", np.ones((3, 4)))
    table = (
        "id,title,description,nb_annotations,memorability_score,brand_memorability\n"
        '-Ab_9,Our bank,"Two\nlines",9,0.7,0.4\n'
    )

    dataset = load_dataset_from_files(tmp_path, {"devset_videolist_GT.csv": table})

    assert dataset.records[0].captions == ("Our bank", "Two lines")
    assert load_first_vectors(dataset, "ViT").shape == (3, 4)
    assert load_dataset(tmp_path, target="brand_memorability").column("brand_memorability") == [0.4]


@pytest.mark.parametrize(
    ("name", "expected_row_count"),
    [("lnsim", 2632), ("bold-moments", 1069), ("cneuromod-things", 4320)],
)
def test_published_data_sets_load(shared_data_directory, name, expected_row_count):
    assert len(load_dataset(shared_data_directory / name)) == expected_row_count
