"""The page, and its list of comparisons."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response, status
from fastapi.responses import HTMLResponse

from memorability.storage.suffixes import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from memorability.web.browser_identity import can_list_all, get_browser_id, set_browser_cookie
from memorability.web.comparison_list import ListQuery, list_comparisons
from memorability.web.routes.dependencies import LimitsDependency, ServiceDependency
from memorability.web.routes.responses import encode_response
from memorability.web.routes.strict_route import StrictRoute
from memorability.web.templating import render_template

_MAX_QUERY_LENGTH = 200

router = APIRouter(route_class=StrictRoute, include_in_schema=False)


@router.get("/")
@router.get("/c/{key}")
def render_home_page(request: Request, service: ServiceDependency) -> HTMLResponse:
    """Render the page. Its script reads the comparison's key, if any, from the URL."""
    response = render_template(
        "home.html",
        media_suffixes=sorted(VIDEO_SUFFIXES | IMAGE_SUFFIXES),
        retention_days=f"{service.store.retention_days:g}",
    )
    set_browser_cookie(request, response)
    return response


@router.get("/v1/comparisons")
def get_comparison_list(
    request: Request,
    service: ServiceDependency,
    limits: LimitsDependency,
    search: Annotated[str, Query(max_length=_MAX_QUERY_LENGTH)] = "",
    page: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    query = ListQuery(search, page, get_browser_id(request), can_list_all(request, limits))
    return encode_response(list_comparisons(service, query, limits.max_upload_bytes))


@router.post("/v1/comparisons", status_code=status.HTTP_201_CREATED)
def create_empty_comparison(request: Request, service: ServiceDependency) -> dict[str, str]:
    """Create a comparison to which the page then uploads files one by one."""
    key = service.create_comparison()
    if browser_id := get_browser_id(request):
        service.register_browser(key, browser_id)
    return {"key": key}
