"""Examples from docs/, so that tests run what the pages print."""

import re

from harness.service import ROOT


def example(page: str, beginning: str) -> str:
    """The page's YAML block that begins so."""
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    (block,) = (block for block in blocks if block.startswith(beginning))
    return str(block)
