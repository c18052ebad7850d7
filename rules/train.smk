rule decompose:
    input:
        study.over_datasets("results/{dataset}/decompose/{name}.zip", study.all_decomposition_names),
    localrule: True


rule decompose_folds:
    """Plan each fold's slices. Models with the same decomposition share the plans."""
    input:
        prepared=PREPARED,
        embedding=expand("results/{{dataset}}/embed/{name}.npz", name=study.planned_on),
    output:
        plans="results/{dataset}/decompose/{decomposition}.zip",
    log:
        "logs/{dataset}/decompose/{decomposition}.log",
    benchmark:
        "logs/{dataset}/decompose/{decomposition}.benchmark.tsv"
    # The search of `auto` is here, and is a study's longest job.
    priority: 2
    threads: study.threads
    resources:
        **session.resources,
    params:
        run=session.command,
        fingerprint=fingerprint("decompose", decomposition=study.decomposition),
    shell:
        "{params.run:q} decompose --prepared {input.prepared:q} --embedding {input.embedding:q}"
        " --output-plans {output.plans:q} --retries {resources.retries}"
        " <<< {params.fingerprint:q} > {log:q}"


rule train:
    input:
        study.over_datasets("results/{dataset}/train/{name}/shard-{shard}.zip", study.model_names),
    localrule: True


rule train_shard:
    """Fit a share of a model's slices, in every fold."""
    input:
        prepared=PREPARED,
        embedding=EMBEDDING,
        plans=expand("results/{{dataset}}/decompose/{name}.zip", name=study.decomposition_name),
    output:
        shard="results/{dataset}/train/{model}/shard-{shard}.zip",
    log:
        "logs/{dataset}/train/{model}-{shard}.log",
    benchmark:
        "logs/{dataset}/train/{model}-{shard}.benchmark.tsv"
    threads: study.threads
    resources:
        **session.resources,
    params:
        run=session.command,
        fingerprint=fingerprint("train", estimator=study.estimator, share=study.share),
    shell:
        "{params.run:q} train --prepared {input.prepared:q} --embedding {input.embedding:q}"
        " --plans {input.plans:q} --output-shard {output.shard:q} --retries {resources.retries}"
        " <<< {params.fingerprint:q} > {log:q}"
