# What several rules read. `study` answers from the config, given a job's wildcards.

PREPARED = "results/{dataset}/prepared.zip"

# The embeddings that a model's learners and its router see.
EMBEDDING = expand("results/{{dataset}}/embed/{name}.npz", name=study.embedding_name)
VIEW = expand("results/{{dataset}}/embed/{name}.npz", name=study.view_name)

# For a model, and then for each model that it is composed of.
PLANS = expand("results/{{dataset}}/decompose/{name}.zip", name=study.decomposition_names)
SHARDS = expand(
    "results/{{dataset}}/train/{name}/shard-{shard}.zip",
    name=study.with_parts,
    shard=range(study.config.shards),
)


def of_models(file, names=study.model_names):
    """That file of each of a data set's models."""
    return expand("results/{{dataset}}/models/{name}/{file}", name=names, file=file)
