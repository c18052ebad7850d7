"""One call of Snakemake: each job's fingerprint, and what happens before and after the jobs."""

import gc
import json
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from slicewise.core.errors import InputError
from slicewise.files import ledger, locks
from slicewise.reporting.tracking.receipts import runs_are_lost
from slicewise.workflow import launcher
from slicewise.workflow.conclusion import conclusion
from slicewise.workflow.fingerprints import code_of
from slicewise.workflow.job import PREFIX, find_modules_in
from slicewise.workflow.ownership import claim_folder
from slicewise.workflow.study import Study, Wildcards

# A stage's target has no wildcards, so other rules do its work. Forcing it forces these.
_FORCED_BY = {"predict": "evaluate", "explore": "evaluate"}


def names_a_study(config: dict[str, Any]) -> bool:
    """Or else it only changes keys of the default study."""
    datasets = config.get("datasets")
    specs = datasets.values() if isinstance(datasets, dict) else []
    return ("name" in config and "models" in config) or any(
        isinstance(spec, dict) and spec.keys() & {"table", "source", "target"} for spec in specs
    )


@contextmanager
def _stopping() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        sys.exit(PREFIX + str(error))


class Session:
    """It changes nothing in `workflow`, and reads only `--configfile`, `--retries` and `--forcerun`."""

    def __init__(self, config: dict[str, Any], workflow: Any):
        sys.dont_write_bytecode = True  # Parsing must leave nothing beside the user's modules.
        find_modules_in(*(Path(path).parent for path in reversed(workflow.configfiles)), Path.cwd())
        with _stopping():
            self.study = Study(config)
        self._workflow = workflow
        self._attempts: dict[str, int] = {}
        # Without its records Snakemake takes any result for current. This input is then new.
        self.records = Path(".snakemake/slicewise-records")
        if not self.records.exists():
            self.records.parent.mkdir(exist_ok=True)
            self.records.touch()
        self.resources = {
            "mem_mb": lambda w, attempt: attempt * (1500 + self._cells(w) // 25_000),
            "runtime": lambda w, attempt: attempt * (30 + self._cells(w) // 200_000),
            "retries": lambda w, attempt: max(self._retries() + 1 - attempt, 0),
        }

    def _retries(self) -> int:
        """A call that only draws or lints the graph has no such settings."""
        return int(getattr(self._workflow.execution_settings, "retries", 0))

    def _cells(self, w: Wildcards) -> int:
        return int(self.study.sources[w.dataset].cells)

    @staticmethod
    def command(wildcards: Wildcards, input: Any) -> list[str]:
        """It takes `input` so that Snakemake does not rerun everything when Python moves."""
        return ["bash", str(Path(__file__).with_name("job.sh")), sys.executable]

    def fingerprint(
        self, stage: str, **asked: Callable[[Wildcards], Any]
    ) -> Callable[[Wildcards], str]:
        """The job's settings, its code and its attempt, as one string: Snakemake compares a set."""

        def of_job(wildcards: Wildcards) -> str:
            settings = {key: ask(wildcards) for key, ask in asked.items()}
            name = "/".join([stage, *wildcards])
            # A verified download is the same file whichever code fetched it.
            code = None if stage == "download" else code_of([stage], settings)
            job = {
                "name": name,
                "settings": settings,
                "code": code,
                "attempt": self._attempt(stage, name),
            }
            return json.dumps(job, sort_keys=True)

        return of_job

    def _attempt(self, stage: str, name: str) -> int:
        """A count that goes up when a job must run again for a reason that Snakemake cannot see."""
        if name not in self._attempts:
            entry = ledger.entry(name)
            forced = getattr(self._workflow.dag_settings, "forcerun", ())
            again = bool(entry) and (
                ledger.must_run_again(entry)
                or _FORCED_BY.get(stage, stage) in forced
                or (stage == "track" and runs_are_lost(f"results/tracked/{self.study.name}.json"))
            )
            self._attempts[name] = entry.get("attempt", 0) + again
        return self._attempts[name]

    def start(self) -> None:
        with _stopping():
            self._lock = locks.hold_run_lock()
            claim_folder(self.study)
        self._launcher = launcher.running(for_snakemake=False)  # It ends with this process.
        self._launcher.__enter__()
        gc.freeze()  # Or Python would spend its last half second collecting modules.

    def finish(self) -> None:
        """Say what was found, and exit with an error if a model failed."""
        # The scheduler's timer for its next look at the jobs would keep Python alive for a second.
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()
        if "report" in self._attempts:
            print(conclusion(Path(), self.study.datasets))
            print("\nOpen results/report.html, or browse the runs with `mlflow ui`.", flush=True)
        # Each cause once, at the first job that it stopped.
        entries = {name: ledger.entry(name) for name in self._attempts}
        failed = sorted(
            (name for name, entry in entries.items() if entry.get("failure")),
            key=lambda name: entries[name].get("time", 0),
            reverse=True,
        )
        if first := {entries[name]["failure"]: name for name in failed}:
            lines = [f"{name} failed: {cause}" for cause, name in first.items()]
            lines.append("The other models are done. The next run tries these again.")
            sys.exit("\n".join(PREFIX + line for line in lines))
