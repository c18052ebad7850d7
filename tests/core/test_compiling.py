import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "statement",
    [
        "import slicewise.learners.c45_growing, slicewise.learners.c45_pruning",
        pytest.param("slicewise.C45Classifier().fit([[0], [1]], [0, 1])", marks=pytest.mark.slow),
        pytest.param("slicewise.UMAPEmbedding().warm_up(50)", marks=pytest.mark.slow),
    ],
)
def test_numba_works_without_a_writable_cache(tmp_path, statement):
    (tmp_path / "file").touch()
    environment = os.environ | {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file/cache"),
        "TMPDIR": str(tmp_path),
    }
    call = [sys.executable, "-c", f"import slicewise; {statement}"]
    subprocess.run(call, env=environment, check=True)
    assert list(tmp_path.glob("slicewise-numba-*/*"))
