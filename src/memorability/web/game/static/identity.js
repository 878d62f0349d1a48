// The secret token that identifies a participant's browser, and the storage that holds it.

import { GameError } from "./api.js";

const TOKEN_BYTES = 16;

export class StorageError extends GameError {}

export class Identity {
  #keyPrefix;
  #previewValues = null; // a preview stores nothing in the browser either

  constructor(studyKey) {
    this.#keyPrefix = `memorability/${studyKey}/`;
    const previewKey = new URLSearchParams(location.search).get("preview");
    const personalToken = new URLSearchParams(location.hash.slice(1)).get("token");

    this.isPreview = previewKey !== null;
    this.hasPersonalLink = personalToken !== null;
    if (this.isPreview) this.#previewValues = new Map();
    else checkStorage();
    this.token = encodeURIComponent(
      previewKey ?? personalToken ?? this.readValue("token") ?? createToken(),
    );
  }

  /** Stores the token, unless another tab has stored one. Returns whether it is this tab's. */
  saveToken() {
    if (this.readValue("token") === null) this.writeValue("token", this.token);
    return this.readValue("token") === this.token;
  }

  get personalLink() {
    return `${location.origin}${location.pathname}#token=${this.token}`;
  }

  readValue(name) {
    if (this.#previewValues) return this.#previewValues.get(name) ?? null;
    return JSON.parse(localStorage.getItem(this.#keyPrefix + name));
  }

  writeValue(name, value) {
    if (this.#previewValues) this.#previewValues.set(name, value);
    else localStorage.setItem(this.#keyPrefix + name, JSON.stringify(value));
  }
}

function createToken() {
  const bytes = crypto.getRandomValues(new Uint8Array(TOKEN_BYTES));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function checkStorage() {
  try {
    localStorage.setItem("memorability/check", "");
    localStorage.removeItem("memorability/check");
  } catch {
    throw new StorageError(
      "This browser blocks site data, which the game needs. Allow it for this site.",
    );
  }
}
