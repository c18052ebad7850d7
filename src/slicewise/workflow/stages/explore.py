"""Spil's exploration of a data set with k-means alone."""

from dataclasses import asdict

import numpy as np

from slicewise.core.rows import Rows
from slicewise.core.threads import one_native_thread
from slicewise.evaluation.exploration import (
    by_cluster_count,
    flat_guesses,
    graph_guesses,
    precisions,
)
from slicewise.evaluation.intervals import ScoredRows, estimate
from slicewise.files.arrays import read_array
from slicewise.files.writing import write_json
from slicewise.workflow.job import Job
from slicewise.workflow.stages.prepared import Prepared

OF_ONE_MODEL = True


def run(job: Job) -> None:
    prepared, embedding = Prepared.read(job), job.input("embedding")
    dataset, tests = prepared.dataset, prepared.tests
    curves, graph, flat = [], [], []
    for fold in tests:
        known = dataset.labelled[fold.train]
        train = read_array(embedding, f"{fold.name}/train")[known]
        rows = Rows(train, dataset.y[fold.train][known], dataset.classes, known[known])
        X, y = read_array(embedding, f"{fold.name}/test"), dataset.y[fold.test]
        n_classes = rows.n_outputs
        with one_native_thread():
            curves.append(by_cluster_count(rows, X, y, fold.seed))
            graph.append(
                precisions(y, graph_guesses(rows, X, list(range(n_classes)), fold.seed), n_classes)
            )
            flat.append(precisions(y, flat_guesses(rows, X, fold.seed), n_classes))
    folds = np.arange(len(tests))
    scored = ScoredRows(folds, folds, folds, len(tests[0].test) / len(tests[0].train))
    gains = np.mean(graph, axis=1) - np.mean(flat, axis=1)
    precision, recall = np.mean(curves, axis=0).transpose(1, 2, 0)
    exploration = {
        "precision_by_k": precision,
        "recall_by_k": recall,
        "graph": np.mean(graph, axis=0),
        "flat": np.mean(flat, axis=0),
        "gain": asdict(estimate(gains, scored)) if len(tests) > 1 else None,
    }
    write_json(job.outputs["exploration"], exploration)
