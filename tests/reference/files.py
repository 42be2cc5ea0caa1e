"""Each made file, and what it should hold."""

from pathlib import Path

from reference import completion, pages
from reference.job_schema import job_schema
from reference.tables import ROOT, Tables


def wanted_files(tables: Tables) -> dict[Path, str]:
    filled = [ROOT / "docs/settings.md", ROOT / "docs/commands.md", ROOT / "docs/schemas.md"]
    return {
        ROOT / "schemas/job.schema.json": job_schema(tables),
        ROOT / "deploy/man/avroweld.1": pages.man_page(tables),
        ROOT / "deploy/completion/avroweld.bash": completion.bash(tables),
        ROOT / "deploy/completion/_avroweld": completion.zsh(tables),
        ROOT / "deploy/completion/avroweld.fish": completion.fish(tables),
        **{page: pages.fill_page(page.read_text(), tables) for page in filled},
    }
