// A report's timelines, and the viewer that shows their current time.

const TICK_INTERVAL_COUNT = 4; // without zoom
const TIME_TOLERANCE_S = 0.002; // covers the rounding of a record's times
const END_MARGIN_S = 0.01;

/** Formats `timeS` as m:ss.s or h:mm:ss.s, like `format_time` in Python. */
function formatTime(timeS) {
  const totalTenths = Math.round(10 * timeS);
  const totalMinutes = Math.floor(totalTenths / 600);
  const hours = Math.floor(totalMinutes / 60);
  const minutes = totalMinutes % 60;
  const seconds = ((totalTenths % 600) / 10).toFixed(1).padStart(4, "0");
  if (!hours) return `${minutes}:${seconds}`;
  return `${hours}:${String(minutes).padStart(2, "0")}:${seconds}`;
}

function getDurationS(track) {
  return Number(track.ariaValueMax);
}

function listStartTimes(track, selector) {
  return [...track.querySelectorAll(selector)].map((element) => Number(element.dataset.start));
}

/**
 * Shows the current time of the track that was used last: in a player on the server's page, and as
 * a preview image in a saved report. It holds no element, so the report may be updated under it.
 */
class TimelineViewer {
  #player;
  #trackId = null;
  #timeS = 0;

  /** `player` is a `VideoPlayer`, or undefined in a saved report. */
  constructor(player) {
    this.#player = player;
    player?.addEventListener("progress", (event) => {
      this.#timeS = event.detail;
      this.#renderPosition();
    });
  }

  get track() {
    return document.getElementById(this.#trackId);
  }

  /** Applies the zoom and the current time. If the current track is gone, selects the first. */
  render() {
    const firstTrack = document.querySelector(".track");
    if (!firstTrack) {
      this.#trackId = null;
      return;
    }
    renderZoom();
    if (this.track) this.#renderPosition();
    else this.seek(firstTrack, 0);
  }

  /** Makes `track` the current track, and moves to `timeS`, clamped to its duration. */
  seek(track, timeS) {
    this.#trackId = track.id;
    this.#timeS = Math.max(0, Math.min(timeS, getDurationS(track) - END_MARGIN_S));
    this.#player?.seek(track.dataset.files, this.#timeS);
    this.#renderPosition();
    this.#scrollToPlayhead();
  }

  /** Moves to the next frame, or preview image, in `direction`, which is 1 or -1. */
  async stepFrame(direction) {
    const timesS = await (this.#player?.getFrameTimes() ?? listStartTimes(this.track, ".window"));
    const index = timesS.findLastIndex((timeS) => timeS <= this.#timeS + TIME_TOLERANCE_S);
    this.jumpTo(timesS[index + direction] ?? this.#timeS);
  }

  /** Moves to the nearest start of a shot in `direction`. */
  stepShot(direction) {
    const startsS = listStartTimes(this.track, ".first");
    const isAhead = (startS) => direction * (startS - this.#timeS) > TIME_TOLERANCE_S;
    const targetS = direction > 0 ? startsS.find(isAhead) : startsS.findLast(isAhead);
    this.jumpTo(targetS ?? this.#timeS);
  }

  jumpTo(timeS) {
    this.#player?.pause();
    this.seek(this.track, timeS);
  }

  /** Updates the playhead, the caption and the preview image. */
  #renderPosition() {
    const { track } = this;
    if (!track) return;
    const timeS = this.#timeS;
    const windows = [...track.querySelectorAll(".window")];
    const hasStarted = (element) => element.dataset.start <= timeS + TIME_TOLERANCE_S;
    const currentWindow = windows.findLast(hasStarted) ?? windows[0];

    for (const other of document.querySelectorAll(".track")) {
      other.classList.toggle("current", other === track);
    }
    track.style.setProperty("--position", `${(100 * timeS) / getDurationS(track)}%`);
    track.ariaValueNow = timeS.toFixed(3);
    track.ariaValueText = currentWindow.title;
    const caption = document.querySelector(".viewer figcaption");
    caption.textContent = `${track.dataset.name} at ${formatTime(timeS)}. ${currentWindow.title}`;

    if (this.#player?.isPlaying) this.#scrollToPlayhead();
    if (this.#player) return;
    const previewUrl = currentWindow.querySelector(".tile")?.style.backgroundImage ?? "";
    document.querySelector(".viewer img").src = previewUrl.slice('url("'.length, -'")'.length);
  }

  /** Centres the playhead if it is outside the visible part of the tracks. */
  #scrollToPlayhead() {
    const scroller = document.querySelector(".scroller");
    const { track } = this;
    const x = (track.offsetWidth * this.#timeS) / getDurationS(track) - scroller.scrollLeft;
    if (x < 0 || x > scroller.clientWidth) scroller.scrollLeft += x - scroller.clientWidth / 2;
  }

  /** Applies the zoom slider's value, and keeps the playhead in view. */
  applyZoom() {
    renderZoom();
    this.#scrollToPlayhead();
  }
}

/** Widens the tracks, and gives them denser ticks. The original ticks remain, for printing. */
function renderZoom() {
  const slider = document.querySelector(".zoom input");
  const maximum = Number(slider.max);
  const zoom = (1 + maximum) ** (slider.value / maximum); // from 1 to the maximum plus 1

  const tracks = document.querySelector(".tracks");
  tracks.style.width = `${100 * zoom}%`;
  tracks.classList.toggle("zoomed", zoom > 1);
  tracks.querySelector(".zoomed-ticks")?.remove();
  if (zoom === 1) return;

  const ticks = tracks.querySelector(".ticks").cloneNode();
  ticks.classList.add("zoomed-ticks");
  const intervalCount = Math.round(TICK_INTERVAL_COUNT * zoom);
  for (let index = 0; index <= intervalCount; index++) {
    const label = document.createElement("span");
    label.textContent = formatTime((ticks.dataset.end * index) / intervalCount);
    ticks.append(label);
  }
  tracks.append(ticks);
}
