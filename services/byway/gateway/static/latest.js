/** Wraps a job so that each run aborts the one before. A run's failure goes to `onFailure`, unless it was aborted. */
export function latest(job, onFailure = () => {}) {
  let running;
  return async (...given) => {
    running?.abort();
    const { signal } = (running = new AbortController());
    try {
      await job(signal, ...given);
    } catch (error) {
      if (!signal.aborted) onFailure(error);
    }
  };
}
