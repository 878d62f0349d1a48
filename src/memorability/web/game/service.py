"""What a browser may do in the game, given its token and its link."""

import secrets
import time
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from starlette.exceptions import HTTPException

from memorability.errors import DataError
from memorability.study.manifest import read_manifest
from memorability.study.participation import (
    NameTakenError,
    ParticipationStore,
    TrialResponse,
    Visit,
)
from memorability.study.recruiters import Referral, create_completion
from memorability.study.sequences import FIRST_VISIT, LONG_TERM_VISIT
from memorability.trials.study_log import query_trial_log
from memorability.trials.study_visits import assess_visits

type Status = Literal["new", "recruiter_preview", "playing", "finished", "returning"]

_MAX_PARTICIPANTS = 200_000
_PREVIEW_SEQUENCE = 0


class GameState(Struct, kw_only=True, omit_defaults=True):
    """All that a browser learns. It says nothing about items or roles.

    Attributes:
        status: "returning" means that the long-term visit is open.
        visit: The visit that the other fields describe.
        trial_count, block_length, next_position: Set while playing.
        completion: The fields of a `Completion`, once every response is stored.
        return_window: When the long-term visit opens and closes, in seconds since 1970.
    """

    status: Status
    visit: int | None = None
    trial_count: int | None = None
    block_length: int | None = None
    next_position: int | None = None
    completion: Mapping[str, Any] | None = None
    return_window: tuple[float, float] | None = None


class GameService:
    """Serves one study. A method raises `HTTPException` for a request that it refuses."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory.resolve()
        self.manifest = read_manifest(directory)
        self._item_paths = [item.path for item in self.manifest.all_items]
        for path in (*self._item_paths, *self.manifest.practice):
            if not (directory / path).is_file():
                raise DataError(f"{directory / path} is missing. Copy the whole study directory.")

        self._store = ParticipationStore(directory)
        self.study_key = self._store.study_key
        self.preview_key = self._store.preview_key

    def close(self) -> None:
        self._store.close()

    def is_preview(self, token: str) -> bool:
        return secrets.compare_digest(token, self.preview_key)

    def get_state(self, token: str, referral: Referral) -> GameState:
        if referral.is_mturk_preview:
            return GameState(status="recruiter_preview")
        with self._store.transaction():
            visit = self._find_own_visit(token, referral)
            return self._describe_visit(visit) if visit else GameState(status="new")

    def start_visit(self, token: str, referral: Referral) -> GameState:
        """Record consent, resume, or begin the long-term visit. It can be called again."""
        if referral.is_mturk_preview:
            return GameState(status="recruiter_preview")
        if self.is_preview(token):
            return self._describe_progress(FIRST_VISIT, next_position=0)

        with self._store.transaction(writes=True):
            visit = self._find_own_visit(token, referral)
            if visit is None:
                self._add_participant(token, referral)
            elif visit.finished_at is None:
                self._store.start_visit(visit.participant_id, visit.number, referral)
            elif self._describe_visit(visit).status == "returning":
                self._store.start_visit(visit.participant_id, LONG_TERM_VISIT, referral)
            return self._describe_visit(self._require_visit(token))

    def get_item_path(self, token: str, visit_number: int, position: int) -> Path:
        """Return the file of one trial of the visit that the token is playing."""
        with self._store.transaction():
            if self.is_preview(token):
                sequence = _PREVIEW_SEQUENCE
            else:
                visit = self._require_visit(token)
                if visit.number != visit_number or visit.finished_at is not None:
                    raise HTTPException(HTTPStatus.NOT_FOUND, "That visit is not being played.")
                sequence = visit.sequence
            self._check_position(visit_number, position)
            item = self._store.find_item(sequence, visit_number, position)
        return self.directory / self._item_paths[item]

    def get_practice_path(self, index: int) -> Path:
        if index >= len(self.manifest.practice):
            raise HTTPException(HTTPStatus.NOT_FOUND, "There is no such practice item.")
        return self.directory / self.manifest.practice[index]

    def save_responses(
        self, token: str, visit_number: int, responses: Sequence[TrialResponse]
    ) -> GameState:
        """Store `responses` durably, and finish the visit if it then has all of them."""
        last_position = max((response.position for response in responses), default=0)
        self._check_position(visit_number, last_position)
        trial_count = self.manifest.get_visit_plan(visit_number).trial_count
        if self.is_preview(token):
            if last_position + 1 == trial_count:
                return GameState(status="finished", visit=visit_number)
            return self._describe_progress(visit_number, last_position + 1)

        with self._store.transaction(writes=True):
            visit = self._require_visit(token)
            if visit_number > visit.number:
                raise HTTPException(HTTPStatus.NOT_FOUND, "That visit has not started.")
            if visit_number == visit.number and visit.finished_at is None:
                self._store.add_responses(visit, responses)
                if self._store.find_next_position(visit) == trial_count:
                    self._store.finish_visit(visit, has_passed=self._passes_checks(visit))
            return self._describe_visit(self._require_visit(token))

    def _require_visit(self, token: str) -> Visit:
        visit = self._store.find_visit(token)
        if visit is None:
            raise HTTPException(
                HTTPStatus.FORBIDDEN, "This browser has not joined the study. Reload the page."
            )
        return visit

    def _find_own_visit(self, token: str, referral: Referral) -> Visit | None:
        """Refuse a browser that has played under another id than the link's."""
        visit = self._store.find_visit(token)
        if (
            visit
            and referral.name
            and referral.name.casefold() != str(visit.referral.name).casefold()
        ):
            raise HTTPException(
                HTTPStatus.CONFLICT,
                "This browser has already been used for the study, under another participant id. "
                "Each person can take part once, in a browser of their own.",
            )
        return visit

    def _add_participant(self, token: str, referral: Referral) -> None:
        if self._store.count_participants() >= _MAX_PARTICIPANTS:
            raise HTTPException(HTTPStatus.FORBIDDEN, "The study is full.")
        try:
            self._store.add_participant(token, referral)
        except NameTakenError:
            raise HTTPException(
                HTTPStatus.CONFLICT,
                "This participant id has already started the study in another browser. To go on, "
                "open the link in that browser, or open your personal link if you were given one.",
            ) from None

    def _check_position(self, visit_number: int, position: int) -> None:
        has_visit = visit_number in self.manifest.visit_numbers
        if not has_visit or position >= self.manifest.get_visit_plan(visit_number).trial_count:
            raise HTTPException(HTTPStatus.NOT_FOUND, "There is no such trial.")

    def _passes_checks(self, visit: Visit) -> bool:
        trial_log = query_trial_log(
            self._store.connection, self.manifest, self.directory, [visit.participant_id]
        )
        [result] = assess_visits(trial_log, self.manifest, visit.number).values()
        return result.has_passed

    def _describe_visit(self, visit: Visit) -> GameState:
        if visit.finished_at is None:
            return self._describe_progress(visit.number, self._store.find_next_position(visit))

        manifest = self.manifest
        completion_url = manifest.completion_url
        return_window = None
        if visit.number == LONG_TERM_VISIT:
            completion_url = manifest.long_term_completion_url or completion_url
        elif manifest.design.long_term:
            return_window = manifest.compute_return_window(visit.finished_at)

        is_open = return_window and return_window[0] <= time.time() <= return_window[1]
        return GameState(
            status="returning" if is_open else "finished",
            visit=visit.number,
            completion=create_completion(
                visit.referral, visit.completion_code, completion_url
            )._asdict(),
            return_window=return_window,
        )

    def _describe_progress(self, visit_number: int, next_position: int) -> GameState:
        plan = self.manifest.get_visit_plan(visit_number)
        return GameState(
            status="playing",
            visit=visit_number,
            trial_count=plan.trial_count,
            block_length=plan.block_length,
            next_position=next_position,
        )
