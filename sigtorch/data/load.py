"""Whatever the user points at, to a data set."""

from pathlib import Path

from sigtorch.data.archive import read_archive
from sigtorch.data.layouts import read_folder
from sigtorch.data.manifest import read_manifest
from sigtorch.data.samples import Dataset
from sigtorch.errors import SigtorchError


def load_dataset(root: Path | str) -> Dataset:
    """A folder in a known layout or with a manifest.csv, a manifest, or an .npz file."""
    root = Path(root).expanduser()
    if not root.exists():
        raise SigtorchError(f"{root} does not exist")
    if root.is_dir():
        manifests = list(root.glob("manifest.csv"))
        visible = [path for path in root.iterdir() if path.is_dir() and not path.name.startswith((".", "__"))]
        if not manifests and len(visible) == 1:
            manifests = list(visible[0].glob("manifest.csv"))
        return read_manifest(manifests[0]) if manifests else read_folder(root)
    if root.suffix.lower() == ".npz":
        return read_archive(root)
    if root.suffix.lower() in (".csv", ".tsv", ".txt"):
        return read_manifest(root)
    raise SigtorchError(f"{root} must be a folder of scans, a .csv manifest or an .npz file")
