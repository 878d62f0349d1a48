"""Running the `memorability` command in a subprocess."""

import json
import subprocess
import sys

CLI_COMMAND = [sys.executable, "-m", "memorability"]


def run_cli(*arguments, expected_exit_code=0, **subprocess_options):
    """Return the completed process, after checking its exit code and that it has no traceback."""
    command = [*CLI_COMMAND, *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True, **subprocess_options)
    assert "Traceback" not in process.stderr, process.stderr
    assert process.returncode == expected_exit_code, process.stderr
    return process


def run_cli_json(command, *arguments, **options):
    """Run a subcommand with `--format json`, and return the parsed rows."""
    process = run_cli(command, "--format", "json", *arguments, **options)
    return json.loads(process.stdout)
