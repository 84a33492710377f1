/** Prepares the text of notices for a terminal. */

import { homedir } from "node:os";
import { sep } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Notice } from "../generated/protocol.ts";

export function escapeControlCharacters(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, (control) => `\\u{${control.charCodeAt(0).toString(16)}}`);
}

/** Writes the home directory as `~` in the TUI. A script that reads the notices gets whole paths. */
export function shortenPathsInTui(ctx: ExtensionContext, text: string): string {
  return ctx.mode === "tui" ? abbreviateHomeDir(text) : text;
}

/** A path in quotes stays whole, since a shell would not expand `~` there. */
export function abbreviateHomeDir(text: string): string {
  const literal = (part: string): string => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const home = new RegExp(`(?<=^|[\\s(\`])${literal(homedir())}(?=${literal(sep)}|[.,;:?)\`]*(\\s|$))`, "g");
  return homedir().length > sep.length ? text.replace(home, "~") : text;
}

/** Puts the plain sentences that come after the first `lines` at the end of the last of those lines. */
export function fitIntoLines(lines: number, notices: Notice[]): Notice[] {
  const isPlain = ({ level, text, again, forModel, lasting }: Notice): boolean =>
    level === "info" && !(again || forModel || lasting || text.includes("\n"));
  const [last, ...more] = notices.filter(isPlain).slice(lines - 1);
  const joined = (notice: Notice): Notice => ({ ...notice, text: [notice, ...more].map(({ text }) => text).join(" ") });
  return notices
    .filter((notice) => !more.includes(notice))
    .map((notice) => (notice === last ? joined(notice) : notice));
}
