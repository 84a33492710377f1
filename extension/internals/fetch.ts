/** Corrects the requests that pi sends to MCP servers. It has no API for that, and calls the global `fetch`. */

import { kept } from "../common/kept.ts";

/** Returns what to send in place of `request`. */
type Correct = (url: string, request: RequestInit) => RequestInit;

/** pi's client for a server takes `fetch` when it is made, so call this before the servers start. */
export function correctRequests(correct: Correct): void {
  kept("fetch", () => {
    const [original, hook] = [globalThis.fetch, { correct }];
    const corrected: typeof fetch = (input, init) => original(input, init && hook.correct(String(input), init));
    // Bun keeps further functions on it.
    globalThis.fetch = Object.assign(corrected, original);
    return hook;
  }).correct = correct;
}
