/** The entry that each move leaves in the session: the history behind `/cwd -`. */

import type { CustomEntry, ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import { TruncatedText } from "@earendil-works/pi-tui";
import { printable } from "./notify.ts";
import type { Visit } from "./protocol.ts";

const MOVE_ENTRY = "pi-cwd";
const PIN_ENTRY = "pi-cwd-pin";
const VERSION = 1;

export function recordVisit(pi: ExtensionAPI, visit: Visit): void {
  pi.appendEntry(MOVE_ENTRY, { version: VERSION, ...visit });
}

/** pi reopens a file at its last entry. After `/tree`, that has to be made the place where we are. */
export function pinLeaf(pi: ExtensionAPI): void {
  pi.appendEntry(PIN_ENTRY, { version: VERSION });
}

export function visitOf(entry: SessionEntry): Visit | undefined {
  if (entry.type !== "custom" || entry.customType !== MOVE_ENTRY) return undefined;
  const data = entry.data as Partial<Visit> | undefined;
  return typeof data?.from === "string" && typeof data.to === "string" ? (data as Visit) : undefined;
}

export function registerHistory(pi: ExtensionAPI): void {
  pi.registerEntryRenderer(MOVE_ENTRY, (entry: CustomEntry, _options, theme) => {
    const visit = visitOf(entry);
    const line =
      visit && visit.from !== visit.to && printable(`cwd: ${visit.from} → ${visit.to}`.replaceAll("\n", "\\n"));
    return line ? new TruncatedText(theme.fg("dim", line), 1, 0) : undefined;
  });
}
