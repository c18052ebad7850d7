"""Running real studies in a scratch folder."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import yaml
from samples import ROOT, local_rules

from benchmarks.in_process import run_in_process

AFTER_PREPARE = {path.stem for path in ROOT.glob("src/slicewise/workflow/stages/*.py")} - {
    "download",
    "prepare",
}
FRAGILE = """
import os
from pathlib import Path

from sklearn.naive_bayes import GaussianNB


class Fragile(GaussianNB):
    def fit(self, X, y):
        if Path("raise").exists():
            raise RuntimeError("out of <luck>")
        if Path("raise once").exists():
            Path("raise once").unlink()
            raise RuntimeError("a passing fault")
        if Path("die").exists():
            os.kill(os.getpid(), 9)
        return super().fit(X, y)
"""


def write_table(path, n_rows=150):
    """Three classes, with a rule of its own in each of three clusters."""
    X, y, cluster = local_rules(n_rows)
    labels = [
        "yes" if each else ("no", "no", "NA")[own] for each, own in zip(y, cluster, strict=True)
    ]
    pd.DataFrame(
        {
            "a": X[:, 0].round(3),
            "b": X[:, 1].round(3),
            "shop": ["north", "south", "east"] * (n_rows // 3),
            "label": labels,
        }
    ).to_csv(path, index=False)


def in_process(folder, config, skip=("track",)):
    with contextlib.chdir(folder):
        run_in_process(config, skip)


class Project:
    """A folder with a config and its own copy of the source, so that tests may edit both."""

    def __init__(self, folder, config=None):
        self.folder, self.environment = Path(folder), {}
        self.config_file = "config.yaml"
        if config is not None:
            shutil.copytree(ROOT / "src", self.folder / "src")
            write_table(self.folder / "table.csv")
            self.write(config)

    def copy(self, folder):
        shutil.copytree(self.folder, folder)
        return Project(folder)

    @property
    def config(self):
        return yaml.safe_load((self.folder / "config.yaml").read_text())

    def write(self, config):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))

    @contextlib.contextmanager
    def editing(self):
        yield (config := self.config)
        self.write(config)

    def start(self, *arguments, **options):
        source = self.folder / "src" if (self.folder / "src").exists() else ROOT / "src"
        environment = os.environ | {"PYTHONPATH": str(source)} | self.environment
        call = [
            sys.executable,
            "-m",
            "snakemake",
            *arguments,
            "--snakefile",
            ROOT / "Snakefile",
            "--configfile",
            self.config_file,
        ]
        call += [] if "--cores" in arguments else ["--cores", "2"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(
            call, cwd=self.folder, env=environment, start_new_session=True, **pipes | options
        )

    def run(self, *arguments, fails=False, **options):
        with self.start(*arguments, **options) as process:
            output = process.communicate(timeout=600)[0]
        assert bool(process.returncode) == fails, output[-4000:]
        return output

    def pending(self, *arguments):
        """The jobs that a run would start, by their logs' names, without decompositions' hashes."""
        return jobs_in(self.run("--dry-run", *arguments))

    def leaderboard(self, dataset="shop"):
        table = pd.read_csv(self.folder / f"results/{dataset}/leaderboard.csv")
        return table.drop(columns=["fit_seconds", "predict_seconds"])


def jobs_in(output):
    return {
        re.sub(r"-[0-9a-f]{8}$", "", name)
        for name in re.findall(r"^    log: logs/(\S+)\.log", output, re.MULTILINE)
    }


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving(folder, handler=QuietHandler):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@contextlib.contextmanager
def mlflow_server(folder, *arguments, port=None, health="health", python=sys.executable):
    """A real `mlflow` command that listens on loopback."""
    port = port or free_port()
    environment = os.environ | {
        "PATH": f"{Path(python).parent}:{os.environ['PATH']}",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    call = [
        python,
        "-m",
        "mlflow",
        *arguments,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    with subprocess.Popen(
        call,
        cwd=folder,
        env=environment,
        start_new_session=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            for _ in range(400):
                assert process.poll() is None, "the server ended"
                with (
                    contextlib.suppress(OSError),
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/{health}", timeout=5),
                ):
                    break
                time.sleep(0.25)
            yield f"http://127.0.0.1:{port}"
        finally:
            os.killpg(process.pid, 9)
