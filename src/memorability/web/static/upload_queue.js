// This tab's uploads of the files that the server expects. They are sent one at a time.
import { getComparisonUrl, uploadFile } from "./requests.js";

export class UploadQueue {
  #uploads = new Map(); // by URL
  #lastUpload = Promise.resolve();
  #onProgress;
  #onFinish;

  /** `onFinish` is awaited after each upload that the server accepts. */
  constructor({ onProgress, onFinish }) {
    this.#onProgress = onProgress;
    this.#onFinish = onFinish;
  }

  get hasPendingUploads() {
    return this.#uploads.values().some((upload) => !upload.error);
  }

  /** Returns the `file`, `progress` and any `error` of a waiting, active or failed upload. */
  getUpload(key, number) {
    return this.#uploads.get(getUploadUrl(key, number));
  }

  addFile(key, number, file) {
    const url = getUploadUrl(key, number);
    if (this.#uploads.has(url) && !this.#uploads.get(url).error) return;

    const upload = { file, progress: 0, error: null, controller: new AbortController() };
    this.#uploads.set(url, upload);
    this.#lastUpload = this.#lastUpload.then(() => this.#sendFile(url, upload));
  }

  cancelUpload(key, number) {
    const upload = this.getUpload(key, number);
    if (!upload) return;
    upload.error = "The upload was cancelled.";
    upload.controller.abort();
  }

  async #sendFile(url, upload) {
    const { signal } = upload.controller;
    if (signal.aborted) return;

    const onProgress = (progress) => {
      upload.progress = progress;
      this.#onProgress();
    };
    try {
      await uploadFile(url, upload.file, { onProgress, signal });
      if (signal.aborted) return;
      await this.#onFinish();
      this.#uploads.delete(url);
    } catch (error) {
      upload.error = error.message;
      this.#onProgress();
    }
  }
}

function getUploadUrl(key, number) {
  return `${getComparisonUrl(key)}/expected-files/${number}`;
}
