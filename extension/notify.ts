/** Errors and notices on their way to the user. */

import { homedir } from "node:os";
import { sep } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { PiCwdError } from "./common/binary.ts";
import { kept } from "./common/kept.ts";
import type { Failure, Notice } from "./generated/protocol.ts";

export function refusal(message: string): Failure {
  return { code: "REFUSED", message };
}

export function refused(message: string, hint: string): PiCwdError {
  return new PiCwdError({ ...refusal(message), hint });
}

export function describe(error: unknown): Failure {
  if (!(error instanceof Error)) return refusal(String(error));
  // By name and not by class: after `/reload`, the helper still runs the code that made it.
  if (error.name !== PiCwdError.name) return refusal(error.message);
  const { code, message, hint } = error as PiCwdError;
  return { code: code === "HELPER" ? "REFUSED" : (code as Failure["code"]), message, ...(hint && { hint }) };
}

/** A notice of the extension's own. Those of the helper come ready to print. */
export interface Complaint extends Notice {
  hint?: string | undefined;
}

export function complaint(error: unknown, level: Notice["level"] = "error"): Complaint {
  const { message, hint } = describe(error);
  return { level, text: message, hint: hint ?? undefined };
}

export function render({ text, hint }: Complaint): string {
  return hint ? [text, `hint: ${hint}`].join("\n") : text;
}

export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, (control) => `\\u{${control.charCodeAt(0).toString(16)}}`);
}

/** People read `~`. A script that reads the notices gets whole paths. */
export function forReader(ctx: ExtensionContext, text: string): string {
  return ctx.mode === "tui" ? withTilde(text) : text;
}

/** A path in quotes stays whole, since a shell would not expand `~` there. */
export function withTilde(text: string): string {
  const literal = (part: string): string => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const home = new RegExp(`(?<=^|[\\s(\`])${literal(homedir())}(?=${literal(sep)}|[.,;:?)\`]*(\\s|$))`, "g");
  return homedir().length > sep.length ? text.replace(home, "~") : text;
}

/** Puts the plain sentences that come after the first `lines` at the end of the last of those lines. */
export function inLines(lines: number, notices: Notice[]): Notice[] {
  const isPlain = ({ level, text, again, forModel, lasting }: Notice): boolean =>
    level === "info" && !(again || forModel || lasting || text.includes("\n"));
  const [last, ...more] = notices.filter(isPlain).slice(lines - 1);
  const joined = (notice: Notice): Notice => ({ ...notice, text: [notice, ...more].map(({ text }) => text).join(" ") });
  return notices
    .filter((notice) => !more.includes(notice))
    .map((notice) => (notice === last ? joined(notice) : notice));
}

type Recorder = (notices: Notice[]) => void;

/** For each session's manager, what puts notices into that session, where neither the next one nor a move clears them. */
export function recorders(): WeakMap<object, Recorder> {
  return kept("noticeRecorders", () => new WeakMap());
}

/** Never throws. Without a user interface, or with a context that has gone stale, it uses standard error. */
export function tell(ctx: ExtensionContext | undefined, said: Complaint[]): void {
  const notices = said.map(shortenedIfRepeated);
  const isLasting = ({ lasting }: Notice): boolean => lasting === true;
  const record = notices.some(isLasting) && recorderOf(ctx);
  notify(ctx, record ? notices.filter((notice) => !isLasting(notice)) : notices);
  try {
    if (record) record(notices.filter(isLasting));
  } catch {
    notify(ctx, notices.filter(isLasting));
  }
}

function recorderOf(ctx: ExtensionContext | undefined): Recorder | undefined {
  try {
    return ctx?.mode === "tui" ? recorders().get(ctx.sessionManager) : undefined;
  } catch {
    return undefined;
  }
}

function notify(ctx: ExtensionContext | undefined, notices: Complaint[]): void {
  // In the TUI, one info notice replaces the one before it.
  const info = notices.filter(({ level }) => level === "info").map(render);
  const joined: Notice[] = info.length > 0 ? [{ level: "info", text: info.join("\n") }] : [];
  for (const notice of [...joined, ...notices.filter(({ level }) => level !== "info")]) {
    const text = printable(render(notice));
    try {
      if (!ctx?.hasUI) throw new Error("nobody to notify");
      ctx.ui.notify(forReader(ctx, text), notice.level);
    } catch {
      console.error(text);
    }
  }
}

function shortenedIfRepeated(notice: Complaint): Complaint {
  const shown = kept("shownInFull", () => new Set<string>());
  if (notice.again && shown.has(notice.text)) return { level: notice.level, text: notice.again };
  if (notice.again) shown.add(notice.text);
  return notice;
}
