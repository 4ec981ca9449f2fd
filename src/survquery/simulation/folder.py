"""The folder that a simulation saves into, and carries on from."""

import hashlib
import json
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from survquery.errors import InputError
from survquery.simulation.results import MANIFEST, TABLES, Key, Record, Results, read_manifest
from survquery.tables import write_atomically

logger = logging.getLogger(__name__)
_FILES = (MANIFEST, *(f"{name}.csv" for name in TABLES), "report.html")
_FOLDERS = ("runs", "figures")
_ADVICE = "Nothing was changed. Choose another --out folder"


class Folder:
    """Refuses a folder that holds any results but those of ``manifest``.

    The manifest is saved with the first finished run, so a simulation that fails at once claims nothing.
    """

    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        self.path, self.manifest = path, manifest
        self._claimed = self._check()
        if not self.is_finished:
            (path / "runs").mkdir(parents=True, exist_ok=True)
        for draft in self._drafts():
            draft.unlink(missing_ok=True)

    @property
    def is_finished(self) -> bool:
        """Whether every table has been written."""
        return all((self.path / f"{name}.csv").exists() for name in TABLES)

    def saved_runs(self, keys: Iterable[Key]) -> dict[Key, Record]:
        """The records of those runs that are saved and whole."""
        records = {}
        for key in keys:
            try:
                saved = json.loads(self._run_path(key).read_bytes())
                records[key] = {"rounds": saved["rounds"], "queries": saved["queries"]}
            except FileNotFoundError:
                continue
            except (ValueError, KeyError, TypeError):
                logger.warning("%s is damaged, so its run is played again.", self._run_path(key))
        if records:
            logger.info(
                "Carrying on from %s, where %s of the runs are finished.", self.path, f"{len(records):,}"
            )
        return records

    def save_run(self, key: Key, record: Record) -> None:
        """Save one run, whole or not at all."""
        # Another simulation may have taken the folder since this one began.
        if not (self._claimed or self._check()):
            write_atomically(
                self.path / MANIFEST, json.dumps(self.manifest, indent=2) + "\n", overwrite=False
            )
        self._claimed = True
        write_atomically(self._run_path(key), json.dumps(key._asdict() | record) + "\n")

    def save_tables(self, results: Results) -> None:
        """Write the tables that are not there yet."""
        for name in TABLES:
            path = self.path / f"{name}.csv"
            if not path.exists():
                write_atomically(path, getattr(results, name).to_csv(index=False, lineterminator="\n"))

    def _run_path(self, key: Key) -> Path:
        # Labels may hold any character, and differ only in letter case.
        return self.path / "runs" / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:16]}.json"

    def _drafts(self) -> list[Path]:
        """The half-written files that a killed process leaves."""
        patterns = [f".{Path(name).stem}.*.part.*" for name in _FILES]
        patterns += [f"{name}/.*.part.*" for name in _FOLDERS]
        return [draft for pattern in patterns for draft in self.path.glob(pattern)]

    def _check(self) -> bool:
        """Whether the folder already holds this very simulation."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, and the results need a folder. {_ADVICE}.")
        saved = read_manifest(self.path)
        if saved is None:
            for path in (self.path / name for name in (*_FILES, *_FOLDERS)):
                if path.exists() and (not path.is_dir() or any(path.iterdir())):
                    raise InputError(f"{path} exists, and is not from this simulation. {_ADVICE}.")
            return False
        if differences := "; ".join(_differences(saved, self.manifest)):
            raise InputError(
                f"{self.path} holds the results of another simulation: {differences}. "
                f"{_ADVICE}, or repeat the earlier command to carry on with it."
            )
        if not self.is_finished:
            self._check_versions(saved["versions"])
        self.manifest = saved
        return True

    def _check_versions(self, saved: dict[str, str]) -> None:
        for name, now in self.manifest["versions"].items():
            if saved.get(name) != now:
                change = (
                    f"The runs in {self.path} were made with {name} {saved.get(name)}, and this is {now}."
                )
                if name == "survquery":
                    raise InputError(f"{change} {_ADVICE}, or carry on with the earlier version.")
                logger.warning("%s The last digits of further runs may differ.", change)


def _differences(saved: dict[str, Any], wanted: dict[str, Any]) -> Iterator[str]:
    for name, value in wanted["settings"].items():
        earlier = saved["settings"].get(name)
        if earlier != value and name == "parts":
            yield "your own model, strategy or oracle differs"
        elif earlier != value:
            yield f"{name.replace('_', ' ')} {json.dumps(earlier)} there, {json.dumps(value)} here"
    there, here = (
        {each["dataset"]: each["checksum"] for each in side["datasets"]} for side in (saved, wanted)
    )
    if list(there) != list(here):
        yield f"the data are {', '.join(there)} there, {', '.join(here)} here"
    else:
        yield from (f"the data of {name} have changed" for name in here if here[name] != there[name])
