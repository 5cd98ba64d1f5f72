"""Keeping a study's runs in a store as they finish, and finding them there again."""

import hashlib
import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.report.view import Results
from gym_bandits.results.record import Columns, Missing
from gym_bandits.results.store import Store
from gym_bandits.results.summary import OBJECTIVES
from gym_bandits.sim.jobs import Job
from gym_bandits.study.storage.identity import Identities
from gym_bandits.study.storage.pair import Pair

# Finished runs wait in memory, or a long study would write too many files. A kill loses at most
# this share of the work so far, kept between these seconds.
AT_RISK, LEAST_SECONDS, MOST_SECONDS = 0.05, 1.0, 60.0
FILE_BYTES = 32e6
HASH_DIGITS = 20  # of the 24 that start a key
# For studies that were stored without `rank_by`.
_RANK_BY = {"Piecewise": "dynamic_regret", "Drifting": "dynamic_regret", "Rotting": "reward"}


class RunWriter:
    """Fills the pairs with what the store has of them, and adds the rest. Needs its lock.

    A key is the job's hash, a version number and a hash of the labels. An edit that the job's hash
    cannot see makes a new version, and a replay tells which stored versions still hold.
    """

    def __init__(self, store: Store, jobs: Mapping[Pair, Job], say: Callable[[str], None]) -> None:
        self.store, self.say, self.files = store, say, store.files()
        identities = Identities()
        self.identities = {pair: identities.of(job) for pair, job in jobs.items()}
        by_hash: dict[str, list[str]] = {}
        for key in self.files:
            by_hash.setdefault(key[:HASH_DIGITS], []).append(key)
        self.stored = {pair: by_hash.get(self._hash(pair), []) for pair in jobs}
        self.keys: dict[Pair, str] = {}
        self.saved = {pair: np.zeros(pair.runs, bool) for pair in jobs}
        self.waiting: dict[Pair, int] = {}  # runs
        self.seconds = self.unsaved_seconds = 0.0

    def _hash(self, pair: Pair) -> str:
        return self.identities[pair].digest[:HASH_DIGITS]

    def runs_to_replay(self) -> dict[Pair, list[range]]:
        """The first run under each key whose hash is incomplete: nearly always run 0."""
        firsts = {
            pair: {min(map(_first_run, self.files[key])) for key in keys}
            for pair, keys in self.stored.items()
            if keys and not self.identities[pair].is_complete
        }
        return {pair: [range(r, r + 1) for r in sorted(runs)] for pair, runs in firsts.items()}

    def _holds(self, pair: Pair, key: str, replays: Mapping[int, Columns]) -> bool:
        if self.identities[pair].is_complete:
            return True
        path = min(self.files[key], key=_first_run)
        if _first_run(path) not in replays:  # it raised
            return False
        stored, again = self.store.read(path), replays[_first_run(path)]
        return stored.keys() - {"run"} == again.keys() and all(
            np.array_equal(again[name][0], stored[name][0], equal_nan=True)
            for name in again.keys() - {"seconds"}
        )

    def _reuse(self, pair: Pair, holding: list[str]) -> str:
        """Fill the pair with the stored runs that still hold, and choose the key for the rest."""
        labels = hashlib.sha256(ascii((pair.env, pair.agent)).encode()).hexdigest()[:8]
        versions = (f"{self._hash(pair)}{number:04x}-{labels}" for number in itertools.count())
        unused = next(key for key in versions if key not in self.files)
        own = next((key for key in holding if key.endswith(labels)), unused)
        _fill(pair, self.store, self.files.get(own, ()))
        self.saved[pair] |= pair.done
        for other in holding:  # the same runs under other labels
            if not other.endswith(labels) and not pair.done.all():
                _fill(pair, self.store, self.files[other])
        return own

    def begin(
        self,
        objective: str,
        study: dict[str, Any],
        missing: list[Missing],
        replays: Mapping[Pair, Mapping[int, Columns]],
    ) -> None:
        """Start the study in the store. `replays` has each of `runs_to_replay` that finished."""
        holding = {
            pair: [key for key in keys if self._holds(pair, key, replays.get(pair, {}))]
            for pair, keys in self.stored.items()
        }
        self.keys = {pair: self._reuse(pair, keys) for pair, keys in holding.items()}
        if changed := [pair for pair in replays if not holding[pair]]:
            self.say(
                "A stored run came out differently when played again, so these start afresh: "
                + _listed([f"{pair.agent} on {pair.env}" for pair in changed])
                + " Either something that they use has changed, or the seed does not fix them."
            )
        self.manifest = {
            "objective": objective,
            "study": study,
            "pairs": [
                {"env": p.env, "agent": p.agent, "runs": p.runs, "key": key, "facts": p.facts}
                for p, key in self.keys.items()
            ],
            "missing": list(map(asdict, missing)),
        }
        before = self.store.manifest()["pairs"] if self.files else []
        if set_aside := self.store.begin(self.manifest):
            names = [f"{p['agent']} on {p['env']}" for p in before if p["key"] in set_aside]
            where = repr(str(self.store.earlier))
            self.say(f"Set aside in {where}, as changed or no longer asked for: {_listed(names)}")
        if reused := sum(int(pair.done.sum()) for pair in self.keys):
            self.say(f"Reusing {reused:,} of {sum(pair.runs for pair in self.keys):,} runs.")
        for pair, chunks in replays.items():
            for run, chunk in chunks.items():
                if run < pair.runs and not pair.done[run]:
                    pair.put(range(run, run + 1), chunk)
        self.save(self.keys)

    def add(self, pair: Pair, runs: int, seconds: float) -> None:
        """Note that the pair has new runs, which took this much of the study's time."""
        self.waiting[pair] = self.waiting.get(pair, 0) + runs
        self.seconds += seconds
        self.unsaved_seconds += seconds
        if self.unsaved_seconds > min(max(AT_RISK * self.seconds, LEAST_SECONDS), MOST_SECONDS):
            self.save(list(self.waiting))
            self.unsaved_seconds = 0.0
        elif self.waiting[pair] * pair.run_bytes > FILE_BYTES or pair.done.all():
            self.save([pair])

    def save(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            self.waiting.pop(pair, None)
            new = np.flatnonzero(pair.done & ~self.saved[pair])
            # Marked first, so that after Ctrl-C a run may be played again but not stored twice.
            self.saved[pair][new] = True
            step = 1 + int(2 * FILE_BYTES // pair.run_bytes)
            for start in range(0, len(new), step):
                self.store.write_runs(self.keys[pair], pair.record(), new[start : start + step])

    def end(self, missing: list[Missing]) -> None:
        self.store.write_manifest(self.manifest | {"missing": list(map(asdict, missing))})


def _listed(names: list[str]) -> str:
    return "; ".join(names[:5]) + (f"; and {len(names) - 5} more." if len(names) > 5 else ".")


def _first_run(path: Path) -> int:
    return int(path.name.split("-")[2])


def _fill(pair: Pair, store: Store, paths: Iterable[Path]) -> None:
    for columns in map(store.read, paths):
        runs = columns.pop("run")
        wanted = int(np.searchsorted(runs, pair.runs))
        pair.put(runs[:wanted], {name: values[:wanted] for name, values in columns.items()})


def read_study(store: Store) -> Results:
    """The latest study's results. An unfinished pair gives its runs up to the first gap."""
    manifest, files = store.manifest(), store.files()
    objective = checks.one_of("objective", manifest["objective"], OBJECTIVES)
    missing = [Missing(**gap) for gap in manifest["missing"]]
    failed, records = {(gap.env, gap.agent) for gap in missing}, []
    for entry in manifest["pairs"]:
        model = manifest["study"]["environments"][entry["env"]]["model"]
        facts = ({"rank_by": _RANK_BY[model]} if model in _RANK_BY else {}) | entry["facts"]
        pair = Pair(entry["env"], entry["agent"], entry["runs"], facts)
        if (pair.env, pair.agent) in failed:  # the runs that it survived would bias its mean
            continue
        _fill(pair, store, files.get(entry["key"], ()))
        runs = next((gap.start for gap in pair.gaps()), pair.runs)
        if runs < pair.runs:
            found = f"only the first {runs:,}" if runs else "none"
            reason = f"{found} of {pair.runs:,} runs are here. Run the study again to resume."
            missing.append(Missing(pair.env, pair.agent, reason, unfinished=True))
        if runs:
            records.append(pair.record(runs))
    return Results(records, missing, manifest["study"], objective)
