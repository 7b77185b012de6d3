"""The texts that a spec types. Any of them may be a password, and only the browser can tell which."""

import re
from collections.abc import Iterable
from functools import cache

from specjudge.domain.plan import Plan, Planned, Step
from specjudge.domain.vocabulary import PLACEHOLDER, placeholder, texts
from specjudge.redaction import MASK, Redactor, with_texts_changed

_SHORTEST = 4
_PASSWORD_LABEL = re.compile(
    r"passw|kennw|wachtw|contrase|mot de passe|senha|hasło|lösen|пароль|密码|密碼|パスワード|비밀번호", re.I
)
_SIGNS = r"!#$%^&*?+="
_LOOKS_LIKE_ONE = rf"""(?=[^\s"'`]*[{_SIGNS}])(?=[^\s"'`]*\d)(?=[^\s"'`]*[A-Za-z])[\w@.{_SIGNS}-]{{8,}}"""
_QUOTED_PASSWORD = re.compile(rf"""(?<=["'`]){_LOOKS_LIKE_ONE}(?=["'`])""")


def _typing(plan: Plan) -> list[tuple[Step, str]]:
    steps = (item for item in plan.items if isinstance(item, Step) and item.action.kind in ("fill", "type", "insert"))
    typed = [(step, str(step.action.values[0])) for step in steps if step.action.values]
    steps = (item for item in plan.items if isinstance(item, Step) and "given" in item.action.options)
    sent = [(step, str(step.action.options["given"])) for step in steps]
    return [(step, text) for step, text in (*typed, *sent) if len(text) >= _SHORTEST and not PLACEHOLDER.search(text)]


def learn_passwords(planned: Iterable[Planned], redactor: Redactor) -> None:
    """Those that can be told before a browser is opened, by the field's name or by their looks."""
    for step, text in (pair for one in planned for pair in _typing(one.plan)):
        if text.isalpha() and len(text) < 10:
            # A spec that types "admin" or "wrong" would otherwise blank that word out of every report.
            redactor.exempt(text)
        elif _PASSWORD_LABEL.search(" ".join(texts(step.action.locator))) or re.fullmatch(_LOOKS_LIKE_ONE, text):
            redactor.learn(text)


def stand_ins(plan: Plan) -> dict[str, str]:
    """Each typed text, longest first, and the placeholder that a stored plan has for it."""
    names = {text: placeholder(f"typed in {step.id}") for step, text in reversed(_typing(plan))}
    return dict(sorted(names.items(), key=lambda pair: -len(pair[0])))


def without_typed_values(plan: Plan) -> Plan:
    """For the plans that users commit."""
    names = stand_ins(plan)
    # A statement may spell its text with escapes, so its source goes too.
    typing = {step.id for step, _ in _typing(plan)}
    items = tuple(item.model_copy(update={"source": ""}) if item.id in typing else item for item in plan.items)
    typed = re.compile("|".join([PLACEHOLDER.pattern, *(rf"(?<!\w){re.escape(text)}(?!\w)" for text in names)]))

    @cache
    def change(text: str) -> str:
        return _QUOTED_PASSWORD.sub(MASK, typed.sub(lambda found: names.get(found[0], found[0]), text))

    return with_texts_changed(plan.model_copy(update={"items": items}), change)


def with_typed_values(text: str, plan: Plan) -> str:
    for typed, name in stand_ins(plan).items():
        text = text.replace(name, typed)
    return text
