"""The public names, their docstrings, and the scripts in the docs."""

import doctest
import inspect
import re
import shutil
import subprocess
import sys
from itertools import product

import pandas as pd
import pytest

import memorability
from memorability.model.directory import SHIPPED_MODELS
from tests.support.paths import REPOSITORY_ROOT, SAMPLE_VIDEO, STORED_DIRECTORY

DOCS_DIRECTORY = REPOSITORY_ROOT / "docs"
MAX_REPR_LENGTH = 60


@pytest.fixture
def example_files(synthetic_dataset_path, tmp_path, monkeypatch):
    """A working directory with the files that the examples name."""
    shutil.copytree(synthetic_dataset_path.parent, tmp_path, dirs_exist_ok=True)
    shutil.copytree(SAMPLE_VIDEO.parent, tmp_path / "examples")

    shutil.copytree(STORED_DIRECTORY / "study-v1", tmp_path / "study")
    (tmp_path / "clips").mkdir()
    for index in range(14):
        shutil.copy(tmp_path / f"{index}.jpg", tmp_path / "clips")

    lines = ["participant,path,correct"]
    for participant, item in product(range(20), range(60)):
        hits_in_ten = 9 if item % 2 else 5
        is_hit = (participant * 7 + item) % 10 < hits_in_ten
        lines.append(f"{participant},{item}.jpg,{int(is_hit)}")
    (tmp_path / "log.csv").write_text("\n".join(lines))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", memorability.__all__)
def test_public_name_is_documented(name):
    assert f"`{name}" in (DOCS_DIRECTORY / "api.md").read_text("utf-8")

    public_object = getattr(memorability, name)
    if inspect.isfunction(public_object):
        for heading in (*inspect.signature(public_object).parameters, "Returns", "Raises"):
            assert f"{heading}:" in public_object.__doc__


@pytest.mark.parametrize("name", memorability.__all__)
def test_docstring_example_runs(name, example_files):
    docstring = getattr(memorability, name).__doc__
    namespace = {"memorability": memorability}
    example = doctest.DocTestParser().get_doctest(docstring, namespace, name, None, 0)

    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)

    assert result.attempted > 0
    assert result.failed == 0


@pytest.mark.parametrize("page", ["api.md", "researchers.md"])
def test_documented_scripts_run(page, example_files):
    text = (DOCS_DIRECTORY / page).read_text("utf-8")
    scripts = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert scripts
    for script in scripts:
        assert subprocess.check_output([sys.executable, "-c", script])


def test_results_convert_to_pandas_and_have_short_reprs(example_files):
    results = [
        memorability.timeline(SAMPLE_VIDEO),
        memorability.explain(caption="a clown"),
        memorability.trials("log.csv"),
        memorability.evaluate("scores.csv", inputs="video"),
    ]
    for result in results:
        assert len(repr(result)) < MAX_REPR_LENGTH
        row_count = len(result.to_pandas())
        assert row_count > 0
        assert len(pd.DataFrame(result)) == row_count
    assert pd.DataFrame(memorability.score_many("examples"))["status"].tolist() == ["ok"]


def test_loaded_model_works_after_its_directory_is_deleted(tmp_path):
    model_directory = shutil.copytree(SHIPPED_MODELS["default"], tmp_path / "model")
    model = memorability.load_model(model_directory)
    shutil.rmtree(model_directory)
    expected_score = memorability.score(SAMPLE_VIDEO)

    assert memorability.score(SAMPLE_VIDEO, model=model) == expected_score
    assert list(memorability.score_many([SAMPLE_VIDEO], model=model)) == [expected_score]
    assert memorability.timeline(SAMPLE_VIDEO, model=model) == memorability.timeline(SAMPLE_VIDEO)
