// The pointer and keyboard controls of a report's timelines. They listen on the document, so that
// they work wherever the focus is, and after the report has been updated.

const TEXT_BOX_SELECTOR = "textarea, select, input:not([type=checkbox], [type=file], [type=range])";
const SCROLLING_KEYS = ["ArrowUp", "ArrowDown", " "];

/** Returns a `TimelineViewer` that responds to the user. */
function createTimelineViewer(player) {
  const viewer = new TimelineViewer(player);
  const floatingViewer = new FloatingViewer();
  addPointerControls(viewer, player, floatingViewer);
  addKeyboardControls(viewer, player, floatingViewer);
  return viewer;
}

/** Shows the viewer in a corner of the window while its slot is scrolled out of view. */
class FloatingViewer {
  #observer = new IntersectionObserver(([entry]) => entry.isIntersecting && this.close());

  get isOnScreen() {
    const { top, bottom } = document.querySelector(".viewer").getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  }

  open() {
    if (this.isOnScreen) return;
    const slot = document.querySelector(".viewer-slot");
    slot.style.minHeight = `${slot.offsetHeight}px`; // so that the page does not move
    slot.firstElementChild.classList.add("floating");
    this.#observer.observe(slot);
  }

  close() {
    this.#observer.disconnect();
    document.querySelector(".viewer")?.classList.remove("floating");
  }
}

function addPointerControls(viewer, player, floatingViewer) {
  function seekToPointer(event) {
    const track = event.target.closest(".track");
    if (!track) return;
    const bounds = track.getBoundingClientRect();
    viewer.seek(track, (getDurationS(track) * (event.clientX - bounds.left)) / bounds.width);
    floatingViewer.open();
  }

  // A mouse drags the playhead. A finger scrolls the timeline, and seeks only with a tap.
  for (const eventType of ["pointerdown", "pointermove"]) {
    document.addEventListener(eventType, (event) => {
      if (event.buttons && event.pointerType === "mouse") seekToPointer(event);
    });
  }

  document.addEventListener("click", (event) => {
    seekToPointer(event);
    if (event.target.matches(".viewer .close")) {
      player?.pause();
      floatingViewer.close();
    }

    const link = event.target.closest("[data-seek]");
    if (!link) return;
    event.preventDefault();
    const track = document.getElementById(`track-${link.dataset.video}`);
    if (!track) return;
    viewer.seek(track, Number(link.dataset.seek));
    floatingViewer.open();
  });

  document.addEventListener("input", (event) => {
    if (event.target.matches(".zoom input")) viewer.applyZoom();
  });
}

function addKeyboardControls(viewer, player, floatingViewer) {
  const actions = {
    ArrowLeft: () => viewer.stepFrame(-1),
    ArrowRight: () => viewer.stepFrame(1),
    ArrowUp: () => viewer.stepShot(-1),
    ArrowDown: () => viewer.stepShot(1),
    " ": player && (() => player.togglePlayback()),
  };
  const trackActions = { Home: () => viewer.jumpTo(0), End: () => viewer.jumpTo(Infinity) };
  let isTabDown = false;
  let hasTabFocus = false; // whether the Tab key moved the focus to where it is
  let isInUse = false;

  /** Returns whether the key should keep its usual effect on the focused element or the page. */
  function isReserved({ target, key, altKey, ctrlKey, metaKey }) {
    if (altKey || ctrlKey || metaKey || target.matches(TEXT_BOX_SELECTOR)) return true;
    if (target.matches("video") && !target.closest(".viewer")) return true;
    if (target.matches(".track")) return false;
    if (hasTabFocus && (key === " " || target.matches("[type=range]"))) return true;
    if (key === " " && target.matches("[type=checkbox]")) return true;
    return SCROLLING_KEYS.includes(key) && !isInUse && !floatingViewer.isOnScreen;
  }

  function handleKey(event) {
    isTabDown = event.key === "Tab";
    const focusedTrack = event.target.closest(".track");
    const action = actions[event.key] ?? (focusedTrack && trackActions[event.key]);
    if (!action || !viewer.track || isReserved(event)) return;

    event.preventDefault();
    event.stopPropagation(); // the video's own controls have other meanings for these keys
    if (focusedTrack && focusedTrack !== viewer.track) viewer.seek(focusedTrack, 0);
    floatingViewer.open();
    action();
  }

  document.addEventListener("keydown", handleKey, { capture: true });
  document.addEventListener("keyup", () => (isTabDown = false));
  document.addEventListener("click", (event) => {
    isInUse ||= Boolean(event.target.closest("#cuts, [data-seek]"));
  });
  document.addEventListener("focusin", (event) => {
    hasTabFocus = isTabDown;
    // The video's buttons keep key events from the document, so a click must not focus them.
    if (event.target.matches(".viewer video") && !hasTabFocus) {
      viewer.track?.focus({ preventScroll: true });
    }
  });
}
