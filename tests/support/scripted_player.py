"""A scripted participant in Chromium, who recognises an item by its pixels."""

import time
from typing import NamedTuple

PHONE = {"viewport": {"width": 390, "height": 664}, "is_mobile": True, "has_touch": True}

# It queues an event for each item that appears, and for each screen that waits for a click.
_OBSERVER_SCRIPT = """
const getEpochMs = (timeMs) => performance.timeOrigin + timeMs;
const events = [];
let notify = () => {};
const emit = (event) => { events.push(event); notify(); };
window.takeEvent = async () => {
  if (!events.length) await new Promise((resolve) => (notify = resolve));
  return events.shift();
};
for (const type of ["keydown", "pointerdown"]) {
  addEventListener(type, (event) => (window.lastPressMs = getEpochMs(event.timeStamp)));
}

function readFingerprint() {
  const context = new OffscreenCanvas(10, 3).getContext("2d");
  context.drawImage(document.querySelector("#stage :is(video, img):not([hidden])"), 0, 0, 10, 3);
  return context.getImageData(0, 0, 10, 3).data.map((level) => level >> 7).join("");
}

let onsetMs = null;
let wasCovered = true;
let lastScreen = null;
new MutationObserver((mutations) => {
  const isCovered = !document.querySelector(".cover")?.hidden;
  if (wasCovered && !isCovered) onsetMs = getEpochMs(performance.now());
  wasCovered = isCovered;

  // The progress bar moves a frame after the item appears.
  if (onsetMs && !isCovered && mutations.some((mutation) => mutation.attributeName === "value")) {
    const position = document.querySelector("progress").value - 1;
    emit({ screen: "stage", onsetMs, position, fingerprint: readFingerprint() });
    onsetMs = null;
  }

  const screen = document.querySelector("main > section:not([hidden])")?.id;
  if (screen !== lastScreen && !["stage", "loading", undefined].includes(screen)) emit({ screen });
  lastScreen = screen;
}).observe(document, { subtree: true, attributeFilter: ["hidden", "value"] });
"""
_FINAL_SCREENS = ("finished", "stopped", "declined", "recruiter_preview")


class Press(NamedTuple):
    """The times are from the item's onset, as this script observed it."""

    position: int
    onset_ms: float  # since 1970
    scripted_ms: float
    dispatched_ms: float  # when the browser received the input


class ScriptedPlayer:
    """Clicks through every screen, and presses for each item that it has seen.

    Attributes:
        screens: The screens that it has met, in order, without the stage.
        presses: Those of the game, without the practice round.
        shown_positions: The trials of the game that it saw.
    """

    def __init__(self, page, *, uses_touch=False, get_delay_ms=lambda position: 50):
        self.page = page
        self.screens = []
        self.presses = []
        self.shown_positions = []
        self._uses_touch = uses_touch
        self._get_delay_ms = get_delay_ms
        self._fingerprints = set()
        self._is_practice = False
        page.add_init_script(_OBSERVER_SCRIPT)

    def play(self, *, until_position=None, until_screen=None, on_screen=lambda screen: None):
        """Return at a final screen, at `until_screen`, or while `until_position` is showing."""
        while True:
            event = self.page.evaluate("takeEvent()")
            screen = event["screen"]
            if screen == "stage":
                self._answer_item(event)
                if not self._is_practice and event["position"] == until_position:
                    return screen
                continue

            self.screens.append(screen)
            on_screen(screen)
            if screen == "instructions" or (self._is_practice and screen in ("ready", "resume")):
                self._is_practice = screen == "instructions"
                self._fingerprints.clear()
            if screen in (*_FINAL_SCREENS, until_screen):
                return screen
            if screen != "saving":
                self.click_button()

    def click_button(self):
        button = self.page.locator("main > section:visible button").first
        button.tap() if self._uses_touch else button.click()

    def _answer_item(self, event):
        is_repeat = event["fingerprint"] in self._fingerprints
        self._fingerprints.add(event["fingerprint"])
        if not self._is_practice:
            self.shown_positions.append(event["position"])
        if not is_repeat:
            return

        onset_ms = event["onsetMs"]
        delay_ms = self._get_delay_ms(event["position"])
        time.sleep(max(0, (onset_ms + delay_ms) / 1000 - time.time()))
        if self._uses_touch:
            self.page.touchscreen.tap(100, 300)
        else:
            self.page.keyboard.press("Space")
        if not self._is_practice:
            dispatched_ms = self.page.evaluate("lastPressMs") - onset_ms
            self.presses.append(Press(event["position"], onset_ms, delay_ms, dispatched_ms))
