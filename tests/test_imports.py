"""The side effects of importing the package. import-linter checks the layers."""

import subprocess
import sys

import pytest


def run_python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


@pytest.mark.parametrize(
    "statement",
    [
        "from memorability.cli.app import app; app(['--help'], standalone_mode=False)",
        "import memorability.editing.export.writers",
        "import memorability.scoring.score_many",
    ],
)
def test_statement_imports_no_heavy_library(statement):
    code = f"import sys; {statement}; print(sys.modules.keys() & {{'numpy', 'av', 'onnxruntime'}})"
    assert run_python(code).splitlines()[-1] == "set()"


def test_command_imports_no_other_command():
    code = """import sys
from memorability.cli.app import app
app(['score', '--help'], standalone_mode=False)
print('memorability.cli.train' in sys.modules)"""
    assert run_python(code).splitlines()[-1] == "False"


def test_trials_subpackage_does_not_shadow_function():
    code = "import memorability.trials.trials; print(type(memorability.trials).__name__)"
    assert run_python(code) == "function"
