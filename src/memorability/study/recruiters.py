"""Reading a recruiter's ids from the participants' link, and building the way back to it."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from memorability.errors import Parameter, UsageError

type Platform = Literal["prolific", "sona", "mturk", "link"]

MTURK_ORIGINS = ("https://www.mturk.com", "https://workersandbox.mturk.com")
_MTURK_PREVIEW_ID = "ASSIGNMENT_ID_NOT_AVAILABLE"
_SONA_PARAMETER = "survey_code"
# In order of precedence. SONA's manual suggests `id`, and its guides use the other two.
_PLATFORM_BY_ID_PARAMETER: dict[str, Platform] = {
    "PROLIFIC_PID": "prolific",
    "workerId": "mturk",
    _SONA_PARAMETER: "sona",
    "sona_id": "sona",
    "participant": "link",
    "id": "link",
}
_OTHER_ID_PARAMETERS = ("STUDY_ID", "SESSION_ID", "assignmentId", "hitId")
# It cannot start a spreadsheet formula, and matches no unfilled placeholder.
_ID_PATTERN = re.compile(r"\w[\w.@+-]{0,127}")
_ID_PLACEHOLDER = re.compile(
    rf"\{{participant\}}|%SURVEY_CODE%|(?<=[?&]{_SONA_PARAMETER}=)[^&#]*", re.IGNORECASE
)


class InvalidLinkError(ValueError):
    """The link has a parameter for a participant's id, with no valid id in it."""


class Referral(NamedTuple):
    """What the participants' link says about one person.

    Attributes:
        name: Their id. None for a plain link.
        platform: The recruiter.
        recruiter_ids: The recruiter's other parameters.
    """

    name: str | None
    platform: Platform
    recruiter_ids: Mapping[str, str]

    @property
    def is_mturk_preview(self) -> bool:
        return self.recruiter_ids.get("assignmentId") == _MTURK_PREVIEW_ID


class Completion(NamedTuple):
    """How a participant claims their payment or credit."""

    code: str
    url: str | None
    form_fields: Mapping[str, str] | None  # to post to `url`, which is otherwise a link


def parse_referral(query: Mapping[str, str]) -> Referral:
    """Read the parameters of the link, in any letter case. Unknown ones are ignored."""
    values = {name.casefold(): value.strip() for name, value in query.items()}
    recruiter_ids = {
        name: value
        for name in _OTHER_ID_PARAMETERS
        if _ID_PATTERN.fullmatch(value := values.get(name.casefold(), ""))
    }
    if (origin := values.get("turksubmitto", "").rstrip("/")) in MTURK_ORIGINS:
        recruiter_ids["turkSubmitTo"] = origin

    anonymous_referral = Referral(None, "link", recruiter_ids)
    if anonymous_referral.is_mturk_preview:
        return anonymous_referral
    for parameter, platform in _PLATFORM_BY_ID_PARAMETER.items():
        name = values.get(parameter.casefold())
        if name is None:
            continue
        if not _ID_PATTERN.fullmatch(name):
            raise InvalidLinkError(f"This link has no valid participant id in its {parameter}.")
        return Referral(name, platform, recruiter_ids)
    return anonymous_referral


def create_completion(referral: Referral, code: str, completion_url: str | None) -> Completion:
    """Return MTurk's submit form if it sent the participant, and otherwise any `completion_url`."""
    ids = referral.recruiter_ids
    if "turkSubmitTo" in ids and "assignmentId" in ids:
        # MTurk refuses a form that has no field besides the assignment.
        fields = {"assignmentId": ids["assignmentId"], "completion_code": code}
        return Completion(code, f"{ids['turkSubmitTo']}/mturk/externalSubmit", fields)
    if completion_url is None:
        return Completion(code, url=None, form_fields=None)

    name = referral.name or ""
    url, placeholder_count = _ID_PLACEHOLDER.subn(quote(name, safe=""), completion_url)
    if referral.platform == "sona" and not placeholder_count:
        parts = urlsplit(url)
        query = "&".join(filter(None, [parts.query, urlencode({_SONA_PARAMETER: name})]))
        url = parts._replace(query=query).geturl()
    return Completion(code, url, form_fields=None)


def check_completion_url(parameter_name: str, url: str | None) -> None:
    """Raise `UsageError` unless `url` is None or a web address."""
    if url is not None and not re.fullmatch(r"https?://[^\s/?#\[\]]+([/?#]\S*)?", url):
        raise UsageError(
            t"{Parameter(parameter_name)} must start with https:// and have no spaces: {url!r}."
        )
