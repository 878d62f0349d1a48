"""Validating a recipe, alone and against a data set."""

import pytest

import memorability
from memorability.datasets.dataset import Dataset, Record
from memorability.errors import DataError, UsageError
from memorability.training.recipe import load_recipe


@pytest.mark.parametrize(
    ("member_keys", "expected_message"),
    [
        ('inputs = ["bert"]\nnetwork = "dense"\ndropuot = 0.1', "dropuot"),
        ('inputs = ["bart"]\nnetwork = "ridge"', "no extractor 'bart'"),
        ('inputs = ["bert"]\nnetwork = "lstm"', "needs sequences"),
        ('inputs = ["bert"]\nnetwork = "ridge"\nloss = "bernoulli"', "unknown field `loss`"),
        ('inputs = ["bert"]\nnetwork = "dense"\npenalty = 3', "unknown field `penalty`"),
        ('inputs = ["bert"]\nnetwork = "ridge"\nterms = "relevance"', "terms requires pooling"),
    ],
)
def test_invalid_recipe_error_names_file_and_cause(tmp_path, member_keys, expected_message):
    recipe_path = tmp_path / "custom.toml"
    recipe_path.write_text(f'[[members]]\nname = "member"\n{member_keys}')

    with pytest.raises(UsageError, match=f"custom.toml.*{expected_message}"):
        load_recipe(recipe_path)


@pytest.mark.parametrize(
    ("recipe", "error_type", "expected_message"),
    [
        ("bernoulli-rt", DataError, "response times"),
        ("bernoulli-decay", DataError, "lags"),
        ("transformer", UsageError, "uses no captions"),
    ],
)
def test_unmet_requirement_raises_before_writing(tmp_path, recipe, error_type, expected_message):
    records = [
        Record(str(index), "", captions=("a",), values={"score": index / 20}) for index in range(20)
    ]
    dataset = Dataset("captions", records)

    with pytest.raises(error_type, match=expected_message):
        memorability.train(dataset, recipe, tmp_path / "model", inputs="captions")
    assert not list(tmp_path.iterdir())
