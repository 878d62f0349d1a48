"""`JobSummary`: the outcome of a run that writes its rows to storage."""

from dataclasses import dataclass


@dataclass(frozen=True)
class JobSummary:
    """The outcome of `score_into` or `score_to_file`.

    Attributes:
        statuses: The number of this run's inputs with each status.
        scored: The number of inputs that this run scored.
        kept: The number of inputs that already had an up-to-date row.

    Example:
        >>> memorability.score_into("results", "examples").statuses
        {'ok': 1}
    """

    statuses: dict[str, int]
    scored: int
    kept: int
