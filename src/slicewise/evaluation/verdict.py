"""The headline: the best sliced model against the best flat one, on rows that chose neither."""

from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from slicewise.evaluation.intervals import Estimate
from slicewise.evaluation.metrics import Answers
from slicewise.evaluation.results import Field

# Both are shares of the loss of a model that ignores the features.
_NEAR_PERFECT = 0.03
_USEFUL_OF_BLIND = 0.005
_USEFUL_OF_FLAT = 0.05

TITLES = {
    "gain": "Slicing helps",
    "no useful gain": "No useful gain from slicing",
    "too few rows": "Too few rows to tell whether slicing helps",
    "near perfect": "A flat model is already near perfect",
    "none": "No headline verdict",
}


def headline(field: Field) -> dict[str, Any]:
    """The outcome, the figures behind it, its text, and the `winner` that users get."""
    choices = {
        sliced: [field.best(field.side(sliced, fold), fold.outer) for fold in field.tests]
        for sliced in (True, False)
    }
    if not field.selection_folds() or None in choices[True] + choices[False]:
        return _no_headline(field)
    chosen = {sliced: [str(name) for name in names] for sliced, names in choices.items()}
    sliced_losses, flat_losses = (
        field.metric.losses(field.answers(chosen[side])) for side in (True, False)
    )
    gain, flat_loss, blind_loss = (
        field.estimate(flat_losses - sliced_losses),
        flat_losses.mean(),
        _blind_loss(field),
    )
    useful = max(_USEFUL_OF_FLAT * flat_loss, _USEFUL_OF_BLIND * blind_loss)
    # Selection can miss a strong flat model, so a gain must also hold against the top scorer.
    rival = field.top_scorer(field.side(False)) or chosen[False][0]
    against_rival = field.estimate(field.losses(rival) - sliced_losses)
    contested = gain.low > 0 >= against_rival.low
    decisive = against_rival if contested else gain
    if decisive.low > 0:
        outcome = "gain"
    elif min(flat_loss, field.losses(rival).mean()) <= _NEAR_PERFECT * blind_loss:
        outcome = "near perfect"
    else:
        outcome = "no useful gain" if decisive.high < useful else "too few rows"
    best = {side: field.best(field.side(side)) or chosen[side][0] for side in chosen}
    scores = [field.metric.value(losses.mean()) for losses in (sliced_losses, flat_losses)]
    winner = best[gain.low > 0]
    sentences = [_comparison(field, chosen, scores, gain)]
    if contested:
        score = field.metric.show(field.metric.value(field.losses(rival).mean()))
        sentences.append(f"But the gain does not hold against the flat {rival} ({score}).")
    if outcome == "gain" and (sampled := field.results[rival].sample_rows):
        sentences.append(
            f"The flat {rival} does not scale, and learned from only {sampled:,} rows."
        )
    sentences += [
        _meaning(field, outcome, min(decisive.high, flat_loss), useful),
        _delivery(field, winner),
    ]
    return {
        "outcome": outcome,
        "title": TITLES[outcome],
        "text": " ".join(sentences),
        "winner": winner,
        "best_sliced": best[True],
        "best_flat": best[False],
        "sliced_score": scores[0],
        "flat_score": scores[1],
        "gain": asdict(gain),
        "useful_gain": float(useful),
    }


def _no_headline(field: Field) -> dict[str, Any]:
    winner = field.best(list(field.results))
    if winner is None:
        text = "Every model failed."
    elif field.selection_folds():
        text = f"The verdict needs a sliced and a flat model. {_delivery(field, winner)}"
    else:
        score = field.metric.show(field.metric.value(field.losses(winner).mean()))
        text = (
            f"This study has no selection folds, so each model is only compared with its flat counterpart. "
            f"{winner} scores best ({field.metric.label} {score}) and is the saved model; picked on the "
            "test rows, its score is a little optimistic."
        )
    return {
        "outcome": "none",
        "title": TITLES["none"],
        "text": text,
        "winner": winner,
        "best_sliced": field.best(field.side(True)),
    }


def _blind_loss(field: Field) -> float:
    """The loss of the best answer that ignores the features."""
    y = field.dataset.y[field.design.rows]
    if field.dataset.classes is None:
        outputs, guess = np.full((len(y), 1), y.mean()), y.mean()
    else:
        shares = np.bincount(y, minlength=len(field.dataset.classes)) / len(y)
        guess = shares.argmax() if field.costs is None else (shares @ field.costs).argmin()
        outputs = np.broadcast_to(shares, (len(y), len(shares)))
    return float(
        field.metric.losses(Answers(y, outputs, np.full(len(y), guess), field.costs)).mean()
    )


def _named(names: list[str]) -> str:
    counts = Counter(names).most_common()
    if len(counts) == 1:
        return names[0]
    return ", ".join(f"{name} in {count}" for name, count in counts) + f" of {len(names)} folds"


def _comparison(
    field: Field, chosen: dict[bool, list[str]], scores: list[float], gain: Estimate
) -> str:
    metric = field.metric
    return (
        f"On rows that chose nothing, the best sliced model ({_named(chosen[True])}) has {metric.label} "
        f"{metric.show(scores[0])} and the best flat one ({_named(chosen[False])}) {metric.show(scores[1])}: "
        f"a gain of {metric.show_gain(gain.mean)}{metric.gain_unit} (95% interval "
        f"{metric.show_gain(gain.low)} to {metric.show_gain(gain.high)})."
    )


def _meaning(field: Field, outcome: str, most: float, useful: float) -> str:
    largest, least = (
        field.metric.show_gain(each).lstrip("+") + field.metric.gain_unit for each in (most, useful)
    )
    plausible = (
        f"The largest gain still plausible is {largest}" if most > 0 else "No gain is plausible"
    )
    return {
        "gain": f"{plausible}."
        + (f" Even so, that is below the {least} that would be useful." if most < useful else ""),
        "near perfect": f"{plausible}; there is little left to gain.",
        "no useful gain": f"{plausible}, and a useful one would be {least}.",
        "too few rows": f"{plausible}, which would be useful: more labelled rows would settle it.",
    }[outcome]


def _delivery(field: Field, winner: str) -> str:
    rows = "the training rows" if field.folds[-1].role != "final" else "all rows"
    if sampled := field.results[winner].sample_rows:
        rows = f"a sample of {sampled:,} rows"
    return f"The saved model is {winner}, fitted on {rows}."
