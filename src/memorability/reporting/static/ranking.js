// Sorting and filtering a report's ranking table.

/** Holds the sort order, so that `render` can apply it again after the table has been updated. */
class RankingTable {
  #sortLabel = null; // the heading of the sorted column, or null for the table's own order
  #isAscending = true;

  constructor() {
    document.addEventListener("input", (event) => {
      if (event.target.matches(".filter")) this.render();
    });
    document.addEventListener("click", (event) => {
      const header = event.target.closest(".ranking th button")?.parentNode;
      if (!header) return;
      this.#sortLabel = header.textContent;
      this.#isAscending = header.ariaSort !== "ascending";
      this.render();
    });
    // After Back, the browser restores the filter's text without an input event.
    window.addEventListener("pageshow", () => setTimeout(() => this.render()));
  }

  render() {
    const table = document.querySelector(".ranking");
    if (!table) return;
    this.#sortRows(table);
    this.#filterRows(table);
  }

  #sortRows(table) {
    const headers = [...table.tHead.rows[0].cells];
    const header = headers.find((cell) => cell.textContent === this.#sortLabel);
    if (!header) return;
    for (const cell of headers) cell.ariaSort = null;
    header.ariaSort = this.#isAscending ? "ascending" : "descending";

    const direction = this.#isAscending ? 1 : -1;
    const collator = new Intl.Collator(undefined, { numeric: true });
    const [body] = table.tBodies;
    const rows = [...body.rows].sort((leftRow, rightRow) => {
      const leftKey = leftRow.cells[header.cellIndex].dataset.sort;
      const rightKey = rightRow.cells[header.cellIndex].dataset.sort;
      // The difference is NaN unless both keys are numbers.
      return direction * (leftKey - rightKey || collator.compare(leftKey, rightKey));
    });
    body.append(...rows);
  }

  #filterRows(table) {
    const text = document.querySelector(".filter")?.value.trim() ?? "";
    const query = normaliseForSearch(text);
    const rows = [...table.tBodies[0].rows];
    for (const row of rows) {
      row.hidden = !normaliseForSearch(row.querySelector(".name").dataset.sort).includes(query);
    }

    // The filter box is not printed, so this line says that rows are missing.
    const matchCount = rows.filter((row) => !row.hidden).length;
    const message = document.querySelector(".match-count");
    message.hidden = !query;
    message.textContent = matchCount
      ? `Showing only ${matchCount} of ${rows.length}, with “${text}” in the name.`
      : "No name matches.";
  }
}

/** Removes diacritics and case from `text`. */
function normaliseForSearch(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}
