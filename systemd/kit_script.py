"""Installs, upgrades or removes Nightgate: sudo python3 install.py [--help]"""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    kit = Path(__file__).resolve().parent
    # The installer is in Nightgate's own wheel, from which Python can import.
    sys.path[:0] = map(str, kit.glob("wheels/nightgate-*.whl"))
    try:
        installer = runpy.run_module("nightgate_systemd.installer")
    except ImportError as error:
        print(f"Error: {kit} is not a whole kit ({error}). Copy it again.", file=sys.stderr)
        sys.exit(2)
    installer["main"](kit)
