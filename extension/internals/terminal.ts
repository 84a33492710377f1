/** What the terminal is told about the directory, and what it must not be told. */

import { stripVTControlCharacters } from "node:util";
import { kept } from "../common/kept.ts";
import type { Followed } from "../generated/protocol.ts";

/** pi's report of the command by which the terminal can restore it (OSC 7577). */
const RESTORE_REPORT = "\x1b]7577;";
/** What pi prints before that command when it quits. */
const PARTING_WORDS = "To resume this session:";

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
  withhold((text) => state.withholdRestore && text.startsWith(RESTORE_REPORT) && text.includes(":argv="));
  return state;
}

/** pi's own command offers only a fork in the directory where the shell still is, so ours takes its place. */
export function printPartingHint(resume: string): void {
  withhold((text) => stripVTControlCharacters(text).startsWith(PARTING_WORDS) && !text.includes(resume));
  process.once("exit", () => process.stdout.write(`${PARTING_WORDS}\n${resume}\n`));
}

function withhold(isUnwanted: (text: string) => boolean): void {
  const write = process.stdout.write.bind(process.stdout) as (chunk: unknown, ...rest: unknown[]) => boolean;
  process.stdout.write = (chunk: unknown, ...rest: unknown[]): boolean =>
    write(typeof chunk === "string" && isUnwanted(chunk) ? "" : chunk, ...rest);
}
