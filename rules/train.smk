rule train:
    input:
        study.target("train"),
    localrule: True


rule train_shard:
    input:
        study.inputs("train"),
    output:
        **study.outputs("train"),
    log:
        LOGS["train"],
    threads: study.threads("train")
    resources:
        **study.resources("train"),
    params:
        job=study.fingerprint("train"),
    shell:
        command("train")
