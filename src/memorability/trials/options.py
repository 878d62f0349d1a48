"""The options that say how to read a trial log, and how to score it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self, get_args

from memorability.errors import Parameter, validate_choice

RowFilters = Mapping[str, str | Sequence[str]]  # the accepted cells of each column
ValueMaps = Mapping[str, Mapping[str, str | int]]  # the replacement of each cell, by column
Measure = Literal["hit-rate", "corrected", "d-prime"]
Correction = Literal["linear", "log", "none"]


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """What the user says about a log. The fields are the parameters of `trials`."""

    columns: Mapping[str, str] = field(default_factory=dict)
    where: RowFilters = field(default_factory=dict)
    values: ValueMaps = field(default_factory=dict)
    encoding: str | None = None

    def merge(self, other: LogOptions) -> Self:
        """Return these options with those of `other` added."""
        values = {
            name: {**self.values.get(name, {}), **other.values.get(name, {})}
            for name in {**self.values, **other.values}
        }
        return replace(
            self,
            columns={**self.columns, **other.columns},
            where={**self.where, **other.where},
            values=values,
        )

    def to_parameters(self) -> list[Parameter]:
        """Return the options that are set, for a message."""
        arguments = {"where": self.where, "columns": self.columns, "values": self.values}
        return [Parameter(name, argument) for name, argument in arguments.items() if argument]


@dataclass(frozen=True, kw_only=True)
class ScoringMethod:
    """How trials become scores. All fields but the last are parameters of `trials`."""

    measure: Measure = "hit-rate"
    correction: Correction = "linear"
    lag: float | None = None
    max_false_alarms: float | None = None
    min_vigilance: float | None = None
    excludes_false_alarm_limit: bool = False  # whether a rate equal to `max_false_alarms` fails

    @property
    def false_alarm_criterion(self) -> str:
        if self.excludes_false_alarm_limit:
            return f"{self.max_false_alarms:g} or more"
        return f"above {self.max_false_alarms:g}"

    def __post_init__(self) -> None:
        validate_choice("correction", self.correction, get_args(Correction))
        validate_choice("measure", self.measure, get_args(Measure))
