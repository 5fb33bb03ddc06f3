"""`sigtorch train`."""

import argparse
import re
import tempfile
from dataclasses import fields
from pathlib import Path

from sigtorch.commands import Commands, add_command
from sigtorch.errors import SigtorchError, require_count
from sigtorch.training.settings import PRECISIONS, FineTuning


def register(commands: Commands) -> None:
    parser = add_command(commands, train)
    parser.add_argument("data", nargs="+", type=Path, metavar="DATA", help="data sets with forgeries")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the trained method, such as mine.sig")
    parser.add_argument("--overwrite", action="store_true", help="replace FILE if it is a trained method")
    parser.add_argument(
        "--writers", type=_writers, help="of each set: a count, a share, odd, even, or NAME,NAME,... (default: all)"
    )
    parser.add_argument(
        "--pattern",
        action="append",
        help="reads the writer and kind from a path. Give it once, or once a set with '' where a set needs none",
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, help="default: every core")
    parser.add_argument("--cache", action="store_true", help="keep ink and features in the store that sweeps use")
    encoder, default = parser.add_argument_group("the encoder", "Run the same command again to resume."), FineTuning()
    encoder.add_argument("--encoder", action="store_true", help="also fine-tune a ResNet-18, which takes minutes")
    encoder.add_argument("--weights", help=f"a Hugging Face name or a file to start from (default: {default.weights})")
    encoder.add_argument("--steps", type=int, help=f"default: {default.steps}")
    encoder.add_argument("--batch-writers", type=int, help=f"writers in a step (default: {default.batch_writers})")
    encoder.add_argument("--learning-rate", type=float, help=f"default: {default.learning_rate}")
    encoder.add_argument("--precision", choices=PRECISIONS, help="default: the lowest that the hardware has")


def train(args: argparse.Namespace) -> int:
    """Fit the default method to your own writers and forgeries, and save it for sweeps, enrol and compare."""
    settings, patterns, out = _fine_tuning(args), _patterns(args), args.out.expanduser()
    if args.threads is not None:
        require_count("--threads", args.threads)
    _require_room(out, args.overwrite)

    from sigtorch.extraction.store import default_folder
    from sigtorch.extraction.work import Options
    from sigtorch.kernels.backend import Backend
    from sigtorch.launching.development import load_development
    from sigtorch.launching.methods import make_method
    from sigtorch.methods.files import save_method
    from sigtorch.reporting.terminal import progress, say
    from sigtorch.run import Terminal
    from sigtorch.threads import using_threads
    from sigtorch.training.fine_tuning import train_with_encoder

    method, folder = make_method(seed=args.seed), out.with_name(f"{out.name}.training")
    with using_threads(args.threads):
        development = load_development(
            [root.expanduser() for root in args.data],
            options=Options(backend=Backend.choose(args.device), cache=default_folder() if args.cache else None),
            pattern=patterns,
            writers=args.writers,
            cleaning=method.cleaning,
            seed=args.seed,
            watcher=Terminal(),
        )
        genuine, forged = development.genuine.sum(), (~development.genuine).sum()
        say(f"Training on {development.writers.max() + 1} writers: {genuine} genuine and {forged} forged signatures.")
        if not forged:
            say("With no forgeries, it learns only to tell writers apart. Against forgers, keep the default.", "yellow")
        if settings is None:
            trained = method.train(development)
        else:
            say(f"The checkpoint and curves go in {folder}. To watch: tensorboard --logdir '{folder}'")
            with progress("Fine-tuning", settings.steps) as advance:
                trained = train_with_encoder(method, development, settings, folder=folder, advance=advance)
    _require_room(out, args.overwrite)  # minutes may have passed
    save_method(out, trained)
    say(f"Wrote {out}. Give it to a sweep as method=FILE, and to enrol or compare as --method FILE.")
    return 0


def _writers(text: str) -> int | float | str | list[str]:
    """A lone name needs a comma after it, or it could be taken for a count."""
    if "," in text:
        return [name.strip() for name in text.split(",") if name.strip()]
    if re.fullmatch(r"[1-9]\d*", text):
        return int(text)
    if re.fullmatch(r"0?\.\d*[1-9]\d*", text):
        return float(text)
    if text not in ("odd", "even"):
        raise argparse.ArgumentTypeError(f"expected a count, a share, odd, even, or NAME,NAME,...; got {text!r}")
    return text


def _fine_tuning(args: argparse.Namespace) -> FineTuning | None:
    given = {field.name: value for field in fields(FineTuning) if (value := getattr(args, field.name)) is not None}
    if given and not args.encoder:
        raise SigtorchError(f"--{next(iter(given)).replace('_', '-')} needs --encoder")
    return FineTuning(**given) if args.encoder else None


def _patterns(args: argparse.Namespace) -> list[str | None]:
    patterns = [pattern or None for pattern in args.pattern or [""]]
    if len(patterns) not in (1, len(args.data)):
        raise SigtorchError(f"--pattern was given {len(patterns)} times for {len(args.data)} data set(s)")
    return patterns * (len(args.data) // len(patterns))


def _require_room(out: Path, overwrite: bool) -> None:
    """Before the work, not after it. A model or a scan is never replaced, since training cannot make it again."""
    from sigtorch.methods.files import is_method_file

    if out.exists() and not is_method_file(out):
        raise SigtorchError(f"--out {out} exists, and is not a trained method. Choose another name.")
    if out.exists() and not overwrite:
        raise SigtorchError(f"--out {out} exists. Add --overwrite to replace it.")
    try:
        tempfile.TemporaryFile(dir=next(folder for folder in out.absolute().parents if folder.exists())).close()
    except OSError as error:
        raise SigtorchError(f"--out {out} cannot be written: {error.strerror}") from None
