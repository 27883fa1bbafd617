"""Finds the peers' programs, or installs them into the cache folder."""

import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .sandbox import Failed, Sandbox, say

BENCH = Path(__file__).resolve().parent.parent
ROOT = BENCH.parent.parent
INSTALL_LIMIT_SECONDS = 1800
RELEASES_TRIED = 5


def setting(name: str) -> Path | None:
    value = os.environ.get(name)
    return Path(value).absolute() if value else None


def cache_folder() -> Path:
    caches = setting("XDG_CACHE_HOME") or Path.home() / ".cache"
    return setting("QUIPU_BENCH_CACHE") or caches / "quipu-bench"


@dataclass(frozen=True)
class Installer:
    cache: Path
    box: Sandbox

    def run(self, *command: object, **environment: str) -> str:
        return self.box.run(*command, limit=INSTALL_LIMIT_SECONDS, **environment)

    def once(self, name: str, recipe: Callable[[Path], object]) -> Path:
        """The folder that the recipe filled, now or in an earlier run."""
        folder = self.cache / name
        complete = folder / ".complete"
        if not complete.exists():
            say(f"installing {name} into {folder}")
            try:
                shutil.rmtree(folder, ignore_errors=True)
                recipe(folder)
                complete.touch()
            finally:
                if not complete.exists():
                    shutil.rmtree(folder, ignore_errors=True)
        return folder

    def conda(self, name: str, requirement: str) -> Path:
        create = ("micromamba", "create", "--yes", "--override-channels", "--channel=conda-forge")
        return self.once(name, lambda folder: self.run(*create, "--prefix", folder, requirement))

    def debian(self, package: str) -> Path:
        """Unpacks a package instead of installing it, which needs no root and starts no service."""

        def unpack(folder: Path) -> None:
            self.run("apt-get", "download", package)
            self.run("dpkg-deb", "--extract", *self.box.folder.glob(f"{package}_*.deb"), folder)

        return self.once(f"debian-{package}", unpack)

    def maven(self, name: str, project: Path) -> Path:
        copy = ("mvn", "--batch-mode", "--quiet", "--file", project, "dependency:copy-dependencies")
        return self.once(name, lambda folder: self.run(*copy, f"-DoutputDirectory={folder}"))

    def npm(self, folder: Path, *packages: object) -> None:
        quietly = ("--ignore-scripts", "--no-audit", "--no-fund")
        self.run("npm", "install", *quietly, "--prefix", folder, *packages)

    def go(self, name: str, module: str, package: str = "") -> Path:
        """The newest release of a program that the installed Go can build."""

        def build(folder: Path) -> None:
            versions = self.run("go", "list", "-m", "-versions", module).split()[1:]
            releases = [version for version in reversed(versions) if "-" not in version]
            for release in releases[:RELEASES_TRIED]:
                try:
                    self.run("go", "install", f"{module}{package}@{release}", GOBIN=str(folder))
                    return
                except Failed as failure:
                    say(f"passing over {name} {release}: {failure}")
            raise Failed(f"no recent release of {module} could be built")

        return self.once(name, build) / name

    def generator(self, name: str, package: str) -> Path:
        """Builds a program of the pinned module in load/; Go's own cache makes a repeat quick."""
        program = self.cache / "generators" / name
        self.run("go", "build", "-C", BENCH / "load", "-buildvcs=false", "-o", program, package)
        return program


def companion(box: Sandbox, binary: Path, target: str) -> Path:
    """Another program of the build that the binary is in. Only the usual build is added to."""
    build = binary.parent
    if build == ROOT / "build":
        say(f"building {target}")
        command = ("cmake", "--build", build, "--parallel", os.cpu_count(), "--target", target)
        box.run(*command, limit=INSTALL_LIMIT_SECONDS)
    if program := next((path for path in build.rglob(target) if path.is_file()), None):
        return program
    raise Failed(f"{build} has no {target}: build that target there, or unset QUIPU")


def numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:3]]
