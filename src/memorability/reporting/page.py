"""Rendering a report as HTML."""

import base64
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from memorability.editing.analysis.heat_overlay import SATURATION_EFFECT
from memorability.editing.analysis.verdicts import is_tie
from memorability.model.manifest import Manifest
from memorability.progress import format_count
from memorability.reporting.axis import Axis
from memorability.reporting.entry import MAX_STILLS, MAX_VIDEOS
from memorability.reporting.finding_sentences import (
    NO_PROBLEMS_SENTENCE,
    describe_percentile,
    format_finding,
)
from memorability.reporting.forgetting_curve import compute_forgetting_curve
from memorability.reporting.verdict_sentences import format_chance
from memorability.reporting.view import ReportView
from memorability.reporting.window_labels import WINDOW_LABELS
from memorability.timecode import format_time

if TYPE_CHECKING:
    from memorability.reporting.study_view import StudyView

_STATIC_DIRECTORY = Path(__file__).with_name("static")
# These are classic scripts that share globals, so that a saved report can inline them.
_REPORT_SCRIPTS = ("ranking.js", "timelines.js", "timeline_controls.js")


def render_report_page(
    report: ReportView, manifest: Manifest, title: str = "", study: StudyView | None = None
) -> str:
    """Render a self-contained HTML document, with any `title` above its verdict."""
    template = get_template_environment().get_template("report.html")
    return template.render(report=report, manifest=manifest, title=title, study=study, api_url=None)


def encode_data_url(data: bytes, media_type: str = "image/jpeg") -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


@cache
def get_template_environment() -> Environment:
    """Return the Jinja environment, with the filters and globals that the templates use."""
    environment = Environment(
        loader=PackageLoader("memorability.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "describe_percentile": describe_percentile,
        "encode_data_url": encode_data_url,
        "format_chance": format_chance,
        "format_count": format_count,
        "format_finding": format_finding,
        "format_percent": _format_percent,
        "format_time": format_time,
        "get_window_label": WINDOW_LABELS.get,
    }
    environment.globals |= {
        "Axis": Axis,
        "MAX_STILLS": MAX_STILLS,
        "MAX_VIDEOS": MAX_VIDEOS,
        "NO_PROBLEMS_SENTENCE": NO_PROBLEMS_SENTENCE,
        "REPORT_SCRIPTS": _REPORT_SCRIPTS,
        "SATURATION_EFFECT": SATURATION_EFFECT,
        "WINDOW_LABELS": WINDOW_LABELS,
        "compute_forgetting_curve": compute_forgetting_curve,
        "has_script": True,  # a notebook view overrides this and `has_tiles`
        "has_tiles": True,
        "is_tie": is_tie,
        "read_static_file": read_static_file,
    }
    return environment


def _format_percent(fraction: float) -> str:
    return f"{fraction:.0%}"


def read_static_file(name: str) -> Markup:
    return Markup((_STATIC_DIRECTORY / name).read_text("utf-8"))
