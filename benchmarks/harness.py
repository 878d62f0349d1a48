"""Shared by the benchmarks: a work directory, and the time and memory of whole processes."""

import os
import platform
import re
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from memorability.execution.cores import count_usable_cores
from memorability.tables.text_table import format_markdown_table

BENCHMARK_DIRECTORY = Path(__file__).parent
WORK_DIRECTORY = Path(os.environ.get("BENCHMARK_DIRECTORY", BENCHMARK_DIRECTORY / "work")).resolve()
CLI_COMMAND = [str(Path(sys.executable).with_name("memorability"))]

POLL_INTERVAL_S = 0.01
POLLS_PER_CHILD_SCAN = 10  # listing the child processes is slow


class Measurement(NamedTuple):
    seconds: float
    megabytes: int  # peak resident memory, summed over the process and its children
    parent_megabytes: int  # peak resident memory of the process alone


def measure_command(*command, allow_failure=False):
    command = list(map(str, command))
    log_path = WORK_DIRECTORY / "last.log"
    peak_total_bytes = 0
    peak_parent_bytes = 0
    poll_count = 0
    processes = []

    start_s = time.perf_counter()
    with log_path.open("w") as log:
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=log, cwd=WORK_DIRECTORY)
        while process.poll() is None:
            with suppress(psutil.Error):
                if poll_count % POLLS_PER_CHILD_SCAN == 0:
                    processes = [process, *process.children(recursive=True)]
                resident_bytes = [member.memory_info().rss for member in processes]
                peak_total_bytes = max(peak_total_bytes, sum(resident_bytes))
                peak_parent_bytes = max(peak_parent_bytes, resident_bytes[0])
            poll_count += 1
            time.sleep(POLL_INTERVAL_S)
    elapsed_s = time.perf_counter() - start_s

    if process.returncode and not allow_failure:
        sys.exit(f"{command[:4]} failed:\n{log_path.read_text()}")
    return Measurement(elapsed_s, peak_total_bytes // 10**6, peak_parent_bytes // 10**6)


def measure_interleaved(commands, repeat_count):
    """Return each command's median time and highest peaks. Interleaving cancels machine drift."""
    runs_by_command = [[] for _ in commands]
    for _ in range(repeat_count):
        for command, runs in zip(commands, runs_by_command, strict=True):
            runs.append(measure_command(*command))
    return list(map(summarize_runs, runs_by_command))


def summarize_runs(runs):
    return Measurement(
        seconds=statistics.median(run.seconds for run in runs),
        megabytes=max(run.megabytes for run in runs),
        parent_megabytes=max(run.parent_megabytes for run in runs),
    )


def describe_machine():
    cpu_info = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    model = re.search(r"model name\s*: (.*)", cpu_info)
    family = re.search(r"cpu family\s*: (.*)", cpu_info)
    cpu_name = f"{model[1]} (family {family[1]})" if model and family else platform.processor()
    cpu_flags = [flag for flag in ("avx2", "vnni", "asimddp") if flag in cpu_info]
    return ", ".join([cpu_name, f"{count_usable_cores()} cores", *cpu_flags])


def get_resmem_command(*arguments):
    """Return the command for resmem_baseline.py, creating its environment on first use."""
    environment = Path(os.environ.get("RESMEM_ENVIRONMENT", WORK_DIRECTORY / "resmem"))
    if not (environment / "bin" / "scenedetect").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        packages = ["resmem", "opencv-python-headless", "scenedetect"]
        subprocess.run([environment / "bin" / "pip", "install", "-q", *packages], check=True)
    script_path = BENCHMARK_DIRECTORY.resolve() / "resmem_baseline.py"
    return [environment / "bin" / "python", script_path, *arguments]


def print_table(header, rows):
    """Print a Markdown table. Each row also goes to stderr on arrival, as a table takes minutes."""
    finished_rows = []
    for row in rows:
        print(*row, sep=" | ", file=sys.stderr)
        finished_rows.append(row)
    print(format_markdown_table(header, finished_rows))


os.environ.setdefault("MEMORABILITY_ANALYSIS_CACHE_MB", "0")  # a repeated run must not be a hit
WORK_DIRECTORY.mkdir(parents=True, exist_ok=True)
