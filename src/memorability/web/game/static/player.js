// Playing the practice round, and the blocks of a visit.

import { ItemLoader } from "./item_loader.js";
import { showPrompt, showScreen } from "./screens.js";
import { Stage } from "./stage.js";
import { sleep } from "./timing.js";
import { TrialRun } from "./trial_run.js";

const PRACTICE_ORDER = [0, 1, 0, 2, 3, 1];
const MAX_FEEDBACK_MS = 1500;

export class Player {
  #api;
  #timing;
  #stage = new Stage();

  constructor(api, timing) {
    this.#api = api;
    this.#timing = timing;
    document.addEventListener("click", (event) => {
      if (event.target.closest("button")) this.#stage.unlockPlayback();
    });
  }

  /** Gives feedback after each trial, and records nothing. Resolves to the counts to show. */
  async playPractice() {
    const trialCount = PRACTICE_ORDER.length;
    const loader = new ItemLoader(
      (position) => this.#api.getPracticeItem(PRACTICE_ORDER[position]),
      trialCount,
    );
    await showPrompt("instructions", {}, loader.getItem(0));

    let correctCount = 0;
    for (let position = 0; position < trialCount;) {
      const isRepeat = PRACTICE_ORDER.indexOf(PRACTICE_ORDER[position]) < position;
      const response = await this.#playPracticeTrial(loader, position, isRepeat);
      if (response?.playback === "error") {
        await showPrompt("paused-playback");
      } else if (response) {
        correctCount += isRepeat === Boolean(response.input);
        position++;
      }
    }
    await sleep(Math.min(this.#timing.trialMs, MAX_FEEDBACK_MS));
    this.#stage.showFeedback("");
    return { correctCount, trialCount };
  }

  /** Plays from `state.next_position` to the end. `queue` stores and sends each response. */
  async playVisit(state, queue) {
    const { visit, trial_count: trialCount, block_length: blockLength } = state;
    const loader = new ItemLoader(
      (position) => this.#api.getTrialItem(visit, position),
      trialCount,
    );
    const observer = {
      onChange: (response) => {
        queue.saveOpenResponse(response);
        this.#stage.showProgress(response.position + 1, trialCount);
      },
      onFinish: (response) => {
        queue.saveFinalResponse(response);
        queue.flush().catch(() => {}); // they stay stored, and the last flush reports a refusal
      },
    };

    for (let position = state.next_position; position < trialCount;) {
      const blockNumber = Math.floor(position / blockLength) + 1;
      const blockEnd = Math.min(blockNumber * blockLength, trialCount);
      this.#stage.showProgress(position, trialCount);
      position = await this.#playTrials(loader, position, blockEnd, observer);
      if (position === blockEnd && position < trialCount) {
        const blockCount = Math.ceil(trialCount / blockLength);
        await showPrompt("break", { blockNumber, blockCount });
      }
    }
  }

  /** Resolves to the trial's response, or to undefined if a pause came before it. */
  async #playPracticeTrial(loader, position, isRepeat) {
    let finalResponse;
    const observer = {
      onChange: ({ input }) => {
        this.#stage.showProgress(position + 1, PRACTICE_ORDER.length);
        const pressText = isRepeat ? "Right: that is a repeat." : "No: that one is new.";
        this.#stage.showFeedback(input ? pressText : "", isRepeat);
      },
      onFinish: (response) => {
        finalResponse = response;
        if (response.input || response.playback !== "ok") return;
        this.#stage.showFeedback(
          isRepeat ? "You missed one: that was a repeat." : "Right: that one was new.",
          !isRepeat,
        );
      },
    };
    await this.#playTrials(loader, position, position + 1, observer);
    return finalResponse;
  }

  /** Plays until `end`, or prompts after a pause. Resolves to the next position. */
  async #playTrials(loader, start, end, observer) {
    showScreen("stage");
    const wakeLock = navigator.wakeLock?.request("screen").catch(() => null);
    const run = new TrialRun(this.#stage, this.#timing, loader, observer);
    const { nextPosition, pauseReason } = await run.play(start, end);
    wakeLock?.then((lock) => lock?.release());

    if (pauseReason && nextPosition < end) {
      await showPrompt(`paused-${pauseReason}`, {}, loader.getItem(nextPosition));
    }
    return nextPosition;
  }
}
