// The responses that the server has not acknowledged. They are stored, so that a reload keeps them.

const MAX_BATCH_SIZE = 100;

export class ResponseQueue {
  #api;
  #identity;
  #visit;
  #storageName;
  #openPosition = null; // the trial in progress, whose response may still change
  #lastFlush = Promise.resolve();
  #lastState = null;

  constructor(api, identity, visit) {
    this.#api = api;
    this.#identity = identity;
    this.#visit = visit;
    this.#storageName = `${identity.token}/visit-${visit}`;
  }

  /** Stores what to report if the page is closed now. */
  saveOpenResponse(response) {
    this.#openPosition = response.position;
    this.#updateStored((responses) => [
      ...responses.filter((other) => other.position !== response.position),
      response,
    ]);
  }

  saveFinalResponse(response) {
    this.saveOpenResponse(response);
    this.#openPosition = null;
  }

  /** Sends every final response. Resolves to the server's last state, or null if none was sent. */
  flush() {
    const flush = this.#lastFlush.then(() => this.#sendBatches());
    this.#lastFlush = flush.catch(() => {});
    return flush;
  }

  async #sendBatches() {
    for (;;) {
      const batch = this.#readStored()
        .filter((response) => response.position !== this.#openPosition)
        .slice(0, MAX_BATCH_SIZE);
      if (!batch.length) return this.#lastState;

      this.#lastState = await this.#api.saveResponses(this.#visit, batch);
      const savedPositions = new Set(batch.map((response) => response.position));
      this.#updateStored((responses) =>
        responses.filter((response) => !savedPositions.has(response.position)),
      );
    }
  }

  #readStored() {
    return this.#identity.readValue(this.#storageName) ?? [];
  }

  #updateStored(update) {
    this.#identity.writeValue(this.#storageName, update(this.#readStored()));
  }
}
