"""The cost of a cluster, of a million inputs, and of resuming. All on the loopback address."""

import shutil
import time
from collections import deque
from dataclasses import dataclass

from distributed import Client, LocalCluster
from harness import CLI_COMMAND, WORK_DIRECTORY, describe_machine, measure_command
from media_files import make_clips

from memorability.config import Config
from memorability.execution.runner import Runner
from memorability.scoring.records import Score
from memorability.scoring.task import ScoringItem

WORKER_COUNT = 2


@dataclass(frozen=True)
class NoOpTask:
    def prepare(self, thread_count):
        pass

    def run(self, item, thread_count):
        return Score(path=item.path)

    def create_error_result(self, item, failure):
        raise RuntimeError(failure.message)


def reset_results_directory(name):
    shutil.rmtree(WORK_DIRECTORY / name, ignore_errors=True)
    return f"{WORK_DIRECTORY / name}/"


def measure_throughput(scheduler_address, clip_count=120):
    command = [*CLI_COMMAND, "score", make_clips(clip_count), "-o"]
    local = measure_command(*command, reset_results_directory("local"))
    cluster = measure_command(
        *command, reset_results_directory("remote"), "--scheduler", scheduler_address
    )
    core_seconds = WORKER_COUNT * cluster.seconds / clip_count
    print(
        f"{clip_count} clips: {local.seconds:.1f} s locally, {cluster.seconds:.1f} s on a cluster"
    )
    print(f"A clip costs {core_seconds:.3f} core-seconds on the cluster")


def measure_coordination(client, item_count=30_000):
    """The scheduler runs in this process, so its CPU time is included."""
    from scale import NoOpTask  # by a name that the workers can import

    urls = (f"s3://library/clips/{index}.mp4" for index in range(item_count))
    items = (ScoringItem(url, url) for url in urls)
    runner = Runner(Config(client=client))

    start_s = time.process_time()
    deque(runner.map_with_items(NoOpTask(), items, ordered=False), maxlen=0)
    milliseconds = 1000 * (time.process_time() - start_s) / item_count
    print(f"Coordinating a clip costs {milliseconds:.3f} ms of CPU")


def measure_large_job(input_count, *, files_exist):
    """Use empty or missing files. Their error rows cost the coordinator as much as any row."""
    directory = WORK_DIRECTORY / "empty"
    directory.mkdir(exist_ok=True)
    suffix = ".mp4" if files_exist else ".mov"
    list_path = WORK_DIRECTORY / "inputs.txt"
    with list_path.open("w") as file:
        for index in range(input_count):
            path = directory / f"{index}{suffix}"
            print(path, file=file)
            if files_exist:
                path.touch()

    command = [*CLI_COMMAND, "score", "--from-list", list_path]
    command += ["-o", reset_results_directory("many")]
    for phase in ("Scoring", "Resuming"):
        result = measure_command(*command, allow_failure=True)
        cost = f"{result.seconds:.1f} s, coordinator {result.parent_megabytes} MB"
        print(f"{phase} {input_count:,} inputs: {cost}", flush=True)


def main():
    print(describe_machine(), end="\n\n")
    cluster = LocalCluster(
        n_workers=WORKER_COUNT,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    )
    with cluster, Client(cluster) as client:
        measure_throughput(cluster.scheduler_address)
        measure_coordination(client)
    measure_large_job(100_000, files_exist=True)
    measure_large_job(1_000_000, files_exist=False)


if __name__ == "__main__":
    main()
