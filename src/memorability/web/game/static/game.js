// The order of the game's screens, from consent to the completion code.

import { GameApi, GameError } from "./api.js";
import { Identity, StorageError } from "./identity.js";
import { Player } from "./player.js";
import { ResponseQueue } from "./response_queue.js";
import { showFinishedScreen, showPrompt, showScreen } from "./screens.js";

const FIRST_VISIT = 1;
const { studyKey, itemSeconds, gapSeconds } = document.body.dataset;
const timing = { itemMs: 1000 * itemSeconds, trialMs: 1000 * itemSeconds + 1000 * gapSeconds };

async function runGame() {
  if (!HTMLVideoElement.prototype.requestVideoFrameCallback || !AbortSignal.timeout) {
    throw new GameError(
      "This browser is too old for the game. Update it, or open the link in another.",
    );
  }
  const identity = new Identity(studyKey);
  const api = new GameApi(identity.token);
  const player = new Player(api, timing);
  document.getElementById("preview-banner").hidden = !identity.isPreview;

  let state = await api.getState();
  if (state.status === "recruiter_preview") return showScreen("recruiter_preview");
  if (state.status === "new") {
    if (identity.hasPersonalLink) throw new GameError("This personal link is not valid.");
    if ((await showPrompt("consent")) === "decline") return showScreen("declined");
    if (!identity.saveToken()) return location.reload();
  } else if (state.status === "returning") {
    await showPrompt("returning");
  } else if (state.status === "playing") {
    state = (await new ResponseQueue(api, identity, state.visit).flush()) ?? state;
    await showResumePrompt(state);
  }

  if (state.status !== "finished") {
    identity.saveToken();
    state = await playUntilFinished(api, identity, player);
  }
  showFinishedScreen(state, identity.personalLink);
}

async function showResumePrompt(state) {
  if (state.status !== "playing") return;
  if (state.next_position) {
    await showPrompt("resume", {
      percent: Math.floor((100 * state.next_position) / state.trial_count),
    });
  } else if (state.visit !== FIRST_VISIT) {
    await showPrompt("returning");
  }
}

/** Resolves to the server's state, once it has stored every response. */
async function playUntilFinished(api, identity, player) {
  const channel = identity.isPreview ? null : closeOtherTabs(identity.token);
  let state = await api.startVisit();
  if (state.status === "playing" && state.visit === FIRST_VISIT && !state.next_position) {
    await showPrompt("ready", await player.playPractice());
  }

  const queue = new ResponseQueue(api, identity, state.visit);
  state = (await queue.flush()) ?? state; // what another tab has left
  while (state.status === "playing") {
    await player.playVisit(state, queue);
    showScreen("saving");
    state = await queue.flush();
  }
  channel?.close();
  return state;
}

/** Two tabs would show each item twice. The one that starts last keeps the game. */
function closeOtherTabs(token) {
  const channel = new BroadcastChannel(`memorability/${token}`);
  channel.postMessage("started");
  channel.onmessage = () => location.replace("static/replaced.html");
  return channel;
}

function showError(error) {
  const isForParticipant = error instanceof GameError;
  const message = isForParticipant
    ? error.message
    : "Something went wrong. Your answers are kept: reload the page to go on.";
  const isBlockedInFrame = error instanceof StorageError && window.top !== window;
  document.getElementById("new-tab").hidden = !isBlockedInFrame;
  showScreen("stopped", { message });
  if (!isForParticipant) throw error;
}

// A page that Back restores from memory may be behind the server.
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("hashchange", () => location.reload()); // a personal link, pasted into this tab
runGame().catch(showError);
