"""Reading inputs from S3, and writing an output file to it."""

import pandas as pd
import pytest

import memorability
from tests.support.cli import run_cli, run_cli_json
from tests.support.clips import run_ffmpeg
from tests.support.paths import SAMPLE_VIDEO
from tests.support.s3_server import SPECIAL_KEY_NAMES, start_s3_server


@pytest.fixture(scope="module")
def s3():
    with start_s3_server() as server:
        yield server


def test_long_video_is_read_in_ranges(s3, tmp_path):
    path = tmp_path / "long.mp4"
    run_ffmpeg("-stream_loop", 200, "-i", SAMPLE_VIDEO, "-c", "copy", path)
    url = s3.upload_file(path, "long.mp4")
    s3.served_bytes = 0

    [row] = run_cli_json("score", url, "--frames", 2)

    assert row["short_term"] == memorability.score(path, frames=2).short_term
    assert s3.served_bytes < path.stat().st_size / 4


def test_failed_reads_are_retried_a_bounded_number_of_times(s3, tmp_path):
    url = s3.upload_file(SAMPLE_VIDEO, "retries/sample.mp4")
    job_arguments = ["score", url, "-o", f"{tmp_path}/results/"]

    s3.range_failure_count = 2
    [row] = run_cli_json("score", url)
    assert row["status"] == "ok"

    s3.range_failure_count = 100
    run_cli(*job_arguments, expected_exit_code=1)
    assert s3.range_failure_count > 80

    s3.range_failure_count = 0
    assert "1 ok (1 scored now" in run_cli(*job_arguments).stderr


def test_missing_object_gives_error_row(s3):
    [row] = run_cli_json("score", "s3://media/missing.mp4", expected_exit_code=1)

    assert "No such file" in row["message"]


def test_version_id_selects_object_version(s3, photo_directory):
    bucket = "versioned"
    s3.client.create_bucket(Bucket=bucket)
    s3.client.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    paths = [photo_directory / "coffee.jpg", photo_directory / "rocket.jpg"]
    urls = []
    for path in paths:
        response = s3.client.put_object(Bucket=bucket, Key="a.jpg", Body=path.read_bytes())
        urls.append(f"s3://{bucket}/a.jpg?versionId={response['VersionId']}")
    expected_scores = [memorability.score(path).short_term for path in paths]

    rows = run_cli_json("score", *urls)

    assert [row["short_term"] for row in rows] == expected_scores


def test_keys_with_special_characters_get_one_row_each(s3, photo_directory, tmp_path):
    image_path = photo_directory / "coffee.jpg"
    urls = [s3.upload_file(image_path, f"keys/{name}.jpg") for name in SPECIAL_KEY_NAMES]
    duplicate_url = "s3a://media/keys/a b.jpg"

    run_cli("score", "s3://media/keys/", duplicate_url, "-o", f"{tmp_path}/results/")

    table = pd.read_parquet(tmp_path / "results")
    assert sorted(table["path"]) == sorted(urls)
    assert sorted(table["source"]) == sorted(urls)


def test_output_file_is_uploaded(s3, photo_directory, tmp_path):
    url = s3.upload_file(photo_directory / "coffee.jpg", "upload/a::b.jpg")

    run_cli("score", url, "-o", "s3://media/upload/scores.csv", cwd=tmp_path)

    assert b"a::b.jpg,ok" in s3.read_object("upload/scores.csv")
    assert not list(tmp_path.iterdir())


def test_output_in_missing_bucket_is_rejected(s3, tmp_path):
    process = run_cli(
        "score", SAMPLE_VIDEO, "-o", "s3://absent/a.csv", cwd=tmp_path, expected_exit_code=1
    )

    assert "does not exist" in process.stderr
    assert not list(tmp_path.iterdir())


def test_failed_run_keeps_existing_output(s3):
    output_url = s3.write_object("existing/scores.csv", b"earlier")

    run_cli("score", "typo.mp4", "-o", output_url, expected_exit_code=1)

    assert s3.read_object("existing/scores.csv") == b"earlier"
