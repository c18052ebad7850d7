import gzip
import hashlib

import numpy as np
import pytest
from samples import public
from studies import AFTER_PREPARE, QuietHandler, free_port, in_process, serving

from slicewise.core.errors import InputError
from slicewise.data.download import download
from slicewise.data.locations import image_location
from slicewise.files.store import fetch

CONTENT = bytes(range(256)) * 500
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(tmp_path):
    (served := tmp_path / "served").mkdir()
    for level in (1, 9):
        (served / f"level-{level}.gz").write_bytes(gzip.compress(CONTENT, level))
    (served / "other.gz").write_bytes(gzip.compress(b"other"))
    (served / "cut.gz").write_bytes(gzip.compress(CONTENT)[:300])
    (served / "page.gz").write_text("<html>Sign in to this network</html>")
    with serving(served) as address:
        yield f"http://{address}"


@pytest.mark.parametrize("level", [1, 9])
def test_any_compression_of_the_right_bytes_passes_with_progress(server, tmp_path, level, capsys):
    download(f"{server}/level-{level}.gz", tmp_path / "file.gz", CHECKSUM)
    assert gzip.decompress((tmp_path / "file.gz").read_bytes()) == CONTENT
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("other.gz", "has the checksum"),
        ("cut.gz", "cut short"),
        ("page.gz", "corrupt"),
        ("absent.gz", "404"),
    ],
)
def test_a_bad_download_names_the_cause_and_leaves_nothing(server, tmp_path, name, cause):
    with pytest.raises(InputError, match=f"{cause}.*SLICEWISE_DATA_MIRROR"):
        download(f"{server}/{name}", tmp_path / "out/file.gz", CHECKSUM)
    assert not list((tmp_path / "out").iterdir())


def test_a_refused_connection_shows_no_token(tmp_path, monkeypatch):
    monkeypatch.setattr("slicewise.data.download._RETRY_SECONDS", 0)
    url = f"http://hunter2:x@127.0.0.1:{free_port()}/file.gz?a=1&sig=hunter2"
    with pytest.raises(InputError, match="Could not fetch") as error:
        download(url, tmp_path / "file.gz", CHECKSUM)
    assert "hunter2" not in str(error.value)


def test_passing_faults_are_retried(tmp_path):
    faults = ["cut short", "busy"]

    class Flaky(QuietHandler):
        def do_GET(self):
            self.fault = faults.pop() if faults else None
            return self.send_error(503) if self.fault == "busy" else super().do_GET()

        def copyfile(self, source, destination):
            destination.write(source.read(1000 if self.fault else -1))

    (tmp_path / "served").write_bytes(CONTENT)
    with serving(tmp_path, Flaky) as address:
        download(f"http://{address}/served", tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == CONTENT


def test_a_mirror_keeps_its_query_last(monkeypatch):
    monkeypatch.setenv("SLICEWISE_DATA_MIRROR", "http://127.0.0.1/data/?sig=x")
    assert image_location("mnist", "labels") == "http://127.0.0.1/data/mnist/labels.gz?sig=x"


@pytest.mark.parametrize(
    ("source", "by_url", "first"), [("mnist", True, 5), ("fashion-mnist", False, "boot")]
)
def test_the_real_images_come_through_a_mirror(tmp_path, monkeypatch, source, by_url, first):
    mirror = public(source).parent
    with serving(mirror) as address:
        monkeypatch.setenv("SLICEWISE_DATA_MIRROR", f"http://{address}/" if by_url else str(mirror))
        in_process(tmp_path, {"datasets": {"images": {"source": source}}}, skip=AFTER_PREPARE)
    prepared = tmp_path / "results/images/prepared.zip"
    targets, test = fetch(prepared, "targets"), fetch(prepared, "folds")[0]
    assert fetch(prepared, "values").values.shape == (70_000, 784)
    assert targets.classes[targets.y[0]] == first
    np.testing.assert_array_equal(test.test, np.arange(60_000, 70_000))
