"""The list of packages in pyproject.toml is kept by hand, so compare the wheel with the source."""

import subprocess
import sys
import zipfile
from pathlib import Path

FOLDERS = ("src/iterlearn", "agents", "models", "networks", "runs")
tracked = subprocess.check_output(["git", "ls-files", *FOLDERS], text=True).splitlines()
wanted = {
    f"iterlearn/{name.removeprefix('src/iterlearn/')}" for name in tracked if Path(name).is_file()
}
shipped = {name for name in zipfile.ZipFile(sys.argv[1]).namelist() if ".dist-info/" not in name}
if wanted != shipped:
    sys.exit(f"The wheel lacks {sorted(wanted - shipped)}, and has too {sorted(shipped - wanted)}.")
print(f"The wheel holds all {len(wanted)} source files.")
