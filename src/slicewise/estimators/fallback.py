"""A flat model in the place of each slice that the learner refused."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.exceptions import FitFailedWarning

from slicewise.core.arrays import Array, Estimator
from slicewise.core.rows import Rows
from slicewise.core.threads import one_native_thread
from slicewise.decompositions.plan import Slice
from slicewise.estimators.slice_fitting import FittedSlice, fit_slice, on_sides


def with_fallback(
    learner: Estimator,
    rows: Rows,
    slices: Sequence[Slice],
    fitted: Sequence[FittedSlice],
    seed: int,
    hold_out: Array | None,
) -> list[FittedSlice]:
    """Fit the learner on all rows, once, and let it answer wherever it refused fewer."""
    try:
        with one_native_thread():
            whole = Slice("all", rows.known)
            flat = fit_slice(learner, rows, whole, seed, hold_out, may_refuse=False)
    except Exception as error:
        error.add_note("The learner refused a slice, and then a flat model in its place.")
        raise
    _warn(fitted)
    return [
        _mended(result, flat, _sides(piece, rows))
        for piece, result in zip(slices, fitted, strict=True)
    ]


def _mended(result: FittedSlice, flat: FittedSlice, sides: Array | None) -> FittedSlice:
    if refusal := result.model.refusal:
        # The flat model saw the other slices' rows too, so those need held-out answers as well.
        model = replace(flat.model, refusal=refusal, sides=sides)
        return replace(flat, model=model, held_out=on_sides(flat.held_out, sides))
    if not result.inner_refusal:
        return result
    stand_ins = flat.held_out[np.searchsorted(flat.held_out_rows, result.held_out_rows)]
    held_out = np.where(np.isnan(result.held_out), on_sides(stand_ins, sides), result.held_out)
    return replace(result, held_out=held_out)


def _sides(piece: Slice, rows: Rows) -> Array | None:
    if piece.positive is None:
        return None
    present = np.bincount(rows.y[piece.rows], minlength=rows.n_outputs) > 0
    return np.column_stack([present & ~piece.positive, piece.positive]).astype(float)


def _warn(fitted: Sequence[FittedSlice]) -> None:
    for what, errors in (
        ("", [result.model.refusal for result in fitted]),
        ("an inner fold in ", [result.inner_refusal for result in fitted]),
    ):
        if refusals := list(filter(None, errors)):
            warnings.warn(
                f"The learner refused {what}{len(refusals)} of {len(fitted)} slices, so a flat "
                f"model answers there. {refusals[0]}",
                FitFailedWarning,
                stacklevel=2,
            )
