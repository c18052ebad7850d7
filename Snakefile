from snakemake.utils import min_version

from slicewise.workflow.session import Session, names_a_study

min_version("9.0")

# Only then, or the default study would be merged into every other one.
if not names_a_study(config):

    configfile: f"{workflow.current_basedir}/config/config.yaml"


session = Session(config, workflow)
study = session.study
fingerprint = session.fingerprint


wildcard_constraints:
    dataset=r"[\w-]+",
    model=r"[\w-]+",
    representation=r"[\w-]+",


rule all:
    default_target: True
    input:
        "results/report.html",
        f"results/tracked/{study.name}.json",
        study.over_datasets("results/{dataset}/predictions.csv"),
    localrule: True


include: "rules/common.smk"
include: "rules/prepare.smk"
include: "rules/embed.smk"
include: "rules/train.smk"
include: "rules/evaluate.smk"
include: "rules/compare.smk"
include: "rules/publish.smk"


onstart:
    session.start()


onsuccess:
    session.finish()
