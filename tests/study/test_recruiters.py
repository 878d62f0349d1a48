"""Reading recruiters' links, and building the way back."""

from urllib.parse import parse_qsl

import pytest

from memorability.study.recruiters import InvalidLinkError, create_completion, parse_referral

SONA_URL = "https://school.example/webstudy_credit.aspx?experiment_id=1&credit_token=abc"


def parse_link(query):
    return parse_referral(dict(parse_qsl(query, keep_blank_values=True)))


@pytest.mark.parametrize(
    ("query", "expected_referral"),
    [
        (
            "PROLIFIC_PID=5f3&STUDY_ID=s&SESSION_ID=t",
            ("5f3", "prolific", {"STUDY_ID": "s", "SESSION_ID": "t"}),
        ),
        ("prolific_pid=5f3+&utm_source=mail", ("5f3", "prolific", {})),
        ("workerId=A1&assignmentId=3X", ("A1", "mturk", {"assignmentId": "3X"})),
        ("survey_code=1234", ("1234", "sona", {})),
        ("participant=p.07", ("p.07", "link", {})),
        ("", (None, "link", {})),
    ],
)
def test_link_gives_participant(query, expected_referral):
    assert parse_link(query) == expected_referral


@pytest.mark.parametrize(
    "value", ["", "{{%25PROLIFIC_PID%25}}", "=1%2B1", "a%0Ab", "<b>", "x" * 200]
)
def test_unfilled_or_invalid_id_is_refused(value):
    with pytest.raises(InvalidLinkError, match="PROLIFIC_PID"):
        parse_link(f"PROLIFIC_PID={value}")


@pytest.mark.parametrize(
    ("query", "completion_url", "expected_url"),
    [
        ("survey_code=77", SONA_URL, f"{SONA_URL}&survey_code=77"),
        ("id=77", f"{SONA_URL}&survey_code=XXXX", f"{SONA_URL}&survey_code=77"),
        ("sona_id=77", f"{SONA_URL}&survey_code=%SURVEY_CODE%", f"{SONA_URL}&survey_code=77"),
        ("participant=a%2Bb", "https://a.example/{participant}", "https://a.example/a%2Bb"),
        ("PROLIFIC_PID=5f3", "https://a.example/?cc=C1", "https://a.example/?cc=C1"),
        # Only MTurk's own addresses are accepted from a link.
        ("workerId=A&assignmentId=3X&turkSubmitTo=https://a.example", None, None),
    ],
)
def test_completion_url_gets_participant_id(query, completion_url, expected_url):
    assert create_completion(parse_link(query), "CODE", completion_url) == (
        "CODE",
        expected_url,
        None,
    )


def test_mturk_gets_its_submit_form():
    referral = parse_link("workerId=A&assignmentId=3X&turkSubmitTo=https://workersandbox.mturk.com")

    _, url, fields = create_completion(referral, "CODE", None)

    assert url == "https://workersandbox.mturk.com/mturk/externalSubmit"
    assert fields == {"assignmentId": "3X", "completion_code": "CODE"}
