"""Requests and responses."""

import json
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


class ApiError(Exception):
    """A refusal whose message is meant for the user."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict[str, str]
    cookies: dict[str, str]
    body: bytes

    def text_field(self, name: str) -> str:
        """A required field of the JSON body."""
        try:
            value = json.loads(self.body)[name]
        except (ValueError, LookupError, TypeError):
            value = None
        if not isinstance(value, str) or not value.strip():
            raise ApiError(422, f"The {name} is required.")
        return value.strip()


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


def json_response(payload: Json, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(status, json.dumps(payload).encode(), {"Content-Type": "application/json", **(headers or {})})


def redirect(location: str) -> Response:
    return Response(302, headers={"Location": location})
