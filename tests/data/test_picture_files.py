import io
import shutil
import struct
import zipfile
import zlib

import numpy as np
import pytest
from PIL import Image
from samples import strokes, write_pictures

from slicewise.core.errors import InputError
from slicewise.data.pictures.layout import classes_among, classes_and_split
from slicewise.data.pictures.loading import holds_pictures, load_pictures
from slicewise.data.specs import DataSpec
from slicewise.files import picture_folders
from slicewise.files.pictures import PictureFormat

X, Y = strokes(30, (12, 16))
FORMAT = PictureFormat((12, 16, 1))


def load(path, test=None, **options):
    return load_pictures(DataSpec(source="pictures", table=str(path), **options), path, test)


def decoded(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return FORMAT.decode(file, "a").reshape(12, 16).astype(int)


@pytest.fixture
def folder(tmp_path):
    return write_pictures(tmp_path / "pictures", X, Y)


def test_a_folder_and_its_zip_give_the_same_rows_whatever_lies_around(folder, tmp_path):
    clean = load(folder)
    assert (clean.pictures, clean.notes) == (FORMAT, [])
    order = np.argsort(Y, kind="stable")
    np.testing.assert_array_equal(clean.X, X[order].reshape(30, -1))
    np.testing.assert_array_equal(clean.classes[clean.y], Y[order])
    for name in (
        ".DS_Store",
        "flat/._000.png",
        "flat/Thumbs.db",
        "__MACOSX/flat/a.png",
        "read me.txt",
    ):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("litter")
    for path in (folder, shutil.make_archive(tmp_path / "all", "zip", tmp_path, "pictures")):
        dataset = load(path)
        np.testing.assert_array_equal(dataset.X, clean.X)
        np.testing.assert_array_equal(dataset.y, clean.y)
        assert len(dataset.notes) == 1
        assert "read me.txt" in dataset.notes[0]


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF", "GIF", "PPM"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_formats_and_modes_read_alike(kind, mode):
    np.testing.assert_array_equal(decoded(Image.fromarray(X[0]).convert(mode), kind), X[0])


def test_deep_turned_large_and_transparent_pictures_read_as_they_look():
    image, inverse = Image.fromarray(X[0]), 255 - X[0]
    np.testing.assert_array_equal(decoded(Image.fromarray(X[0].astype(np.uint16) * 257)), X[0])
    np.testing.assert_array_equal(decoded(image.convert("CMYK"), "TIFF"), X[0])
    exif = Image.Exif()
    exif[0x0112] = 6
    np.testing.assert_array_equal(decoded(image.rotate(90, expand=True), exif=exif), X[0])
    large = decoded(image.resize((640, 480), Image.Resampling.NEAREST), "JPEG")
    assert np.corrcoef(large.ravel(), X[0].ravel())[0, 1] > 0.95
    for ink, expected in ((0, inverse), (255, X[0])):
        drawing = Image.fromarray(np.dstack([np.full_like(X[0], ink), X[0]]))
        np.testing.assert_allclose(decoded(drawing), expected, atol=1)


def test_one_coloured_picture_makes_all_coloured_but_only_among_training_pictures(folder, tmp_path):
    test = write_pictures(
        tmp_path / "test", [np.zeros((50, 50, 3), np.uint8) + np.uint8([200, 0, 0])], ["flat"]
    )
    dataset = load(folder, test)
    assert dataset.pictures == FORMAT
    assert dataset.classes[dataset.y[dataset.given_test]].tolist() == ["flat"]
    shutil.copy(test / "flat/000.png", folder / "flat/_DSC1.PNG")
    dataset = load(folder)
    assert dataset.pictures.shape == (12, 16, 3)
    assert "other sizes" in dataset.notes[0]


def test_large_pictures_are_reduced_with_a_word_on_embeddings(tmp_path):
    dataset = load(write_pictures(tmp_path, X.repeat(10, axis=1).repeat(10, axis=2), Y))
    assert dataset.pictures.shape == (48, 64, 1)
    assert "embedding" in dataset.notes[0]


@pytest.mark.parametrize("keep", [0, 20, 60])
def test_a_damaged_picture_is_named(folder, keep):
    file = folder / "flat/003.png"
    file.write_bytes(file.read_bytes()[:keep])
    with pytest.raises(InputError, match=r"flat/003.png is damaged"):
        load(folder)


@pytest.mark.parametrize("side", [9000, 50_000])
def test_a_huge_picture_is_refused_by_its_header(folder, side):
    content = (folder / "flat/003.png").read_bytes()
    header = content[12:16] + struct.pack(">II", side, side) + content[24:29]
    (folder / "flat/003.png").write_bytes(
        content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    )
    with pytest.raises(InputError, match=r"003.png has more than 80 megapixels"):
        load(folder)


def test_too_many_pictures_are_refused_before_any_is_opened(tmp_path, monkeypatch):
    monkeypatch.setattr(picture_folders, "MAX_PICTURES", 5)
    with zipfile.ZipFile(tmp_path / "many.zip", "w") as archive:
        for number in range(6):
            archive.writestr(f"a/{number}.png", "")
    with pytest.raises(InputError, match="more than 5 pictures"):
        load(tmp_path / "many.zip")


def test_pictures_without_classes_get_the_remedy(folder):
    with pytest.raises(InputError, match="in a folder of its name"):
        load(folder / "flat")


@pytest.mark.parametrize(
    ("names", "labels", "tested"),
    [
        ("x/a/1 x/b/c/2 x/3", "a b -", "0 0 0"),
        ("train/a/1 val/b/2 Test/a/3", "a b a", "0 0 1"),
        ("train/a/1 valid/b/2 test/3", "a b -", "0 1 0"),
        ("train/1 car/2", "train car", "0 0"),
        ("train/1 test/2", "train test", "0 0"),
    ],
)
def test_paths_give_classes_and_the_split(names, labels, tested):
    expected = (
        [label.strip("-") for label in labels.split()],
        [flag == "1" for flag in tested.split()],
    )
    assert classes_and_split(names.split()) == expected


def test_new_pictures_are_labelled_only_by_folders_that_name_classes():
    assert classes_among(["new/Cat/1", "new/Cat/2"], ["cat", "dog"]) == ["cat", "cat"]
    assert classes_among(["cat/1", "fox/2"], ["cat", "dog"]) == ["cat", "fox"]
    assert classes_among(["monday/1", "tuesday/2"], ["cat", "dog"]) == ["", ""]


CODES = np.arange(30) % 3


@pytest.mark.parametrize(
    ("arrays", "n_tested"),
    [
        ({"x_train": X, "y_train": CODES[:, None], "x_test": X[:6], "y_test": CODES[:6, None]}, 6),
        (
            {
                "test_images": X[:6],
                "test_labels": CODES[:6],
                "train_images": X,
                "train_labels": CODES,
            },
            6,
        ),
        ({"arr_0": X[:, None] / 255, "arr_1": np.eye(3)[CODES]}, 0),
        ({"images": X[..., None], "ids": np.arange(30), "labels": CODES}, 0),
    ],
)
def test_archives_of_arrays_read_alike(tmp_path, arrays, n_tested):
    np.savez_compressed(path := tmp_path / "a.npz", **arrays)
    dataset = load(path)
    assert holds_pictures(path, None)
    assert holds_pictures(path, "y") == bool(n_tested)
    assert dataset.given_test.tolist() == [False] * 30 + [True] * n_tested
    np.testing.assert_array_equal(dataset.pictures.as_bytes(dataset.X[:30]), X.reshape(30, -1))
    np.testing.assert_array_equal(dataset.y[:30], CODES)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": X}, "Add an array of labels"),
        ({"X": X, "a": CODES, "b": CODES}, "has the arrays"),
        ({"X": X.reshape(30, -1), "y": CODES}, "--target COLUMN"),
        ({"X": X, "y": CODES.astype(object)}, "cannot be read"),
    ],
)
def test_a_wrong_archive_gets_the_remedy(tmp_path, arrays, message):
    np.savez(path := tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=message):
        load(path)


def test_test_arrays_in_another_range_are_refused(folder, tmp_path):
    np.savez(path := tmp_path / "a.npz", X=X / 255, y=Y)
    with pytest.raises(InputError, match="Scale them alike"):
        load(folder, path)
