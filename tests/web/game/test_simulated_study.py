"""Many simulated participants, against a server that is killed while they play."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

import memorability
from tests.support.servers import wait_until
from tests.support.simulated_player import SimulatedPlayer, create_client, index_hit_rates
from tests.support.studies import query_study, start_study_process, write_numbered_study

PLAYER_COUNT = 60  # benchmarks/study_players.py serves 200
GUESS_RATES = {7: 0.0, 19: 0.7, 31: 1.0}
PLANTED_RATES = np.tile([0.2, 0.55, 0.9], 3)


def test_no_acknowledged_response_is_lost_and_rates_are_recovered(tmp_path):
    directory = write_numbered_study(
        tmp_path, 9, 14, lags=(5, 12), duration_minutes=1.9, responses_per_item=40
    )
    hit_rates = index_hit_rates(directory, PLANTED_RATES)

    with ThreadPoolExecutor(20) as executor:
        with start_study_process(directory) as server:
            players = [
                SimulatedPlayer(
                    create_client(server.url),
                    f"workerId={index}",
                    hit_rates=hit_rates,
                    guess_rate=GUESS_RATES.get(index),
                    seed=index,
                )
                for index in range(PLAYER_COUNT)
            ]
            futures = [executor.submit(player.play, batch_size=4) for player in players]
            wait_until(lambda: sum(len(player.acknowledged) for player in players) > 400)
            server.process.kill()
        # Reading the killed server's directory finds them too, before anyone can send them again.
        acknowledged_count = sum(len(player.acknowledged) for player in players)
        assert (
            sum(row["trials"] for row in memorability.get_study_status(directory).participants)
            >= acknowledged_count
        )

        with start_study_process(directory, server.port):
            assert {future.result()["status"] for future in futures} == {"finished"}

    assert set(query_study(directory, "SELECT name, position, response_time_ms FROM log")) == {
        (str(index), position, response.get("response_time_ms"))
        for index, player in enumerate(players)
        for (_, position), response in player.acknowledged.items()
    }
    scores = memorability.trials(directory)
    assert {int(row["participant"]) for row in scores.excluded} == GUESS_RATES.keys()
    for row, rate in zip(scores, PLANTED_RATES, strict=True):
        standard_error = np.sqrt(rate * (1 - rate) / row["trials"])
        assert abs(row["score"] - rate) < 4.5 * standard_error  # the order of arrival varies
