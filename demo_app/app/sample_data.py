"""The fictional workspace that the app starts with. Money is in cents."""

from .web import Json

DEMO_EMAIL = "owner@example.com"
DEMO_PASSWORD = "fernway-demo"

WORKSPACE_NAME = "Example Labs"
STORAGE_USED_GB = 74
STORAGE_LIMIT_GB = 200
HEALTH_CHECKS = {"passed": 9_995, "failed": 5}

PROJECTS: list[Json] = [
    {"name": "Meridian", "region": "Frankfurt", "status": "Live", "deploys": 96},
    {"name": "Atlas", "region": "Dublin", "status": "Live", "deploys": 128},
    {"name": "Zephyr", "region": "Oregon", "status": "Paused", "deploys": 12},
    {"name": "Beacon", "region": "Oregon", "status": "Live", "deploys": 342},
    {"name": "Sandbox", "region": "Dublin", "status": "Paused", "deploys": 7},
    {"name": "Atlas Docs", "region": "Singapore", "status": "Live", "deploys": 54},
]

ACTIVITY: list[Json] = [
    {"kind": "invite", "actor": "owner@example.com", "target": "finance@example.com", "at": "2026-03-09"},
    {"kind": "deploy", "actor": "dev@example.com", "target": "Beacon", "at": "2026-03-18"},
    {"kind": "deploy", "actor": "ops@example.com", "target": "Meridian", "at": "2026-03-12"},
    {"kind": "rollback", "actor": "security@example.com", "target": "Atlas", "at": "2026-03-16"},
]

BUILD_MINUTES = {"Production": 620, "Staging": 380, "Previews": 250}

SEATS = 8
SEAT_PRICE = 1_200
ADD_ONS: list[Json] = [
    {"item": "Extra storage", "quantity": 2, "price": 1_000},
    {"item": "Priority support", "quantity": 1, "price": 2_900},
]

INVOICES: list[Json] = [
    {"number": "FW-1038", "date": "2025-12-01", "status": "paid", "amount": 12_100},
    {"number": "FW-1039", "date": "2026-01-01", "status": "refunded", "amount": 4_800},
    {"number": "FW-1040", "date": "2026-02-01", "status": "paid", "amount": 15_700},
    {"number": "FW-1041", "date": "2026-03-01", "status": "paid", "amount": 13_300},
]

MEMBERS: list[Json] = [
    {"email": "owner@example.com", "role": "Owner", "last_active": "2026-03-18"},
    {"email": "ops@example.com", "role": "Admin", "last_active": "2026-03-17"},
    {"email": "security@example.com", "role": "Admin", "last_active": "2026-03-16"},
    {"email": "dev@example.com", "role": "Developer", "last_active": "2026-03-18"},
    {"email": "finance@example.com", "role": "Viewer", "last_active": None},
]

INVITATIONS = ["design@example.com"]

API_KEYS: list[Json] = [
    {"label": "Build pipeline", "value": "fw_example_0000000000004f2a", "created": "2026-01-14"},
    {"label": "Status page", "value": "fw_example_00000000000091c7", "created": "2026-02-20"},
]
