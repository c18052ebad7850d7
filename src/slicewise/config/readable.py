"""Which models people can read."""

from slicewise.config.components import Recipe


def is_scorecard(model: Recipe) -> bool:
    """One additive model on the table's own columns, or one for each of some exact rules."""
    representation = model["representation"]
    return (
        model["learner_name"] == "additive"
        and representation["coded"]
        and not representation["steps"]
        and model["method"] in ("flat", "scorecard", "segmented")
        and not model["settings"].get("calibrate")
    )
