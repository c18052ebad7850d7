"""The terms of the report's first screen, explained for a reader who has not seen the manual."""

from typing import Any

_METRICS = {
    "log_loss": "Log-loss measures how far predicted probabilities are from what happened; lower is better.",
    "rmse": "RMSE is the typical error in the target's unit, with large errors counting more.",
    "mae": "MAE is the mean error in the target's unit.",
    "accuracy": "Accuracy is the share of right predictions.",
    "balanced_accuracy": "Balanced accuracy is the classes' mean share of right predictions.",
    "macro_f1": "Macro F1 combines each class's precision and recall; 100% is perfect.",
    "roc_auc": "ROC AUC is the chance of ranking a positive row above a negative one; guessing has 0.5.",
    "cost": "The mean cost weighs each mistake as you specified.",
}
_LEARNERS = {
    "auto": "the best blend of tree, kernel and linear models",
    "additive": "a scorecard",
    "boosting": "many small decision trees",
    "constant": "the same answer for every row",
    "linear": "a weighted sum of the columns",
}
_METHODS = {
    "clustered": " for each cluster of similar rows",
    "segmented": " for each value of a column",
    "scorecard": " for each of a few rules",
    "class_tree": " for each split of the classes",
}


def terms(summary: dict[str, Any]) -> dict[str, str]:
    """For each of the three answers, the terms that first stand in it."""
    verdict, metric = summary["verdict"], summary["metric"]
    compared = [verdict.get(key) for key in ("best_sliced", "best_baseline")]
    has_auc = summary["saved"] and summary["saved"]["two_classes"]
    later_metrics = dict.fromkeys([summary["decision_metric"], *(["roc_auc"] if has_auc else [])])
    first = [
        "A sliced model is one model for each part (slice) of the data; a flat one serves all rows.",
        *_models(summary, compared),
        _METRICS[metric],
        "Scores are on test rows, which the models did not learn from.",
        "A gain is proven only if its whole 95% interval is above zero.",
    ]
    second = [
        *_models(summary, [] if verdict["winner"] in compared else [verdict["winner"]]),
        *(_METRICS[name] for name in later_metrics if name != metric),
    ]
    readable = (
        "A scorecard adds up points for each column, so a person can read it. "
        "A segment is a rule on the columns, with a scorecard of its own."
    )
    return {"verdict": " ".join(first), "saved": " ".join(second), "readable": readable}


def _models(summary: dict[str, Any], names: list[str | None]) -> list[str]:
    recipes = [summary["recipes"][name] for name in names if name in summary["recipes"]]
    return [
        f"“{recipe['name']}” is {_LEARNERS[recipe['learner_name']]}{_METHODS.get(recipe['method'], '')}."
        for recipe in recipes
        if recipe["learner_name"] in _LEARNERS
    ]
