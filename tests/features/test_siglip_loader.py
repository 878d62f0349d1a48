"""Building and loading SigLIP: concurrent first runs, local weights, devices and forks."""

import multiprocessing
import os
import subprocess
import sys
import time

import pytest

import memorability
from memorability.features.pretrained_weights import SIGLIP
from memorability.inference.runtime import Runtime
from tests.support.cli import CLI_COMMAND, run_cli, run_cli_json
from tests.support.paths import SAMPLE_VIDEO


def test_concurrent_first_runs_build_once_after_killed_build(tmp_path):
    """The weights come from a local directory, with the hub disabled."""
    environment = os.environ | {
        "MEMORABILITY_CACHE": str(tmp_path),
        "HF_HOME": str(tmp_path),
        "HF_HUB_OFFLINE": "1",
    }
    weights_directory = SIGLIP.fetch_tensors().parent
    arguments = ["score", SAMPLE_VIDEO, "--format", "csv"]
    expected_stdout = run_cli(*arguments).stdout

    def start_scoring():
        return subprocess.Popen(
            [*CLI_COMMAND, *arguments, "--weights", weights_directory],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    with start_scoring() as process:
        while process.poll() is None and not any(tmp_path.glob("encoders/*.building/weights.bin")):
            time.sleep(0.02)
        process.kill()

    processes = [start_scoring(), start_scoring()]
    outputs = [process.communicate() for process in processes]
    assert {stdout for stdout, _ in outputs} == {expected_stdout}
    assert sum("Preparing" in stderr for _, stderr in outputs) == 1

    # The built encoder needs neither the weights nor the hub.
    [row] = run_cli_json("score", SAMPLE_VIDEO, env=environment)
    assert row["status"] == "ok"


def test_weights_with_wrong_checksum_are_rejected(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"something else")
    environment = os.environ | {"MEMORABILITY_CACHE": str(tmp_path)}

    process = run_cli(
        "score", SAMPLE_VIDEO, "--weights", tmp_path, env=environment, expected_exit_code=1
    )

    assert "damaged" in process.stderr


@pytest.mark.skipif(Runtime("auto").uses_gpu, reason="CUDA is available")
def test_unavailable_cuda_is_reported():
    process = run_cli("score", SAMPLE_VIDEO, "--device", "cuda", expected_exit_code=1)

    assert "Cannot use CUDA" in process.stderr


def test_scoring_imports_no_optional_dependency():
    script = f"""
import sys, memorability
assert memorability.score({str(SAMPLE_VIDEO)!r}, caption="a rocket").status == "ok"
print(sys.modules.keys() & {{"torch", "scipy", "polars", "sklearn", "transformers", "fastapi"}})"""

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.parametrize(
    "first_input", ["missing.jpg", str(SAMPLE_VIDEO)], ids=["loading", "loaded"]
)
def test_forked_pool_can_score(first_input):
    """After a missing input, the encoder may still be loading when the parent forks."""
    script = f"""
import memorability, multiprocessing
memorability.score({first_input!r})
with multiprocessing.get_context("fork").Pool(2) as pool:
    rows = pool.map(memorability.score, [{str(SAMPLE_VIDEO)!r}] * 2)
print(rows[-1].short_term)"""

    output = subprocess.check_output([sys.executable, "-c", script], timeout=100)

    assert float(output) == memorability.score(SAMPLE_VIDEO).short_term
