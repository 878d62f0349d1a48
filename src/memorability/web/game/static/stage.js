// Showing one clip or picture at a time. An opaque cover hides each until its first frame is ready.

import {
  raceWithSignal,
  raceWithTimeout,
  sleep,
  sleepUntil,
  waitForAnimationFrame,
} from "./timing.js";

const START_TIMEOUT_MS = 4000;
const MAX_FRAME_INTERVAL_MS = 300; // clips have 15 frames a second or more

export class Stage {
  #element = document.getElementById("stage");
  // One element plays every clip, because iOS grants the permission to play to an element.
  #video = this.#element.querySelector("video");
  #image = this.#element.querySelector("img");
  #cover = this.#element.querySelector(".cover");
  #feedback = this.#element.querySelector(".feedback");
  #progress = this.#element.querySelector("progress");
  #objectUrl = null;
  #isClip = false;

  /** Must be called from a click. In its low power mode, iOS otherwise refuses to play. */
  unlockPlayback() {
    this.#video.play().catch(() => {});
    this.#video.pause();
  }

  /** Starts to decode `blob` behind the cover. */
  loadItem(blob) {
    const previousUrl = this.#objectUrl;
    this.#objectUrl = URL.createObjectURL(blob);
    this.#isClip = blob.type.startsWith("video/");
    this.#video.hidden = !this.#isClip;
    this.#image.hidden = this.#isClip;
    (this.#isClip ? this.#video : this.#image).src = this.#objectUrl;
    URL.revokeObjectURL(previousUrl);
  }

  /** Removes the cover, and resolves to the time at which the first frame was painted. */
  async showItem(signal) {
    const start = this.#isClip
      ? this.#startClip()
      : this.#image.decode().then(waitForAnimationFrame);
    const timeoutError = new Error("The item did not start.");
    await raceWithSignal(raceWithTimeout(start, START_TIMEOUT_MS, timeoutError), signal);

    // This runs in a frame callback. That frame is on the screen when the one after it begins.
    this.#cover.hidden = true;
    await raceWithSignal(sleep(0).then(waitForAnimationFrame), signal);
    return performance.now();
  }

  /** Covers the item at `endMs`, or when its clip ends. Resolves to "ok", "stalled" or "error". */
  async finishItem(endMs, signal) {
    const playback = this.#isClip ? this.#watchClip(endMs) : this.#watchPicture(endMs);
    return raceWithSignal(playback, signal).finally(() => this.hideItem());
  }

  hideItem() {
    this.#cover.hidden = false;
    this.#video.pause();
  }

  showProgress(position, trialCount) {
    this.#progress.max = trialCount;
    this.#progress.value = position;
  }

  showAnswered(isAnswered) {
    this.#element.classList.toggle("answered", isAnswered);
  }

  showFeedback(text, isCorrect = false) {
    this.#feedback.textContent = text;
    this.#feedback.classList.toggle("correct", isCorrect);
  }

  /** Resolves within the first frame callback after playback has been requested. */
  #startClip() {
    return new Promise((resolve, reject) => {
      this.#video.requestVideoFrameCallback(resolve);
      this.#video.play().catch(reject);
    });
  }

  async #watchPicture(endMs) {
    await sleepUntil(endMs);
    return performance.now() - endMs > MAX_FRAME_INTERVAL_MS ? "stalled" : "ok";
  }

  async #watchClip(endMs) {
    const video = this.#video;
    let lastFrameMs = performance.now();
    let hasStalled = false;
    let callbackId;

    const checkInterval = () => {
      hasStalled ||= performance.now() - lastFrameMs > MAX_FRAME_INTERVAL_MS;
      lastFrameMs = performance.now();
    };
    const onFrame = () => {
      checkInterval();
      callbackId = video.requestVideoFrameCallback(onFrame);
    };
    onFrame();

    const clipEnd = new Promise((resolve) => {
      video.onended = video.onerror = resolve;
      if (video.ended) resolve();
    });
    await Promise.race([clipEnd, sleepUntil(endMs)]);
    video.cancelVideoFrameCallback(callbackId);
    checkInterval();
    if (video.error) return "error";
    return hasStalled ? "stalled" : "ok";
  }
}
