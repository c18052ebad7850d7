rule report:
    input:
        study.inputs("report"),
    output:
        **study.outputs("report"),
    log:
        LOGS["report"],
    localrule: True
    threads: study.threads("report")
    resources:
        **study.resources("report"),
    params:
        job=study.fingerprint("report"),
    shell:
        command("report")
