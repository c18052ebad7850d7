"""Running the packaged workflow in a study's folder."""

import re
import subprocess
import sys
from pathlib import Path

from tqdm import tqdm

import slicewise
from slicewise.cli.study_folder import CONFIG
from slicewise.stages.job import PREFIX

LOG = "logs/snakemake.log"
_PROGRESS = re.compile(r"(\d+) of (\d+) steps")


def _workflow_folder() -> Path:
    package = Path(slicewise.__file__).parent
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]


def run_workflow(folder: Path, cores: str) -> int:
    """Show a bar and slicewise's own messages; everything else goes to the log."""
    home, log_path = _workflow_folder(), folder / LOG
    options = {
        "snakefile": home / "Snakefile",
        "configfile": CONFIG,
        "workflow-profile": home / "profiles/default",
        "cores": cores,
    }
    call = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        *(f"--{name}={value}" for name, value in options.items()),
    ]
    log_path.parent.mkdir(exist_ok=True)
    explained = False
    with (
        log_path.open("a", encoding="utf-8") as log,
        tqdm(
            desc="jobs",
            leave=False,
            bar_format="{desc} {n}/{total} {bar} {elapsed}",
            total=1,
            mininterval=0.5,
        ) as bar,
        subprocess.Popen(
            call,
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as process,
    ):
        for line in process.stdout or ():
            log.write(line)
            if progress := _PROGRESS.match(line):
                bar.total = int(progress[2])
                bar.update(int(progress[1]) - bar.n)
            elif line.startswith(PREFIX):
                explained = True
                bar.write(line.rstrip(), file=sys.stderr)
    if process.returncode and not explained:
        print(
            f"{PREFIX}The workflow stopped. See {log_path}, and run the same command again.",
            file=sys.stderr,
        )
    return process.returncode
