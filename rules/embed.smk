rule embed:
    input:
        study.over_datasets("results/{dataset}/embed/{name}.npz", study.embedding_names),
    localrule: True


rule embed_representation:
    """Fit a representation on each fold's training rows, and apply it."""
    input:
        prepared=PREPARED,
    output:
        embedding="results/{dataset}/embed/{representation}.npz",
        steps="results/{dataset}/embed/{representation}.steps.zip",
    log:
        "logs/{dataset}/embed/{representation}.log",
    benchmark:
        "logs/{dataset}/embed/{representation}.benchmark.tsv"
    priority: 1
    threads: study.threads
    resources:
        **session.resources,
    params:
        run=session.command,
        fingerprint=fingerprint("embed", representation=study.representation),
    shell:
        "{params.run:q} embed --prepared {input.prepared:q}"
        " --output-embedding {output.embedding:q} --output-steps {output.steps:q}"
        " --retries {resources.retries} <<< {params.fingerprint:q} > {log:q}"
