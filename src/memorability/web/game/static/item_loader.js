// Loading a few items ahead, whole and into memory. A browser evicts large preloads from its cache.

const LOOKAHEAD_COUNT = 4;

export class ItemLoader {
  #fetchItem;
  #itemCount;
  #blobPromises = new Map();
  #lastRequest = Promise.resolve();

  /** `fetchItem(position)` resolves to a Blob. */
  constructor(fetchItem, itemCount) {
    this.#fetchItem = fetchItem;
    this.#itemCount = itemCount;
  }

  /** Resolves to the Blob of one trial. It releases earlier ones, and requests the next. */
  getItem(position) {
    for (const loadedPosition of this.#blobPromises.keys()) {
      if (loadedPosition < position) this.#blobPromises.delete(loadedPosition);
    }

    const endPosition = Math.min(position + 1 + LOOKAHEAD_COUNT, this.#itemCount);
    for (let nextPosition = position; nextPosition < endPosition; nextPosition++) {
      if (this.#blobPromises.has(nextPosition)) continue;
      this.#lastRequest = this.#lastRequest.then(() => this.#fetchItem(nextPosition));
      this.#lastRequest.catch(() => {}); // a refusal is reported when its trial is reached
      this.#blobPromises.set(nextPosition, this.#lastRequest);
    }
    return this.#blobPromises.get(position);
  }
}
