"""`python -m sigtorch.sweep`. Nothing heavy is imported until there is work to do, so `--help` is quick."""

import argparse
import os
import sys
import traceback
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from sigtorch.errors import EXPECTED
from sigtorch.launching import CONF
from sigtorch.launching.arguments import prepare
from sigtorch.launching.config import hydra_errors
from sigtorch.launching.multirun import launcher_errors, merge_so_far, record_failure, spread_over_gpus
from sigtorch.process import run_command, set_up_process
from sigtorch.reporting.folder import RESULTS, refuse_finished


def sweep(config: DictConfig, out: Path, device: str) -> None:
    refuse_finished(out)
    from sigtorch.launching.plan import make_plan
    from sigtorch.reporting.outputs import show_report
    from sigtorch.run import Terminal, presentation_of, run

    overrides = list(HydraConfig.get().overrides.task)
    with hydra_errors():
        plan = make_plan(config, [override.partition("=")[0] for override in overrides], device=device)
    studies = run(plan, Terminal(), out, config, overrides)
    show_report(out, studies, presentation_of(config))  # after the files, so that a closed pipe loses nothing


def job(config: DictConfig) -> None:
    """One job of a multirun. Hydra would hold back a failure until the end, so it is shown here."""
    set_up_process()  # a launcher starts it in a process of its own
    current = HydraConfig.get()
    out = Path(current.runtime.output_dir)
    if (out / RESULTS).exists():
        print(f"Job {current.job.num} finished earlier: {out}")
        return
    try:
        with spread_over_gpus(config.device, out.parent, current.job.num) as device:
            sweep(config, out, device)
    except Exception as error:
        record_failure(out, str(error) if isinstance(error, EXPECTED) else traceback.format_exc())
    merge_so_far(out.parent)


@hydra.main(config_path=str(CONF), config_name="config", version_base="1.3")
def _dispatch(config: DictConfig) -> None:
    if HydraConfig.get().mode == RunMode.MULTIRUN:
        job(config)
    else:
        run_command(lambda: sweep(config, Path(str(config.out)).expanduser(), config.device))


def main() -> None:
    def command() -> None:
        os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors, in place of ending with status 1
        # From Python 3.14, argparse refuses the lazy help text in Hydra 1.3's parser. The check does nothing else.
        argparse.ArgumentParser._check_help = lambda *_: None  # type: ignore[attr-defined]
        sys.argv[1:] = prepare(sys.argv[1:])
        with hydra_errors(), launcher_errors():
            _dispatch()

    run_command(command)


if __name__ == "__main__":
    main()
