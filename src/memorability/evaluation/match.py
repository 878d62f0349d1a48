"""The public `match` call: stimulus sets that differ in memorability but not in covariates."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import ttest_ind_from_stats

from memorability.datasets.columns import open_table
from memorability.datasets.table_records import iter_referenced_paths
from memorability.errors import UsageError
from memorability.evaluation.match_columns import build_output_columns, read_covariates
from memorability.evaluation.match_search import MatchedIndices, search_matched_sets
from memorability.progress import format_count, logger
from memorability.tables.captions import ID_COLUMNS
from memorability.tables.column_names import MEDIA_COLUMNS, SCORE_COLUMNS
from memorability.tables.kept_columns import KeptColumn
from memorability.tables.read import TableSource
from memorability.tables.rows import Rows
from memorability.tables.table import Table, raise_validation_errors
from memorability.trials.statistics import FloatArray

_BALANCE_COLUMNS: dict[str, type] = {
    "column": str,
    "high_mean": float,
    "low_mean": float,
    "high_sd": float,
    "low_sd": float,
    "standardised_difference": float,
    "p": float,
}
_MAX_STANDARDISED_DIFFERENCE = 0.1  # a larger one in a covariate gets a warning


class MatchedSets(Rows[dict[str, Any]]):
    """Two stimulus sets: `Rows` of the input's columns, with a `set` of "high" or "low".

    Attributes:
        balance: `Rows` of each column's mean and standard deviation in the two sets.

    Example:
        >>> memorability.match("scores.csv", 5).balance[0]["column"]
        'score'
    """

    balance: Rows[dict[str, Any]]


def match(
    source: TableSource,
    size: int,
    on: Sequence[str] = (),
    *,
    columns: Mapping[str, str] | None = None,
    seed: int = 0,
    encoding: str | None = None,
) -> MatchedSets:
    """Select high and low stimulus sets, with the widest score gap that balances other columns.

    Args:
        source: A table or DataFrame with a `score` or `short_term` column.
        size: The number of items in each set.
        on: The numeric or categorical columns to balance.
        columns: Standard column names mapped to the table's, as in {"score": "Rating"}.
        seed: The seed of every random draw.
        encoding: The encoding of text tables, such as "cp1252". By default it is detected.

    Returns:
        The `MatchedSets`.

    Raises:
        DataError: The table is invalid or ambiguous.
        UsageError: There are too few scored rows, or a column does not exist.

    Example:
        >>> memorability.match("scores.csv", 10, on=["split"])
        MatchedSets(20 rows)
    """
    table = open_table(source, columns, on, encoding)
    table.check_columns_exist(on)
    score_key = table.require_column(*SCORE_COLUMNS)
    all_scores = table.parse_numbers(score_key)
    row_indices = _select_scored_rows(all_scores, size)
    scores = all_scores[row_indices]

    label_keys = _find_label_keys(table)
    if label_keys:
        _check_unique_labels(table, label_keys[0])
    covariate_keys = [table.require_column(name) for name in on]
    covariates: dict[str, FloatArray] = {}
    for key in covariate_keys:
        covariates |= read_covariates(table, key, row_indices)

    z_scores = _standardise_covariates(covariates, len(scores))
    selection = search_matched_sets(scores, z_scores, size, np.random.default_rng(seed))

    leading_keys = [key for key in (*label_keys, *covariate_keys) if key not in ("set", "score")]
    output_columns = build_output_columns(table, leading_keys, covariates.keys(), score_key)
    rows = [
        *_build_set_rows("high", row_indices[selection.high], all_scores, output_columns),
        *_build_set_rows("low", row_indices[selection.low], all_scores, output_columns),
    ]
    column_types = {name: column.plain_type for name, column in output_columns.items()}
    dtypes = {name: column.dtype for name, column in output_columns.items()}
    input_paths = list(iter_referenced_paths(table))
    result = MatchedSets(rows, {"set": str, **column_types}, input_paths, dtypes)

    balance = [
        _compute_balance(name, values, selection)
        for name, values in {"score": scores, **covariates}.items()
    ]
    _warn_about_imbalance(covariate_balance=balance[1:])
    result.balance = Rows(balance, _BALANCE_COLUMNS, input_paths)
    return result


def _select_scored_rows(scores: FloatArray, size: int) -> np.ndarray:
    """Return the indices of the rows that have a score, if they suffice for two sets of `size`."""
    row_indices = np.flatnonzero(np.isfinite(scores))
    if unscored_count := len(scores) - len(row_indices):
        logger.warning("Left out %s with no score.", format_count(unscored_count, "row"))
    if not 0 < 2 * size <= len(row_indices):
        raise UsageError(
            f"Two sets of {size} need {2 * size} scored rows; there are {len(row_indices)}."
        )
    return row_indices


def _find_label_keys(table: Table) -> list[str]:
    """Return the keys of the id column and the media column, of those that the table has."""
    keys = (table.find_column(*ID_COLUMNS), table.find_column(*MEDIA_COLUMNS))
    return [key for key in keys if key]


def _check_unique_labels(table: Table, key: str) -> None:
    first_indices: dict[str, int] = {}
    messages = []
    for index, label in enumerate(table.columns[key]):
        if label in first_indices:
            location = table.format_row_location(index)
            first_location = table.format_row_location(first_indices[label])
            messages.append(f"{location}: {label} is a duplicate; see {first_location}.")
        elif label:
            first_indices[label] = index
    raise_validation_errors(messages)


def _standardise_covariates(covariates: Mapping[str, FloatArray], row_count: int) -> FloatArray:
    """Return a (row, covariate) array of z-scores, which may have no columns."""
    z_scores = [(values - values.mean()) / (values.std() or 1) for values in covariates.values()]
    return np.reshape(z_scores, (-1, row_count)).T


def _build_set_rows(
    set_name: str, row_indices: np.ndarray, scores: FloatArray, columns: Mapping[str, KeptColumn]
) -> list[dict[str, Any]]:
    """Return the rows of one set, by descending score."""
    rows = []
    for index in row_indices[np.argsort(-scores[row_indices], kind="stable")]:
        cells = {name: column.values[index] for name, column in columns.items()}
        rows.append({"set": set_name, **cells})
    return rows


def _compute_balance(name: str, values: FloatArray, selection: MatchedIndices) -> dict[str, Any]:
    """Return a row of `MatchedSets.balance`, which compares one column between the sets."""
    size = len(selection.high)
    ddof = 1 if size > 1 else 0
    high_mean = values[selection.high].mean()
    low_mean = values[selection.low].mean()
    high_sd = values[selection.high].std(ddof=ddof)
    low_sd = values[selection.low].std(ddof=ddof)
    pooled_sd = np.sqrt((high_sd**2 + low_sd**2) / 2)

    p_value = None
    if pooled_sd:
        p_value = ttest_ind_from_stats(high_mean, high_sd, size, low_mean, low_sd, size).pvalue
    return {
        "column": name,
        "high_mean": high_mean,
        "low_mean": low_mean,
        "high_sd": high_sd,
        "low_sd": low_sd,
        "standardised_difference": (high_mean - low_mean) / (pooled_sd or values.std() or 1),
        "p": p_value,
    }


def _warn_about_imbalance(covariate_balance: Sequence[Mapping[str, Any]]) -> None:
    unbalanced_names = [
        row["column"]
        for row in covariate_balance
        if abs(row["standardised_difference"]) > _MAX_STANDARDISED_DIFFERENCE
    ]
    if unbalanced_names:
        logger.warning(
            "The sets could not be balanced on %s. Try another size.", ", ".join(unbalanced_names)
        )
