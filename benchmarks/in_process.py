"""Running a study's jobs one after another in this process, for many small studies.

Snakemake still builds the graph from the Snakefile. Only the starting of processes is spared.
"""

import shlex
import sys
from pathlib import Path

from snakemake.api import SnakemakeApi
from snakemake.settings.enums import Quietness
from snakemake.settings.types import ConfigSettings, DAGSettings, OutputSettings, ResourceSettings

from slicewise.workflow.job import Job, execute

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"


def jobs_of(config):
    """In an order in which they can run, in the working folder."""
    path, bytecode = list(sys.path), sys.dont_write_bytecode
    with SnakemakeApi(OutputSettings(quiet={Quietness.ALL})) as api:
        parsed = api.workflow(
            ResourceSettings(cores=1), ConfigSettings(config), snakefile=SNAKEFILE
        )
        parsed.dag(DAGSettings(forceall=True))
        workflow = parsed._workflow
        workflow._prepare_dag(forceall=True, ignore_incomplete=True, lock_warn_only=True)
        workflow._build_dag()
        commands = [job.shellcmd for level in workflow.dag.toposorted() for job in level]
    sys.path[:], sys.dont_write_bytecode = dict.fromkeys(path + sys.path), bytecode
    words = [shlex.split(command) for command in commands if command]
    return [Job.parse(each[3 : each.index("<<<")], each[-3]) for each in words]


def run_in_process(config, skip=()):
    for job in jobs_of(config):
        if job.stage not in skip:
            execute(job)
