"""`python -m sigtorch`, the same as the `sigtorch` command."""

from sigtorch.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
