// The page's entry point. It shows the comparison that the URL names, or else the list, and polls.
import { ChangeQueue } from "./change_queue.js";
import { ComparisonList } from "./comparison_list.js";
import { ComparisonPage } from "./comparison_page.js";
import { addClickActions, createButton } from "./dom.js";
import { initFileInput } from "./file_input.js";
import { HTTP_NOT_FOUND, RETRY_INTERVAL_MS, fetchJson, getComparisonUrl } from "./requests.js";
import { UploadQueue } from "./upload_queue.js";

const ACTIVE_POLL_INTERVAL_MS = 400;
const IDLE_POLL_INTERVAL_MS = 3000; // another tab may change a finished comparison
const LIST_POLL_INTERVAL_MS = 30_000;

const connectionElement = document.getElementById("status");
const messageElement = document.getElementById("message");
const changeQueue = new ChangeQueue({ onIdle: requestPoll, onError: showError });
const uploadQueue = new UploadQueue({
  onProgress: () => comparisonPage.renderFiles(),
  onFinish: requestPoll,
});
const comparisonPage = new ComparisonPage(changeQueue, uploadQueue);
const comparisonList = new ComparisonList(changeQueue, requestPoll);
let lastPoll = Promise.resolve();
let queuedPoll = null;
let pollTimer;

function getCurrentKey() {
  return location.pathname.match(/^\/c\/(?<key>[\w-]+)$/)?.groups.key;
}

function showError(error) {
  messageElement.textContent = error.message;
}

function renderLocation() {
  const key = getCurrentKey();
  document.body.classList.toggle("comparison", Boolean(key));
  document.title = "Memorability";
  messageElement.replaceChildren();
  comparisonPage.selectComparison(key);
  requestPoll();
}

function openHomePage() {
  history.replaceState(null, "", "/");
  renderLocation();
}

/** Polls once any current poll has ended, so that responses are rendered in order. */
function requestPoll() {
  queuedPoll ??= lastPoll.then(() => {
    queuedPoll = null;
    return pollServer();
  });
  lastPoll = queuedPoll;
  return queuedPoll;
}

async function pollServer() {
  const key = getCurrentKey();
  clearTimeout(pollTimer);
  let intervalMs = LIST_POLL_INTERVAL_MS;
  try {
    await (key ? comparisonPage.refresh() : comparisonList.render());
    connectionElement.textContent = "";
    if (key) intervalMs = comparisonPage.isBusy ? ACTIVE_POLL_INTERVAL_MS : IDLE_POLL_INTERVAL_MS;
  } catch (error) {
    intervalMs = RETRY_INTERVAL_MS;
    if (error.status !== HTTP_NOT_FOUND) {
      connectionElement.textContent = `${error.message} Trying again…`;
    } else if (key === getCurrentKey()) {
      openHomePage();
      showError(error);
    }
  }
  pollTimer = setTimeout(requestPoll, intervalMs);
}

/** Adds `files` to the current comparison, which is created first if there is none. */
async function addFiles(files) {
  if (files.length === 0) throw new Error("There was no video or image to add.");
  if (!getCurrentKey()) {
    const { key } = await fetchJson("/v1/comparisons", { method: "POST" });
    history.pushState(null, "", `/c/${key}`);
    renderLocation();
  }
  messageElement.replaceChildren();
  await comparisonPage.addFiles(files);
}

function removeComparison() {
  const key = getCurrentKey();
  const { title } = comparisonPage;
  changeQueue.sendChange("PATCH", `${getComparisonUrl(key)}/state`, { is_removed: true });
  openHomePage();
  const undoButton = createButton("Undo", "restoreComparison", { key });
  messageElement.replaceChildren(`Removed “${title}”. `, undoButton);
}

initFileInput(document.getElementById("files"), (files) => addFiles(files).catch(showError));
addClickActions({ removeComparison, restoreComparison: () => messageElement.replaceChildren() });
window.addEventListener("beforeunload", (event) => {
  if (uploadQueue.hasPendingUploads || changeQueue.hasPendingChanges) event.preventDefault();
});
window.addEventListener("popstate", renderLocation);
window.addEventListener("pageshow", (event) => {
  if (event.persisted) renderLocation(); // restored from the back-forward cache
});
renderLocation();
