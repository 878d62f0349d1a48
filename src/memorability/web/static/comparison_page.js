// One comparison's page. It renders the server's state, and sends each change back.
import { addClickActions, setInputValue, updateChildren } from "./dom.js";
import { initDownloads } from "./downloads.js";
import { chooseFiles } from "./file_input.js";
import { canRetry, renderFileList } from "./file_list.js";
import { initPicks, renderPicks } from "./picks.js";
import { fetchJson, getComparisonUrl, sendRequest } from "./requests.js";
import { VideoPlayer } from "./video_player.js";

export class ComparisonPage {
  #changeQueue;
  #uploadQueue;
  #titleInput = document.getElementById("title");
  #reportElement = document.getElementById("report");
  #rankingTable = new RankingTable(); // defined in ranking.js
  #viewer = createTimelineViewer(new VideoPlayer()); // defined in timeline_controls.js
  #key = null;
  #state = null;
  #revision = null; // of the report on the page

  constructor(changeQueue, uploadQueue) {
    this.#changeQueue = changeQueue;
    this.#uploadQueue = uploadQueue;
    initDownloads();
    initPicks((method, path, json) => this.#sendChange(method, path, json));

    this.#titleInput.addEventListener("input", () => {
      this.#sendChange("PATCH", "state", { title: this.#titleInput.value });
    });
    addClickActions({
      removeFile: ({ dataset }) => this.#setFileRemoved(dataset.number, true),
      restoreFile: ({ dataset }) => this.#setFileRemoved(dataset.number, false),
      deleteFile: ({ dataset }) => this.#sendChange("DELETE", `files/${dataset.number}`),
      retryFile: ({ dataset }) => this.#retryFiles(({ number }) => `${number}` === dataset.number),
      retryAllFiles: () => this.#retryFiles(() => true),
    });
  }

  get title() {
    return this.#state?.title || this.#state?.default_title;
  }

  /** Whether the server is working, so that its state will change soon. */
  get isBusy() {
    const { files = [], picks = {} } = this.#state ?? {};
    const isAnalysing = files.some((file) => file.state === "analysing");
    return isAnalysing || Object.values(picks).some((pick) => pick.is_pending);
  }

  /** Empties the page, unless it already shows the comparison `key`. */
  selectComparison(key) {
    if (key === this.#key) return;
    this.#key = key;
    this.#state = this.#revision = null;
    this.#titleInput.value = this.#titleInput.placeholder = "";
    this.#reportElement.replaceChildren();
    this.#viewer.render();
    this.renderFiles();
    renderPicks({ files: [], choices: {}, picks: {} });
  }

  /** Fetches the state and, if that has changed, the report. A stale response is dropped. */
  async refresh() {
    const key = this.#key;
    const isFresh = this.#changeQueue.createFreshnessCheck();
    const state = await fetchJson(`${getComparisonUrl(key)}/state`);
    const hasNewReport = state.revision !== this.#revision;
    const response = hasNewReport && (await sendRequest(`${getComparisonUrl(key)}/body`));
    const html = response && (await response.text());
    if (key !== this.#key || !isFresh()) return;

    const isFirstRender = !this.#state;
    this.#state = state;
    if (hasNewReport) this.#updateReport(html, state.revision);
    this.renderFiles();
    renderPicks(state);
    if (isFirstRender) {
      document.getElementById("sequence").open = Boolean(state.picks.sequence?.result);
    }

    setInputValue(this.#titleInput, state.title);
    this.#titleInput.placeholder = state.default_title;
    document.getElementById("printed-title").textContent = state.title;
    document.title = `${this.title} · Memorability`;
  }

  renderFiles() {
    renderFileList(this.#state?.files ?? [], (number) => this.#getUpload(number));
  }

  /** Tells the server to expect `files`, and queues their uploads. Returns their numbers. */
  async addFiles(files) {
    const key = this.#key;
    const json = files.map((file) => ({ name: file.name, byte_count: file.size }));
    const response = await this.#sendChange("PATCH", "expected-files", json);
    const slots = (await response?.json()) ?? [];
    for (const [index, { number, is_accepted: isAccepted }] of slots.entries()) {
      if (isAccepted) this.#uploadQueue.addFile(key, number, files[index]);
    }
    this.renderFiles();
    return slots.map((slot) => slot.number);
  }

  #updateReport(html, revision) {
    const { activeElement } = document;
    const template = document.createElement("template");
    template.innerHTML = html; // escaped by the server
    updateChildren(this.#reportElement, template.content.childNodes);
    this.#revision = revision;
    this.#rankingTable.render();
    this.#viewer.render();
    activeElement.focus({ preventScroll: true }); // some browsers blur an element that moves
  }

  #getUpload(number) {
    return this.#uploadQueue.getUpload(this.#key, number);
  }

  #sendChange(method, path, json) {
    return this.#changeQueue.sendChange(method, `${getComparisonUrl(this.#key)}/${path}`, json);
  }

  #setFileRemoved(number, isRemoved) {
    if (isRemoved) this.#uploadQueue.cancelUpload(this.#key, number);
    this.#sendChange("PATCH", `files/${number}/state`, { is_removed: isRemoved });
  }

  /** Repeats the analysis or the upload of each failed file that `isSelected` accepts. */
  async #retryFiles(isSelected) {
    const unavailableNumbers = []; // of the files that this tab does not hold, as after a reload
    for (const file of this.#state.files.filter(isSelected)) {
      const upload = this.#getUpload(file.number);
      if (!canRetry(file, upload)) continue;
      if (file.state === "failed") this.#sendChange("PUT", `files/${file.number}/analysis`);
      else if (upload) this.addFiles([upload.file]);
      else unavailableNumbers.push(file.number);
    }
    if (unavailableNumbers.length === 0) return;

    const files = await chooseFiles({ multiple: unavailableNumbers.length > 1 });
    const numbers = await this.addFiles(files);
    const isReplaced = unavailableNumbers.length === 1 && numbers[0] > unavailableNumbers[0];
    if (isReplaced) this.#sendChange("DELETE", `files/${unavailableNumbers[0]}`);
  }
}
