"""Every matcher that a clause can measure. One that Playwright for Python has needs only its row here."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class MatcherType:
    wording: str  # in a plan, after "must"; it starts with "be", "have", "contain" or "match"
    subject: Literal["element", "page", "value"] = "element"
    # texts: a text, a pattern, or a list of them. any: of an element, a text, a number or a boolean.
    # data: the list of all its arguments, which only the spec can give.
    expects: Literal["nothing", "text", "texts", "number", "any", "data"] = "nothing"
    options: tuple[str, ...] = ()  # as a spec writes them, besides `timeout`
    takes_name: bool = False  # the name of an attribute or a style comes before what is expected


_TEXT = ("ignoreCase", "useInnerText")

MATCHERS: dict[str, MatcherType] = {
    "toBeVisible": MatcherType("be visible", options=("visible",)),
    "toBeHidden": MatcherType("be hidden"),
    "toBeAttached": MatcherType("be in the page", options=("attached",)),
    "toBeEnabled": MatcherType("be enabled", options=("enabled",)),
    "toBeDisabled": MatcherType("be disabled"),
    "toBeEditable": MatcherType("be editable", options=("editable",)),
    "toBeChecked": MatcherType("be checked", options=("checked",)),
    "toBeEmpty": MatcherType("be empty"),
    "toBeFocused": MatcherType("be focused"),
    "toBeInViewport": MatcherType("be in the viewport", options=("ratio",)),
    "toHaveText": MatcherType("have the text", expects="texts", options=_TEXT),
    "toContainText": MatcherType("contain", expects="texts", options=_TEXT),
    "toHaveValue": MatcherType("have the value", expects="text"),
    "toHaveValues": MatcherType("have the values", expects="texts"),
    "toHaveCount": MatcherType("have a count of", expects="number"),
    # With only a name, it asks whether the attribute is there.
    "toHaveAttribute": MatcherType("have the attribute", expects="text", options=("ignoreCase",), takes_name=True),
    "toHaveClass": MatcherType("have the classes", expects="texts"),
    "toContainClass": MatcherType("have the class", expects="texts"),
    "toHaveCSS": MatcherType("have the style", expects="text", takes_name=True),
    "toHaveJSProperty": MatcherType("have the property", expects="any", takes_name=True),
    "toHaveId": MatcherType("have the id", expects="text"),
    "toHaveRole": MatcherType("have the role", expects="text"),
    "toHaveAccessibleName": MatcherType("have the name", expects="text", options=("ignoreCase",)),
    "toHaveAccessibleDescription": MatcherType("have the description", expects="text", options=("ignoreCase",)),
    "toHaveAccessibleErrorMessage": MatcherType("have the error message", expects="text", options=("ignoreCase",)),
    "toMatchAriaSnapshot": MatcherType("match the outline", expects="text"),
    "toHaveURL": MatcherType("have the URL", "page", "text", ("ignoreCase",)),
    "toHaveTitle": MatcherType("have the title", "page", "text"),
    # `toEqual` of a text or a number becomes `toBe`. `toBeFalsy` and `toBeDefined` become negations.
    "toBe": MatcherType("be", "value", "any"),
    "toEqual": MatcherType("be equal to", "value", "any"),
    "toStrictEqual": MatcherType("be strictly equal to", "value", "any"),
    "toMatchObject": MatcherType("match", "value", "data"),
    "toContainEqual": MatcherType("contain", "value", "data"),
    "toHaveProperty": MatcherType("have the property", "value", "data"),
    "toBeCloseTo": MatcherType("be close to", "value", "data"),
    "toBeNull": MatcherType("be null", "value"),
    "toBeUndefined": MatcherType("be undefined", "value"),
    "toBeNaN": MatcherType("be NaN", "value"),
    "toContain": MatcherType("contain", "value", "any"),
    "toMatch": MatcherType("match", "value", "text"),
    "toBeTruthy": MatcherType("be truthy", "value"),
    "toHaveLength": MatcherType("have a length of", "value", "number"),
    "toBeGreaterThan": MatcherType("be more than", "value", "number"),
    "toBeGreaterThanOrEqual": MatcherType("be at least", "value", "number"),
    "toBeLessThan": MatcherType("be less than", "value", "number"),
    "toBeLessThanOrEqual": MatcherType("be at most", "value", "number"),
}
