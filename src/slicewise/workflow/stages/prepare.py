"""Read a data set and split it into folds."""

from dataclasses import replace

import numpy as np

from slicewise.data.copies import find_copies
from slicewise.data.folds import final_fold, make_folds, split_kind
from slicewise.data.loading import load_dataset
from slicewise.data.outliers import find_outliers
from slicewise.data.reading_summary import describe_reading
from slicewise.data.screening import giveaways
from slicewise.data.specs import DataSpec
from slicewise.data.split_summary import describe_split
from slicewise.files.store import new_store
from slicewise.workflow.handover import take_over
from slicewise.workflow.job import Job


def _files(job: Job, spec: DataSpec) -> list[str]:
    """The table and then the test table, each from the user's disk or from a download."""
    local, tables, downloads = (
        job.settings["data"]["local"],
        iter(job.inputs["tables"]),
        iter(job.inputs["downloads"]),
    )
    roles = [role for role in ("table", "test") if getattr(spec, role)]
    files = [local[role] or next(tables) if role in local else next(downloads) for role in roles]
    return [*files, *downloads]


def run(job: Job) -> None:
    data = job.settings["data"]
    spec, seed = DataSpec.model_validate(data["spec"]), data["seed"]
    dataset = take_over(data["spec"]) or load_dataset(spec, _files(job, spec), seed)
    copies, outliers = find_copies(dataset), find_outliers(dataset)
    folds = make_folds(dataset, spec.split, seed, copies, outliers.scored)
    n_copies = int((copies != np.arange(len(copies))).sum())
    dataset.notes += outliers.notes
    training = folds[0].train[dataset.labelled[folds[0].train]]
    for name in giveaways(dataset, np.unique(copies[training])):
        dataset.notes.append(
            f"Column {name!r} alone predicts the target almost perfectly. If it is not known when "
            "you predict, leave it out with --drop."
        )
    about = {
        "source": spec.source,
        "rows": len(dataset.y),
        "unlabelled": int((~dataset.labelled).sum()),
        "columns": dataset.X.shape[1],
        "target": dataset.target,
        "pictures": dataset.pictures and dataset.pictures.shape,
        "classes": None if dataset.classes is None else dataset.classes.tolist(),
        "digest": dataset.digest(),
        "split": split_kind(dataset, spec.split),
        "reading": describe_reading(dataset),
        "split_text": describe_split(dataset, spec.split, folds, n_copies),
        "copies": n_copies,
        "test_folds": sum(fold.role == "test" for fold in folds),
        "selection_folds": sum(fold.role == "selection" and fold.outer == 0 for fold in folds),
        "test_rows": len(
            np.unique(np.concatenate([fold.test for fold in folds if fold.role == "test"]))
        ),
        "final_rows": len(final_fold(folds).train),
        "notes": dataset.notes,
    }
    with new_store(job.outputs["prepared"]) as put:
        put("about", about)
        put("folds", folds)
        put("units", copies if dataset.groups is None else dataset.groups)
        # Apart, as most stages need only the targets.
        put("values", dataset.parsed)
        put("targets", replace(dataset, X=np.zeros((len(dataset.y), 0)), texts={}))
