"""Each rule's outputs and log. The rules and the graph both take them from here."""

_DATASET = "results/{dataset}"
_MODEL = _DATASET + "/models/{model}"

OUTPUTS = {
    "download": {"file": _DATASET + "/download/{file}"},
    "prepare": {"prepared": _DATASET + "/prepared.zip"},
    "embed": {"embedding": _DATASET + "/embed/{representation}.zip"},
    "decompose": {
        "plans": _DATASET + "/decompose/{decomposition}.zip",
        "description": _DATASET + "/decompose/{decomposition}.yaml",
    },
    "train": {"shard": _DATASET + "/train/{model}/shard-{shard}.zip"},
    "evaluate": {
        "scores": _MODEL + "/scores.zip",
        "model": _MODEL + "/model.skops",
        "description": _MODEL + "/decomposition.yaml",
    },
    "explore": {"exploration": _DATASET + "/exploration.json"},
    "compare": {
        "leaderboard": _DATASET + "/leaderboard.csv",
        "summary": _DATASET + "/summary.json",
        "predictions": _DATASET + "/predictions.csv",
        "model": _DATASET + "/model.skops",
    },
    "track": {"receipt": "results/tracked/{study}.json"},
    # The second copy outlives the next study in this folder.
    "report": {"latest": "results/report.html", "own": "results/reports/{study}.html"},
}

LOGS = {
    "download": "logs/{dataset}/download/{file}.log",
    "prepare": "logs/{dataset}/prepare.log",
    "embed": "logs/{dataset}/embed/{representation}.log",
    "decompose": "logs/{dataset}/decompose/{decomposition}.log",
    "train": "logs/{dataset}/train/{model}-{shard}.log",
    "evaluate": "logs/{dataset}/evaluate/{model}.log",
    "explore": "logs/{dataset}/explore.log",
    "compare": "logs/{dataset}/compare.log",
    "track": "logs/track.log",
    "report": "logs/report.log",
}
