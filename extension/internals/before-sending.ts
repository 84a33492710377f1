/**
 * Keeps a session from sending anything where this extension is not loaded, and so gets no `input` event. pi shows
 * what these two methods throw.
 */

import { AgentSession, type ExtensionContext } from "@earendil-works/pi-coding-agent";

type Method = (this: AgentSession, ...args: unknown[]) => Promise<unknown>;

/** `check` runs before each message and compaction, and returns the cause if that must not be sent. */
export function checkBeforeSending(
  { sessionManager }: ExtensionContext,
  check: (session: AgentSession) => Promise<string | undefined>,
): void {
  const methods = AgentSession.prototype as unknown as Record<"prompt" | "compact", Method>;
  for (const name of ["prompt", "compact"] as const) {
    const original = methods[name];
    methods[name] = async function (...args) {
      const cause = this.sessionManager === sessionManager && (await check(this));
      if (cause) throw new Error(`This was not sent, because ${cause}${name === "prompt" ? `:\n${args[0]}` : "."}`);
      return original.apply(this, args);
    };
  }
}
