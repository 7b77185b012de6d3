"""Lines of specs, and the verdicts as `Outcome.verdict` gives them."""

BROKEN, DOUBTED = "fail PRODUCT_DEFECT", "manual_review PRODUCT_DEFECT"
UNSURE, SPEC, SITE = "manual_review HARNESS_DEFECT", "manual_review SPEC_GAP", "manual_review ENVIRONMENT_DEFECT"


def visible(text):
    return f"await expect(page.getByText('{text}')).toBeVisible();"


def hidden(text):
    return f"await expect(page.getByText('{text}')).not.toBeVisible();"


def press(name):
    return f"await page.getByRole('button', {{ name: '{name}' }}).click();"


def on(path, *lines):
    return "\n".join([f"await page.goto('{path}');", *lines])
