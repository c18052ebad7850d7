rule evaluate:
    input:
        study.over_datasets("results/{dataset}/predictions.csv"),
        expand("results/{dataset}/exploration.json", dataset=study.explored),
    localrule: True


rule assemble_model:
    """Put the final model together, and save it with its intervals and each row's slice."""
    input:
        prepared=PREPARED,
        embedding=EMBEDDING,
        view=VIEW,
        plans=PLANS,
        shards=SHARDS,
        steps=expand("results/{{dataset}}/embed/{name}.steps.zip", name=study.embedding_name),
        view_steps=expand("results/{{dataset}}/embed/{name}.steps.zip", name=study.view_name),
        predictions="results/{dataset}/models/{model}/predictions.parquet",
        scores="results/{dataset}/models/{model}/scores.json",
    output:
        model="results/{dataset}/models/{model}/model.skops",
        description="results/{dataset}/models/{model}/decomposition.yaml",
        slices="results/{dataset}/models/{model}/slices.parquet",
    log:
        "logs/{dataset}/assemble/{model}.log",
    benchmark:
        "logs/{dataset}/assemble/{model}.benchmark.tsv"
    threads: study.threads
    resources:
        **session.resources,
    params:
        run=session.command,
        fingerprint=fingerprint(
            "assemble", fitted=study.fitted, scoring=study.scoring, version=study.model_version
        ),
    shell:
        "{params.run:q} assemble --prepared {input.prepared:q} --embedding {input.embedding:q}"
        " --view {input.view:q} --plans {input.plans:q} --shards {input.shards:q}"
        " --steps {input.steps:q} --view-steps {input.view_steps:q}"
        " --predictions {input.predictions:q} --scores {input.scores:q}"
        " --output-model {output.model:q} --output-description {output.description:q}"
        " --output-slices {output.slices:q} --retries {resources.retries}"
        " <<< {params.fingerprint:q} > {log:q}"


rule predict_held_out:
    """Predict and score each fold's held-out rows."""
    input:
        prepared=PREPARED,
        embedding=EMBEDDING,
        view=VIEW,
        plans=PLANS,
        shards=SHARDS,
        view_steps=expand("results/{{dataset}}/embed/{name}.steps.zip", name=study.view_name),
    output:
        predictions="results/{dataset}/models/{model}/predictions.parquet",
        scores="results/{dataset}/models/{model}/scores.json",
    log:
        "logs/{dataset}/predict/{model}.log",
    benchmark:
        "logs/{dataset}/predict/{model}.benchmark.tsv"
    threads: study.threads
    resources:
        **session.resources,
    params:
        run=session.command,
        fingerprint=fingerprint("predict", fitted=study.fitted, scoring=study.scoring),
    shell:
        "{params.run:q} predict --prepared {input.prepared:q} --embedding {input.embedding:q}"
        " --view {input.view:q} --plans {input.plans:q} --shards {input.shards:q}"
        " --view-steps {input.view_steps:q}"
        " --output-predictions {output.predictions:q} --output-scores {output.scores:q}"
        " --retries {resources.retries} <<< {params.fingerprint:q} > {log:q}"


rule fit_control:
    """Fit a sliced model again on random slices, if it beats its twin."""
    input:
        prepared=PREPARED,
        embedding=EMBEDDING,
        view=VIEW,
        plans=PLANS,
        shards=SHARDS,
        predictions=of_models("predictions.parquet", study.with_twin),
        scores=of_models("scores.json", study.with_twin),
    output:
        control="results/{dataset}/models/{model}/control.parquet",
    log:
        "logs/{dataset}/control/{model}.log",
    benchmark:
        "logs/{dataset}/control/{model}.benchmark.tsv"
    threads: study.threads
    resources:
        **session.resources,
    params:
        run=session.command,
        fingerprint=fingerprint(
            "control", fitted=study.fitted, scoring=study.scoring, models=study.pair
        ),
    shell:
        "{params.run:q} control --prepared {input.prepared:q} --embedding {input.embedding:q}"
        " --view {input.view:q} --plans {input.plans:q} --shards {input.shards:q}"
        " --predictions {input.predictions:q} --scores {input.scores:q}"
        " --output-control {output.control:q} --retries {resources.retries}"
        " <<< {params.fingerprint:q} > {log:q}"


rule describe_slices:
    """Map a sliced model's rows, and find a rule for each slice."""
    input:
        prepared=PREPARED,
        model="results/{dataset}/models/{model}/model.skops",
    output:
        profile="results/{dataset}/models/{model}/profile.json",
    log:
        "logs/{dataset}/describe/{model}.log",
    benchmark:
        "logs/{dataset}/describe/{model}.benchmark.tsv"
    threads: study.threads
    resources:
        **session.resources,
    params:
        run=session.command,
        fingerprint=fingerprint("describe", by_column=study.is_by_column),
    shell:
        "{params.run:q} describe --prepared {input.prepared:q} --model {input.model:q}"
        " --output-profile {output.profile:q} --retries {resources.retries}"
        " <<< {params.fingerprint:q} > {log:q}"


rule explore_clusters:
    """Spil's exploration with k-means alone."""
    input:
        prepared=PREPARED,
        embedding=expand("results/{{dataset}}/embed/{name}.npz", name=study.explored_on),
    output:
        exploration="results/{dataset}/exploration.json",
    log:
        "logs/{dataset}/explore.log",
    benchmark:
        "logs/{dataset}/explore.benchmark.tsv"
    resources:
        **session.resources,
    params:
        run=session.command,
        fingerprint=fingerprint("explore"),
    shell:
        "{params.run:q} explore --prepared {input.prepared:q} --embedding {input.embedding:q}"
        " --output-exploration {output.exploration:q} --retries {resources.retries}"
        " <<< {params.fingerprint:q} > {log:q}"
