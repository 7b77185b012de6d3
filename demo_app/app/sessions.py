"""Signing in and out."""

import secrets
import time

from .sample_data import DEMO_EMAIL, DEMO_PASSWORD
from .web import ApiError, Request, Response, json_response

SESSION_COOKIE = "fernway_session"
LIFETIME_SECONDS = 24 * 60 * 60


class Sessions:
    def __init__(self) -> None:
        self._expiry: dict[str, float] = {}

    def open(self) -> str:
        token = secrets.token_urlsafe(24)
        self._expiry[token] = time.time() + LIFETIME_SECONDS
        return token

    def is_signed_in(self, request: Request) -> bool:
        return self._expiry.get(request.cookies.get(SESSION_COOKIE, ""), 0) > time.time()

    def sign_in(self, request: Request) -> Response:
        email, password = request.text_field("email"), request.text_field("password")
        if email != DEMO_EMAIL or password != DEMO_PASSWORD:
            raise ApiError(401, "Wrong email or password.")
        cookie = f"{SESSION_COOKIE}={self.open()}; Path=/; HttpOnly; SameSite=Lax"
        return json_response({"email": email}, headers={"Set-Cookie": cookie})

    def sign_out(self, request: Request) -> Response:
        self._expiry.pop(request.cookies.get(SESSION_COOKIE, ""), None)
        return json_response({}, headers={"Set-Cookie": f"{SESSION_COOKIE}=; Path=/; Max-Age=0"})
