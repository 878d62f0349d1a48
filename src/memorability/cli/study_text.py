"""What the `study` commands print."""

import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from memorability.progress import format_count
from memorability.tables.rows import Rows
from memorability.tables.text_table import format_text_table

if TYPE_CHECKING:
    from memorability.study.study import Study
    from memorability.trials.study_status import StudyStatus

_PARTICIPANT_COLUMNS = (
    "participant visit status trials hit_rate false_alarm_rate vigilance completion_code reason"
).split()
_DELAY_NAMES = {"short_term": "Reliability", "long_term": "Long-term reliability"}


def format_new_study(study: Study, responses_per_item: int) -> str:
    filler_count = sum(row["is_filler"] for row in study)
    contents = format_count(len(study) - filler_count, "item")
    if filler_count:
        contents += f" and {format_count(filler_count, 'filler')}"
    min_lag, max_lag = study.lags
    uniform_split_half, varied_split_half = study.expected_split_half

    lines = [
        f"Wrote {study.directory}, with {contents}.",
        f"A game has {study.trial_counts[0]:,} trials and lasts {study.minutes[0]:.1f} minutes, "
        f"plus instructions and breaks. Its lags are {min_lag} to {max_lag}.",
        *(f"The long-term visit lasts {minutes:.1f} minutes." for minutes in study.minutes[1:]),
        f"For {format_count(responses_per_item, 'response')} to each item, "
        f"{format_count(study.participant_count, 'participant')} must finish and pass the checks.",
        f"Expect a split-half reliability from {uniform_split_half:.2f} if the items are alike, to "
        f"{varied_split_half:.2f} if they are varied.",
        f"To run it: memorability study serve {shlex.quote(str(study.directory))}",
    ]
    return "\n".join(lines)


def format_study_status(status: StudyStatus, *, with_participants: bool, with_items: bool) -> str:
    """Put the summary last, where it stays visible below long tables."""
    sections = []
    if with_participants and status.participants:
        sections.append(_format_table(status.participants, _PARTICIPANT_COLUMNS))
    if with_items and status.participants:
        sections.append(_format_table(status.items, list(status.items.columns)))
    return "\n".join([*sections, "\n".join(_iter_summary_lines(status))])


def _format_table(rows: Rows[Any], columns: Sequence[str]) -> str:
    return format_text_table(columns, ([row[name] for name in columns] for row in rows.to_dicts()))


def _iter_summary_lines(status: StudyStatus) -> Iterator[str]:
    yield (
        f"Participants: {status.passed_count:,} finished and passed, {status.failed_count:,} "
        f"failed the checks, {status.playing_count:,} playing, {status.abandoned_count:,} "
        "abandoned."
    )
    counts = [row["responses"] for row in status.items]
    yield (
        f"Responses for each item: {min(counts):,} to {max(counts):,}, of "
        f"{status.responses_per_item:,} planned."
    )

    for row in status.reliability.to_dicts():
        name = _DELAY_NAMES[row["delay"]]
        if row["split_half"] is None or row["split_half_low"] is None:
            yield f"{name}: too few responses so far."
        else:
            yield (
                f"{name}: split-half {row['split_half']:.2f} (95% interval "
                f"{row['split_half_low']:.2f} to {row['split_half_high']:.2f})."
            )

    if status.needed_count:
        needed = format_count(status.needed_count, "more participant")
        yield f"Needed: {needed}, of {status.planned_count:,} planned."
    else:
        yield "Needed: no more participants for the first visit."
    if status.long_term_needed_count is not None:
        yield (
            f"Long-term visit: {status.long_term_passed_count:,} passed, "
            f"{status.long_term_needed_count:,} more needed."
        )
