"""A simulated participant, who plays over HTTP and recognises an item by its bytes."""

import hashlib
import random
import secrets
import time

import httpx

from memorability.study.manifest import read_manifest

_VIGILANCE_HIT_RATE = 0.99
_MAX_VIGILANCE_LAG = 4
_RETRY_DELAY_S = 0.1
_RETRIED_STATUS_CODES = (429, 502, 503)


def index_hit_rates(directory, hit_rates):
    """Key each item's planted hit rate by the hash of its file."""
    items = read_manifest(directory).items
    return {
        hashlib.sha256((directory / item.path).read_bytes()).digest(): rate
        for item, rate in zip(items, hit_rates, strict=True)
    }


def create_client(url):
    return httpx.Client(base_url=url, trust_env=False, verify=False, timeout=60)


class SimulatedPlayer:
    """Presses for a repeat with the item's planted rate. A guesser presses at `guess_rate`.

    Attributes:
        acknowledged: Each response that the server has confirmed, by visit and position.
        retry_count: The number of requests that were sent again.
    """

    def __init__(
        self, client, link="", *, hit_rates=None, false_alarm_rate=0.05, guess_rate=None, seed=0
    ):
        self.client = client
        self.link = link
        self.token = secrets.token_hex(16)
        self.guess_rate = guess_rate
        self.acknowledged = {}
        self.retry_count = 0
        self._hit_rates = hit_rates or {}
        self._false_alarm_rate = false_alarm_rate
        self._rng = random.Random(seed)
        self._last_showings = {}  # the visit and position of each hash

    def send(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        return self.client.request(method, path, headers=headers, **options)

    def get_state(self):
        return self._send_until_answered("GET", f"api/visit?{self.link}").json()

    def start_visit(self):
        return self._send_until_answered("POST", f"api/visit?{self.link}").json()

    def play(self, end_position=None, *, batch_size=200, trial_interval_s=0, edit_response=None):
        """Start or resume a visit, play up to `end_position`, and return the server's state."""
        state = self.start_visit()
        visit = state["visit"]
        positions = range(state["next_position"], end_position or state["trial_count"])
        batch = []
        for position in positions:
            response = self._answer_trial(visit, position)
            batch.append(edit_response(response) if edit_response else response)
            time.sleep(trial_interval_s)
            if len(batch) == batch_size or position == positions[-1]:
                path = f"api/visits/{visit}/responses"
                state = self._send_until_answered("POST", path, json=batch).json()
                self.acknowledged |= {(visit, saved["position"]): saved for saved in batch}
                batch = []
        return state

    def _answer_trial(self, visit, position):
        content = self._send_until_answered("GET", f"api/visits/{visit}/trials/{position}").content
        item_hash = hashlib.sha256(content).digest()
        response = {"position": position, "playback": "ok", "shown_at": time.time()}
        if self._rng.random() < self._get_press_rate(item_hash, visit, position):
            response |= {"response_time_ms": self._rng.randint(500, 2000), "input": "key"}
        self._last_showings[item_hash] = (visit, position)
        return response

    def _get_press_rate(self, item_hash, visit, position):
        if self.guess_rate is not None:
            return self.guess_rate
        if item_hash not in self._last_showings:
            return self._false_alarm_rate
        last_visit, last_position = self._last_showings[item_hash]
        if last_visit == visit and position - last_position - 1 <= _MAX_VIGILANCE_LAG:
            return _VIGILANCE_HIT_RATE
        return self._hit_rates.get(item_hash, 1)

    def _send_until_answered(self, method, path, **options):
        """Retry as the page does. Raise for a refusal."""
        while True:
            try:
                response = self.send(method, path, **options)
                if response.status_code not in _RETRIED_STATUS_CODES:
                    return response.raise_for_status()
            except httpx.TransportError:
                pass
            self.retry_count += 1
            time.sleep(_RETRY_DELAY_S)
