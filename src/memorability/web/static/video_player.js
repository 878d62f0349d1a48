// The player beside the timelines. It plays an upload or, if the browser cannot, its preview.
import { RETRY_INTERVAL_MS, fetchJson, sendRequest, sleep } from "./requests.js";

const SEEK_OFFSET_S = 0.001; // keeps a rounded time inside the frame that starts at it

/** Dispatches "progress", with the time as its `detail`, as it plays or is scrubbed. */
export class VideoPlayer extends EventTarget {
  #video = null;
  #filesUrl = null;
  #playback = null; // a promise of the server's `Playback`
  #originS = 0;
  #timeS = 0;
  #isLoaded = false;

  get isPlaying() {
    return this.#isLoaded && !this.#video.paused;
  }

  /** Shows `timeS` of the upload whose files are under `filesUrl`. */
  seek(filesUrl, timeS) {
    this.#timeS = timeS;
    const video = document.querySelector(".viewer video");
    if (video !== this.#video) this.#attachVideo(video);
    if (filesUrl !== this.#filesUrl) this.#loadFile(filesUrl);
    else if (this.#isLoaded) this.#applyTime();
  }

  async getFrameTimes() {
    return (await this.#playback)?.frame_times_s ?? [];
  }

  pause() {
    this.#video.pause();
  }

  togglePlayback() {
    if (this.#video.paused) this.#video.play().catch(() => {}); // a later pause or load rejects it
    else this.pause();
  }

  #attachVideo(video) {
    this.#video = video;
    this.#filesUrl = null;
    video.onplay = () => this.#followPlayback();
    video.onseeked = () => this.#reportTime();
    video.onerror = () => this.#recoverFromError(video.error.code);
    video.onloadedmetadata = () => {
      if (!video.videoWidth) return this.#recoverFromError(MediaError.MEDIA_ERR_DECODE);
      this.#isLoaded = true;
      this.#showStatus("");
      this.#applyTime();
    };
  }

  async #loadFile(filesUrl) {
    this.#filesUrl = filesUrl;
    this.#isLoaded = false;
    this.#video.removeAttribute("src");
    this.#video.load();

    const request = this.#fetchPlayback(filesUrl);
    this.#playback = request;
    const playback = await request;
    if (request !== this.#playback || !playback) return;
    if (playback.needs_preview) this.#loadPreview();
    else this.#loadSource("original", playback.origin_s);
  }

  /** Waits for the server, if it is unreachable. Resolves to null if the file cannot be played. */
  async #fetchPlayback(filesUrl) {
    while (filesUrl === this.#filesUrl) {
      try {
        return await fetchJson(`${filesUrl}/playback.json`);
      } catch (error) {
        if (filesUrl === this.#filesUrl) this.#showStatus(error.message);
        if (!error.isTemporary) break;
      }
      await sleep(RETRY_INTERVAL_MS);
    }
    return null;
  }

  #loadPreview() {
    this.#showStatus("This browser cannot play the original. Making a preview…");
    this.#loadSource("preview.mp4", 0);
  }

  #loadSource(fileName, originS) {
    this.#originS = originS;
    this.#video.src = `${this.#filesUrl}/${fileName}`;
  }

  /** Loads the file again if the connection failed, and otherwise falls back to the preview. */
  async #recoverFromError(code) {
    const { src } = this.#video;
    this.#isLoaded = false;
    const isServerUnreachable = await sendRequest("/health").then(
      () => false,
      (error) => error.isTemporary,
    );
    const hasConnectionFailed = isServerUnreachable || code === MediaError.MEDIA_ERR_NETWORK;
    if (hasConnectionFailed) await sleep(RETRY_INTERVAL_MS);
    if (src !== this.#video.src) return;

    if (hasConnectionFailed) this.#loadFile(this.#filesUrl);
    else if (src.endsWith("original")) this.#loadPreview();
    else {
      this.#showStatus("The video could not be loaded. Click its timeline to try again.");
      this.#filesUrl = null;
    }
  }

  #applyTime() {
    this.#video.currentTime = this.#originS + this.#timeS + SEEK_OFFSET_S;
  }

  #reportTime() {
    if (!this.#isLoaded || this.#video.seeking) return;
    this.#timeS = Math.max(0, this.#video.currentTime - this.#originS);
    this.dispatchEvent(new CustomEvent("progress", { detail: this.#timeS }));
  }

  #followPlayback() {
    this.#reportTime();
    if (!this.#video.paused) requestAnimationFrame(() => this.#followPlayback());
  }

  #showStatus(text) {
    this.#video.parentNode.querySelector("[role=status]").textContent = text;
  }
}
