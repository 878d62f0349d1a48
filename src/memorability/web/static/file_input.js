// Receiving files from the file chooser, and files or directories that are dropped on the page.
import { createElement } from "./dom.js";

/** Calls `onFiles` with each set of files that the user chooses in `input`, or drops. */
export function initFileInput(input, onFiles) {
  const mediaSuffixes = input.dataset.suffixes.split(" ");
  const isMedia = ({ name }) => mediaSuffixes.some((suffix) => name.toLowerCase().endsWith(suffix));

  input.addEventListener("change", () => {
    onFiles([...input.files]);
    input.value = "";
  });

  async function handleDragEvent(event) {
    event.preventDefault();
    document.body.classList.toggle("dragging", event.type === "dragover");
    if (event.type !== "drop") return;

    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const fileLists = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      if (!entry?.isDirectory) return item.getAsFile();
      return Array.fromAsync(walkDirectory(entry)).then((files) => files.filter(isMedia));
    });
    onFiles((await Promise.all(fileLists)).flat());
  }
  for (const eventType of ["dragover", "dragleave", "drop"]) {
    window.addEventListener(eventType, handleDragEvent);
  }
}

/** Opens the file chooser. The promise stays pending if the user cancels it. */
export function chooseFiles({ multiple }) {
  return new Promise((resolve) => {
    const input = createElement("input", { type: "file", multiple });
    input.onchange = () => resolve([...input.files]);
    input.click();
  });
}

/** Yields the files under `directory` that are not hidden. */
async function* walkDirectory(directory) {
  const reader = directory.createReader();
  while (true) {
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return;
    for (const entry of entries.filter(({ name }) => !name.startsWith("."))) {
      if (entry.isDirectory) yield* walkDirectory(entry);
      else yield new Promise((resolve, reject) => entry.file(resolve, reject));
    }
  }
}
