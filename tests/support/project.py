"""A project on disk, and the real CLI run in it."""

import json
import os
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

_INHERITED_SECRETS = ("ANTHROPIC_", "CLAUDE", "GITHUB_", "GH_", "SLACK_", "STAGING_QA_", "AWS_")


def clean_environment(**extra):
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_INHERITED_SECRETS)}
    kept.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of many runs would compile the package again
    return kept | {"NO_COLOR": "1", "no_proxy": "127.0.0.1,127.0.0.2,127.0.0.3,localhost"} | extra


def check(title, body, policy="readonly", notes=""):
    """One annotated test's source."""
    lines = "\n".join(f"  {line.strip()}" for line in body.strip().splitlines())
    return f"// @qa-live-policy: {policy}\n{notes}test({json.dumps(title)}, async ({{ page, request }}) => {{\n{lines}\n}});\n"


def spec(*checks, scenario="ACTIVE", head=""):
    return f"// @qa-scenario: {scenario}\nimport {{ test, expect }} from '@playwright/test';\n{head}\n" + "\n".join(
        checks
    )


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.stdout.startswith("{"), f"exit {self.code}: {self.stderr}"
        return json.loads(self.stdout)

    @property
    def checks(self):
        """Each check of a `--json` run, by title."""
        return {one["title"]: one for page in self.json["pages"] for one in page["checks"]}

    def verdict(self, title):
        one = self.checks[title]
        return one["result"] if one["cause"] == "NONE" else f"{one['result']} {one['cause']}"


class Project:
    def __init__(self, root, base_url=None, config="", specs=None):
        """`specs` maps a page's name to its spec's source."""
        self.root = Path(root)
        if base_url:
            timeout = "" if "expect_timeout" in config else "expect_timeout = 1.5\n"
            self.write("specjudge.toml", f'base_url = "{base_url}"\n{timeout}{config}')
        for page, source in (specs or {}).items():
            self.write(f"e2e/{page}.spec.ts", source)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def sign_in(self, name="auth.json", storage=None, origin=None, **cookies):
        flags = {
            "domain": "127.0.0.1",
            "path": "/",
            "expires": -1,
            "httpOnly": True,
            "secure": False,
            "sameSite": "Lax",
        }
        entries = [{"name": key, "value": value} for key, value in (storage or {}).items()]
        state = {
            "cookies": [{"name": key, "value": value, **flags} for key, value in cookies.items()],
            "origins": [{"origin": origin, "localStorage": entries}] if storage else [],
        }
        return self.write(name, json.dumps(state))

    def start(self, *arguments, env=None, **options):
        command = [sys.executable, "-m", "specjudge", *map(str, arguments)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        pipes |= {"encoding": "utf-8"}
        environment = clean_environment(**(env or {}))
        return subprocess.Popen(command, cwd=self.root, env=environment, **pipes | options)

    def run(self, *arguments, env=None):
        with self.start(*arguments, env=env) as process:
            try:
                stdout, stderr = process.communicate(timeout=240)
            finally:
                process.kill()
        assert "Traceback" not in stderr, stderr
        assert "specjudge itself failed" not in stdout + stderr, stderr + self._error_logs()
        return Outcome(process.returncode, stdout, stderr)

    def nightly(self, *arguments, model=None, env=None):
        agent = () if model or "--agent" in arguments else ("--agent", "none")
        return self.run("nightly", "--json", *agent, *arguments, env=(model.env if model else {}) | (env or {}))

    def _error_logs(self):
        return "".join(path.read_text() for path in self.root.glob(".specjudge/runs/*/errors/*"))

    def stored_bytes(self):
        """Every stored file by name, with those inside zips unpacked."""
        found = {}
        for path in (path for path in (self.root / ".specjudge").rglob("*") if path.is_file()):
            found[str(path)] = path.read_bytes()
            if path.suffix == ".zip":
                with zipfile.ZipFile(path) as archive:
                    found |= {f"{path}!{name}": archive.read(name) for name in archive.namelist()}
        return found
