"""`specjudge.toml`, the environment and flags, merged into one validated record."""

import base64
import os
import re
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from urllib.parse import unquote, urlsplit

from dotenv import load_dotenv
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_core import ErrorDetails

from specjudge.domain.check import Check, Policy
from specjudge.domain.errors import UsageError
from specjudge.domain.record import Record
from specjudge.domain.text import nearest
from specjudge.domain.urls import origin
from specjudge.redaction import Redactor, is_credential

FILE_NAME = "specjudge.toml"
MAX_BYTES = 1_000_000
SIGN_IN_PREFIX = "STAGING_QA_"
_CREDENTIALS = ("headers", "http_credentials", "env")


def _web_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or re.search(r"\s", url):
        raise ValueError("must be a URL that starts with http:// or https://")
    if parts.username is not None:
        raise ValueError('must hold no credentials; use [http_credentials] with "${NAME}" values')
    if parts.query:
        raise ValueError("must have no query, which links would drop; send a token in [headers]")
    return url


def _frame_origin(url: str) -> str:
    if not re.fullmatch(r"https?://(\*\.)?[^*?]+", origin(url)) or urlsplit(url).path.strip("/"):
        raise ValueError('must be an origin with no path, such as "https://js.stripe.com" or "https://*.stripe.com"')
    return origin(url)


def _request_rule(rule: str) -> str:
    if not re.fullmatch(r"([A-Z]+|\*) (/|https?://|\*)\S*", rule):
        raise ValueError('must be a method and a path, such as "POST /api/search"')
    return rule


def _variable(value: object) -> object:
    if not isinstance(value, str) and value is not False:
        raise ValueError('must be a text in "quotes", or false for a variable that is not set')
    return value


WebUrl = Annotated[str, AfterValidator(_web_url)]
RequestRule = Annotated[str, AfterValidator(_request_rule)]


class GuardConfig(Record):
    reads: tuple[RequestRule, ...] = ()
    ignore: tuple[RequestRule, ...] = ()
    setup: tuple[RequestRule, ...] = ()
    frames: tuple[Annotated[WebUrl, AfterValidator(_frame_origin)], ...] = ()
    websockets: bool = False

    def may_embed(self, web_origin: str) -> bool:
        return any(fnmatchcase(web_origin, pattern.replace("[", "[[]")) for pattern in self.frames)


class Price(Record):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_write: float | None = Field(default=None, ge=0)
    cache_read: float | None = Field(default=None, ge=0)


class AgentConfig(Record):
    backend: Literal["auto", "claude", "command", "none"] = "auto"
    provider: Literal["anthropic", "bedrock", "vertex", "foundry"] = "anthropic"
    command: tuple[str, ...] = ()
    pass_env: tuple[str, ...] = ()
    model: str = "claude-sonnet-5-6"
    review_model: str = "claude-opus-5-5"
    max_cost_usd: PositiveFloat = 10.0
    max_tokens: PositiveInt = 5_000_000
    max_turns: PositiveInt | None = None
    check_cost_usd: PositiveFloat = 1.0
    check_tokens: PositiveInt = 1_000_000
    check_turns: PositiveInt = 40
    check_seconds: PositiveFloat = 600
    prices: dict[str, Price] = {}


class PageConfig(Record):
    specs: tuple[str, ...] = ()
    path: str | None = None
    base_url: WebUrl | None = None
    storage_state: str | None = None
    scenario: str | None = None


class ProjectConfig(Record):
    base_url: WebUrl | None = None


class ScenarioConfig(Record):
    storage_state: str | None = None
    notes: str = ""


class Defaults(Record):
    files: str
    scenario: str | None = None
    policy: Policy | None = None
    page: str | None = None
    always_run: bool | None = None
    fixtures: tuple[str, ...] = ()


class HttpCredentials(Record):
    username: str
    password: str


class IssuesConfig(Record):
    labels: tuple[str, ...] = ()
    footer: str = ""


class DiagnoseConfig(Record):
    sources: tuple[str, ...] = ()
    nightly: bool = False


class Settings(Record):
    """The keys of `specjudge.toml`."""

    base_url: WebUrl | None = None
    environment: Literal["staging", "production"] = "staging"
    specs: tuple[str, ...] = ()
    allowed_origins: tuple[WebUrl, ...] = ()
    project: str | None = None
    scenario: str | None = None
    storage_state: str | None = None
    login_path: str | None = None
    test_id_attribute: str | None = None
    expect_timeout: PositiveFloat | None = None
    action_timeout: PositiveFloat | None = None
    navigation_timeout: PositiveFloat | None = None
    check_timeout: PositiveFloat | None = None
    run_timeout: PositiveFloat | None = None
    workers: PositiveInt = 2
    dismiss: tuple[str, ...] = ()
    ignore_https_errors: bool = False
    version_url: str | None = None
    keep_runs: PositiveInt = 14
    headers: dict[str, str] = {}
    env: dict[str, Annotated[str | Literal[False], BeforeValidator(_variable)]] = Field(default={}, repr=False)
    replace: dict[str, str] = {}
    http_credentials: HttpCredentials | None = None
    guard: GuardConfig = GuardConfig()
    agent: AgentConfig = AgentConfig()
    issues: IssuesConfig = IssuesConfig()
    diagnose: DiagnoseConfig = DiagnoseConfig()
    pages: dict[str, PageConfig] = {}
    projects: dict[str, ProjectConfig] = {}
    scenarios: dict[str, ScenarioConfig] = {}
    defaults: tuple[Defaults, ...] = ()


class Config(Settings):
    root: Path  # the project's folder; every path is relative to it
    file: Path | None = None
    from_environment: dict[str, str] = Field(default={}, repr=False)  # what `${NAME}` read
    unset: tuple[str, ...] = ()  # `${NAME}` in a credential, missing from the environment
    secret_names: frozenset[str] = frozenset()  # those of `[env]` whose values come from `${NAME}`

    def page(self, name: str) -> PageConfig:
        return self.pages.get(name, PageConfig())

    @property
    def secrets(self) -> dict[str, str]:
        """By their names in a plan."""
        return {f"process.env.{name}": str(self.env[name]) for name in self.secret_names}

    def site_of(self, check: Check) -> str:
        return self.base_url_of(check.page, check.project)

    def base_url_of(self, page: str, project: str = "") -> str:
        if url := self.page(page).base_url or self.projects.get(project, ProjectConfig()).base_url or self.base_url:
            return url
        raise UsageError(f"No site to judge. Set base_url in {FILE_NAME}, or pass --base-url.")

    def origins(self, base_url: str) -> frozenset[str]:
        return frozenset(map(origin, (base_url, *self.allowed_origins)))

    @property
    def site_headers(self) -> dict[str, str]:
        """What goes to allowed origins, and only to them."""
        if not self.http_credentials:
            return self.headers
        pair = f"{self.http_credentials.username}:{self.http_credentials.password}"
        return self.headers | {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}

    def require_credentials(self) -> None:
        if self.unset:
            raise UsageError(_unset_message(self.unset))


def load(
    path: Path | None = None,
    *,
    base_url: str | None = None,
    scenario: str | None = None,
    agent: str | None = None,
    project: str | None = None,
) -> Config:
    """Flag beats environment beats file."""
    file = path.resolve() if path else find_upward(Path.cwd())
    root = file.parent if file else Path.cwd()
    load_env_files(root)
    read: dict[str, str] = {}
    unset: list[str] = []
    data = read_toml(file) if file else {}
    flags = {"base_url": base_url or os.environ.get("STAGING_QA_BASE_URL"), "scenario": scenario, "project": project}
    given = {key: value for key, value in flags.items() if value}
    # Commands that never open the site, such as `show`, work without its credentials.
    written = data.get("env")
    credentials = {key: _expand(data.pop(key), read, unset) for key in _CREDENTIALS if key in data}
    missing: list[str] = []
    data = _expand({key: value for key, value in data.items() if key not in given}, read, missing)
    if missing:
        raise UsageError(_unset_message(tuple(missing)))
    try:
        settings = Settings.model_validate(_with_credentials_apart(data | credentials | given))
    except ValidationError as error:
        raise UsageError("\n".join(_explain(problem, file, given) for problem in error.errors())) from None
    if scenario:
        pages = {name: page.model_copy(update={"scenario": None}) for name, page in settings.pages.items()}
        settings = settings.model_copy(update={"pages": pages})
    command = tuple(_anchored(word, root, is_program=not index) for index, word in enumerate(settings.agent.command))
    chosen = settings.agent.model_copy(update={"backend": agent or settings.agent.backend, "command": command})
    settings = settings.model_copy(update={"agent": chosen, "scenarios": _with_own_sign_ins(settings.scenarios)})
    secret_names = frozenset(name for name, value in settings.env.items() if written and value != written[name])
    return Config(
        **dict(settings), root=root, file=file, from_environment=read, unset=tuple(unset), secret_names=secret_names
    )


def sign_in_prefix(scenario: str) -> str:
    """That of a scenario's own variables, as in STAGING_QA_TRIAL_EMAIL."""
    return f"{SIGN_IN_PREFIX}{scenario.upper().replace('-', '_')}_"


def _with_own_sign_ins(scenarios: dict[str, ScenarioConfig]) -> dict[str, ScenarioConfig]:
    """A scenario that has its own variables has its own account, and an account goes by the name of its file."""
    scenarios, known = dict(scenarios), {sign_in_prefix(name): name for name in scenarios}
    for variable, email in os.environ.items():
        found = re.fullmatch(rf"({SIGN_IN_PREFIX}(\w+)_)EMAIL", variable)
        if found and (email or os.environ.get(f"{found[1]}PASSWORD")):
            own = scenarios.get(name := known.get(found[1], found[2]), ScenarioConfig())
            file = own.storage_state or f"playwright/.auth/specjudge-{name}.json"
            scenarios[name] = own.model_copy(update={"storage_state": file})
    return scenarios


def _anchored(word: str, root: Path, *, is_program: bool) -> str:
    """The agent starts in an empty folder, so a file in its command needs a whole path."""
    is_on_path = is_program and "/" not in word
    is_file = os.path.isfile(root / word)  # noqa: PTH113 - `Path.is_file` raises for a word as long as a prompt
    return str(root / word) if is_file and not is_on_path else word


def _with_credentials_apart(data: dict[str, Any]) -> dict[str, Any]:
    """`https://user:password@host` is stored and printed without its credentials."""
    if not (found := re.fullmatch(r"(https?://)([^/@:]*):?([^/]*)@(.*)", str(data.get("base_url")))):
        return data
    credentials = {"username": unquote(found[2]), "password": unquote(found[3])}
    return data | {"base_url": found[1] + found[4], "http_credentials": credentials}


def learn_secrets(config: Config, redactor: Redactor) -> None:
    redactor.learn_environment(os.environ)
    redactor.learn_url(config.base_url or "")
    for name, value in config.site_headers.items():
        redactor.learn_header(name, value)
        if is_credential(name, value):
            redactor.learn(value)
        for read in config.from_environment.values():
            if read in value and is_credential("key", read):
                redactor.learn(read)
    if config.http_credentials:
        redactor.learn(config.http_credentials.password)
    for value in config.secrets.values():
        redactor.learn(value)
    for name in config.agent.pass_env:
        redactor.learn_stored(name, os.environ.get(name, ""))


def load_env_files(root: Path) -> None:
    for name in (".env.local", ".env"):
        try:
            load_dotenv(root / name, encoding="utf-8-sig", interpolate=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"{name} can't be read ({type(error).__name__}). Save it as UTF-8 text.") from None


def read_text(file: Path, max_bytes: int = MAX_BYTES) -> str:
    """A file that a person saved."""
    try:
        if file.stat().st_size > max_bytes:
            raise UsageError(f"{file} is larger than the limit of {max_bytes:,} bytes.")
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"{file} can't be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(file))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{file.name} is not valid TOML: {error}") from None


def find_upward(start: Path) -> Path | None:
    return next((folder / FILE_NAME for folder in (start, *start.parents) if (folder / FILE_NAME).is_file()), None)


def _expand(value: Any, read: dict[str, str], unset: list[str]) -> Any:
    def lookup(match: re.Match[str]) -> str:
        if not (found := os.environ.get(match[1], "").strip()):
            unset.append(match[1])
        read[match[1]] = found
        return found

    if isinstance(value, dict):
        return {key: _expand(item, read, unset) for key, item in value.items()}
    if isinstance(value, list):
        return [_expand(item, read, unset) for item in value]
    return re.sub(r"\$\{(\w+)\}", lookup, value) if isinstance(value, str) else value


def _unset_message(names: tuple[str, ...]) -> str:
    return f"{FILE_NAME} reads {', '.join(dict.fromkeys(names))} from the environment. Set it there, or in .env.local."


def _explain(problem: ErrorDetails, file: Path | None, flags: dict[str, str]) -> str:
    key = ".".join(str(part) for part in problem["loc"])
    where = "The base URL (--base-url or STAGING_QA_BASE_URL)" if key in flags or not file else f"{file.name}: {key}"
    if problem["type"] == "extra_forbidden":
        name = str(problem["loc"][-1])
        if len(problem["loc"]) > 1 and name in Settings.model_fields:
            return f"{where} is not a known key. Move {name} above the first [table]."
        return f"{where} is not a known key. Did you mean {nearest(name, _keys_beside(problem['loc']))}?"
    if problem["type"] == "tuple_type":
        return f"{where} must be a list, in [brackets]."
    if problem["type"] == "missing":
        return f"{where} is missing."
    return f"{where} {problem['msg'].removeprefix('Value error, ').removeprefix('Input ')}."


def _keys_beside(location: tuple[int | str, ...]) -> list[str]:
    model: type[BaseModel] = Settings
    parts = iter(location[:-1])
    for part in parts:
        annotation = model.model_fields[str(part)].annotation
        arguments = get_args(annotation)
        model = next(t for t in (*arguments, annotation) if isinstance(t, type) and issubclass(t, BaseModel))
        if arguments and type(None) not in arguments:
            next(parts)  # a table's name or a list's index
    return list(model.model_fields)
