rule embed:
    input:
        study.target("embed"),
    localrule: True


rule embed_representation:
    input:
        study.inputs("embed"),
    output:
        **study.outputs("embed"),
    log:
        LOGS["embed"],
    threads: study.threads("embed")
    resources:
        **study.resources("embed"),
    params:
        job=study.fingerprint("embed"),
    shell:
        command("embed")
