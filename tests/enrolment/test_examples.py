import doctest

import pytest
from PIL import Image

from sigtorch.enrolment import bank, pairs
from tests.enrolment.drawn import scan


@pytest.mark.parametrize("module", [bank, pairs])
def test_the_docstrings_examples(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for writer, name in ((1, "ann"), (2, "bob")):
        for index in range(4):
            Image.fromarray(scan(writer, index)).save(f"{name}{index + 1}.png", compress_level=1)
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed
