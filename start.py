"""Set FlowMiner up in .venv beside this file, then start it. Needs nothing but Python 3.11 or newer.

python3 start.py           open the IFJ study
python3 start.py test      run the tests; further arguments go to pytest
python3 start.py setup     only set up
python3 start.py ARGS      run `flowminer ARGS`
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = str(ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
CHECK_QT = "import sys; from flowminer.gui.preflight import display_problem; sys.exit(display_problem() or 0)"


def set_up(requirement: str) -> None:
    """Install the tested versions, unless that was already done for these very files."""
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    done = ENVIRONMENT / f"installed-{hashlib.sha256(recipe + os.fsencode(ROOT / requirement)).hexdigest()[:16]}"
    if done.exists():
        return
    print("Setting up FlowMiner in .venv. This takes a minute or two, once.", flush=True)
    try:
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    except subprocess.CalledProcessError:
        sys.exit("This Python cannot make virtual environments. On Debian or Ubuntu: sudo apt-get install python3-venv")
    install = [PYTHON, "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", "--editable", requirement]
    if subprocess.call(install, cwd=ROOT):
        sys.exit("The installation failed; pip's reason is above. Check the network and the free space, and try again.")
    done.touch()


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this is the one file that an older Python may run
        sys.exit("FlowMiner needs Python 3.11 or newer. Install one from python.org and run this with it.")
    command = arguments[0] if arguments else "ifj"
    set_up(".[dev]" if command in ("test", "setup") else ".")
    if command == "setup":
        return 0
    if command == "test":
        lacks_qt = subprocess.call([PYTHON, "-c", CHECK_QT], env={**os.environ, "QT_QPA_PLATFORM": "offscreen"})
        return lacks_qt or subprocess.call([PYTHON, "-m", "pytest", "-n", "auto", *arguments[1:]], cwd=ROOT)
    return subprocess.call([PYTHON, "-m", "flowminer", command, *arguments[1:]])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
