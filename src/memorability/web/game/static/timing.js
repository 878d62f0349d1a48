// Waiting, with a timeout or an abort signal.

export function sleep(durationMs) {
  return new Promise((resolve) => setTimeout(resolve, durationMs));
}

export function sleepUntil(timeMs) {
  return sleep(timeMs - performance.now());
}

export function waitForAnimationFrame() {
  return new Promise((resolve) => requestAnimationFrame(resolve));
}

/** Settles as `promise` does, unless `signal` aborts first. It then rejects with the reason. */
export function raceWithSignal(promise, signal) {
  return new Promise((resolve, reject) => {
    const onAbort = () => reject(signal.reason);
    if (signal.aborted) onAbort();
    signal.addEventListener("abort", onAbort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", onAbort));
  });
}

/** Settles as `promise` does, or rejects with `error` after `timeoutMs`. */
export function raceWithTimeout(promise, timeoutMs, error) {
  return Promise.race([promise, sleep(timeoutMs).then(() => Promise.reject(error))]);
}
