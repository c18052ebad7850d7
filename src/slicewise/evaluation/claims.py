"""Testing a config's claims, such as a paper's, on the results."""

from dataclasses import replace
from typing import Any

from slicewise.decompositions.mapping import leaves
from slicewise.evaluation.contest import Contest


def check_claims(contest: Contest, claims: list[dict[str, Any]]) -> list[dict[str, str]]:
    """Claims count errors, so they are not judged by a log-loss that nobody named."""
    scoring = contest.scoring
    if not scoring.named:
        contest = replace(contest, scoring=replace(scoring, metric=scoring.decision_metric))
    return [_check(contest, claim) for claim in claims]


def _check(contest: Contest, claim: dict[str, Any]) -> dict[str, str]:
    if not all(name in contest.results for name in (claim["model"], claim["than"]) if name):
        holds, measured = None, "A model failed."
    else:
        holds, measured = _KINDS[claim["kind"]](contest, claim)
    outcome = "undecided" if holds is None else "holds" if holds else "does not hold"
    return {
        "claim": claim["text"],
        "source": claim["source"],
        "outcome": outcome,
        "measured": measured,
    }


def _decided(holds: bool, fails: bool) -> bool | None:
    return True if holds else False if fails else None


def _scores(contest: Contest, claim: dict[str, Any]) -> str:
    shown = [contest.metric.show(contest.score(claim[key])) for key in ("model", "than")]
    return f"{claim['model']} {shown[0]}, {claim['than']} {shown[1]}"


def _fewer_errors(contest: Contest, claim: dict[str, Any]) -> tuple[bool | None, str]:
    losses, rival_losses = contest.losses(claim["model"]), contest.losses(claim["than"])
    rival_loss = float(rival_losses.mean())
    if not rival_loss:
        return False, f"{claim['than']} makes no errors."
    ratio = float(losses.mean()) / rival_loss
    # The ratio's influence function, so that the baseline's own noise is in the interval.
    spread = contest.estimate(ratio * rival_losses - losses)
    low, high = (1 - ratio + end / rival_loss for end in (spread.low, spread.high))
    interval = f"95% interval {-high:+.1%} to {-low:+.1%}"
    measured = f"{_scores(contest, claim)}: errors change by {ratio - 1:+.1%} ({interval})."
    return _decided(low > 0 and 1 - ratio >= claim["by"], high < claim["by"]), measured


def _no_gain(contest: Contest, claim: dict[str, Any]) -> tuple[bool | None, str]:
    gain, show = contest.gain(claim["model"], claim["than"]), contest.metric.show_gain
    measured = (
        f"{_scores(contest, claim)}: a gain of {show(gain.mean)}{contest.metric.gain_unit} (95% interval "
        f"{show(gain.low)} to {show(gain.high)}), against a margin of {show(claim['by'])}."
    )
    return _decided(gain.high < claim["by"], gain.low > 0 and gain.mean >= claim["by"]), measured


def _root_split(contest: Contest, claim: dict[str, Any]) -> tuple[bool | None, str]:
    trees = contest.facts(claim["model"]).trees
    if not trees:
        return None, f"{claim['model']} is no class tree."

    def matches(node: Any) -> bool:
        return set(map(str, leaves(node))) == set(claim["classes"])

    def contains(node: Any) -> bool:
        return matches(node) or (isinstance(node, list) and any(map(contains, node)))

    smaller: list[Any] = min((leaves(side) for side in trees[0]), key=len)
    at_root = sum(any(map(matches, tree)) for tree in trees)
    measured = (
        f"At the root in {at_root} of {len(trees)} trees, and a subtree in {sum(map(contains, trees))}. "
        f"The first tree's root sets apart {sorted(smaller)}."
    )
    return _decided(at_root == len(trees), not at_root), measured


_KINDS = {"fewer_errors": _fewer_errors, "no_gain": _no_gain, "root_split": _root_split}
