from playwright.sync_api import sync_playwright

from specjudge.compiler.playwright.devices import descriptor
from specjudge.domain.vocabulary import snake_case


def test_the_devices_are_those_of_the_installed_playwright():
    with sync_playwright() as playwright:
        devices = playwright.devices
    assert len(devices) > 100
    for name, expected in devices.items():
        found = {snake_case(key): value for key, value in descriptor(name).items()}
        assert {key: found[key] for key in expected} == expected
