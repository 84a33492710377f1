/**
 * Keeps a session from sending anything where this extension is not loaded, and so gets no `input` event. pi shows
 * what these two methods throw.
 */

import { AgentSession, type ExtensionContext } from "@earendil-works/pi-coding-agent";

type Method = (this: AgentSession, ...args: unknown[]) => Promise<unknown>;

/** For as long as `cause` gives one. */
export function holdBack({ sessionManager }: ExtensionContext, cause: () => string | undefined): void {
  const methods = AgentSession.prototype as unknown as Record<"prompt" | "compact", Method>;
  for (const name of ["prompt", "compact"] as const) {
    const original = methods[name];
    methods[name] = async function (...args) {
      const why = this.sessionManager === sessionManager && cause();
      if (why) throw new Error(`This was not sent, because ${why}${name === "prompt" ? `:\n${args[0]}` : "."}`);
      return original.apply(this, args);
    };
  }
}
