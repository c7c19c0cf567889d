"""Bundle the viewer when a wheel is built. Without npm the pages have their lists only."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleViewer(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        npm = shutil.which("npm")
        steps = (["ci", "--omit=dev", "--no-audit", "--no-fund"], ["run", "build"])
        folder = Path(self.root) / "web"
        if not npm or any(subprocess.call([npm, *step], cwd=folder) for step in steps):
            self.app.display_warning("npm is missing or failed, so the viewer was not built.")
