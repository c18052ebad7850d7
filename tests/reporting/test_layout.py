"""The report on a phone and on paper."""

import numpy as np
import pandas as pd
import pytest
from browser import cells_missing_in_print, new_page, overflowing
from verdicts import study

pytestmark = pytest.mark.xdist_group("layout")
LONG = "a_name_that_goes_on_and_on_without_a_single_space_to_break_at"
MODELS = {
    "scorecard": {"method": "scorecard"},
    LONG: {"method": "clustered", "clusterer": {"name": "kmeans", "n_clusters": 14}},
    "broken": {"learner": {"name": "sklearn.naive_bayes.MultinomialNB"}},
}


@pytest.fixture(scope="module", params=[None, 2, 15, 100])
def page(request, tmp_path_factory):
    """Long names, a gain, a failed model and many slices; for numbers, and few or many classes."""
    folder, generator = tmp_path_factory.mktemp("layout"), np.random.default_rng(0)
    kind, x = generator.integers(2, size=1000), generator.normal(size=1000)
    X = pd.DataFrame({LONG: np.array([f"{LONG}_0", f"{LONG}_1"])[kind], "x": x})
    y = 1e6 * ((2 * kind - 1) * x + generator.normal(0, 0.3, 1000))
    task, models = (
        {"task": "regression"},
        MODELS | {"broken": {"learner": "sklearn.linear_model.GammaRegressor"}},
    )
    if n_classes := request.param:
        codes = np.argsort(np.argsort(y)) * n_classes // 1000
        y, task = [f"{LONG}_{code}" for code in codes], {}
        models = {
            name: model | {"learner": "naive_bayes"} if name == LONG else model
            for name, model in MODELS.items()
        }
    study(folder, X, y, models, report=True, **task)
    with new_page() as page:
        page.goto((folder / "results/report.html").as_uri())
        yield page


@pytest.mark.parametrize(("width", "media"), [(390, "screen"), (800, "screen"), (700, "print")])
def test_nothing_overflows(page, width, media):
    assert overflowing(page, width, media) == []


def test_the_pdf_holds_every_row_and_column(page):
    assert cells_missing_in_print(page) == []


def test_the_answers_come_first_and_the_contents_lead_to_the_rest(page):
    overflowing(page, 1200)
    assert page.locator("nav").bounding_box()["y"] < 900
    assert "broken failed" in page.locator(".verdict").inner_text()
    assert "A sliced model is one model for each" in page.locator(".verdict").inner_text()
    targets = page.locator("nav a").evaluate_all("links => links.map(link => link.hash.slice(1))")
    assert targets == page.locator("h3").evaluate_all("headings => headings.map(each => each.id)")
    assert page.locator(".clusters tbody tr").count() == 10
