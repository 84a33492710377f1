/**
 * The entries that we add to a session: one for each move, which is the history behind `/cwd -`, and lasting notices.
 */

import type { CustomEntry, ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import type { Notice, Visit } from "../generated/protocol.ts";
import { noticeRecorders } from "../notices/notify.ts";
import { abbreviateHomeDir, escapeControlCharacters } from "../notices/text.ts";

const MOVE_ENTRY = "pi-cwd";
const PIN_ENTRY = "pi-cwd-pin";
const NOTICE_ENTRY = "pi-cwd-notice";
/** The message that tells the model of a move. */
export const NOTE_TYPE = "pi-cwd-note";
const ENTRY_VERSION = 1;

export type StoredVisit = Visit & { keepCache?: boolean };

/** The entry that each instance recorded on its arrival. A notice announces that move, so its entry is not drawn. */
const announced = new WeakMap<ExtensionAPI, object>();

export function recordVisit(pi: ExtensionAPI, visit: StoredVisit): void {
  const data = { version: ENTRY_VERSION, ...visit };
  announced.set(pi, data);
  pi.appendEntry(MOVE_ENTRY, data);
}

/** pi reopens a file at its last entry. After `/tree`, that has to be made the place where we are. */
export function pinLeaf(pi: ExtensionAPI): void {
  pi.appendEntry(PIN_ENTRY, { version: ENTRY_VERSION });
}

export function visitOf(entry: SessionEntry): StoredVisit | undefined {
  if (entry.type !== "custom" || entry.customType !== MOVE_ENTRY) return undefined;
  const data = entry.data as Partial<StoredVisit> | undefined;
  return typeof data?.from === "string" && typeof data.to === "string" ? (data as StoredVisit) : undefined;
}

export function visitsOf({ sessionManager }: ExtensionContext): StoredVisit[] {
  const visits = sessionManager.getEntries().filter(({ type }) => type === "custom");
  return visits.flatMap((entry) => visitOf(entry) ?? []);
}

export function registerEntries(pi: ExtensionAPI): void {
  pi.on("session_start", (_event, { sessionManager }) => {
    noticeRecorders().set(sessionManager, (notices) =>
      pi.appendEntry(NOTICE_ENTRY, {
        version: ENTRY_VERSION,
        notices: notices.map(({ level, text }) => ({ level, text })),
      }),
    );
  });
  pi.registerEntryRenderer<{ notices?: Notice[] }>(NOTICE_ENTRY, ({ data }, _options, theme) => {
    const line = ({ level, text }: Notice): string =>
      theme.fg(level === "info" ? "dim" : level, escapeControlCharacters(abbreviateHomeDir(text)));
    return data?.notices && new Text(data.notices.map(line).join("\n"), 1, 0);
  });
  pi.registerEntryRenderer(MOVE_ENTRY, (entry: CustomEntry, _options, theme) => {
    const visit = visitOf(entry);
    if (!visit || visit.from === visit.to || visit === announced.get(pi)) return undefined;
    const line = abbreviateHomeDir(`cwd: ${visit.from} → ${visit.to}`);
    return new Text(theme.fg("dim", escapeControlCharacters(line.replaceAll("\n", "\\n"))), 1, 0);
  });
}
