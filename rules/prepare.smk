# For a module with a `prefix`, which moves this file. Otherwise it exists before any job.
rule note_records:
    output:
        touch(session.records),
    localrule: True


rule download:
    input:
        study.over_datasets("results/{dataset}/download/{name}", study.download_names),
    localrule: True


rule download_file:
    """Fetch a table or a file of images."""
    input:
        records=session.records,
    output:
        file="results/{dataset}/download/{file}",
    log:
        "logs/{dataset}/download/{file}.log",
    benchmark:
        "logs/{dataset}/download/{file}.benchmark.tsv"
    localrule: True
    params:
        run=session.command,
        fingerprint=fingerprint("download", source=study.download),
    shell:
        "{params.run:q} download --output-file {output.file:q}"
        " <<< {params.fingerprint:q} > {log:q}"


rule prepare:
    input:
        study.over_datasets(PREPARED),
    localrule: True


rule prepare_dataset:
    """Read a data set, and split it into folds."""
    input:
        downloads=expand("results/{{dataset}}/download/{name}", name=study.download_names),
        tables=ancient(study.tables),
        records=session.records,
    output:
        prepared=PREPARED,
    log:
        "logs/{dataset}/prepare.log",
    benchmark:
        "logs/{dataset}/prepare.benchmark.tsv"
    resources:
        **session.resources,
    params:
        run=session.command,
        fingerprint=fingerprint("prepare", data=study.data),
    shell:
        "{params.run:q} prepare --downloads {input.downloads:q} --tables {input.tables:q}"
        " --output-prepared {output.prepared:q} <<< {params.fingerprint:q} > {log:q}"
