"""Rendering the game's one page, which holds every screen."""

import math
from pathlib import PurePosixPath

from jinja2 import PackageLoader
from markdown_it import MarkdownIt
from markupsafe import Markup

from memorability.progress import format_count
from memorability.reporting.page import get_template_environment
from memorability.study.manifest import Consent, StudyManifest

_INSTRUCTION_MINUTES = 1
_NOUNS_BY_SUFFIXES = {(".mp4",): "clip", (".jpg",): "picture", (".jpg", ".mp4"): "clip or picture"}


def render_game_page(manifest: StudyManifest, study_key: str) -> str:
    loader = PackageLoader("memorability.web.game")
    environment = get_template_environment().overlay(loader=loader)
    design = manifest.design
    suffixes = tuple(sorted({PurePosixPath(item.path).suffix for item in manifest.all_items}))
    noun = _NOUNS_BY_SUFFIXES[suffixes]
    durations = [
        format_count(
            math.ceil(design.compute_minutes(visit.trial_count)) + _INSTRUCTION_MINUTES, "minute"
        )
        for visit in manifest.plan.visits
    ]
    return environment.get_template("game.html").render(
        manifest=manifest,
        study_key=study_key,
        noun=noun,
        plural=noun.replace(" or ", "s and ").replace("clip", "silent clip") + "s",
        durations=durations,
        consent_html=manifest.consent and _render_consent(manifest.consent),
    )


def _render_consent(consent: Consent) -> Markup:
    """Any HTML in the text is shown as text."""
    if consent.format == "text":
        return Markup('<div class="plain-text">{}</div>').format(consent.text)
    markdown = MarkdownIt("js-default").disable("image")
    # In a new tab, so that the game is still there afterwards.
    return Markup(markdown.render(consent.text).replace("<a href=", '<a target="_blank" href='))
