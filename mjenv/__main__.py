import sys
from pathlib import Path

from mjenv.cli import main

# A clone that is not installed keeps the other two packages in folders beside this one.
_CLONE = Path(__file__).parent.parent
if (_CLONE / "pyproject.toml").is_file():
    sys.path += [str(_CLONE / "agents"), str(_CLONE / "benchmarks")]

if __name__ == "__main__":
    raise SystemExit(main())
