import pytest

from sigtorch import Bank
from tests.enrolment.drawn import METHODS, references
from tests.plugins import NearestMean, Thumbnail


@pytest.fixture(scope="session")
def bank():
    return Bank.enrol(references(1, 2, 3, 4))


@pytest.fixture(scope="session", params=[*METHODS, "plug-in"])
def any_method(request):
    if request.param == "plug-in":
        return Bank.enrol(references(1, 2, count=2), features=Thumbnail(), classifier=NearestMean()).method
    return Bank.enrol(references(1, 2, count=2), method=request.param).method


@pytest.fixture(scope="session")
def any_bank(any_method):
    return Bank.enrol(references(1, 2, 3, 4), method=any_method)
