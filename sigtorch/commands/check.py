"""`sigtorch check`."""

import argparse
from pathlib import Path

from sigtorch.commands import Commands, add_command
from sigtorch.errors import require_count

# A GPU needs full batches. A CPU is compared with the plain torch forms, which take half a second a scan.
SCANS = {"cuda": 1024, "cpu": 12}
LEAST_SCANS = 6  # two references and a probe for each of two writers


def register(commands: Commands) -> None:
    parser = add_command(commands, check)
    parser.add_argument("data", nargs="?", type=Path, help="a folder or a manifest (default: synthetic scans)")
    parser.add_argument("--pattern", help="how file names give writer and kind, as the sweep's data.pattern")
    parser.add_argument("--scans", type=int, help=f"how many (default: {SCANS['cuda']}, or {SCANS['cpu']} on a CPU)")
    parser.add_argument("--kernels", default="auto", help="auto, or torch to check the plain forms")


def check(args: argparse.Namespace) -> int:
    """Check that this machine's GPU gives the CPU's features and scores, and time both. Status 1 if they differ."""
    from sigtorch.checking import Trial, describe, reference_for
    from sigtorch.data.load import load_dataset
    from sigtorch.data.synthetic import synthetic_dataset
    from sigtorch.kernels.backend import Backend
    from sigtorch.threads import using_threads

    backend = Backend.choose(args.device, kernels=args.kernels)
    scans = SCANS[backend.device.type] if args.scans is None else args.scans
    require_count("--scans", scans, LEAST_SCANS)
    dataset = load_dataset(args.data, pattern=args.pattern) if args.data else synthetic_dataset()
    reference, agreed = reference_for(backend), True
    with using_threads() as threads:
        print(f"Checking {describe(backend)} against {describe(reference)}, with {threads} thread(s).")
        print(", ".join(f"{name} {version}" for name, version in backend.versions.items()), flush=True)
        trial = Trial.read(dataset, scans, backend, reference)
        print(f"{len(trial.inks)} scans of {dataset.name}: files to ink takes {1e3 * trial.reading:.3g} ms a scan.\n")
        print(f"{'ms a scan':<38}{'checked':>9}{'against':>9}{'ratio':>8}   result")
        for found in trial.comparisons():
            times = f"{1e3 * found.seconds:9.3f}{1e3 * found.reference_seconds:9.3f}"
            print(f"{found.work:<38}{times}{found.reference_seconds / found.seconds:8.1f}   {found.result}", flush=True)
            agreed &= found.agrees
    print("\nAll agree." if agreed else "\nSome results differ. Until that is explained, use device=cpu.")
    return 0 if agreed else 1
