"""Install this checkout in .venv, then run a command from that environment.

    python3 scripts/run.py [--extra NAME]... COMMAND [ARGUMENT]...

The default Python may lack ONNX Runtime wheels, so uv finds or downloads the version in
.python-version. uv itself is installed with pip, in .venv-uv. Versions come from constraints.txt.
"""

import argparse
import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

PROJECT_DIRECTORY = Path(__file__).resolve().parent.parent
ENVIRONMENT_DIRECTORY = PROJECT_DIRECTORY / ".venv"
UV_ENVIRONMENT_DIRECTORY = PROJECT_DIRECTORY / ".venv-uv"
CONSTRAINTS_NAME = "constraints.txt"  # relative, since uv splits this option at spaces
IS_WINDOWS = os.name == "nt"


def get_executable_path(environment_directory, name):
    if IS_WINDOWS:
        return environment_directory / "Scripts" / f"{name}.exe"
    return environment_directory / "bin" / name


def run_setup_command(*command):
    """Run a command with its output on stderr, which leaves stdout to the user's command."""
    process = subprocess.run(command, cwd=PROJECT_DIRECTORY, stdout=sys.stderr)
    if process.returncode:
        sys.exit(
            f"Set-up failed with exit status {process.returncode}: {' '.join(map(str, command))}"
        )


def install_uv():
    uv_path = get_executable_path(UV_ENVIRONMENT_DIRECTORY, "uv")
    if not uv_path.exists():
        print(f"Installing uv in {UV_ENVIRONMENT_DIRECTORY.name}.", file=sys.stderr)
        venv.create(UV_ENVIRONMENT_DIRECTORY, clear=True, symlinks=not IS_WINDOWS, with_pip=True)
        python_path = get_executable_path(UV_ENVIRONMENT_DIRECTORY, "python")
        run_setup_command(python_path, "-m", "pip", "install", "-q", "-c", CONSTRAINTS_NAME, "uv")
    return uv_path


def has_required_python(python_path):
    if not python_path.exists():
        return False
    required_version = (PROJECT_DIRECTORY / ".python-version").read_text().strip()
    process = subprocess.run([python_path, "--version"], capture_output=True, text=True)
    return process.stdout.startswith(f"Python {required_version}.")


def compute_install_stamp():
    """Changes with the requirements, the installed packages, and the location of the checkout."""
    digest = hashlib.sha256(os.fsencode(PROJECT_DIRECTORY))
    for name in ("pyproject.toml", CONSTRAINTS_NAME):
        digest.update((PROJECT_DIRECTORY / name).read_bytes())
    packages_pattern = "Lib/site-packages" if IS_WINDOWS else "lib/*/site-packages"
    for path in sorted(ENVIRONMENT_DIRECTORY.glob(f"{packages_pattern}/*")):
        if path.suffix in (".dist-info", ".pth"):  # only an editable install has a .pth file
            digest.update(os.fsencode(path.name))
    return digest.hexdigest()


def install_project(extras):
    """Install what is missing. A repeated run needs no network."""
    python_path = get_executable_path(ENVIRONMENT_DIRECTORY, "python")
    if not has_required_python(python_path):
        # --seed adds pip, for the extras that the docs install later.
        run_setup_command(install_uv(), "venv", "--clear", "--seed", ENVIRONMENT_DIRECTORY)
    requirement = f".[{','.join(extras)}]" if extras else "."
    stamp_path = ENVIRONMENT_DIRECTORY / "-".join([".installed", *extras])
    if stamp_path.exists() and stamp_path.read_text() == compute_install_stamp():
        return
    print(f"Installing {requirement} in {ENVIRONMENT_DIRECTORY.name}.", file=sys.stderr)
    options = ["--quiet", "--compile-bytecode", "--python", python_path, "-c", CONSTRAINTS_NAME]
    run_setup_command(install_uv(), "pip", "install", *options, "--editable", requirement)
    stamp_path.write_text(compute_install_stamp())


def run_command(name, arguments):
    executable_path = get_executable_path(ENVIRONMENT_DIRECTORY, name)
    if not executable_path.exists():
        sys.exit(f"There is no command {name!r} in {executable_path.parent}.")
    if IS_WINDOWS:  # exec would return to the prompt before the command ends
        signal.signal(signal.SIGINT, lambda *_: None)  # the command handles Ctrl-C
        sys.exit(subprocess.run([executable_path, *arguments]).returncode)
    os.execv(executable_path, [executable_path, *arguments])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--extra", action="append", default=[], help="also install this extra")
    parser.add_argument("command", help="such as memorability or pytest")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    install_project(options.extra)
    run_command(options.command, options.arguments)


if __name__ == "__main__":
    main()
