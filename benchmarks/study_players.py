"""Serve simulated participants over HTTP, kill the server as they play, and score their responses.

Usage: python benchmarks/study_players.py MEDIA [--players 200] [--guessers 20] [--kills 3]
"""

import argparse
import shutil
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import psutil
from harness import BENCHMARK_DIRECTORY, WORK_DIRECTORY, describe_machine, print_table

import memorability
from memorability.study.manifest import read_manifest
from memorability.trials.statistics import compute_spearman, compute_wilson_interval

sys.path.append(str(BENCHMARK_DIRECTORY.parent))
from tests.support.simulated_player import SimulatedPlayer, create_client, index_hit_rates
from tests.support.studies import query_study, start_study_process

HIT_RATE_RANGE = (0.5, 0.98)
GUESS_RATES = (0.1, 0.5, 0.9)  # a guesser presses at one of these, whatever is shown
ARRIVAL_INTERVAL_S = 0.02


def create_players(url, hit_rates, arguments, latencies_s):
    def record_latency(response):
        response.read()
        latencies_s.append(response.elapsed.total_seconds())

    players = []
    for index in range(arguments.players):
        client = create_client(url)
        client.event_hooks["response"] = [record_latency]
        is_guesser = index % (arguments.players // arguments.guessers) == 0
        guess_rate = GUESS_RATES[index % len(GUESS_RATES)] if is_guesser else None
        link = f"PROLIFIC_PID=simulated-{index}"
        players.append(
            SimulatedPlayer(client, link, hit_rates=hit_rates, guess_rate=guess_rate, seed=index)
        )
    return players


def run_players(directory, hit_rates, arguments):
    """Return the players, and the figures of the server."""
    latencies_s = []
    trial_count = read_manifest(directory).plan.visits[0].trial_count
    kill_interval_s = trial_count * arguments.trial_seconds / (arguments.kills + 1)
    with start_study_process(directory) as server:
        players = create_players(server.url, hit_rates, arguments, latencies_s)

    def play(index):
        time.sleep(index * ARRIVAL_INTERVAL_S)
        return players[index].play(batch_size=1, trial_interval_s=arguments.trial_seconds)

    cpu_seconds = 0
    peak_bytes = 0
    start_s = time.perf_counter()
    with ThreadPoolExecutor(len(players)) as executor:
        futures = [executor.submit(play, index) for index in range(len(players))]
        for remaining_kills in range(arguments.kills, -1, -1):
            with start_study_process(directory, server.port) as server:
                wait(futures, kill_interval_s if remaining_kills else None)
                process = psutil.Process(server.process.pid)
                cpu_seconds += sum(process.cpu_times()[:2])
                peak_bytes = max(peak_bytes, process.memory_info().rss)
                server.process.kill()
    assert all(future.result()["status"] == "finished" for future in futures)

    latency_percentiles_ms = 1000 * np.percentile(latencies_s, [50, 99])
    return players, [
        ("Seconds", round(time.perf_counter() - start_s)),
        ("Requests answered", len(latencies_s)),
        ("Requests sent again", sum(player.retry_count for player in players)),
        (
            "Latency, median and 99th percentile (ms)",
            "{:.0f}, {:.0f}".format(*latency_percentiles_ms),
        ),
        ("Server CPU for each request (ms)", round(1000 * cpu_seconds / len(latencies_s), 2)),
        ("Server memory (MB)", peak_bytes // 10**6),
    ]


def count_lost_responses(directory, players):
    rows = query_study(directory, "SELECT name, visit, position, response_time_ms FROM log")
    acknowledged = {
        (get_name(player), visit, position, response.get("response_time_ms"))
        for player in players
        for (visit, position), response in player.acknowledged.items()
    }
    return [
        ("Responses acknowledged", len(acknowledged)),
        ("Lost or changed", len(acknowledged - set(rows))),
        ("Stored and not acknowledged", len(set(rows) - acknowledged)),
    ]


def compare_scores(directory, players, planted_rates):
    scores = memorability.trials(directory)
    excluded_names = {row["participant"] for row in scores.excluded}
    guesser_names = {get_name(player) for player in players if player.guess_rate is not None}

    errors = np.array([row["score"] for row in scores]) - planted_rates
    trial_counts = np.array([row["trials"] for row in scores])
    z_scores = errors / np.sqrt(planted_rates * (1 - planted_rates) / trial_counts)
    intervals = [compute_wilson_interval(row["score"], row["trials"]) for row in scores]
    is_covered = [
        low <= rate <= high for rate, (low, high) in zip(planted_rates, intervals, strict=True)
    ]
    return [
        ("Guessers excluded", f"{len(guesser_names & excluded_names)} of {len(guesser_names)}"),
        ("Others excluded", len(excluded_names - guesser_names)),
        ("Items", len(scores)),
        ("Responses for each item", f"{trial_counts.min()} to {trial_counts.max()}"),
        ("Mean error", round(errors.mean(), 4)),
        ("RMS error, in standard errors", round(float(np.sqrt(np.mean(z_scores**2))), 2)),
        ("Planted rates in their 95% interval", f"{statistics.fmean(is_covered):.1%}"),
        (
            "Spearman with the planted rates",
            compute_spearman(planted_rates, planted_rates + errors),
        ),
    ]


def get_name(player):
    return player.link.partition("=")[2]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("media", type=Path)
    parser.add_argument("--players", type=int, default=200)
    parser.add_argument("--guessers", type=int, default=20)
    parser.add_argument("--kills", type=int, default=3)
    parser.add_argument("--trial-seconds", type=float, default=1.5)
    arguments = parser.parse_args()

    directory = WORK_DIRECTORY / "simulated-study"
    shutil.rmtree(directory, ignore_errors=True)
    start_s = time.perf_counter()
    memorability.create_study(arguments.media, directory)
    creation_row = ("Seconds to create the study", round(time.perf_counter() - start_s))

    item_count = len(read_manifest(directory).items)
    planted_rates = np.random.default_rng(0).uniform(*HIT_RATE_RANGE, item_count)
    players, rows = run_players(directory, index_hit_rates(directory, planted_rates), arguments)
    rows += count_lost_responses(directory, players)
    rows += compare_scores(directory, players, planted_rates)
    print(describe_machine())
    print_table(["Figure", "Value"], [creation_row, *rows])


if __name__ == "__main__":
    main()
