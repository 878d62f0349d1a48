"""The Python and HTTP programs that input_scaling.py times: scaling_clients.py CLIENT PATH

An HTTP client starts its own server, so its time and memory include the server's.
"""

import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from harness import CLI_COMMAND, WORK_DIRECTORY

import memorability

REQUEST_TIMEOUT_S = 600
POLL_INTERVAL_S = 1
REQUEST_REPEAT_COUNT = 5
LATENCY_PREFIX = "latency\t"  # of the lines on standard error that become rows of the table


def score_each_file(directory):
    for path in directory.iterdir():
        memorability.score(path)


def analyse_decoded_frames(path):
    import av  # here, so that the other clients' memory excludes it

    with av.open(path) as container:
        fps = container.streams.video[0].average_rate
        arrays = (frame.to_ndarray(format="rgb24") for frame in container.decode(video=0))
        memorability.timeline(arrays, fps=fps)


@contextmanager
def connect_to_new_server():
    """Yield a client of a server on the loopback address, which has an empty store."""
    import httpx  # here, so that the other clients' memory excludes it

    with tempfile.TemporaryDirectory(dir=WORK_DIRECTORY) as data_directory:
        command = [*CLI_COMMAND, "serve", "--port", "0", "--data", data_directory]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                matches = (re.search(r"http://\S+", line) for line in process.stderr)
                url = next(filter(None, matches)).group()
                # A full pipe would block the server's access log.
                threading.Thread(target=process.stderr.read, daemon=True).start()
                with httpx.Client(
                    base_url=url, trust_env=False, timeout=REQUEST_TIMEOUT_S
                ) as client:
                    yield client
            finally:
                process.terminate()


def post_file(client, url, path):
    return client.post(url, files={"file": (path.name, path.read_bytes())}).raise_for_status()


def post_each_file(url, directory):
    with connect_to_new_server() as client:
        for path in directory.iterdir():
            post_file(client, url, path)


def measure_request(client, url):
    start_s = time.perf_counter()
    client.get(url).raise_for_status()
    return time.perf_counter() - start_s


def print_latency(name, seconds):
    print(f"{LATENCY_PREFIX}{name}\t{seconds:.3f}", file=sys.stderr)


def compare_files(directory):
    """Upload the files one by one, poll as the page does, and time the finished page's requests."""
    first_path, *other_paths = sorted(directory.iterdir())
    with connect_to_new_server() as client:
        url = post_file(client, "/v1/reports", first_path).json()["url"]
        for path in other_paths:
            post_file(client, f"{url}/files", path)

        poll_times_s = [measure_request(client, f"{url}/state")]
        while not client.get(url, params={"rows": False}).raise_for_status().json()["done"]:
            time.sleep(POLL_INTERVAL_S)
            poll_times_s.append(measure_request(client, f"{url}/state"))
        print_latency("/state during analysis, slowest", max(poll_times_s))

        page_urls = {
            "/state": f"{url}/state",
            "/body": f"{url}/body",
            "/v1/comparisons": "/v1/comparisons",
        }
        for name, page_url in page_urls.items():
            times_s = [measure_request(client, page_url) for _ in range(REQUEST_REPEAT_COUNT)]
            print_latency(f"{name}, first", times_s[0])
            print_latency(f"{name}, repeated", statistics.median(times_s[1:]))

        rows = client.get(url).json()["rows"]
        if [row["status"] for row in rows] != ["ok"] * (1 + len(other_paths)):
            sys.exit(f"Expected an ok row for each file of {directory}.")


CLIENTS = {
    "score": score_each_file,
    "frames": analyse_decoded_frames,
    "post-score": lambda directory: post_each_file("/v1/score", directory),
    "post-timeline": lambda directory: post_each_file("/v1/timeline", directory),
    "comparison": compare_files,
}

if __name__ == "__main__":
    CLIENTS[sys.argv[1]](Path(sys.argv[2]))
