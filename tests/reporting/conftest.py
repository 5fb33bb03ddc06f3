import pytest
from PIL import Image

from sigtorch.reporting import outputs
from sigtorch.reporting.pictures import png


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing is most of a report's cost, and has its own tests."""
    monkeypatch.setattr(outputs, "render", lambda plot: (png(Image.new("L", (1, 1))), b""))
