import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest
from samples import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def slurm():
    if os.geteuid():
        pytest.skip("starting SLURM needs root")
    script = Path(__file__).with_name("slurm.sh")
    with TemporaryDirectory(ignore_cleanup_errors=True) as state:
        try:
            subprocess.run([script, "start", state], check=True)
            yield
        finally:
            subprocess.run([script, "stop", state], check=True)


def test_a_sharded_study_on_slurm_gives_the_local_leaderboard(slurm, fresh, clean):
    remote = fresh.pending("--config", "shards=3") - {"track", "report"}
    process = fresh.start("--profile", ROOT / "profiles/slurm", "--config", "shards=3")
    try:
        output = process.communicate(timeout=900)[0]
    finally:
        with suppress(ProcessLookupError):  # While it polls, Snakemake waits through SIGTERM.
            os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 0, output[-4000:]
    assert output.count("has been submitted with SLURM jobid") == len(remote) > 10
    pd.testing.assert_frame_equal(fresh.leaderboard(), clean.leaderboard())
