// The choices for thumbnails, teasers and the sequence, and the previews that are made from them.
import { addClickActions, createElement, setInputValue, updateChildren } from "./dom.js";

// Pairs of a suffix and its label.
const EXPORT_LABELS = JSON.parse(document.getElementById("report").dataset.exportLabels);

/** `sendChange(method, path, json)` sends a request about the current comparison. */
export function initPicks(sendChange) {
  function sendChoices(element, json) {
    sendChange("PATCH", `choices/${element.closest("[data-choices]").dataset.choices}`, json);
  }

  document.addEventListener("input", ({ target: input }) => {
    if (!input.closest("[data-choices]") || !input.checkValidity()) return;
    const value = { checkbox: input.checked, number: input.valueAsNumber }[input.type];
    sendChoices(input, { [input.name]: value ?? input.value });
  });

  addClickActions({
    chooseShot(button) {
      const shot = button.closest("[data-range]");
      const choice = shot.dataset.choice === button.value ? "" : button.value;
      renderShotChoice(shot, choice);
      sendChoices(shot, { shots: { [shot.dataset.range]: choice } });
    },
  });

  document.addEventListener("submit", (event) => {
    const { pick: pickName } = event.target.dataset;
    if (!pickName) return;
    event.preventDefault();
    event.target.querySelector("[role=status]").textContent = "Working…";
    sendChange("PUT", `picks/${pickName}`);
  });

  document.addEventListener("play", pauseOtherVideos, { capture: true }); // it does not bubble
}

/** Applies the server's `state` to the controls and previews that are on the page. */
export function renderPicks(state) {
  for (const container of document.querySelectorAll("[data-choices]")) {
    const choices = state.choices[container.dataset.choices];
    container.hidden = !choices;
    if (!choices) continue;
    for (const input of container.querySelectorAll("[name]")) {
      setInputValue(input, choices[input.name]);
    }
    for (const shot of container.querySelectorAll("[data-range]")) {
      renderShotChoice(shot, choices.shots[shot.dataset.range] ?? "");
    }
  }

  const fileNames = new Map(state.files.map((file) => [file.number, file.name]));
  for (const form of document.querySelectorAll("[data-pick]")) {
    const pick = state.picks[form.dataset.pick] ?? {};
    const status = form.querySelector("[role=status]");
    status.textContent = pick.is_pending ? "Working…" : (pick.error ?? "");
    status.classList.toggle("raises", Boolean(pick.error));

    const output = form.querySelector(".output");
    output.classList.toggle("outdated", Boolean(pick.is_outdated));
    updateChildren(output, pick.result ? createOutput(pick, form.dataset.stem, fileNames) : []);
  }
}

function renderShotChoice(shot, choice) {
  shot.dataset.choice = choice;
  for (const button of shot.querySelectorAll("[data-action]")) {
    button.ariaPressed = button.value === choice;
  }
}

/** Returns a pick's preview and, unless the choices have changed since, links to the same files. */
function createOutput({ result, url, is_outdated: isOutdated }, fileStem, fileNames) {
  function createLink(fileName, label) {
    const download = fileStem ? `${fileStem}-${fileName}` : fileName;
    const properties = { className: "button", href: `${url}/${fileName}`, download };
    return !isOutdated && createElement("a", properties, label);
  }

  const message = isOutdated
    ? "This was made before your last change. Make it again to download it."
    : result.warning;
  const isVideo = result.file_name.endsWith(".mp4");
  return [
    message && createElement("p", { className: "notice" }, message),
    ...(isVideo
      ? createVideoOutput(result, url, createLink, fileNames)
      : createThumbnailOutput(result, url, createLink)),
  ];
}

function createThumbnailOutput(result, url, createLink) {
  const figures = result.items.map((item, index) =>
    createElement(
      "figure",
      {},
      createElement("img", { src: `${url}/${item.file_name}`, alt: `Thumbnail ${index + 1}` }),
      createElement(
        "figcaption",
        { className: "action" },
        createSeekLink(item, formatTime(item.start_s)), // defined in timelines.js
        createLink(item.file_name, "Download"),
      ),
    ),
  );
  return [
    createElement("div", { className: "thumbnails" }, ...figures),
    createElement("p", { className: "action" }, createLink(result.file_name, "Download all")),
  ];
}

function createVideoOutput(result, url, createLink, fileNames) {
  const noun = result.file_name.replace(".mp4", "");
  const clips = result.items.map((item) => {
    const times = `${formatTime(item.start_s)} to ${formatTime(item.end_s)}`;
    const source = noun === "sequence" ? `${fileNames.get(item.number)}, shot` : "Shot";
    return createElement("li", {}, `${source} ${item.shot}: `, createSeekLink(item, times));
  });
  const exportLinks = EXPORT_LABELS
    .filter(([suffix]) => result.export_names.includes(noun + suffix))
    .map(([suffix, label]) => createLink(noun + suffix, label))
    .filter(Boolean);

  const src = `${url}/${result.file_name}`;
  return [
    createElement(
      "div",
      { className: "clips" },
      createElement("video", { src, controls: true, playsInline: true }),
      createElement("ol", {}, ...clips),
    ),
    createElement(
      "p",
      { className: "action" },
      createLink(result.file_name, `Download the ${noun}`),
      exportLinks.length > 0 && "or its cuts, for",
      ...exportLinks,
    ),
  ];
}

function createSeekLink(item, label) {
  const dataset = { video: item.number, seek: item.start_s };
  return createElement("a", { href: "#cuts", dataset }, label);
}

function pauseOtherVideos(event) {
  for (const video of document.querySelectorAll("video")) {
    if (video !== event.target) video.pause();
  }
}
