// The home page's list of comparisons.
import { addClickActions, createButton, createElement, updateChildren } from "./dom.js";
import { fetchJson, getComparisonUrl, sendRequest } from "./requests.js";

const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export class ComparisonList {
  #section = document.getElementById("history");
  #searchInput = this.#section.querySelector("input");
  #pageCount = 1;
  #requestCount = 0;

  /** `onUpdate` is called when the list needs to be fetched again. */
  constructor(changeQueue, onUpdate) {
    const setRemoved = ({ dataset }, isRemoved) => {
      const url = `${getComparisonUrl(dataset.key)}/state`;
      changeQueue.sendChange("PATCH", url, { is_removed: isRemoved });
    };
    addClickActions({
      removeListedComparison: (button) => setRemoved(button, true),
      restoreComparison: (button) => setRemoved(button, false),
      deleteComparison({ dataset }) {
        if (!confirm(`Delete “${dataset.title}” and its uploads? This cannot be undone.`)) return;
        changeQueue.sendChange("DELETE", getComparisonUrl(dataset.key));
      },
      showOlder: () => {
        this.#pageCount++;
        onUpdate();
      },
    });
    this.#searchInput.addEventListener("input", () => {
      this.#pageCount = 1;
      onUpdate();
    });
  }

  async render() {
    const requestNumber = ++this.#requestCount;
    const search = this.#searchInput.value;
    await migrateStoredKeys();
    const pages = await Promise.all(
      Array.from({ length: this.#pageCount }, (_, page) =>
        fetchJson(`/v1/comparisons?${new URLSearchParams({ search, page })}`),
      ),
    );
    if (requestNumber !== this.#requestCount) return;

    const items = pages.flatMap((page) => page.comparisons).map(createItem);
    updateChildren(document.getElementById("recent"), items);
    this.#section.hidden = items.length === 0 && !search;
    this.#section.querySelector(".none").hidden = items.length > 0;
    this.#section.querySelector("[data-action=showOlder]").hidden = !pages.at(-1).has_more;
  }
}

function createItem({ key, picture, verdict, is_removed: isRemoved, ...comparison }) {
  const title = comparison.title || comparison.file_names;
  const date = dateFormat.format(1000 * comparison.created_s);
  const buttons = isRemoved
    ? [
        createButton("Delete now", "deleteComparison", { key, title }),
        createButton("Undo", "restoreComparison", { key }),
      ]
    : [createButton("Remove", "removeListedComparison", { key })];

  return createElement(
    "li",
    { id: `comparison-${key}`, className: isRemoved ? "removed" : "" },
    createElement(picture ? "img" : "i", picture ? { src: picture, alt: "" } : {}),
    createElement(
      "div",
      {},
      createElement(isRemoved ? "b" : "a", isRemoved ? {} : { href: `/c/${key}` }, title),
      createElement("p", {}, isRemoved ? "Removed. It will be deleted within an hour." : verdict),
      createElement("small", {}, date, comparison.title && ` · ${comparison.file_names}`),
    ),
    createElement("span", { className: "buttons" }, ...buttons),
  );
}

/** Moves the list that format 1 kept in the browser to the server, which records each visit. */
async function migrateStoredKeys() {
  for (const key of JSON.parse(localStorage.comparisons ?? "[]")) {
    await sendRequest(`${getComparisonUrl(key)}/state?use=false`).catch((error) => {
      if (error.isTemporary) throw error;
    });
  }
  delete localStorage.comparisons;
}
