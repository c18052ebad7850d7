rule track:
    input:
        study.inputs("track"),
    output:
        **study.outputs("track"),
    log:
        "logs/track.log",
    localrule: True
    threads: study.threads("track")
    resources:
        **study.resources("track"),
    params:
        job=study.fingerprint("track"),
    shell:
        command("track")
