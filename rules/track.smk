rule track:
    input:
        study.inputs("track"),
    output:
        **study.outputs("track"),
    log:
        LOGS["track"],
    localrule: True
    threads: study.threads("track")
    resources:
        **study.resources("track"),
    params:
        job=study.fingerprint("track"),
    shell:
        command("track")
