"""Routes each request to an asset, a page or the API."""

import logging
import threading
from collections.abc import Callable
from urllib.parse import quote

from . import assets, pages
from .billing import Billing
from .dashboard import Dashboard
from .projects import Projects
from .sessions import Sessions
from .settings import Settings
from .team import Team
from .web import ApiError, Json, Request, Response, json_response, redirect

logger = logging.getLogger("fernway")
logger.addHandler(logging.NullHandler())


class Application:
    def __init__(self) -> None:
        self.sessions = Sessions()
        self._settings = settings = Settings()
        self._build = assets.build_id()
        self._lock = threading.Lock()
        dashboard, projects, billing, team = Dashboard(), Projects(), Billing(), Team()
        self._endpoints: dict[str, Callable[[Request], Json]] = {
            "GET /api/summary": dashboard.summary,
            "GET /api/activity": dashboard.activity,
            "GET /api/usage": dashboard.usage,
            "GET /api/projects": projects.index,
            "POST /api/projects": projects.create,
            "DELETE /api/projects": projects.delete,
            "POST /api/projects/restore": projects.restore,
            "GET /api/subscription": billing.subscription,
            "POST /api/subscription/cancel": billing.cancel,
            "POST /api/subscription/resume": billing.resume,
            "PUT /api/subscription/cycle": billing.change_cycle,
            "GET /api/invoices": billing.invoices,
            "GET /api/members": team.members,
            "GET /api/invitations": team.invitations,
            "POST /api/invitations": team.invite,
            "DELETE /api/invitations": team.revoke,
            "GET /api/settings": settings.current,
            "PUT /api/settings": settings.save,
            "PUT /api/avatar": settings.upload_avatar,
            "DELETE /api/avatar": settings.remove_avatar,
            "GET /api/keys": settings.api_keys,
        }

    def respond(self, request: Request) -> Response:
        try:
            return self._route(request)
        except ApiError as error:
            return json_response({"error": str(error)}, error.status)
        except Exception:
            logger.exception("%s %s failed", request.method, request.path)
            return pages.error_page(500)

    def _route(self, request: Request) -> Response:
        if request.path.startswith("/static/"):
            return assets.static_file(request.path.removeprefix("/static/")) or pages.error_page(404)
        if request.path.startswith("/api/"):
            return self._api(request)
        return self._page(request)

    def _api(self, request: Request) -> Response:
        route = f"{request.method} {request.path}"
        if route == "GET /api/version":
            return json_response({"build": self._build})
        if route == "POST /api/session":
            return self.sessions.sign_in(request)
        if route == "DELETE /api/session":
            return self.sessions.sign_out(request)
        if not self.sessions.is_signed_in(request):
            raise ApiError(401, "Sign in to continue.")
        if route not in self._endpoints:
            raise ApiError(404, "No such endpoint.")
        with self._lock:
            return json_response(self._endpoints[route](request))

    def _page(self, request: Request) -> Response:
        if request.path == "/":
            return redirect("/dashboard")
        if request.path == "/login":
            return pages.login_page()
        if request.path not in pages.PAGES:
            return pages.error_page(404)
        if not self.sessions.is_signed_in(request):
            return redirect(f"/login?next={quote(request.path)}")
        return pages.app_page(request.path, self._settings.name)
