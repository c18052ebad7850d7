import os

import pytest

from slicewise.files.folders import files_in


def test_a_part_of_a_table_that_cannot_be_listed_is_not_left_out(tmp_path, monkeypatch):
    for year in (2020, 2021):
        (tmp_path / f"year={year}").mkdir()
        (tmp_path / f"year={year}/part.parquet").touch()
    assert len(files_in(tmp_path)) == 2

    def scandir(path, listed=os.scandir):  # Permissions would not stop root.
        if str(path).endswith("2021"):
            raise PermissionError(13, "Permission denied", path)
        return listed(path)

    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(PermissionError, match="year=2021"):
        files_in(tmp_path)
