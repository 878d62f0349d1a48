// Running consecutive trials: their timing, the participant's answers, and the reasons to pause.

import { raceWithSignal, raceWithTimeout, sleepUntil } from "./timing.js";

const MAX_LEAD_IN_MS = 1500;
const MAX_LOADING_DELAY_MS = 2000; // after a longer wait, the participant may have looked away
const MAX_CONSECUTIVE_ERRORS = 2;
const MAX_RESPONSE_TIME_MS = 60_000;

/** Ends a run. `reason` is "hidden", "connection" or "playback". */
class Pause {
  constructor(reason) {
    this.reason = reason;
  }
}

/**
 * One call of `TrialRun.play` shows the trials from `start` up to `end`, unless it must pause.
 *
 * `observer.onChange(response)` gets what is known of a trial so far, from when it appears.
 * `observer.onFinish(response)` gets its final response. That is when the next item appears,
 * because a press in the gap answers the item before it.
 */
export class TrialRun {
  #stage;
  #timing;
  #loader;
  #observer;
  #controller = new AbortController();
  #signal = this.#controller.signal;
  #nextPosition;
  #trial = null; // the response, onset and end of the trial that takes presses

  constructor(stage, timing, loader, observer) {
    this.#stage = stage;
    this.#timing = timing;
    this.#loader = loader;
    this.#observer = observer;
  }

  /** Resolves to the first position that was not shown, and to the reason for any pause. */
  async play(start, end) {
    this.#nextPosition = start;
    this.#addListeners();
    try {
      await this.#playTrials(end);
      return { nextPosition: end };
    } catch (error) {
      if (!(error instanceof Pause)) throw error;
      return { nextPosition: this.#nextPosition, pauseReason: error.reason };
    } finally {
      this.#controller.abort();
      this.#stage.hideItem();
      this.#finishTrial();
    }
  }

  async #playTrials(end) {
    const { itemMs, trialMs } = this.#timing;
    let nextOnsetMs = performance.now() + Math.min(trialMs, MAX_LEAD_IN_MS);
    let errorCount = 0;

    while (this.#nextPosition < end) {
      const timeoutMs = nextOnsetMs + MAX_LOADING_DELAY_MS - performance.now();
      const blob = raceWithTimeout(
        this.#loader.getItem(this.#nextPosition),
        timeoutMs,
        new Pause("connection"),
      );
      this.#stage.loadItem(await raceWithSignal(blob, this.#signal));
      await raceWithSignal(sleepUntil(nextOnsetMs), this.#signal);

      const trial = await this.#startTrial();
      nextOnsetMs = trial.onsetMs + trialMs;
      if (trial.response.playback !== "error") {
        trial.playback = await this.#stage.finishItem(trial.onsetMs + itemMs, this.#signal);
      }

      errorCount = trial.playback === "error" ? errorCount + 1 : 0;
      if (errorCount === MAX_CONSECUTIVE_ERRORS) throw new Pause("playback");
    }
    await raceWithSignal(sleepUntil(nextOnsetMs), this.#signal);
  }

  /** Shows the next item, and finishes the trial before it. A failure to show it is its result. */
  async #startTrial() {
    let playback = null;
    let onsetMs;
    try {
      onsetMs = await this.#stage.showItem(this.#signal);
    } catch (error) {
      // The item has not been seen, so after a pause the same trial is played.
      if (error instanceof Pause) throw error;
      if (error.name === "NotAllowedError") throw new Pause("playback");
      this.#stage.hideItem();
      playback = "error";
      onsetMs = performance.now();
    }

    this.#finishTrial();
    // If the browser crashes now, the item must not be shown again, nor count as a miss.
    const response = {
      position: this.#nextPosition++,
      playback: playback ?? "interrupted",
      shown_at: Date.now() / 1000,
    };
    this.#trial = { response, onsetMs, playback };
    this.#observer.onChange(response);
    return this.#trial;
  }

  #finishTrial() {
    const trial = this.#trial;
    if (!trial) return;
    this.#trial = null;
    this.#stage.showAnswered(false);
    const playback = trial.isHidden ? "hidden" : (trial.playback ?? "interrupted");
    this.#observer.onFinish({ ...trial.response, playback });
  }

  #addListeners() {
    const options = { signal: this.#signal };
    const onKeyDown = (event) => {
      if (event.code !== "Space" && event.key !== " ") return;
      event.preventDefault();
      if (!event.repeat) this.#recordPress(event, "key");
    };
    const onPointerDown = (event) => {
      if (event.button === 0) this.#recordPress(event, "pointer");
    };
    addEventListener("keydown", onKeyDown, options);
    addEventListener("pointerdown", onPointerDown, options);
    addEventListener("contextmenu", (event) => event.preventDefault(), options);

    // Without the focus, the page would get no key presses.
    addEventListener("blur", () => this.#pauseHidden(), options);
    document.addEventListener("visibilitychange", () => this.#pauseHidden(), options);
    if (document.hidden) this.#pauseHidden();
  }

  #recordPress(event, input) {
    const trial = this.#trial;
    if (!trial || trial.response.input || event.timeStamp < trial.onsetMs) return;
    const responseTimeMs = Math.min(event.timeStamp - trial.onsetMs, MAX_RESPONSE_TIME_MS);
    trial.response = { ...trial.response, response_time_ms: Math.round(responseTimeMs), input };
    this.#stage.showAnswered(true);
    this.#observer.onChange(trial.response);
  }

  #pauseHidden() {
    const trial = this.#trial;
    if (trial && performance.now() < trial.onsetMs + this.#timing.trialMs) trial.isHidden = true;
    this.#controller.abort(new Pause("hidden"));
  }
}
