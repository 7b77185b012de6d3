"""Projects. A deleted one can be restored."""

from . import sample_data
from .web import ApiError, Json, Request


class Projects:
    def __init__(self) -> None:
        self._projects = {project["name"]: project for project in sample_data.PROJECTS}
        self._deleted: dict[str, Json] = {}

    def index(self, request: Request) -> Json:
        return {"projects": list(self._projects.values())}

    def create(self, request: Request) -> Json:
        name, region = request.text_field("name"), request.text_field("region")
        if name in self._projects:
            raise ApiError(409, f"A project named {name} already exists.")
        self._projects[name] = {"name": name, "region": region, "status": "Draft", "deploys": 0}
        return self.index(request)

    def delete(self, request: Request) -> Json:
        name = request.query.get("name", "")
        if name not in self._projects:
            raise ApiError(404, "No such project.")
        self._deleted[name] = self._projects.pop(name)
        return self.index(request)

    def restore(self, request: Request) -> Json:
        name = request.text_field("name")
        if name not in self._deleted or name in self._projects:
            raise ApiError(409, f"{name} can no longer be restored.")
        self._projects[name] = self._deleted.pop(name)
        return self.index(request)
