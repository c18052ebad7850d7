import numpy as np

from slicewise.files.store import arrays_in, fetch, new_store


def test_an_array_of_the_plan_is_stored_once(tmp_path):
    members = np.random.default_rng(0).normal(size=(3, 10_000))
    with new_store(tmp_path / "plans.zip") as put:
        put("fold", {"small": np.arange(3), "members": [member.copy() for member in members]})
    plan = fetch(tmp_path / "plans.zip", "fold")
    with new_store(tmp_path / "shard.zip") as put:
        put("fold", [plan["members"][2], plan["members"][0], np.ones(500)], arrays_in(plan))

    planned = arrays_in(fetch(tmp_path / "plans.zip", "fold"))
    last, first, ones = fetch(tmp_path / "shard.zip", "fold", planned)
    np.testing.assert_array_equal([last, first], members[[2, 0]])
    assert ones.sum() == 500
    assert (tmp_path / "shard.zip").stat().st_size < members[0].nbytes / 10
