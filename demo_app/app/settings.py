"""The workspace's name, avatar and API keys."""

import base64

from . import sample_data
from .web import ApiError, Json, Request

IMAGE_SIGNATURES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"}


class Settings:
    def __init__(self) -> None:
        self.name = sample_data.WORKSPACE_NAME
        self._avatar: str | None = None

    def current(self, request: Request) -> Json:
        return {"name": self.name, "avatar": self._avatar}

    def save(self, request: Request) -> Json:
        self.name = request.text_field("name")
        return self.current(request)

    def upload_avatar(self, request: Request) -> Json:
        for signature, content_type in IMAGE_SIGNATURES.items():
            if request.body.startswith(signature):
                self._avatar = f"data:{content_type};base64,{base64.b64encode(request.body).decode()}"
                return self.current(request)
        raise ApiError(415, "Choose a PNG or JPEG image.")

    def remove_avatar(self, request: Request) -> Json:
        self._avatar = None
        return self.current(request)

    def api_keys(self, request: Request) -> Json:
        return {"keys": [{**key, "value": _masked(key["value"])} for key in sample_data.API_KEYS]}


def _masked(value: str) -> str:
    return "••••" + value[-4:]
