"""Write the best readable model out: its points as a table, and what the report shows of it."""

from typing import Any

import numpy as np

from slicewise.core.seeds import sample_of
from slicewise.data.folds import final_fold
from slicewise.estimators.scorecard.rules import RuleRouter
from slicewise.evaluation.details import target_text
from slicewise.evaluation.segments import SegmentReader, segment_tree
from slicewise.files.writing import read_json, write_csv, write_json
from slicewise.models.saving import load_own
from slicewise.workflow.job import Job
from slicewise.workflow.stages.prepared import Prepared

_SAMPLE_ROWS = 50_000


def run(job: Job) -> None:
    name = read_json(job.input("choice"))["readable_winner"]
    if name is None:
        write_csv(job.outputs["table"], [["No readable model could be trained."]])
        write_json(job.outputs["segments"], {"segments": [], "tree": [], "curves": []})
        return
    prepared = Prepared.read(job, with_values=True)
    dataset, fold = prepared.dataset, final_fold(prepared.folds)
    model = load_own(job.inputs["models"][job.settings["names"].index(name)])
    cards, coder = model.scorecards(dataset.columns), model.representation[0]
    table = cards.table()
    write_csv(job.outputs["table"], [table.columns, *table.itertuples(index=False)])

    rows = sample_of(fold.train[dataset.labelled[fold.train]], _SAMPLE_ROWS, fold.seed)
    numbers = model.slices(dataset.parsed[rows])
    numbers = np.zeros(len(rows), int) if numbers is None else numbers
    reader = SegmentReader(
        cards, coder.transform(dataset.parsed[rows]), numbers, coder.categorical_
    )
    segments = [
        {
            "rule": rule,
            "share": np.mean(numbers == number),
            "target": target_text(dataset, dataset.y[rows[numbers == number]]),
            "drivers": reader.drivers(number),
        }
        for number, rule in enumerate(cards.rules)
    ]
    tree: list[Any] = [{"condition": rule, "segment": n} for n, rule in enumerate(cards.rules)]
    if isinstance(router := model.estimator.router_, RuleRouter) and len(segments) > 1:
        tree = segment_tree(router.paths, cards.wording)
    write_json(
        job.outputs["segments"], {"segments": segments, "tree": tree, "curves": reader.curves()}
    )
