rule decompose:
    input:
        study.target("decompose"),
    localrule: True


rule decompose_folds:
    input:
        study.inputs("decompose"),
    output:
        **study.outputs("decompose"),
    log:
        LOGS["decompose"],
    threads: study.threads("decompose")
    resources:
        **study.resources("decompose"),
    params:
        job=study.fingerprint("decompose"),
    shell:
        command("decompose")
