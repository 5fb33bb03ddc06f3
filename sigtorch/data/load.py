"""Whatever the user points at, to a data set."""

from dataclasses import replace
from pathlib import Path

from sigtorch.data.archive import read_archive
from sigtorch.data.coco import read_coco
from sigtorch.data.files import visible_entries
from sigtorch.data.folders import read_folder, read_own_folder
from sigtorch.data.manifest import read_manifest
from sigtorch.data.names import merge_writers, printable, writer_name
from sigtorch.data.pairs import read_pairs
from sigtorch.data.patterns import Pattern
from sigtorch.data.samples import Dataset, Kind, Skipped
from sigtorch.data.tables import read_text
from sigtorch.errors import SigtorchError

_LISTS = (".csv", ".tsv", ".txt")


def load_dataset(root: Path | str, *, pattern: str | None = None) -> Dataset:
    """A folder, a manifest, a pairs list, COCO annotations or an .npz file. `pattern` reads labels from paths."""
    root = _existing(root)
    scheme = None if pattern is None else Pattern.parse(pattern)
    listing = _own_manifest(root) if root.is_dir() else root
    dataset = _read_listing(listing, scheme) if listing else read_folder(root, scheme)
    if not dataset.samples:
        raise SigtorchError(f"{root} holds no scans that can be used")
    return merge_writers(dataset)


def load_writer(root: Path | str, name: str, *, pattern: str | None = None) -> Dataset:
    """One person's genuine scans, under `name` whatever their folder is called. Forgeries are left out, and listed."""
    root = _existing(root)
    plain = root.is_dir() and pattern is None and not _own_manifest(root)
    dataset = merge_writers(read_own_folder(root)) if plain else load_dataset(root, pattern=pattern)
    genuine = [sample for sample in dataset.samples if sample.kind == Kind.GENUINE]
    writers = sorted({sample.writer for sample in genuine})
    if len(writers) != 1:
        found = f"{len(writers)}, such as {writers[0]} and {writers[1]}" if writers else "only forgeries"
        raise SigtorchError(f"{root} must hold one writer's genuine scans to take them as {name}'s; it holds {found}")
    forged = [Skipped(sample.key, "a forgery") for sample in dataset.samples if sample.kind != Kind.GENUINE]
    samples = [replace(sample, writer=writer_name(name)) for sample in genuine]
    return replace(dataset, samples=samples, left_out=[*dataset.left_out, *forged], pairs=None)


def _existing(root: Path | str) -> Path:
    root = Path(root).expanduser()
    if not root.exists():
        raise SigtorchError(printable(f"{root} does not exist"))
    return root


def _own_manifest(folder: Path) -> Path | None:
    """In the folder, or in the only folder inside it, as an unpacked download has it."""
    entries = visible_entries(folder)
    found = [Path(entry) for entry in entries if entry.name.lower().startswith("manifest.") and entry.is_file()]
    manifests = [path for path in found if path.suffix.lower() in _LISTS[:2]]
    if len(manifests) > 1:
        raise SigtorchError(f"{folder} holds both {manifests[0].name} and {manifests[1].name}: give the path of one")
    if manifests:
        return manifests[0]
    if sheets := [path for path in found if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers")]:
        raise SigtorchError(f"{sheets[0]} cannot be read. Save it beside itself as manifest.csv ('CSV UTF-8').")
    inner = [entry for entry in entries if entry.is_dir() and not entry.name.startswith("__")]
    return _own_manifest(Path(inner[0])) if len(inner) == 1 and not _loops(inner[0].path, folder) else None


def _loops(inner: str, folder: Path) -> bool:
    return folder.resolve().is_relative_to(Path(inner).resolve())


def _read_listing(path: Path, pattern: Pattern | None) -> Dataset:
    suffix = path.suffix.lower()
    if suffix == ".json":
        return read_coco(path, pattern)
    if suffix == ".npz":
        dataset = read_archive(path)
    elif suffix not in _LISTS:
        raise SigtorchError(
            f"{path} must be a folder of scans, a manifest or pairs list (.csv, .txt), COCO .json or an .npz file"
        )
    elif manifest := read_manifest(path, text := read_text(path)):
        dataset = manifest
    elif pairs := read_pairs(path, text, pattern):
        return pairs
    else:
        raise SigtorchError(
            f"{path} has no header row with the columns path and writer, and no pairs such as: a.png b.png 1"
        )
    if pattern:
        raise SigtorchError(f"{path} holds its own labels, so a pattern has no use. Leave the pattern out.")
    return dataset
