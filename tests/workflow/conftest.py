import pytest
from studies import Project

MINIATURE = {
    "name": "mini",
    "baselines": False,
    "datasets": {
        "shop": {
            "table": "table.csv",
            "target": "label",
            "metric": "accuracy",
            "split": {"kind": "holdout", "selection_folds": 1},
        }
    },
    "representations": {"map": [{"name": "umap", "n_epochs": 30}]},
    "models": {
        "flat": {"learner": {"name": "kernel", "gamma": 2.0, "alpha": 0.5}},
        "clustered": {"method": "clustered", "clusterer": {"name": "kmeans", "n_clusters": 3}},
        "tree": {"method": "class_tree", "representation": "map"},
        "softmax": {"representation": "map"},
        "second": {"method": "discriminant", "of": ["tree"]},
    },
}
KERNEL = MINIATURE["models"]["flat"]["learner"]
# One model is the other's twin, so that the study adds none.
TINY = MINIATURE | {
    "models": {
        "flat": {"learner": KERNEL},
        "clustered": MINIATURE["models"]["clustered"] | {"learner": dict(KERNEL)},
    }
}


@pytest.fixture(scope="session")
def miniature(tmp_path_factory):
    """The whole workflow, run once through Snakemake."""
    project = Project(tmp_path_factory.mktemp("miniature"), MINIATURE)
    project.output = project.run()
    return project


@pytest.fixture(scope="session")
def clean(tmp_path_factory):
    """The least study that has every stage but the download, finished."""
    project = Project(tmp_path_factory.mktemp("clean"), TINY)
    project.run()
    return project


@pytest.fixture
def fresh(tmp_path):
    return Project(tmp_path, TINY)


@pytest.fixture
def finished(clean, tmp_path):
    return clean.copy(tmp_path / "copy")
