"""The home page's list of comparisons, each with its title, date, picture and verdict."""

import unicodedata
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from memorability import __version__
from memorability.reporting.page import encode_data_url
from memorability.storage.atomic import write_atomically
from memorability.web.comparison import StoredComparison
from memorability.web.comparison_report import ComparisonReport
from memorability.web.service import Service

_PAGE_SIZE = 20


class ListedComparison(Struct):
    key: str
    title: str
    file_names: str
    created_s: float | None
    is_removed: bool
    verdict: str
    picture: str  # a data URL, or ""


class ComparisonList(Struct):
    comparisons: list[ListedComparison]  # the newest first
    has_more: bool


class ListQuery(NamedTuple):
    text: str  # each of its words must be in the title or in a file name
    page_index: int
    browser_id: str | None
    includes_all: bool  # instead of only those that the browser has opened


class _Summary(Struct):
    """The costly part of a list item, stored for as long as `fingerprint` matches."""

    fingerprint: str
    verdict: str
    picture: str


def list_comparisons(service: Service, query: ListQuery, max_upload_bytes: int) -> ComparisonList:
    """Return one page of comparisons. This starts no analysis, and postpones no expiry."""
    with service.lock:
        matches = [item for item in service.store.iter_comparisons() if _is_match(item[1], query)]
    matches.sort(key=lambda item: item[1].created_s or 0, reverse=True)

    start = query.page_index * _PAGE_SIZE
    items = []
    for key, comparison in matches[start : start + _PAGE_SIZE]:
        summary = _get_summary(service, key, comparison, max_upload_bytes)
        file_names = ComparisonReport(service, comparison, max_upload_bytes).default_title
        item = ListedComparison(
            key=key,
            title=comparison.title,
            file_names=file_names,
            created_s=comparison.created_s,
            is_removed=comparison.removed_s is not None,
            verdict=summary.verdict,
            picture=summary.picture,
        )
        items.append(item)
    return ComparisonList(items, has_more=len(matches) > start + _PAGE_SIZE)


def _is_match(comparison: StoredComparison, query: ListQuery) -> bool:
    if not (query.includes_all or query.browser_id in comparison.browser_ids):
        return False
    files = (comparison.uploads | comparison.expected_files).values()
    text = _normalise_text(" ".join([comparison.title, *(file.name for file in files)]))
    return bool(files) and all(word in text for word in _normalise_text(query.text).split())


def _normalise_text(text: str) -> str:
    """Remove the case and the diacritics of `text`."""
    characters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(character for character in characters if not unicodedata.combining(character))


def _get_summary(
    service: Service, key: str, comparison: StoredComparison, max_upload_bytes: int
) -> _Summary:
    inputs = [comparison.uploads, comparison.expected_files, comparison.removed_files_s]
    model_label = service.scoring_task.model.label
    fingerprint = xxh3_64_hexdigest(msgspec.json.encode([inputs, model_label, __version__]))
    path = service.store.get_summary_path(key)
    with suppress(OSError, msgspec.DecodeError):
        summary = msgspec.json.decode(path.read_bytes(), type=_Summary)
        if summary.fingerprint == fingerprint:
            return summary

    with service.lock:
        for upload in comparison.active_uploads.values():
            service.analyser.restore_result(upload)
    report = ComparisonReport(service, comparison, max_upload_bytes)
    summary = _create_summary(report, fingerprint)
    with service.lock:
        if report.is_complete and service.store.read_comparison(key, mark_used=False):
            with write_atomically(path) as temporary_path:
                temporary_path.write_bytes(msgspec.json.encode(summary))
    return summary


def _create_summary(report: ComparisonReport, fingerprint: str) -> _Summary:
    view = report.build_view()
    verdict = view.summary.heading
    if not view.scored:
        return _Summary(fingerprint, verdict, picture="")

    first_input = view.scored[0]
    if not view.has_ranking:
        verdict = f"Scores {first_input.cut.require_value():.0%}"
    poster = first_input.entry.analysis.poster
    return _Summary(fingerprint, verdict, encode_data_url(poster) if poster else "")
