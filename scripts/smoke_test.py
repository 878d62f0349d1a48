"""Run an installed command as an editor would, and fail on any row that is not `ok`.

    python3 scripts/smoke_test.py [--all] [--save FILE] [--against FILE] COMMAND...

`--all` adds captions, explain, a results directory and serve. It needs the web and tables extras.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

PROJECT_DIRECTORY = Path(__file__).resolve().parent.parent
VIDEO_NAME = "café clip.mp4"
SCORE_TOLERANCE = 0.02
COMMAND_TIMEOUT_S = 600
REQUEST_TIMEOUT_S = 120


class Installation:
    """An installed `memorability` command, and the directory that it runs in."""

    def __init__(self, command, directory):
        self.command = command
        self.directory = directory

    def run_command(self, *arguments):
        print("  memorability", *arguments, flush=True)
        process = subprocess.run(
            [*self.command, *arguments],
            cwd=self.directory,
            input=b"",  # Wine needs all three streams to be pipes
            capture_output=True,
            timeout=COMMAND_TIMEOUT_S,
        )
        if process.returncode:
            output = (process.stdout + process.stderr).decode(errors="replace")
            sys.exit(f"Exit {process.returncode}:\n{output}")
        return process.stdout

    def get_scores(self, *arguments):
        return extract_scores(json.loads(self.run_command(*arguments, "--format", "json")))

    def check_files_written(self, *patterns):
        for pattern in patterns:
            if not any(path.stat().st_size for path in self.directory.glob(pattern)):
                sys.exit(f"{pattern} was not written.")


def extract_scores(rows):
    if not rows or any(row.get("status", "ok") != "ok" for row in rows):
        sys.exit(f"Not ok: {rows}")
    return [row["short_term"] for row in rows]


def copy_inputs(directory):
    sample_path = PROJECT_DIRECTORY / "examples" / "sample.mp4"
    (directory / "clips").mkdir()
    shutil.copy(sample_path, directory / VIDEO_NAME)
    shutil.copy(sample_path, directory / "clips")
    shutil.copy(PROJECT_DIRECTORY / "docs" / "report.png", directory / "clips")


def run_core_commands(installation):
    export_names = [f"edit.{suffix}" for suffix in ("xml", "fcpxml", "edl", "otio", "vtt")]
    export_options = [f"--export={name}" for name in export_names]
    scores = {
        "score": installation.get_scores("score", "clips", VIDEO_NAME, "--jobs", "2"),
        "timeline": installation.get_scores("timeline", VIDEO_NAME, *export_options),
    }
    installation.get_scores("pick", VIDEO_NAME, "--thumbnails", "2", "--to", "thumbnails")
    installation.get_scores("pick", VIDEO_NAME, "--teaser", "3", "--to", "teaser.mp4")
    installation.get_scores("score", "thumbnails", "teaser.mp4")
    installation.run_command("report", VIDEO_NAME, "-o", "report.html")
    installation.check_files_written(*export_names, "report.html")
    return scores


def run_extra_commands(installation):
    caption_scores = installation.get_scores("score", "--caption", "A toddler feeds cake to a dog")
    installation.run_command("explain", VIDEO_NAME, "--to", "why.png")
    installation.run_command("score", "clips", "-o", "results/")
    installation.run_command("score", "clips", "-o", "results/")  # resumes
    installation.check_files_written("why.png", "results/*.parquet")
    return {"caption": caption_scores, "serve": score_through_server(installation)}


def score_through_server(installation):
    print("  memorability serve", flush=True)
    options = ["--host", "127.0.0.1", "--port", "0", "--jobs", "1", "--data", "comparisons"]
    with subprocess.Popen(
        [*installation.command, "serve", *options],
        cwd=installation.directory,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as server:
        try:
            url = read_server_url(server)
            opener = build_opener(ProxyHandler({}))
            for page in ("/", "/static/home.js", "/openapi.json"):
                opener.open(url + page, timeout=REQUEST_TIMEOUT_S).read()

            request = create_upload_request(f"{url}/v1/score", installation.directory / VIDEO_NAME)
            return extract_scores([json.load(opener.open(request, timeout=REQUEST_TIMEOUT_S))])
        finally:
            server.terminate()


def read_server_url(server):
    output = ""
    for line in server.stdout:
        if match := re.search(r"http://127\.0\.0\.1:\d+", line):
            return match.group()
        output += line
    sys.exit(f"The server did not start:\n{output}")


def create_upload_request(url, path):
    part_header = b'--PART\r\nContent-Disposition: form-data; name="file"; filename="a.mp4"\r\n\r\n'
    body = part_header + path.read_bytes() + b"\r\n--PART--\r\n"
    return Request(url, body, {"Content-Type": "multipart/form-data; boundary=PART"})


def compare_scores(actual_scores, expected_scores):
    differences = []
    for name, scores in actual_scores.items():
        for actual, expected in zip(scores, expected_scores[name], strict=True):
            differences.append(abs(actual - expected))
    print(f"Largest difference in {len(differences)} scores: {max(differences):.4f}")
    if max(differences) > SCORE_TOLERANCE:
        sys.exit(f"Expected {expected_scores}, but got {actual_scores}.")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--save", type=Path, help="write the scores here")
    parser.add_argument("--against", type=Path, help="compare with scores that --save wrote")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary_directory:
        installation = Installation(arguments.command, Path(temporary_directory))
        copy_inputs(installation.directory)
        scores = run_core_commands(installation)
        if arguments.all:
            scores |= run_extra_commands(installation)

    if arguments.save:
        arguments.save.write_text(json.dumps(scores))
    if arguments.against:
        compare_scores(scores, json.loads(arguments.against.read_text()))


if __name__ == "__main__":
    main()
