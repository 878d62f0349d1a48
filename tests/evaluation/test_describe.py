"""The `describe` command."""

import polars as pl

from tests.support.cli import run_cli


def test_describe_writes_plots_and_word_table(synthetic_dataset_path, tmp_path):
    run_cli("describe", synthetic_dataset_path, "-o", tmp_path)

    word_table = pl.read_csv(tmp_path / "words.csv", schema_overrides={"word": str})
    top_quartile_stems = set(word_table.filter(quartile=4)["word"])
    assert "lake" not in top_quartile_stems
    assert top_quartile_stems & {"babi", "cake", "clown", "puppi"}

    file_names = {path.name for path in tmp_path.iterdir()}
    assert file_names >= {"scores.png", "words.png", "decay-by-score.png"}
