#!/usr/bin/env python3
"""Try `cloudlens fix` on the real cloud-init, in every scenario whose last boot has `kept`.

Exits 0 when each loss is repaired, nothing else runs again, and `cloudlens check` agrees.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from image import SUITES

HERE = Path(__file__).resolve().parent
FIX = "cloudlens fix {} | sh"
THEN = r'cloudlens {} --json | jq -en "input | all(.findings[]; .rule != \"skipped-intent\")"'


def fixable(scenario: Path) -> bool:
    return "kept" in tomllib.loads(scenario.read_text())["boot"][-1].get("expect", {})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", metavar="BINARY")
    parser.add_argument("suites", metavar="SUITE", nargs="*", default=SUITES, help=f"default: {' '.join(SUITES)}")
    parser.add_argument("--only", metavar="GLOB", default="*", help="play only the scenarios with such a name")
    args = parser.parse_args()
    if (binary := shutil.which(args.binary)) is None:
        parser.error(f"{args.binary} is not an executable")
    if shutil.which("jq") is None:
        parser.error("jq is not installed")
    scenarios = sorted(filter(fixable, HERE.glob(f"scenarios/{args.only}.toml")))
    if not scenarios:
        parser.error(f"no scenario named {args.only} has `kept`")
    failed = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cloudlens").symlink_to(Path(binary).resolve())
        env = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}
        for suite in args.suites:
            lab = [sys.executable, str(HERE / "lab.py"), suite, *map(str, scenarios), "--fix", FIX, "--then", THEN]
            if subprocess.run(lab, env=env, check=False).returncode:
                failed.append(suite)
    print(f"{len(scenarios)} scenarios: " + (f"not all ok on {', '.join(failed)}" if failed else "all ok"))
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
