"""The lines of specjudge.toml that would let through all that the guard blocked."""

import json
from collections.abc import Iterable, Sequence

from specjudge.domain.text import first_few
from specjudge.domain.urls import origin
from specjudge.domain.verdict import Blocked

_MOST_NAMED = 3


def named(blocked: Sequence[Blocked]) -> str:
    """Without their queries, which can be longer than all the advice."""
    return first_few(list(dict.fromkeys(one.request.partition("?")[0] for one in blocked)), _MOST_NAMED)


def advice_for(blocked: Sequence[Blocked]) -> str:
    """It follows the word "set"."""
    frames, writes = ([one.rule for one in blocked if one.kind == kind and one.rule] for kind in ("frame", "write"))
    sockets = [one.rule for one in blocked if one.kind == "socket"]
    lines = [f"frames = {_listed(frames)}"] if frames else []
    lines += [f"reads = {_listed(writes)} if all that this covers only reads"] if writes else []
    lines += ["websockets = true"] if "" in sockets else []
    said = [f"[guard] {' and '.join(lines)}"] if lines else []
    if strangers := [*filter(None, (origin(rule.partition(" ")[2]) for rule in writes)), *filter(None, sockets)]:
        said.append(f"allowed_origins = {_listed(strangers)} if that is your own site, as it then gets your headers")
    if ignorable := [*(f"GET {frame}/*" for frame in frames), *writes]:
        return f"{', or '.join(said)}. For what the page can do without, set ignore = {_listed(ignorable)} instead"
    return ", or ".join(said)


def _listed(rules: Iterable[str]) -> str:
    return json.dumps(list(dict.fromkeys(rules)))
