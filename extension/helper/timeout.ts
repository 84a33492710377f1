/** Limits how long pi waits for an answer. */

/** How long pi's start, a switch or quitting waits for an answer before it goes on without. */
const DEFAULT_TIMEOUT_MS = 1500;

/** The answer, or `undefined` if it takes longer than pi should wait. */
export async function withTimeout<T>(answer: Promise<T>, ms: number = DEFAULT_TIMEOUT_MS): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<undefined>((resolve) => {
    // pi may have been too busy to read an answer that came in time, so it gets to read first.
    timer = setTimeout(() => setImmediate(resolve, undefined), ms);
  });
  return Promise.race([answer, deadline]).finally(() => clearTimeout(timer));
}
