"""The release, as rules.mk leaves it."""

import os
from pathlib import Path

from harness.service import ROOT

TREE = ROOT / "build/released"
RELEASED = Path(os.environ.get("AVROWELD_RELEASED", TREE / "avroweld"))
