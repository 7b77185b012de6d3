"""The command backend: any program that speaks MCP does the task, with that task's tools and no others."""

import asyncio
import json
import os
import shutil
import signal
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from specjudge.agent.budget import Allowance, Call
from specjudge.agent.task import Arguments, Reply, Task, Tool
from specjudge.config import AgentConfig
from specjudge.domain.errors import AgentOutputError, AgentUnusableError, UnusableError, UsageError
from specjudge.domain.text import one_line
from specjudge.domain.verdict import Usage

# Everything else stays behind: the site's credentials and our tokens are in the environment.
_INHERITED = ("PATH", "HOME", "USER", "LANG", "LC_ALL", "TMPDIR", "XDG_CONFIG_HOME", "SYSTEMROOT", "USERPROFILE")
_TURN = Usage(model_calls=1, cost_usd=None)
_BYTES_READ, _CHARACTERS_QUOTED = 64_000, 400  # of the end of what it prints
_DAY_SECONDS = 86_400  # a JavaScript timer overflows after 24 days
_HOW = "Use only the tools of the MCP server `specjudge`. What you print is not read: answer by calling its `submit`."


class Pictures(Arguments):
    """The pictures that the task mentions, in order."""


class CommandAgent:
    def __init__(self, config: AgentConfig) -> None:
        if not config.command:
            raise UsageError('The command backend needs a program. Set [agent] command = ["program", "argument"].')
        if not find_spec("mcp"):
            raise UsageError('The command backend needs the mcp extra. In your clone, run `pip install ".[mcp]"`.')
        self._config = config

    @property
    def name(self) -> str:
        return Path(self._config.command[0]).name

    async def check_access(self) -> None:
        if not shutil.which(self._config.command[0]):
            raise UnusableError(f"{self._config.command[0]} is not a program on PATH. Check [agent] command.")

    async def close(self) -> None:
        """Each task's process ends with its task."""

    async def run(self, task: Task[Any], allowance: Allowance) -> None:
        from specjudge.agent.backends.tool_server import serve_tools

        prompt = _as_text(task)
        ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        one_at_a_time = asyncio.Lock()

        async def call(name: str, arguments: object) -> Reply:
            async with one_at_a_time:
                reply = Reply(["The task is over."], is_error=True)
                try:
                    if not ended.done():
                        async with allowance.turn(at_most=_TURN):
                            allowance.charge(Call(task.name, self.name, (name,), _TURN))
                        reply = await task.call(name, arguments)
                    if task.answer is not None and not ended.done():
                        ended.set_result(None)
                except Exception as error:  # a budget or a crash ends the task, whatever the program does next
                    if not ended.done():
                        ended.set_exception(error)
                return reply

        with (
            tempfile.TemporaryDirectory(prefix="specjudge-agent-") as folder,
            tempfile.TemporaryFile() as stdout,
            tempfile.TemporaryFile() as stderr,
        ):
            async with serve_tools(task.tools, call) as (url, token):
                process = await self._start(task.name, Path(folder), url, token, stdout, stderr)
                exited = asyncio.ensure_future(process.communicate(prompt.encode()))
                try:
                    await asyncio.wait(list[asyncio.Future[Any]]([ended, exited]), return_when=asyncio.FIRST_COMPLETED)
                    if ended.done():
                        ended.result()
                        await asyncio.wait([exited], timeout=1)  # let it read the reply to its `submit`
                        return
                finally:
                    ended.cancel()
                    exited.cancel()
                    await _stop(process)
            said = "".join(f" It printed: “{end}”" for file in (stdout, stderr) if (end := _end_of(file, task)))
        if process.returncode:
            raise UnusableError(f"The agent {self.name} exited with {process.returncode}.{said}")
        raise AgentOutputError(
            f"The agent {self.name} ended its {task.name} task without an answer that submit accepted.{said}"
        )

    async def _start(
        self, task_name: str, folder: Path, url: str, token: str, stdout: IO[bytes], stderr: IO[bytes]
    ) -> asyncio.subprocess.Process:
        # One call may carry out many slow steps, and a client's own limit is often a minute.
        milliseconds = round(min(self._config.check_seconds, _DAY_SECONDS) * 1000)
        server = {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {token}"}, "timeout": milliseconds}
        (config := folder / "mcp.json").write_text(json.dumps({"mcpServers": {"specjudge": server}}))
        names = (*_INHERITED, *self._config.pass_env)
        environment = {name: os.environ[name] for name in names if name in os.environ}
        try:
            return await asyncio.create_subprocess_exec(
                *(word.replace("{mcp_config}", str(config)).replace("{mcp_url}", url) for word in self._config.command),
                cwd=folder,
                env=environment | {"SPECJUDGE_TASK": task_name, "SPECJUDGE_MCP_URL": url, "SPECJUDGE_MCP_TOKEN": token},
                stdin=asyncio.subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except OSError as error:
            raise AgentUnusableError(
                f"The agent {self.name} did not start: {error.strerror}. Check [agent] command."
            ) from None


def _end_of(output: IO[bytes], task: Task[Any]) -> str:
    output.seek(max(0, output.seek(0, os.SEEK_END) - _BYTES_READ))
    text = task.redactor.text(output.read().decode(errors="replace")).strip()
    return one_line(f"…{text[-_CHARACTERS_QUOTED:]}" if len(text) > _CHARACTERS_QUOTED else text)


def _as_text(task: Task[Any]) -> str:
    """Standard input takes no pictures, so a tool gives them."""
    if pictures := [part for part in task.prompt if isinstance(part, bytes)]:

        async def show(_: Pictures) -> Reply:
            return Reply(pictures)

        task.tools = [*task.tools, Tool("pictures", Pictures, show)]
    parts = [part if isinstance(part, str) else "[a picture: call `pictures`]" for part in task.prompt]
    return "\n\n".join([task.instructions, _HOW, *parts])


async def _stop(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)  # with whatever it started
        else:
            process.kill()
    await process.wait()
