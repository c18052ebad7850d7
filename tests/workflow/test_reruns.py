"""One change at a time, and exactly the jobs that it reruns."""

import os
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from studies import in_process, jobs_in

pytestmark = pytest.mark.xdist_group("reruns")

SUMMARIES = {"shop/select", "shop/compare", "shop/examine", "shop/collect", "report", "track"}
TWINS = {"clustered": "clustered-flat", "tree": "softmax", "second": "softmax"}
MODELS = ("flat", *TWINS, *sorted(set(TWINS.values())))


def from_assemble(*models):
    jobs = {f"shop/{stage}/{model}" for model in models for stage in ("assemble", "predict")}
    jobs |= {f"shop/describe/{model}" for model in models if model in TWINS}
    jobs |= {
        f"shop/control/{model}" for model, twin in TWINS.items() if {model, twin} & set(models)
    }
    return jobs | SUMMARIES


def from_train(*models):
    return {f"shop/train/{model}-0" for model in models} | from_assemble(*models)


def setting(*path, value):
    def change(project):
        with project.editing() as section:
            for key in path[:-1]:
                section = section[key]
            section[path[-1]] = value

    return change


def source(name):
    def change(project):
        with (project.folder / "src/slicewise" / name).open("a") as file:
            file.write("\n# Edited.\n" if name.endswith(".py") else "\n")

    return change


def library(name):
    def change(project):
        (found := project.folder / f"src/{name}-99.dist-info").mkdir()
        (found / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 99\n")

    return change


def touch_everything(project):
    for path in [*project.folder.glob("src/**/*.py"), project.folder / "table.csv"]:
        path.touch()


def reorder(project):
    def backwards(value):
        return (
            {key: backwards(value[key]) for key in reversed(value)}
            if isinstance(value, dict)
            else value
        )

    project.write(backwards(project.config))


def remove_model(project):
    with project.editing() as config:
        del config["models"]["clustered"]


def edit_cell_in_the_past(project):
    table = project.folder / "table.csv"
    table.write_text(table.read_text().replace("north", "south", 1))
    os.utime(table, (1e9, 1e9))


def truncate(project):
    os.truncate(project.folder / "results/shop/train/flat/shard-0.zip", 100)


def forget_and_edit(project):
    shutil.rmtree(project.folder / ".snakemake")
    setting("models", "flat", "learner", "gamma", value=3.0)(project)


FROM_UMAP = {
    "shop/embed/map",
    "shop/decompose/classtrees",
    "shop/decompose/confusedpairs",
} | from_train("tree", "second", "softmax")
EVERYTHING = (
    FROM_UMAP
    | from_train(*MODELS)
    | {"shop/prepare", "shop/embed/scaled", "shop/decompose/whole", "shop/decompose/clusters"}
)
CHANGES = {
    "nothing": (lambda project: None, set()),
    "touched files": (touch_everything, set()),
    "reordered keys": (reorder, set()),
    "a learner's setting": (
        setting("models", "flat", "learner", "gamma", value=3.0),
        from_train("flat"),
    ),
    "two values swapped": (
        setting("models", "flat", "learner", value={"name": "kernel", "gamma": 0.5, "alpha": 2.0}),
        from_train("flat"),
    ),
    "a part's learner": (
        setting("models", "tree", "learner", value="naive_bayes"),
        from_train("tree", "tree-flat") | from_assemble("second"),
    ),
    "a model added": (setting("models", "new", value={"learner": "knn"}), from_train("new")),
    "a model removed": (remove_model, SUMMARIES),
    "the number of clusters": (
        setting("models", "clustered", "clusterer", "n_clusters", value=4),
        {"shop/decompose/clusters"} | from_train("clustered"),
    ),
    "a UMAP setting": (setting("representations", "map", 0, "n_epochs", value=40), FROM_UMAP),
    "the metric": (
        setting("datasets", "shop", "metric", value="log_loss"),
        from_assemble(*MODELS),
    ),
    "one cell, with an older time stamp": (edit_cell_in_the_past, EVERYTHING),
    "a learner's source": (source("learners/kernel_ridge.py"), from_train("flat")),
    "an unused learner's source": (source("learners/c45.py"), set()),
    "the report's source": (source("reporting/figures.py"), {"report", "track"}),
    "the report's template": (source("reporting/templates/page.html"), {"report", "track"}),
    "umap-learn's version": (library("umap_learn"), FROM_UMAP),
    "matplotlib's version": (library("matplotlib"), {"report", "track"}),
    "mlflow.db deleted": (lambda project: (project.folder / "mlflow.db").unlink(), {"track"}),
    "another tracking URI": (
        lambda project: project.environment.update(MLFLOW_TRACKING_URI="sqlite:///other.db"),
        {"track"},
    ),
    "a truncated artifact": (truncate, from_train("flat")),
    "a setting, after Snakemake lost its records": (forget_and_edit, EVERYTHING),
}


@pytest.fixture
def project(miniature, tmp_path):
    """The miniature in its own place, since a move reruns tracking, and put back afterwards."""
    saved = miniature.copy(tmp_path / "saved")
    yield miniature
    miniature.environment.clear()
    shutil.rmtree(miniature.folder)
    shutil.move(saved.folder, miniature.folder)


def count_runs(project):
    with closing(sqlite3.connect(project.folder / "mlflow.db")) as database:
        return database.execute("select count(*) from runs").fetchone()[0]


def test_the_miniature_runs_every_stage_and_ends_with_the_verdict(miniature):
    assert jobs_in(miniature.output) == EVERYTHING
    assert "Open results/report.html" in miniature.output
    assert set(miniature.leaderboard().model) == set(MODELS)
    assert count_runs(miniature) == len(MODELS)


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_reruns_exactly_what_it_affects(project, name):
    change, expected = CHANGES[name]
    change(project)
    assert project.pending() == expected


def test_another_number_of_cores_reruns_nothing(miniature):
    assert miniature.pending("--cores", "1") == set()


def test_a_stage_is_a_target_and_can_be_forced(miniature):
    assert miniature.pending("embed", "--forcerun", "embed") == {
        "shop/embed/map",
        "shop/embed/scaled",
    }
    assert miniature.pending("--forcerun", "evaluate") == from_assemble(*MODELS)
    assert miniature.pending("--forcerun", "results/shop/train/flat/shard-0.zip") == from_train(
        "flat"
    )


def test_after_a_sequence_of_changes_results_equal_a_clean_run(project, tmp_path):
    for name in ("a learner's setting", "a model added", "the report's source"):
        CHANGES[name][0](project)
    assert jobs_in(project.run()) == from_train("flat", "new")
    assert count_runs(project) == len(MODELS) + 2  # The old run of the changed model stays.
    CHANGES["the number of clusters"][0](project)
    project.run("evaluate", "--config", "shards=1")
    shutil.copy(project.folder / "table.csv", tmp_path)
    in_process(tmp_path, project.config | {"shards": 3}, skip=("track", "report"))
    expected = pd.read_csv(tmp_path / "results/shop/leaderboard.csv")
    pd.testing.assert_frame_equal(project.leaderboard(), expected[project.leaderboard().columns])
