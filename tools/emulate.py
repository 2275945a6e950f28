"""Run another platform's Python in this checkout: Arm Linux under qemu, or Windows under wine.

It needs Debian on x86-64, and for Windows also micromamba and binutils. The first run downloads
all else into a folder, which later runs reuse. It installs nothing on the system.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TEST_PACKAGES = ["array-api-strict", "colorama", "hypothesis", "mpmath", "pytest"]


def run(*command, **options):
    """Run a step of the set-up, whose output matters only if it fails."""
    words = list(map(str, command))
    if not shutil.which(words[0]):
        sys.exit(f"the set-up needs {words[0]}, which is not installed")
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(words, text=True, **pipes, **options)
    if done.returncode:
        sys.exit(f"{done.stdout}\nthe set-up failed at: {shlex.join(words)}")
    return done.stdout.strip()


def unpack_debian(target, packages, architecture):
    """Unpack some packages, and those that they need and that this system lacks."""
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        for name in ("lists", "archives"):
            Path(scratch, name, "partial").mkdir(parents=True)
        settings = {
            "APT::Architecture": architecture,
            "APT::Architectures": architecture,
            "Debug::NoLocking": "true",
            "Dir::Cache": scratch,
            "Dir::State::Lists": f"{scratch}/lists",
        }
        if architecture != "amd64":  # nothing that is installed here counts
            settings["Dir::State::status"] = os.devnull
        apt = ["apt-get", *(f"-o{name}={value}" for name, value in settings.items())]
        run(*apt, "update")
        run(*apt, "install", "-y", "-d", "--reinstall", "--no-install-recommends", *packages)
        for archive in Path(scratch, "archives").glob("*.deb"):
            run("dpkg", "-x", archive, target)


class Arm:
    """Debian's Python for arm64, on a Neoverse N1."""

    wheels = ("manylinux_2_28_aarch64", "manylinux_2_27_aarch64", "manylinux2014_aarch64")

    def __init__(self, folder):
        self.folder, self.python = folder, [folder / "python"]

    def set_up(self):
        folder = self.folder
        unpack_debian(folder / "qemu", ["qemu-user-static"], "amd64")
        unpack_debian(folder / "root", ["python3", "libstdc++6"], "arm64")
        # This script is also `sys.executable`, so that tests can start processes of their own.
        (folder / "python").write_text(
            '#!/bin/sh\nhere=$(dirname "$0")\nPYTHONHOME="$here/root/usr" '
            'exec "$here/qemu/usr/bin/qemu-aarch64-static" -cpu neoverse-n1 -L "$here/root" '
            '-0 "$0" "$here/root/usr/bin/python3" "$@"\n'
        )
        (folder / "python").chmod(0o755)

    def environment(self):
        return {
            "PYTHONPATH": f"{ROOT}:{self.folder / 'site'}",
            "PYTHONPYCACHEPREFIX": str(self.folder / "bytecode"),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
        }


class Windows:
    """conda-forge's Python for 64-bit Windows."""

    wheels = ("win_amd64",)

    def __init__(self, folder):
        self.folder, self.wine = folder, folder / "root/usr/lib/wine"
        self.python = [self.wine / "wine64", folder / "python/python.exe"]

    def set_up(self):
        folder = self.folder
        conda = ["-c", "conda-forge", "--platform", "win-64", "python=3.11"]
        run("micromamba", "create", "-y", "-p", folder / "python", *conda)
        unpack_debian(folder / "root", ["wine64", "libwine", "libz-mingw-w64"], "amd64")
        # Debian's wine looks for these two where a system-wide installation has them.
        (self.wine / "wineserver").unlink(missing_ok=True)
        (self.wine / "wineserver").symlink_to("wineserver64")
        own_libraries = folder / "root/usr/lib/x86_64-linux-gnu/wine/x86_64-windows"
        shutil.copy(folder / "root/usr/x86_64-w64-mingw32/lib/zlib1.dll", own_libraries)
        # safetensors needs one function of a library that wine 8 lacks.
        exports = "LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
        (folder / "random.def").write_text(exports)
        library = folder / "python/bcryptprimitives.dll"
        run("ld", "-m", "i386pep", "--shared", "-e", "0", folder / "random.def", "-o", library)

    def environment(self):
        folder = self.folder
        return {
            "LD_LIBRARY_PATH": str(folder / "root/usr/lib/x86_64-linux-gnu"),
            "PYTHONPATH": f"Z:{ROOT};Z:{folder / 'site'}",
            "PYTHONPYCACHEPREFIX": f"Z:{folder / 'bytecode'}",
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml=",  # Microsoft's C library, not wine's
            "WINEPATH": f"Z:{folder / 'python/Library/bin'}",
            "WINEPREFIX": str(folder / "prefix"),
            "WINESERVER": str(self.wine / "wineserver64"),
        }


PLATFORMS = {"arm": Arm, "windows": Windows}


def prepare(platform, environment):
    """Fetch the system and the Python packages, unless an earlier run has."""
    folder = platform.folder
    version, site, installed = folder / "version", folder / "site", folder / "requirements"
    if not version.exists():
        print(f"Setting up {folder}", flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        platform.set_up()
        code = "import sysconfig; print(sysconfig.get_python_version())"
        version.write_text(run(*platform.python, "-c", code, env=environment).split()[-1])
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    requirements = [*project["dependencies"], *project["optional-dependencies"]["vision"]]
    requirements += TEST_PACKAGES
    if not installed.exists() or installed.read_text().splitlines() != requirements:
        shutil.rmtree(site, ignore_errors=True)
        options = [f"--target={site}", f"--python-version={version.read_text()}", "--no-compile"]
        options += ["--only-binary=:all:", *(f"--platform={tag}" for tag in platform.wheels)]
        run(sys.executable, "-m", "pip", "install", *options, *requirements)
        installed.write_text("\n".join(requirements))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "build", help="default: build")
    parser.add_argument("platform", choices=PLATFORMS)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="what to give its Python")
    chosen = parser.parse_args()
    platform = PLATFORMS[chosen.platform](chosen.folder.resolve() / chosen.platform)
    environment = {name: x for name, x in os.environ.items() if not name.startswith("PYTHON")}
    environment.update(platform.environment())
    prepare(platform, environment)
    # Through pipes, since Python under wine cannot start on a redirected file.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = [*platform.python, "-u", *chosen.arguments]
    with subprocess.Popen(command, cwd=ROOT, env=environment, **pipes) as process:
        process.stdin.close()
        while output := process.stdout.read1():
            sys.stdout.buffer.write(output)
            sys.stdout.flush()
    sys.exit(process.returncode)


if __name__ == "__main__":
    main()
