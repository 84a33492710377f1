/** What the terminal is told about the directory, and what it must not be told. */

import { kept } from "./kept.ts";
import type { Followed } from "./protocol.ts";

/** pi's report of the command by which the terminal can restore it (OSC 7577). */
const RESTORE_REPORT = "\x1b]7577;";

interface TerminalState {
  /** Names the shell's directory again, when pi exits. */
  onExit: string;
  withholdRestore: boolean;
}

export function tellTerminal({ terminal, withholdRestore }: Followed): void {
  if (!terminal) return;
  const [now, onExit] = terminal;
  kept("terminal", () => watch({ onExit, withholdRestore })).withholdRestore = withholdRestore;
  process.stdout.write(now);
}

/**
 * pi withholds its restore command by itself when its flags were typed in another directory, but it
 * tells that from `process.cwd()`, which we change. It has no API for this, so the report is dropped
 * on its way out. The terminal keeps the earlier command, whose flags are right for where it runs.
 */
function watch(state: TerminalState): TerminalState {
  process.once("exit", () => process.stdout.write(state.onExit));
  const write = process.stdout.write.bind(process.stdout) as (chunk: unknown, ...rest: unknown[]) => boolean;
  process.stdout.write = (chunk: unknown, ...rest: unknown[]): boolean => {
    const isRestoreCommand = typeof chunk === "string" && chunk.startsWith(RESTORE_REPORT) && chunk.includes(":argv=");
    return write(isRestoreCommand && state.withholdRestore ? "" : chunk, ...rest);
  };
  return state;
}
