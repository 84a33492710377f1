/**
 * Gets hold of the `SessionManager` that pi makes for a moved session, which no event shows before the next extensions
 * have started. It needs the target's session dir, and the entries that were appended during the switch.
 */

import { type ExtensionContext, SessionManager } from "@earendil-works/pi-coding-agent";
import type { PreparedMove } from "../generated/protocol.ts";

type Manager = ExtensionContext["sessionManager"];

export function canWatchOpening(manager: Manager): boolean {
  const isWritable = Object.getOwnPropertyDescriptor(SessionManager, "open")?.writable === true;
  return isWritable && manager instanceof SessionManager && typeof manager.setSessionFile === "function";
}

/** Runs `switching`, and hands `onOpen` the manager that pi opens the moved file with meanwhile. */
export async function watchOpening<T>(
  { file, sessionDir }: PreparedMove,
  onOpen: (manager: Manager) => void,
  switching: () => Promise<T>,
): Promise<T> {
  const { open } = SessionManager;
  let isWatching = true;
  const watcher: typeof open = (path, ownDir, ...rest) => {
    const isOurs = isWatching && path === file;
    const manager = open.call(SessionManager, path, (isOurs && sessionDir) || ownDir, ...rest);
    if (isOurs) onOpen(manager);
    return manager;
  };
  SessionManager.open = watcher;
  try {
    return await switching();
  } finally {
    isWatching = false;
    if (SessionManager.open === watcher) SessionManager.open = open;
  }
}

/** Has the manager read `file`. Extensions are handed the real manager, under a read-only type. */
export function reloadSessionFile(manager: Manager, file: string): void {
  (manager as SessionManager).setSessionFile(file);
}
