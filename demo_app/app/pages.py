"""The HTML pages. Their scripts fill them in from the API."""

from html import escape
from http import HTTPStatus
from pathlib import Path
from string import Template

from .web import Response

TEMPLATES = Path(__file__).parent / "templates"

# Path: the title, and the name of both the template and the script.
PAGES = {
    "/dashboard": ("Dashboard", "dashboard"),
    "/projects": ("Projects", "projects"),
    "/billing": ("Billing", "billing"),
    "/team": ("Team", "team"),
    "/settings": ("Settings", "settings"),
}


def app_page(path: str, workspace: str) -> Response:
    title, name = PAGES[path]
    links = "".join(_link(href, label, current=href == path) for href, (label, _) in PAGES.items())
    body = _render("shell", links=links, workspace=escape(workspace), content=_render(name), script=name)
    return _document(200, title, body)


def login_page() -> Response:
    return _document(200, "Sign in", _render("login"))


def error_page(status: int) -> Response:
    phrase = HTTPStatus(status).phrase
    return _document(status, phrase, _render("error", status=str(status), phrase=phrase))


def _link(href: str, label: str, current: bool) -> str:
    return f'<a href="{href}" aria-current="{"page" if current else "false"}">{label}</a>'


def _document(status: int, title: str, body: str) -> Response:
    html = _render("document", title=title, body=body)
    return Response(status, html.encode(), {"Content-Type": "text/html; charset=utf-8"})


def _render(template: str, **values: str) -> str:
    return Template((TEMPLATES / f"{template}.html").read_text(encoding="utf-8")).substitute(values)
