/**
 * Shows notices to the user: in pi's interface, as an entry in the session if they have to last, or on standard error.
 */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { processState } from "../common/process-state.ts";
import type { Notice } from "../generated/protocol.ts";
import { formatNotice, type NoticeWithHint } from "./errors.ts";
import { escapeControlCharacters, shortenPathsInTui } from "./text.ts";

type NoticeRecorder = (notices: Notice[]) => void;

/** For each session's manager, what puts notices into that session, where neither the next one nor a move clears them. */
export function noticeRecorders(): WeakMap<object, NoticeRecorder> {
  return processState("noticeRecorders", () => new WeakMap());
}

/** Shows notices, and never throws. Without a user interface, or with a context that has gone stale, it uses standard error. */
export function notify(ctx: ExtensionContext | undefined, all: NoticeWithHint[]): void {
  const notices = all.map(shortenedIfRepeated);
  const isLasting = ({ lasting }: Notice): boolean => lasting === true;
  const record = notices.some(isLasting) && recorderOf(ctx);
  display(ctx, record ? notices.filter((notice) => !isLasting(notice)) : notices);
  try {
    if (record) record(notices.filter(isLasting));
  } catch {
    display(ctx, notices.filter(isLasting));
  }
}

function recorderOf(ctx: ExtensionContext | undefined): NoticeRecorder | undefined {
  try {
    return ctx?.mode === "tui" ? noticeRecorders().get(ctx.sessionManager) : undefined;
  } catch {
    return undefined;
  }
}

function display(ctx: ExtensionContext | undefined, notices: NoticeWithHint[]): void {
  // In the TUI, one info notice replaces the one before it.
  const info = notices.filter(({ level }) => level === "info").map(formatNotice);
  const joined: Notice[] = info.length > 0 ? [{ level: "info", text: info.join("\n") }] : [];
  for (const notice of [...joined, ...notices.filter(({ level }) => level !== "info")]) {
    const text = escapeControlCharacters(formatNotice(notice));
    try {
      if (!ctx?.hasUI) throw new Error("nobody to notify");
      ctx.ui.notify(shortenPathsInTui(ctx, text), notice.level);
    } catch {
      console.error(text);
    }
  }
}

function shortenedIfRepeated(notice: NoticeWithHint): NoticeWithHint {
  const shown = processState("shownInFull", () => new Set<string>());
  if (notice.again && shown.has(notice.text)) return { level: notice.level, text: notice.again };
  if (notice.again) shown.add(notice.text);
  return notice;
}
