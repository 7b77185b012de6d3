"""The dashboard's figures."""

from . import sample_data
from .web import Json, Request


class Dashboard:
    def summary(self, request: Request) -> Json:
        checks = sample_data.HEALTH_CHECKS
        return {
            "uptime": checks["passed"] / (checks["passed"] + checks["failed"]),
            "storage": {"used": sample_data.STORAGE_USED_GB, "limit": sample_data.STORAGE_LIMIT_GB},
            "deploys": sum(project["deploys"] for project in sample_data.PROJECTS),
        }

    def activity(self, request: Request) -> Json:
        return {"events": sorted(sample_data.ACTIVITY, key=lambda event: event["at"], reverse=True)}

    def usage(self, request: Request) -> Json:
        minutes = sample_data.BUILD_MINUTES
        total = sum(minutes.values())
        rows = [{"environment": name, "minutes": used, "share": used / total} for name, used in minutes.items()]
        return {"rows": rows, "total": total}
