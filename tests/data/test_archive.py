import io
import zipfile

import numpy as np
import pytest

from sigtorch.data.load import load_dataset
from sigtorch.errors import SigtorchError
from tests.data.test_layouts import PAIR, labels
from tests.scans import scan

ARRAYS = {"x": 255 - np.stack([scan(1)[:100, :200]] * 3)[:, None], "y": [0, 0, 1], "yforg": [0, 1, 0]}


@pytest.mark.parametrize("mapping", [{0: 1, 1: 2}, {0: "1", 1: "2", 2: 70000}, np.array([1, 2])])
def test_sigver_archives_are_inverted_back_and_keep_their_writers_names(tmp_path, mapping):
    np.savez(tmp_path / "set.npz", **ARRAYS, user_mapping=mapping)
    assert labels(tmp_path / "set.npz") == PAIR
    assert (load_dataset(tmp_path / "set.npz").samples[0].source.decode()[0] == scan(1)[:100, :200]).all()


class Noisy:
    def __reduce__(self):
        return print, ("unpickled",)


def test_an_archive_is_never_unpickled(tmp_path, capsys):
    np.savez(tmp_path / "set.npz", **ARRAYS, user_mapping={0: Noisy(), 1: Noisy()})
    assert "named by y" in load_dataset(tmp_path / "set.npz").notes[0]
    np.savez(tmp_path / "set.npz", x=np.array([Noisy(), Noisy()]), y=[1, 2], yforg=[0, 0])
    with pytest.raises(SigtorchError, match=r"set\.npz must hold plain arrays"):
        load_dataset(tmp_path / "set.npz")
    assert not capsys.readouterr().out


def test_sizes_are_checked_before_memory_is_taken(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "|u1", "fortran_order": False, "shape": (10**6, 400, 600)})
    with zipfile.ZipFile(tmp_path / "set.npz", "w") as archive:
        archive.writestr("x.npy", header.getvalue())
    with pytest.raises(SigtorchError, match="too short"):
        load_dataset(tmp_path / "set.npz")
    np.savez_compressed(tmp_path / "set.npz", **ARRAYS | {"x": np.zeros((3, 3400, 3400), np.uint8)})
    with pytest.raises(SigtorchError, match="unpacks to 34 MB"):
        load_dataset(tmp_path / "set.npz")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_damage_is_refused_or_harmless(tmp_path, save):
    save(tmp_path / "set.npz", **ARRAYS | {"x": ARRAYS["x"][..., :6, :6]})
    content, refused = np.fromfile(tmp_path / "set.npz", np.uint8), 0
    for at in range(0, len(content), 3):
        (content ^ np.uint8(0x55) * (np.arange(len(content)) == at)).tofile(tmp_path / "set.npz")
        try:
            assert load_dataset(tmp_path / "set.npz").found == {"writers": 2, "genuine": 2, "forged": 1}
        except SigtorchError as error:
            refused += "set.npz" in str(error)
    assert refused > len(content) / 9
