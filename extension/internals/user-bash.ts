/** Tracks the user's running `!` commands, because a switch would end them without a trace. */

import { AgentSession, type ExtensionAPI, type ExtensionContext } from "@earendil-works/pi-coding-agent";
import { processState } from "../common/process-state.ts";
import { withTimeout } from "../helper/timeout.ts";

/** Enough for a command that has asked for the move itself, such as `!pi-cwd mv`, to print its answer and end. */
const TIME_TO_END_MS = 3000;

/** For each session's manager, the commands that have yet to end. */
function runningCommands(): WeakMap<object, Set<Promise<unknown>>> {
  return processState("runningCommands", () => new WeakMap());
}

export function trackUserBash(pi: ExtensionAPI): void {
  pi.on("user_bash", () => void processState("userBash", wrapExecuteBash));
}

export function isUserBashRunning(ctx: ExtensionContext): boolean {
  return commandsOf(ctx).length > 0;
}

export async function waitForUserBash(ctx: ExtensionContext): Promise<void> {
  if (isUserBashRunning(ctx)) await withTimeout(Promise.allSettled(commandsOf(ctx)), TIME_TO_END_MS);
}

function commandsOf(ctx: ExtensionContext): Promise<unknown>[] {
  return [...(runningCommands().get(ctx.sessionManager) ?? [])];
}

/**
 * pi tells extensions when a command is typed, but not when it ends, and the session's entries do not show
 * that either. So we look on while pi's own method runs it. Its arguments and its result stay as they are.
 */
function wrapExecuteBash(): true {
  const running = runningCommands();
  const { executeBash } = AgentSession.prototype;
  AgentSession.prototype.executeBash = function (...args) {
    const command = executeBash.apply(this, args);
    const commands = running.get(this.sessionManager) ?? new Set();
    running.set(this.sessionManager, commands.add(command));
    return command.finally(() => commands.delete(command));
  };
  return true;
}
