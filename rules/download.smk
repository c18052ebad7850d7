rule download:
    input:
        study.target("download"),
    localrule: True


rule download_file:
    input:
        study.inputs("download"),
    output:
        **study.outputs("download"),
    log:
        LOGS["download"],
    localrule: True
    threads: study.threads("download")
    resources:
        **study.resources("download"),
    params:
        job=study.fingerprint("download"),
    shell:
        command("download")
