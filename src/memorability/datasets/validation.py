"""Checking records for duplicates, and for leakage between splits."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from memorability.datasets.dataset import Record
from memorability.tables.table import raise_validation_errors


def check_duplicates(records: Sequence[Record]) -> None:
    """Raise `DataError` if an id or a file appears twice, or if a group is in two splits."""
    messages_by_location: dict[str, str] = {}

    for attribute, noun in (("id", "id"), ("path", "file")):
        for first, *duplicates in _group_records(records, attribute):
            for duplicate in duplicates:
                problem = (
                    "is a duplicate" if duplicate.split == first.split else "leaks between splits"
                )
                value = getattr(duplicate, attribute)
                message = f"{duplicate.location}: {noun} {value} {problem}; see {first.location}."
                messages_by_location.setdefault(duplicate.location, message)

    for first, *members in _group_records(records, "group"):
        leaked = next((member for member in members if member.split != first.split), None)
        if leaked is not None:
            messages_by_location[leaked.location] = (
                f"{leaked.location}: group {leaked.group} leaks between splits; "
                f"see {first.location}."
            )

    raise_validation_errors(list(messages_by_location.values()))


def _group_records(records: Iterable[Record], attribute: str) -> list[list[Record]]:
    """Return each set of two or more records that have the same non-empty `attribute`."""
    records_by_value = defaultdict(list)
    for record in records:
        if value := getattr(record, attribute):
            records_by_value[value].append(record)
    return [group for group in records_by_value.values() if len(group) > 1]
