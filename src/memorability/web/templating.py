"""Rendering the server's templates, which extend those of the report."""

from functools import cache

from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from memorability.reporting.page import get_template_environment
from memorability.web.picks import list_choosable_shots


def render_template(name: str, **values: object) -> HTMLResponse:
    template = _get_environment().get_template(name)
    return HTMLResponse(template.render(values, list_choosable_shots=list_choosable_shots))


@cache
def _get_environment() -> Environment:
    loaders = [PackageLoader("memorability.web"), PackageLoader("memorability.reporting")]
    return get_template_environment().overlay(loader=ChoiceLoader(loaders))
