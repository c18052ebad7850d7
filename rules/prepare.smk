rule prepare:
    input:
        study.target("prepare"),
    localrule: True


rule prepare_dataset:
    input:
        study.inputs("prepare"),
    output:
        **study.outputs("prepare"),
    log:
        LOGS["prepare"],
    threads: study.threads("prepare")
    resources:
        **study.resources("prepare"),
    params:
        job=study.fingerprint("prepare"),
    shell:
        command("prepare")
