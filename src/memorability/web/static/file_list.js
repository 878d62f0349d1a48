// The list of a comparison's files, each with its step, progress bar and buttons.
import { createButton, createElement, updateChildren } from "./dom.js";

const BYTES_PER_KILOBYTE = 2 ** 10;
const BYTES_PER_MEGABYTE = 2 ** 20;

/** Returns whether `file` has failed or was interrupted. `upload` is this tab's, if any. */
export function canRetry(file, upload) {
  if (file.state === "expected") return !upload || Boolean(upload.error);
  return file.state === "failed" || file.state === "refused";
}

/** Renders the server's `files`, with the progress that `getUpload(number)` gives. */
export function renderFileList(files, getUpload) {
  const items = files.map((file) => createItem(file, getUpload(file.number)));
  updateChildren(document.getElementById("files-list"), items);

  const failureCount = files.filter((file) => canRetry(file, getUpload(file.number))).length;
  const retryAllButton = document.querySelector("[data-action=retryAllFiles]");
  retryAllButton.hidden = failureCount < 2;
  retryAllButton.textContent = `Retry all ${failureCount}`;
}

function createItem(file, upload) {
  const hasFailed = canRetry(file, upload);
  const isBusy = !hasFailed && ["expected", "analysing"].includes(file.state);
  const progress = file.state === "expected" ? upload?.progress : file.progress;
  return createElement(
    "li",
    { id: `file-${file.number}`, className: hasFailed ? "failed" : file.state },
    createElement("b", {}, file.name, " ", createElement("small", {}, formatSize(file.byte_count))),
    createElement(
      "span",
      { className: "step" },
      describeStep(file, upload),
      isBusy && createElement("progress", { value: progress, ariaLabel: file.name }),
    ),
    createElement("span", { className: "buttons" }, ...createButtons(file, hasFailed, isBusy)),
  );
}

function formatSize(byteCount) {
  if (byteCount < BYTES_PER_MEGABYTE) return `${Math.ceil(byteCount / BYTES_PER_KILOBYTE)} KB`;
  return `${(byteCount / BYTES_PER_MEGABYTE).toFixed(1)} MB`;
}

function describeStep(file, upload) {
  if (file.state === "removed") return "Removed";
  if (file.state !== "expected") return file.step;
  if (!upload) return "The upload has not finished. To retry, choose the file again.";
  return upload.error ?? (upload.progress ? "Uploading" : "Waiting to upload");
}

function createButtons({ number, state }, hasFailed, isBusy) {
  // The last button stays under the pointer, so a repeated click can only undo.
  if (state === "removed") {
    return [
      createButton("Delete now", "deleteFile", { number }),
      createButton("Undo", "restoreFile", { number }),
    ];
  }
  return [
    hasFailed && createButton("Retry", "retryFile", { number }),
    createButton(isBusy ? "Cancel" : "Remove", "removeFile", { number }),
  ];
}
