// Showing one of the page's screens at a time.

import { sleep } from "./timing.js";

const BUTTON_DELAY_MS = 600; // so that a late tap on the stage does not press the button under it
const DATE_FORMAT = {
  weekday: "long",
  day: "numeric",
  month: "long",
  hour: "numeric",
  minute: "2-digit",
};

/** Shows the section with this id, and writes `fields` as text into its `data-field` elements. */
export function showScreen(id, fields = {}) {
  const screen = document.getElementById(id);
  for (const element of screen.querySelectorAll("[data-field]")) {
    element.textContent = fields[element.dataset.field];
  }
  for (const section of document.querySelectorAll("main > section"))
    section.hidden = section !== screen;
  scrollTo(0, 0);

  const heading = screen.querySelector("h1");
  if (heading) {
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true }); // for screen readers
  }
  return screen;
}

/** Shows a screen, and resolves to the clicked button's value. The buttons wait for `ready`. */
export async function showPrompt(id, fields = {}, ready = null) {
  const followsStage = !document.getElementById("stage").hidden;
  const buttons = [...showScreen(id, fields).querySelectorAll("button")];
  const setDisabled = (isDisabled) => buttons.forEach((button) => (button.disabled = isDisabled));

  setDisabled(true);
  await Promise.all([ready, followsStage && sleep(BUTTON_DELAY_MS)]);
  setDisabled(false);
  const value = await new Promise((resolve) => {
    for (const button of buttons) button.onclick = () => resolve(button.value);
  });
  setDisabled(true);
  return value;
}

export function showFinishedScreen({ completion, return_window: returnWindow }, personalLink) {
  const [opensAt, closesAt] = (returnWindow ?? []).map((timeS) => new Date(1000 * timeS));
  const isWindowClosed = closesAt < new Date();
  const visibilityById = {
    "preview-end": !completion,
    "completion-next": completion?.url,
    "completion-code": completion && !completion.url, // a recruiter with a link has its own code
    "return-window": returnWindow && !isWindowClosed,
    "return-closed": isWindowClosed,
    "completion-link": completion?.url && !completion.form_fields,
    "completion-form": completion?.form_fields,
  };
  for (const [id, isVisible] of Object.entries(visibilityById))
    document.getElementById(id).hidden = !isVisible;

  const linkInput = document.getElementById("personal-link");
  linkInput.value = personalLink;
  linkInput.onfocus = () => linkInput.select();
  if (completion?.url) setCompletionTarget(completion);
  showScreen("finished", {
    code: completion?.code,
    opensAt: opensAt?.toLocaleString("en", DATE_FORMAT),
    closesAt: closesAt?.toLocaleString("en", DATE_FORMAT),
  });
}

function setCompletionTarget({ url, form_fields: formFields }) {
  document.querySelector("#completion-link a").href = url;
  const form = document.getElementById("completion-form");
  form.action = url;
  for (const [name, value] of Object.entries(formFields ?? {})) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
}
