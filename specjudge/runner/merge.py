"""Joining the shards of one run."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from specjudge.config import Config
from specjudge.domain.errors import UnusableError, UsageError
from specjudge.domain.verdict import Run, Usage, Verdict
from specjudge.store.files import FOLDER, state_folder, write
from specjudge.store.runs import Runs, new_run_id
from specjudge.verdicts.whole_run import if_the_site_is_down, nothing_judged


def merge_shards(config: Config, folders: Sequence[Path]) -> Run:
    shards = [_read_shard(folder) for folder in folders]
    _require_one_whole_run([run for _, run in shards])
    shards.sort(key=lambda shard: shard[1].shard or ())
    runs, run_id, target = Runs(config.root), new_run_id(), state_folder(config.root)
    verdicts = []
    for folder, run in shards:
        for verdict in run.verdicts:
            verdicts.append(_moved(verdict, folder, runs.evidence_folder(run_id, verdict.check.id), config.root))
            for kind in ("plans", "recordings"):
                for path in (folder / kind).glob(f"{verdict.check.id}.*"):
                    write(target / kind / path.name, path.read_bytes())
    parts = [run for _, run in shards]
    problems = list(dict.fromkeys(problem for run in parts for problem in run.problems))
    update = {
        "run_id": run_id,
        "shard": None,
        "started": min(run.started for run in parts),
        "finished": max(run.finished for run in parts),
        # A deploy between two shards leaves no one build that was judged.
        "build": " and ".join(dict.fromkeys(run.build for run in parts if run.build)),
        "verdicts": tuple(if_the_site_is_down(verdicts)),
        "problems": tuple(problems or nothing_judged(verdicts)),
        "usage": sum((run.usage for run in parts), Usage()),
    }
    merged = parts[0].model_copy(update=update)
    runs.save(merged)
    runs.prune(config.keep_runs)
    return merged


def _read_shard(given: Path) -> tuple[Path, Run]:
    folder = given / FOLDER if (given / FOLDER).is_dir() else given
    runs = Runs(given, folder)
    entries = runs.entries()
    if damage := runs.ledger.damage(since=entries[-1].run_id if entries else None):
        raise UnusableError(f"The shard in {given} can't be merged: {damage} Run that shard again.")
    if not entries or not (run := runs.load(entries[-1])).shard:
        raise UsageError(f"The latest run in {given} is not a shard. Each folder must come from `nightly --shard`.")
    if changed := runs.changed_files(entries[-1]):
        path, state = next(iter(changed.items()))
        raise UnusableError(f"The shard in {given} is damaged: {path} is {state}.")
    return folder, run


def _require_one_whole_run(parts: list[Run]) -> None:
    numbers = sorted(run.shard for run in parts if run.shard)
    total = numbers[0][1]
    if len({(run.suite, run.base_url, run.shard and run.shard[1]) for run in parts}) > 1:
        raise UsageError("These shards are not of one run: their specs, sites or counts differ. Run them all again.")
    if missing := [f"{index}/{total}" for index in range(1, total + 1) if (index, total) not in numbers]:
        raise UsageError(f"Shard {', '.join(missing)} is missing, so nothing was merged. Give every shard's folder.")
    if len(numbers) > total:
        raise UsageError("A shard is given twice. Give each folder once.")


def _moved(verdict: Verdict, shard: Path, target: Path, root: Path) -> Verdict:
    evidence = []
    for path in verdict.evidence:
        source = (shard / path.removeprefix(f"{FOLDER}/")).resolve()
        if not source.is_relative_to(shard.resolve()) or not target.resolve().is_relative_to((root / FOLDER).resolve()):
            raise UnusableError(f"The shard in {shard} names evidence outside itself: {path}.")
        target.mkdir(parents=True, exist_ok=True)
        evidence.append(Path(shutil.copyfile(source, target / source.name)).relative_to(root).as_posix())
    return verdict.model_copy(update={"evidence": tuple(evidence)})
