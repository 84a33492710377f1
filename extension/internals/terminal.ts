/** Reports the session's directory to the terminal, and filters out what pi prints about resuming in the wrong one. */

import { stripVTControlCharacters } from "node:util";
import { processState } from "../common/process-state.ts";
import type { Followed } from "../generated/protocol.ts";

/** pi's report of the command by which the terminal can restore it (OSC 7577). */
const RESTORE_REPORT = "\x1b]7577;";
/** What pi prints before that command when it quits. */
const RESUME_HINT_PREFIX = "To resume this session:";

interface TerminalState {
  /** Names the shell's directory again, when pi exits. */
  onExit: string;
  withholdRestore: boolean;
}

export function reportDirectoryToTerminal({ terminal, withholdRestore }: Followed): void {
  if (!terminal) return;
  const [now, onExit] = terminal;
  processState("terminal", () => hookTerminalOutput({ onExit, withholdRestore })).withholdRestore = withholdRestore;
  process.stdout.write(now);
}

/**
 * pi withholds its restore command by itself when its flags were typed in another directory, but it
 * tells that from `process.cwd()`, which we change. It has no API for this, so the report is dropped
 * on its way out. The terminal keeps the earlier command, whose flags are right for where it runs.
 */
function hookTerminalOutput(state: TerminalState): TerminalState {
  process.once("exit", () => process.stdout.write(state.onExit));
  filterStdout((text) => state.withholdRestore && text.startsWith(RESTORE_REPORT) && text.includes(":argv="));
  return state;
}

/** pi's own command offers only a fork in the directory where the shell still is, so ours takes its place. */
export function replaceResumeHint(resume: string): void {
  filterStdout((text) => stripVTControlCharacters(text).startsWith(RESUME_HINT_PREFIX) && !text.includes(resume));
  process.once("exit", () => process.stdout.write(`${RESUME_HINT_PREFIX}\n${resume}\n`));
}

function filterStdout(isUnwanted: (text: string) => boolean): void {
  const write = process.stdout.write.bind(process.stdout) as (chunk: unknown, ...rest: unknown[]) => boolean;
  process.stdout.write = (chunk: unknown, ...rest: unknown[]): boolean =>
    write(typeof chunk === "string" && isUnwanted(chunk) ? "" : chunk, ...rest);
}
