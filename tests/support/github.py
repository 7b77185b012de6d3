"""A loopback GitHub with one repository, which keeps the documented rules of issues, comments and labels."""

import json
import re
from urllib.parse import parse_qsl, unquote, urlencode

from markdown_it import MarkdownIt

from tests.support.site import Answer, Site, as_json

TOKEN = "dummy-github-token-4711"
BOT = "github-actions[bot]"
_PREFIX = "/api/v3"


def live_markdown(text):
    """The mentions, references, links, images and HTML that GitHub would act on: those outside code."""
    found = []
    for block in MarkdownIt("commonmark").parse(text):
        for token in block.children or [block]:
            if token.type == "text":
                found += re.findall(r"(?<!\w)@[A-Za-z][\w/-]*|#\d+|GH-\d+|https?://\S+", token.content)
            elif token.type in ("link_open", "image"):
                found.append(token.attrs.get("href") or token.attrs["src"])
            elif token.type.startswith("html") and not re.fullmatch(r"<!-- [\w:+/= ]+ -->\s*", token.content):
                found.append(token.content)
    return found


def _refusal(status, message, **more):
    return as_json({"message": message, **more}, status)


def _invalid(field, code="invalid"):
    return _refusal(422, "Validation Failed", errors=[{"field": field, "code": code}])


class GitHub(Site):
    """`login` is the token's owner. The default, a workflow's token, may not ask who it is."""

    def __init__(self, *, private=True, can_push=True, has_issues=True, login=BOT, labels=("qa:verdict", "qa:flaky")):
        super().__init__({"*": self._answer})
        self.name, self.private, self.can_push, self.has_issues = "acme/shop", private, can_push, has_issues
        self.login, self.labels = login, list(labels)
        self.issues, self.comments = {}, {}
        self._faults, self._reported = [], 0
        self.env = {"GITHUB_TOKEN": TOKEN, "GITHUB_REPOSITORY": self.name, "GITHUB_API_URL": self.url + _PREFIX}

    def add_issue(self, title, body="", labels=(), author="someone", state="open", **more):
        number = len(self.issues) + 1
        self.issues[number] = {
            "number": number, "title": title, "body": body, "state": state, "state_reason": None, "labels": list(labels),
            "user": {"login": author}, "html_url": f"{self.url}/{self.name}/issues/{number}", **more,
        }  # fmt: skip
        self.comments[number] = []
        return self.issues[number]

    def fail(self, request, status, *, times=1, after_doing_it=False, headers=None, message="Bad Gateway"):
        """Answer `request`, such as "POST /issues", with an error."""
        self._faults += [(request, as_json({"message": message}, status, headers), after_doing_it)] * times

    def new_writes(self):
        """The writes since this was last called."""
        hits, self._reported = self.hits[self._reported :], len(self.hits)
        return [self._short(hit) for hit in hits if hit.method != "GET"]

    def _short(self, hit):
        return f"{hit.method} {hit.path.removeprefix(_PREFIX).removeprefix(f'/repos/{self.name}')}"

    def _answer(self, hit):
        if hit.headers.get("authorization") not in (f"token {TOKEN}", f"Bearer {TOKEN}"):
            return _refusal(401, "Bad credentials")
        if fault := next((fault for fault in self._faults if fault[0] == self._short(hit)), None):
            self._faults.remove(fault)
            if fault[2]:
                self._route(hit)
            return fault[1]
        return self._route(hit)

    def _route(self, hit):
        data = json.loads(hit.body or "{}")
        if hit.path == f"{_PREFIX}/user":
            is_app = self.login == BOT
            return _refusal(403, "Resource not accessible by integration") if is_app else as_json({"login": self.login})
        if not f"{hit.path}/".startswith(f"{_PREFIX}/repos/{self.name}/"):
            return self._moved(hit)
        if len(data.get("title", "")) > 256 or len(data.get("body", "")) > 65_536:
            return _invalid("title or body", "too_long")
        if any(len(name) > 50 for name in data.get("labels", ())):
            return _invalid("labels")
        match hit.method, self._short(hit).split("/")[1:]:
            case "GET", []:
                return as_json({"full_name": self.name, "private": self.private, "has_issues": self.has_issues})
            case "GET", ["labels", name] if unquote(name).lower() in map(str.lower, self.labels):
                return as_json({"name": unquote(name)})
            case "POST", ["labels"]:
                return self._create_label(data)
            case _, ["issues", *_] if not self.has_issues:
                return _refusal(410, "Issues are disabled for this repo")
            case "GET", ["issues"]:
                return self._list_issues(hit)
            case "POST", ["issues"]:
                if not data.get("title"):
                    return _invalid("title", "missing_field")
                issue = self.add_issue(data["title"], data.get("body"), self._kept(data.get("labels", ())), self.login)
                return as_json(self._shown(issue), 201)
            case _, ["issues", number, *rest] if int(number) in self.issues:
                return self._on_issue(hit, self.issues[int(number)], rest, data)
        return _refusal(404, "Not Found")

    def _moved(self, hit):
        """The name in `env` is the old one once a test has changed `name`."""
        old = f"/repos/{self.env['GITHUB_REPOSITORY']}"
        if old not in hit.path:
            return _refusal(404, "Not Found")
        location = self.url + hit.url.replace(old, f"/repos/{self.name}")
        return Answer("{}", 301 if hit.method == "GET" else 307, {"Location": location})

    def _on_issue(self, hit, issue, rest, data):
        match hit.method, rest:
            case "PATCH", []:
                if data.get("state", "open") not in ("open", "closed"):
                    return _invalid("state")
                if data.get("state_reason") not in (None, "completed", "not_planned", "duplicate", "reopened"):
                    return _invalid("state_reason")
                if data.get("state", issue["state"]) == issue["state"]:
                    data.pop("state_reason", None)
                issue.update(data)  # `labels` replaces the whole set
                return as_json(self._shown(issue))
            case "GET", ["comments"]:
                return self._page(hit, [{"body": body} for body in self.comments[issue["number"]]])
            case "POST", ["comments"]:
                if not data.get("body"):
                    return _invalid("body", "missing_field")
                self.comments[issue["number"]].append(data["body"])
                return as_json(data, 201)
            case "POST", ["labels"]:
                if not self.can_push:
                    return _refusal(403, "Must have admin rights to Repository.")
                issue["labels"] += [name for name in self._kept(data["labels"]) if name not in issue["labels"]]
                return as_json(self._shown(issue)["labels"])
        return _refusal(404, "Not Found")

    def _kept(self, names):
        """Dropped without a word: every label without push access, and one that nobody has created."""
        return [name for name in names if self.can_push and name in self.labels]

    def _create_label(self, data):
        if not self.can_push:
            return _refusal(404, "Not Found")
        if data["name"].lower() in map(str.lower, self.labels):
            return _invalid("name", "already_exists")
        if len(data["name"]) > 50 or len(data.get("description", "")) > 100:
            return _invalid("name or description")
        if not re.fullmatch("[0-9a-f]{6}", data.get("color", "ededed")):
            return _invalid("color")
        self.labels.append(data["name"])
        return as_json(data, 201)

    def _list_issues(self, hit):
        query = dict(parse_qsl(hit.url.partition("?")[2]))
        found = [
            self._shown(issue)
            for issue in reversed(self.issues.values())
            if query.get("state", "open") in ("all", issue["state"])
            and query.get("creator") in (None, issue["user"]["login"])
            and set(filter(None, query.get("labels", "").split(","))) <= set(issue["labels"])
        ]
        return self._page(hit, found)

    def _page(self, hit, items):
        query = dict(parse_qsl(hit.url.partition("?")[2]))
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        following = f'<{self.url}{hit.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
        headers = {"Link": following} if len(items) > page * size else {}
        return as_json(items[(page - 1) * size : page * size], headers=headers)

    @staticmethod
    def _shown(issue):
        return issue | {"labels": [{"name": name} for name in issue["labels"]]}
