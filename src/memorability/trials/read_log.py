"""`read_trial_log`: proposing an interpretation of a log, checking it and showing it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from memorability.progress import log_skipped, logger
from memorability.tables.captions import CAPTION_COLUMNS, PATH_COLUMNS
from memorability.tables.cells import escape_control_characters
from memorability.tables.column_names import URL_COLUMNS
from memorability.tables.table import Table
from memorability.trials.column_arrays import (
    encode_labels,
    find_first_rows,
    is_constant_within_groups,
)
from memorability.trials.interpretation.checks import check_proposal
from memorability.trials.interpretation.draft import ITEM, PARTICIPANT
from memorability.trials.interpretation.participants import has_named_participants
from memorability.trials.interpretation.proposal import Proposal, propose_interpretation
from memorability.trials.interpretation.rejection import Rejection
from memorability.trials.interpretation.suggestions import create_error
from memorability.trials.log_files import (
    LogSources,
    find_log_files,
    find_source_study,
    read_raw_log,
)
from memorability.trials.log_layouts import PLAIN_LAYOUT
from memorability.trials.options import LogOptions
from memorability.trials.study_log import read_study_log
from memorability.trials.trial_table import Exclusion, Role, TrialLog, Trials

_SKIPPED_TRIALS = {
    Exclusion.PRACTICE: "practice trials",
    Exclusion.EXCLUDED_SESSION: "trials in sessions marked exclude_session",
    Exclusion.THIRD_SHOWING: "trials that are a third or later showing",
    Exclusion.UNKNOWN_ROLE: "trials that are marked neither old nor new",
    Exclusion.NO_ANSWER: "trials with no answer",
    Exclusion.NOT_SEEN: "trials that were not seen in full",
    Exclusion.FIRST_SHOWING_NOT_SEEN: "repeats whose first showing was not seen",
    Exclusion.DELAYED: "repeats that an interruption delayed",
}


def read_trial_log(source: LogSources, options: LogOptions | None = None) -> TrialLog:
    """Interpret a log, and report what was assumed.

    Raises:
        DataError: The log is invalid, or no interpretation passes the checks.
    """
    user_options = options or LogOptions()
    files = find_log_files(source)
    if study_directory := find_source_study(files):
        trial_log = read_study_log(study_directory, user_options)
        _show_interpretation(trial_log, "study")
        return trial_log

    raw_log = read_raw_log(files, user_options)

    def interpret(added_options: LogOptions) -> Proposal:
        proposal = propose_interpretation(raw_log, user_options.merge(added_options))
        check_proposal(proposal)
        return proposal

    try:
        proposal = interpret(LogOptions())
    except Rejection as rejection:
        raise create_error(rejection, interpret, user_options) from None

    trial_log = _build_trial_log(proposal)
    _show_interpretation(trial_log, (proposal.draft.log.layout or PLAIN_LAYOUT).name)
    return trial_log


def _build_trial_log(proposal: Proposal) -> TrialLog:
    draft = proposal.draft
    trials = proposal.trials
    names = draft.table.columns[PARTICIPANT]
    participants = [names[row] for row in find_first_rows(trials.participant)]
    # One anonymous table of repeats may pool any number of people.
    is_pooled = (
        len(participants) == 1
        and not has_named_participants(draft)
        and not proposal.roles.is_new.any()
    )
    return TrialLog(
        source=replace(draft.table, columns={}),
        items=_build_item_table(draft.table, trials),
        all_trials=trials,
        participants=[] if is_pooled else participants,
        assumptions=draft.assumptions,
    )


def _build_item_table(table: Table, trials: Trials) -> Table:
    """Return each item's first row, with only the columns that describe items."""
    aliases_by_name: dict[str, Sequence[str]] = {
        "path": PATH_COLUMNS,
        "caption": CAPTION_COLUMNS,
        "url": URL_COLUMNS,
    }
    for name in ("group", "split"):
        if table.find_column(name) and _is_item_column(table, name, trials):
            aliases_by_name[name] = [name]

    columns = {"id": table.columns[ITEM]}
    for name, aliases in aliases_by_name.items():
        if table.find_column(*aliases):
            columns[name] = table.get_cells(*aliases)
    return replace(table, columns=columns).take(find_first_rows(trials.item))


def _is_item_column(table: Table, name: str, trials: Trials) -> bool:
    """Return whether a column describes items, as opposed to trials or groups of participants."""
    cell_codes = encode_labels(table.get_cells(name))
    if name == "group" and is_constant_within_groups(cell_codes, trials.participant):
        return False
    return is_constant_within_groups(cell_codes, trials.item)


def _show_interpretation(trial_log: TrialLog, layout_name: str) -> None:
    trials = trial_log.all_trials
    is_counted = trials.is_included | (trials.exclusion == Exclusion.STUDY_PHASE)
    role_counts = np.bincount(trials.role[is_counted], minlength=len(Role))
    counts = ", ".join(f"{role_counts[role]:,} {role.label}" for role in Role if role_counts[role])
    lines = [
        f"Read with the {layout_name} layout.",
        *trial_log.assumptions,
        f"Trials by role: {counts}.",
    ]
    logger.info("%s", "\n  ".join(map(escape_control_characters, lines)))

    for reason, description in _SKIPPED_TRIALS.items():
        rows = np.flatnonzero(trial_log.all_trials.exclusion == reason)
        if len(rows):
            log_skipped(len(rows), description, trial_log.source.format_row_location(int(rows[0])))
