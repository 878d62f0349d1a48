// Requests to the game's server. Each is idempotent, and is sent again until it gets an answer.

import { sleep } from "./timing.js";

const API_TIMEOUT_MS = 15_000;
const MEDIA_TIMEOUT_MS = 90_000;
const FIRST_RETRY_DELAY_MS = 250;
const MAX_RETRY_DELAY_MS = 3000;

/** An error whose message is for the participant. */
export class GameError extends Error {}

export class GameApi {
  #token;

  constructor(token) {
    this.#token = token;
  }

  getState() {
    return this.#sendJson("GET", `api/visit${location.search}`);
  }

  startVisit() {
    return this.#sendJson("POST", `api/visit${location.search}`);
  }

  saveResponses(visit, responses) {
    return this.#sendJson("POST", `api/visits/${visit}/responses`, JSON.stringify(responses));
  }

  getTrialItem(visit, position) {
    return this.#getMedia(`api/visits/${visit}/trials/${position}`);
  }

  getPracticeItem(index) {
    return this.#getMedia(`api/practice/${index}`);
  }

  #sendJson(method, url, body) {
    return this.#send(url, { method, body }, API_TIMEOUT_MS, (response) => response.json());
  }

  #getMedia(url) {
    return this.#send(url, {}, MEDIA_TIMEOUT_MS, (response) => response.blob());
  }

  async #send(url, options, timeoutMs, readBody) {
    const headers = { Authorization: `Bearer ${this.#token}`, "Content-Type": "application/json" };
    for (
      let delayMs = FIRST_RETRY_DELAY_MS;
      ;
      delayMs = Math.min(2 * delayMs, MAX_RETRY_DELAY_MS)
    ) {
      try {
        const response = await fetch(url, {
          ...options,
          headers,
          signal: AbortSignal.timeout(timeoutMs),
        });
        if (response.ok) return await readBody(response);
        // A proxy's own error page is not JSON, and so is retried too.
        if (isRefusal(response.status)) throw new GameError((await response.json()).detail);
      } catch (error) {
        if (error instanceof GameError) throw error;
      }
      await sleep(delayMs * (0.5 + Math.random())); // so that players do not all retry together
    }
  }
}

function isRefusal(status) {
  return status < 500 && status !== 408 && status !== 429;
}
