"""Parsing URLs, and removing their credentials.

In object storage a URL has no query: "?" and "#" are part of the key.
"""

import hashlib
import os
import re
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import unquote

from memorability.storage.suffixes import is_media

_SCHEME = r"\b[a-z][a-z0-9+]+://"
# The scheme, and any "user:password@".
_URL_PREFIX = re.compile(rf"(?P<scheme>{_SCHEME})([^/?#\s]*@)?", re.IGNORECASE)
_CHAIN_SEPARATOR = re.compile(rf"(::)(?={_SCHEME})", re.IGNORECASE)  # zip://a.jpg::https://...
# The path may contain spaces. The query ends before the punctuation of its sentence.
_URL_IN_TEXT = re.compile(
    rf"""{_SCHEME}(?:(?!{_SCHEME})[^?\n])*(?:\?[^\s'"]*?(?=[:,.)]?(?:[\s'"]|$)))?""", re.IGNORECASE
)
_SCHEMES_WITH_QUERY = ("http://", "https://", "ftp://", "ftps://", "sftp://", "webhdfs://")
# In these, the text before "@" names the container or repository.
_SCHEMES_WITHOUT_LOGIN = ("abfs://", "abfss://", "az://", "wasb://", "wasbs://", "github://")

# These match a parameter name in snake_case.
_SIGNATURE_NAME = re.compile(r"(.*_)?(sig|signature|hmac|hdnts|hdnea|hdntl)")
# Passwords, API keys, access tokens and session ids, which never identify a file.
_SECRET_NAME = re.compile(
    r".*(password|passwd|passphrase|secret|credentials?|authorization)|(.*_)?(pwd|auth)"
    r"|.*(access|api|auth|bearer|refresh|secret|security|session|subscription)_?(token|key)(_?id)?"
    r"|(j|php_?)?sess(ion)?_?id_?(key|token)|jsessionid|phpsessid"
)
# Any other token, except a pagination cursor.
_TOKEN_NAME = re.compile(r"(?!(next_?)?(page|next|continuation)_?token).*(token|jwt)")
_EXPIRY_NAME = re.compile(r"exp|expires?|expiry|expiration|valid_?(from|to|until)")
# The other parameters of signed URLs, which change with each signature.
_SIGNING_NAME = re.compile(r"x_(amz|goog|oss)_.*|google_?access_?id|policy|key_pair_id")
# The fields of an Azure shared access signature: sv, sp, se and so on.
_AZURE_SIGNING_NAME = re.compile(r"s(v|s|rt|p|e|t|pr|ip|i|r|dd|es|k[otesv]|k[ot]id|[au]oid|cid)")
# Either a credential or an ordinary value, such as an object key. "" is a value with no name.
_AMBIGUOUS_NAME = re.compile(r"key|code|session|session_?id|sid|t|")
# A parameter that selects the file.
_IDENTIFIER_NAME = re.compile(r"(.*_)?id|v|(file_?)?name|file|path")
_MIN_SECRET_LENGTH = 12
_MAX_RENDER_PASS_DIGITS = 3
_JSON_WEB_TOKEN = re.compile(r"eyJ[\w-]+\.eyJ")  # "eyJ" is the start of a JSON object in base64

_DIGEST_LENGTH = 16
_DIGEST = re.compile(rf"~[0-9a-f]{{{_DIGEST_LENGTH}}}")
# Inside camelCase, or any punctuation.
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|\W")


class _QueryParameter(NamedTuple):
    text: str
    name: str  # in snake_case
    value: str


def is_url(path: str) -> bool:
    return "://" in path and _URL_PREFIX.match(path) is not None


def is_http_url(path: str) -> bool:
    return path[: len("https://")].lower().startswith(("http://", "https://"))


def redact_path(path: str) -> str:
    """Remove the credentials from one URL. A local path is returned unchanged."""
    if not is_url(path):
        return path
    return "".join(map(_redact_url, _CHAIN_SEPARATOR.split(path)))


def redact_text(text: str) -> str:
    """Remove the credentials from every URL in a message."""
    if "://" not in text:
        return text
    return _URL_IN_TEXT.sub(lambda url: redact_path(url.group()), text)


def get_file_name(path: str) -> str:
    """Return the last component of a path or URL, without its query."""
    if not is_url(path):
        return PurePath(path).name
    path = redact_path(path)
    if is_http_url(path):
        path = unquote(re.split(r"[?#]", path)[0])
    else:
        path = path.partition("?versionId=")[0]
    return re.split(r"[/\\]", path.rstrip("/"))[-1]


def compute_digest(value: str) -> str:
    """Return a short hash that hides `value`. A digest is returned unchanged."""
    if _DIGEST.fullmatch(value):
        return value
    return "~" + hashlib.sha256(os.fsencode(value)).hexdigest()[:_DIGEST_LENGTH]


def _redact_url(url: str) -> str:
    """Remove the login and the credentials in the query from a URL that is not a chain."""
    prefix = _URL_PREFIX.match(url)
    if prefix and prefix["scheme"].lower() not in _SCHEMES_WITHOUT_LOGIN:
        url = prefix["scheme"] + url[prefix.end() :]
    if "?" not in url or not url.lower().startswith(_SCHEMES_WITH_QUERY):
        return url

    address, _, query = url.partition("?")
    query, hash_sign, fragment = query.partition("#")
    query = _redact_query(address, query)
    question_mark = "?" if query else ""
    return address + question_mark + query + hash_sign + fragment


def _redact_query(address: str, query: str) -> str:
    """Drop credentials. A value that may instead identify the file becomes a digest."""
    parameters = [_parse_parameter(text) for text in query.split("&")]
    dropped_patterns = _select_dropped_patterns(address, parameters)

    retained_parameters = []
    for parameter in parameters:
        if any(pattern.fullmatch(parameter.name) for pattern in dropped_patterns):
            continue
        if _may_be_secret(parameter):
            name_prefix = parameter.text.removesuffix(parameter.value)
            retained_parameters.append(name_prefix + compute_digest(parameter.value))
        else:
            retained_parameters.append(parameter.text)
    return "&".join(retained_parameters)


def _select_dropped_patterns(
    address: str, parameters: list[_QueryParameter]
) -> list[re.Pattern[str]]:
    """Return the patterns of the parameter names that are credentials in this URL."""
    names = {parameter.name for parameter in parameters}
    is_signed = any(map(_SIGNATURE_NAME.fullmatch, names))
    has_token = any(map(_TOKEN_NAME.fullmatch, names))

    dropped_patterns = [_SECRET_NAME, _SIGNATURE_NAME]
    if is_signed:
        dropped_patterns.append(_SIGNING_NAME)
    if is_signed or has_token:
        dropped_patterns.append(_EXPIRY_NAME)
    if {"sig", "sv"} <= names:
        dropped_patterns.append(_AZURE_SIGNING_NAME)
    if _is_file_identified(address, parameters):
        dropped_patterns.append(_TOKEN_NAME)
    return dropped_patterns


def _parse_parameter(text: str) -> _QueryParameter:
    name, equals_sign, value = text.partition("=")
    if not equals_sign:
        return _QueryParameter(text, "", text)
    snake_case_name = _WORD_BOUNDARY.sub("_", unquote(name))
    return _QueryParameter(text, snake_case_name.lower().strip("_"), value)


def _is_file_identified(address: str, parameters: list[_QueryParameter]) -> bool:
    """Whether the URL names one file without its token, unlike /download?token=..."""
    _, _, path = address.partition("://")[2].partition("/")
    last_segment = path.rpartition("/")[2]
    if is_media(last_segment) or re.search(r"\d", last_segment):
        return True
    return any(_IDENTIFIER_NAME.fullmatch(name) or is_media(value) for _, name, value in parameters)


def _may_be_secret(parameter: _QueryParameter) -> bool:
    """Whether the value could be a credential, and so must be replaced with its digest."""
    _, name, value = parameter
    if not value or is_media(value):
        return False
    if _TOKEN_NAME.fullmatch(name) or _JSON_WEB_TOKEN.match(value):
        return True
    if name == "pass":  # a password, or the index of a render pass
        return not (value.isdigit() and len(value) <= _MAX_RENDER_PASS_DIGITS)
    is_random = len(value) >= _MIN_SECRET_LENGTH and not value.isdigit()
    return is_random and _AMBIGUOUS_NAME.fullmatch(name) is not None
