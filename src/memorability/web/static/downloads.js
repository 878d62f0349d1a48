// The buttons that download a file which the server generates on request, and may refuse.
import { addClickActions, createElement } from "./dom.js";
import { sendRequest } from "./requests.js";

const BLOB_LIFETIME_MS = 60_000;

export function initDownloads() {
  addClickActions({ download: downloadFile });
}

async function downloadFile(button) {
  const status = button.parentNode.querySelector("[role=status]");
  status.textContent = "Working…";
  try {
    const response = await sendRequest(button.dataset.url);
    const blobUrl = URL.createObjectURL(await response.blob());
    createElement("a", { href: blobUrl, download: button.dataset.name }).click();
    setTimeout(() => URL.revokeObjectURL(blobUrl), BLOB_LIFETIME_MS);
    status.textContent = "";
  } catch (error) {
    status.textContent = error.message;
  }
}
