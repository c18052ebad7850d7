rule select_model:
    """Choose the model that users get."""
    input:
        prepared=PREPARED,
        predictions=of_models("predictions.parquet"),
        scores=of_models("scores.json"),
        models=of_models("model.skops"),
    output:
        model="results/{dataset}/model.skops",
        choice="results/{dataset}/choice.json",
    log:
        "logs/{dataset}/select.log",
    benchmark:
        "logs/{dataset}/select.benchmark.tsv"
    resources:
        **session.resources,
    params:
        run=session.command,
        fingerprint=fingerprint(
            "select",
            models=study.models,
            scoring=study.scoring,
            readable=study.saves_readable,
            version=study.dataset_version,
        ),
    shell:
        "{params.run:q} select --prepared {input.prepared:q}"
        " --predictions {input.predictions:q} --scores {input.scores:q}"
        " --models {input.models:q} --output-model {output.model:q}"
        " --output-choice {output.choice:q} <<< {params.fingerprint:q} > {log:q}"


rule write_scorecard:
    """The best readable model's points, and its segments' drivers and curves."""
    input:
        prepared=PREPARED,
        choice="results/{dataset}/choice.json",
        models=of_models("model.skops", study.scorecard_names),
    output:
        table=report("results/{dataset}/scorecard.csv", category="{dataset}"),
        segments="results/{dataset}/segments.json",
    log:
        "logs/{dataset}/scorecard.log",
    benchmark:
        "logs/{dataset}/scorecard.benchmark.tsv"
    resources:
        **session.resources,
    params:
        run=session.command,
        fingerprint=fingerprint("scorecard", names=study.scorecard_names),
    shell:
        "{params.run:q} scorecard --prepared {input.prepared:q} --choice {input.choice:q}"
        " --models {input.models:q} --output-table {output.table:q}"
        " --output-segments {output.segments:q} <<< {params.fingerprint:q} > {log:q}"


rule examine_model:
    """The saved model's weak spots, its columns' importances, and its intervals."""
    input:
        prepared=PREPARED,
        choice="results/{dataset}/choice.json",
        model="results/{dataset}/model.skops",
        predictions=of_models("predictions.parquet"),
        embeddings=expand("results/{{dataset}}/embed/{name}.npz", name=study.embedding_names),
        steps=expand("results/{{dataset}}/embed/{name}.steps.zip", name=study.embedding_names),
        plans=expand("results/{{dataset}}/decompose/{name}.zip", name=study.all_decomposition_names),
        shards=expand(
            "results/{{dataset}}/train/{name}/shard-{shard}.zip",
            name=study.model_names,
            shard=range(study.config.shards),
        ),
    output:
        weak_spots=report("results/{dataset}/weak_spots.csv", category="{dataset}"),
        findings="results/{dataset}/findings.json",
    log:
        "logs/{dataset}/examine.log",
    benchmark:
        "logs/{dataset}/examine.benchmark.tsv"
    threads: study.threads
    resources:
        **session.resources,
    params:
        run=session.command,
        fingerprint=fingerprint("examine", assembly=study.assembly, scoring=study.scoring),
    shell:
        "{params.run:q} examine --prepared {input.prepared:q} --choice {input.choice:q}"
        " --model {input.model:q} --predictions {input.predictions:q}"
        " --embeddings {input.embeddings:q} --steps {input.steps:q} --plans {input.plans:q}"
        " --shards {input.shards:q} --output-weak-spots {output.weak_spots:q}"
        " --output-findings {output.findings:q} <<< {params.fingerprint:q} > {log:q}"


rule compare_models:
    """The leaderboard, the verdict, and all that the report shows."""
    input:
        prepared=PREPARED,
        predictions=of_models("predictions.parquet"),
        scores=of_models("scores.json"),
        descriptions=of_models("decomposition.yaml"),
        controls=of_models("control.parquet", study.sliced_names),
        profiles=of_models("profile.json", study.sliced_names),
        choice="results/{dataset}/choice.json",
        segments=expand("results/{name}/segments.json", name=study.if_scorecards),
        findings="results/{dataset}/findings.json",
    output:
        leaderboard=report("results/{dataset}/leaderboard.csv", category="{dataset}"),
        slices="results/{dataset}/slices.csv",
        summary=report("results/{dataset}/summary.json", category="{dataset}"),
    log:
        "logs/{dataset}/compare.log",
    benchmark:
        "logs/{dataset}/compare.benchmark.tsv"
    resources:
        **session.resources,
    params:
        run=session.command,
        fingerprint=fingerprint(
            "compare", models=study.models, scoring=study.scoring, claims=study.claims
        ),
    shell:
        "{params.run:q} compare --prepared {input.prepared:q}"
        " --predictions {input.predictions:q} --scores {input.scores:q}"
        " --descriptions {input.descriptions:q} --controls {input.controls:q}"
        " --profiles {input.profiles:q} --choice {input.choice:q} --segments {input.segments:q}"
        " --findings {input.findings:q} --output-slices {output.slices:q}"
        " --output-leaderboard {output.leaderboard:q} --output-summary {output.summary:q}"
        " <<< {params.fingerprint:q} > {log:q}"


rule collect_predictions:
    """Each row's slice and out-of-fold predictions, in one table."""
    input:
        prepared=PREPARED,
        summary="results/{dataset}/summary.json",
        predictions=of_models("predictions.parquet"),
        slices=of_models("slices.parquet"),
        models=of_models("model.skops"),
    output:
        table="results/{dataset}/predictions.csv",
    log:
        "logs/{dataset}/collect.log",
    benchmark:
        "logs/{dataset}/collect.benchmark.tsv"
    resources:
        **session.resources,
    params:
        run=session.command,
        fingerprint=fingerprint("collect", names=study.model_names),
    shell:
        "{params.run:q} collect --prepared {input.prepared:q} --summary {input.summary:q}"
        " --predictions {input.predictions:q} --slices {input.slices:q}"
        " --models {input.models:q} --output-table {output.table:q}"
        " <<< {params.fingerprint:q} > {log:q}"
