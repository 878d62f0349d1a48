// Requests to the server. A failed one throws an Error whose message can be shown to the user.

export const HTTP_NOT_FOUND = 404;
export const RETRY_INTERVAL_MS = 1500;
const HTTP_ACCEPTED = 202;
const UNAVAILABLE_STATUSES = [502, 503, 504]; // the server is stopping, or a proxy cannot reach it

class RequestError extends Error {
  /** `status` is undefined if there was no response. */
  constructor(status, body) {
    const fallback = status
      ? `The server answered ${status}.`
      : "The server does not answer. Is it still running?";
    super(typeof body?.detail === "string" ? body.detail : fallback);
    this.status = status;
    this.isTemporary = !status || UNAVAILABLE_STATUSES.includes(status);
  }
}

export function getComparisonUrl(key) {
  return `/v1/reports/${key}`;
}

export function sleep(durationMs) {
  return new Promise((resolve) => setTimeout(resolve, durationMs));
}

/** Sends a request, with any `json` as its body. */
export async function sendRequest(url, { json, ...options } = {}) {
  if (json !== undefined) {
    options.body = JSON.stringify(json);
    options.headers = { "Content-Type": "application/json" };
  }

  const response = await fetch(url, options).catch(() => null);
  if (response?.ok) return response;
  throw new RequestError(response?.status, await response?.json().catch(() => null));
}

export async function fetchJson(url, options) {
  const response = await sendRequest(url, options);
  return response.json();
}

/** Posts `file`, and resolves when it is accepted or `signal` aborts the upload. */
export function uploadFile(url, file, { onProgress, signal }) {
  const form = new FormData();
  form.append("file", file);

  return new Promise((resolve, reject) => {
    // fetch cannot report the progress of an upload.
    const request = new XMLHttpRequest();
    request.open("POST", url);
    request.responseType = "json";
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onload = () => {
      if (request.status === HTTP_ACCEPTED) resolve();
      else reject(new RequestError(request.status, request.response));
    };
    request.onerror = () => reject(new Error("The upload was interrupted."));
    request.onabort = resolve;
    signal.onabort = () => request.abort();
    request.send(form);
  });
}
