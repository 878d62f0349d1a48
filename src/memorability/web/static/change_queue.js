// The user's changes, which are sent in order and repeated until the server has stored them.
import { RETRY_INTERVAL_MS, sendRequest, sleep } from "./requests.js";

export class ChangeQueue {
  #lastChange = Promise.resolve();
  #pendingCount = 0;
  #totalCount = 0;
  #onIdle;
  #onError;

  constructor({ onIdle, onError }) {
    this.#onIdle = onIdle;
    this.#onError = onError;
  }

  get hasPendingChanges() {
    return this.#pendingCount > 0;
  }

  /** Returns a function that tells whether a state requested now still reflects every change. */
  createFreshnessCheck() {
    const wasIdle = !this.hasPendingChanges;
    const totalCount = this.#totalCount;
    return () => wasIdle && totalCount === this.#totalCount;
  }

  /** Resolves to the response, or to undefined if the server refused the change. */
  sendChange(method, url, json) {
    this.#pendingCount++;
    this.#totalCount++;
    this.#lastChange = this.#lastChange
      .then(() => sendUntilAnswered(url, { method, json }))
      .catch(this.#onError)
      .finally(() => {
        if (--this.#pendingCount === 0) this.#onIdle();
      });
    return this.#lastChange;
  }
}

async function sendUntilAnswered(url, options) {
  while (true) {
    try {
      return await sendRequest(url, options);
    } catch (error) {
      if (!error.isTemporary) throw error;
    }
    await sleep(RETRY_INTERVAL_MS);
  }
}
