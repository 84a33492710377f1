/** Corrects the headers that pi sends to MCP servers. It has no API for that, and calls the global `fetch`. */

import { kept } from "../common/kept.ts";

/** Returns the headers to send in place of `headers`, if they are to change. */
type Correct = (url: string, headers: RequestInit["headers"]) => Headers | undefined;

/** pi's client for a server takes `fetch` when it is made, so call this before the servers start. */
export function correctRequests(correct: Correct): void {
  kept("fetch", () => {
    const [original, hook] = [globalThis.fetch, { correct }];
    const corrected: typeof fetch = (input, init) => {
      const headers = hook.correct(String(input), init?.headers);
      return original(input, headers ? { ...init, headers } : init);
    };
    // Bun keeps further functions on it.
    globalThis.fetch = Object.assign(corrected, original);
    return hook;
  }).correct = correct;
}
