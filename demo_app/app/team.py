"""Members and invitations."""

from . import sample_data
from .web import ApiError, Json, Request


class Team:
    def __init__(self) -> None:
        self._invited = list(sample_data.INVITATIONS)

    def members(self, request: Request) -> Json:
        members = sample_data.MEMBERS
        return {"members": members, "seats_used": len(members), "seats": sample_data.SEATS}

    def invitations(self, request: Request) -> Json:
        return {"invitations": self._invited}

    def invite(self, request: Request) -> Json:
        email = request.text_field("email").lower()
        if email in self._invited or any(member["email"] == email for member in sample_data.MEMBERS):
            raise ApiError(409, f"{email} has already been invited.")
        self._invited.append(email)
        return self.invitations(request)

    def revoke(self, request: Request) -> Json:
        email = request.query.get("email")
        self._invited = [invited for invited in self._invited if invited != email]
        return self.invitations(request)
