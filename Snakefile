from snakemake.utils import min_version, update_config
from snakemake.common.configfile import load_configfile

from slicewise.workflow.layout import LOGS
from slicewise.workflow.session import Session

min_version("9.0")

# Not `configfile:`, which would merge the default study into every other one.
if not workflow.overwrite_configfiles:
    overrides, config = config, load_configfile(f"{workflow.basedir}/config/config.yaml")
    update_config(config, overrides)

study = Session(workflow, config)

SCRIPT = study.scripts


def command(rule):
    """If the job is killed, the second call records that as its model's failure."""
    # printf is built into the shell, so the system's limit on an argument's length spares it.
    call = f'printf %s {{params.job:q}} | {{SCRIPT[{rule}]:q}} "$@"'
    return f"job() {{{{ {call}; }}}}; job > {{log:q}} || job $? >> {{log:q}}"


wildcard_constraints:
    dataset=r"[\w-]+",
    model=r"[\w-]+",


rule all:
    input:
        study.graph.outputs_of("report", "track"),
    localrule: True


include: "rules/download.smk"
include: "rules/prepare.smk"
include: "rules/embed.smk"
include: "rules/decompose.smk"
include: "rules/train.smk"
include: "rules/evaluate.smk"
include: "rules/track.smk"
include: "rules/report.smk"


onstart:
    study.start()


onsuccess:
    study.finish()
