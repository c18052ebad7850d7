rule report:
    """One HTML page. The second copy outlives the next study in this folder."""
    input:
        summaries=study.over_datasets("results/{dataset}/summary.json"),
        explorations=expand("results/{dataset}/exploration.json", dataset=study.explored),
    output:
        latest=report("results/report.html", category="Report"),
        kept=f"results/reports/{study.name}.html",
    log:
        "logs/report.log",
    benchmark:
        "logs/report.benchmark.tsv"
    localrule: True
    params:
        run=session.command,
        fingerprint=fingerprint("report", study=study.about),
    shell:
        "{params.run:q} report --summaries {input.summaries:q}"
        " --explorations {input.explorations:q} --output-latest {output.latest:q}"
        " --output-kept {output.kept:q} <<< {params.fingerprint:q} > {log:q}"


rule track:
    """Log each model to MLflow."""
    input:
        summaries=study.over_datasets("results/{dataset}/summary.json"),
        explorations=expand("results/{dataset}/exploration.json", dataset=study.explored),
        report=f"results/reports/{study.name}.html",
        weak_spots=study.over_datasets("results/{dataset}/weak_spots.csv"),
        models=study.over_datasets("results/{dataset}/models/{name}/model.skops", study.model_names),
        descriptions=study.over_datasets(
            "results/{dataset}/models/{name}/decomposition.yaml", study.model_names
        ),
    output:
        receipt=f"results/tracked/{study.name}.json",
    log:
        "logs/track.log",
    benchmark:
        "logs/track.benchmark.tsv"
    localrule: True
    params:
        run=session.command,
        fingerprint=fingerprint("track", study=study.about, records=study.records),
    shell:
        "{params.run:q} track --summaries {input.summaries:q}"
        " --explorations {input.explorations:q} --models {input.models:q}"
        " --report {input.report:q} --weak-spots {input.weak_spots:q}"
        " --descriptions {input.descriptions:q} --output-receipt {output.receipt:q}"
        " <<< {params.fingerprint:q} > {log:q}"
