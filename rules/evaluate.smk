rule evaluate:
    input:
        study.target("evaluate", "evaluate", "explore", "compare"),
    localrule: True


rule evaluate_model:
    input:
        study.inputs("evaluate"),
    output:
        **study.outputs("evaluate"),
    log:
        LOGS["evaluate"],
    threads: study.threads("evaluate")
    resources:
        **study.resources("evaluate"),
    params:
        job=study.fingerprint("evaluate"),
    shell:
        command("evaluate")


rule explore_clusters:
    input:
        study.inputs("explore"),
    output:
        **study.outputs("explore"),
    log:
        LOGS["explore"],
    threads: study.threads("explore")
    resources:
        **study.resources("explore"),
    params:
        job=study.fingerprint("explore"),
    shell:
        command("explore")


rule compare_models:
    input:
        study.inputs("compare"),
    output:
        **study.outputs("compare"),
    log:
        LOGS["compare"],
    threads: study.threads("compare")
    resources:
        **study.resources("compare"),
    params:
        job=study.fingerprint("compare"),
    shell:
        command("compare")
