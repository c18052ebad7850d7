"""A progress bar in place of Snakemake's output: `python -m slicewise.cli.progress ARGUMENTS`."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from tqdm import tqdm

from slicewise.workflow import launcher
from slicewise.workflow.job import PREFIX

LOG = "logs/snakemake.log"
_PROGRESS = re.compile(r"(\d+) of (\d+) steps")
_LOG_LINE = re.compile(r"    log: logs/(\S+)\.log$")
_STARTED = re.compile(r"    jobid: (\d+)")
_FINISHED = re.compile(r"Finished jobid: (\d+)")
_BAR = "jobs {n}/{total} {bar:20} {elapsed} {desc}"
# A decomposition is named by its content, since models can share it.
_PLANNERS = {"searchedsettings": "auto", "rulesegments": "scorecard"}


def _job_name(log: str) -> str:
    """Such as "train boosting", from the path of its log."""
    stage, *names = log.split("/")[1:] or [log]
    if names and stage in ("train", "decompose"):  # Without the shard, or the digest.
        names[0] = names[0].rpartition("-")[0]
    return " ".join([stage, *(_PLANNERS.get(name, name) for name in names)])


def run_snakemake(folder: Path, arguments: list[str], stdout: Any = None) -> int:
    """Show a bar and slicewise's own messages. Snakemake's go to the log."""
    call = [sys.executable, "-P", "-m", launcher.__name__, launcher.SNAKEMAKE, *arguments]
    log_path = folder / LOG
    log_path.parent.mkdir(exist_ok=True)
    pipes: dict[str, Any] = {
        "stdin": subprocess.DEVNULL,
        "stdout": stdout,
        "stderr": subprocess.PIPE,
        "errors": "replace",
    }
    explained, latest = False, ""
    running: dict[str, str] = {}
    with (
        log_path.open("a", encoding="utf-8") as log,
        tqdm(leave=False, bar_format=_BAR, total=1, mininterval=0.5) as bar,
        subprocess.Popen(call, cwd=folder, text=True, **pipes) as process,
    ):
        for line in process.stderr or ():
            log.write(line)
            if progress := _PROGRESS.match(line):
                bar.total = int(progress[2])
                bar.update(int(progress[1]) - bar.n)
                if bar.n == bar.total:
                    bar.close()  # The conclusion follows.
            elif job := _LOG_LINE.match(line):
                latest = _job_name(job[1])
            elif job := _STARTED.match(line):
                running[job[1]], latest = latest, ""
                bar.set_description_str(", ".join(filter(None, running.values())))
            elif job := _FINISHED.match(line):
                running.pop(job[1], None)
                bar.set_description_str(", ".join(filter(None, running.values())))
            elif line.startswith(PREFIX):
                explained = True
                bar.write(line.rstrip(), file=sys.stderr)
            elif line.startswith("Nothing to be done") and stdout is None:
                bar.write("Everything is up to date. Open results/report.html.")
    if process.returncode and not explained:
        remedy = f"See {log_path}, and run the same command again."
        print(f"{PREFIX}The workflow stopped. {remedy}", file=sys.stderr)
    return process.returncode


if __name__ == "__main__":
    with launcher.running(for_snakemake=True):
        sys.exit(run_snakemake(Path(), sys.argv[1:]))
