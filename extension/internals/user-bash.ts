/** The user's `!` commands, which a switch ends without a trace. */

import { AgentSession, type ExtensionAPI, type ExtensionContext } from "@earendil-works/pi-coding-agent";
import { kept } from "../common/kept.ts";
import { briefly } from "../helper.ts";

/** Enough for a command that has asked for the move itself, such as `!pi-cwd mv`, to print its answer and end. */
const TIME_TO_END_MS = 3000;

type Running = WeakMap<object, Set<Promise<unknown>>>;

export function watchUserBash(pi: ExtensionAPI): void {
  pi.on("user_bash", () => void kept("userBash", observe));
}

export function isBashRunning(ctx: ExtensionContext): boolean {
  return commandsOf(ctx).length > 0;
}

export async function letBashEnd(ctx: ExtensionContext): Promise<void> {
  if (isBashRunning(ctx)) await briefly(Promise.allSettled(commandsOf(ctx)), TIME_TO_END_MS);
}

function commandsOf(ctx: ExtensionContext): Promise<unknown>[] {
  return [...(kept("runningCommands", (): Running => new WeakMap()).get(ctx.sessionManager) ?? [])];
}

/**
 * pi tells extensions when a command is typed, but not when it ends, and the session's entries do not show
 * that either. So we look on while pi's own method runs it. Its arguments and its result stay as they are.
 */
function observe(): true {
  const running = kept("runningCommands", (): Running => new WeakMap());
  const { executeBash } = AgentSession.prototype;
  AgentSession.prototype.executeBash = function (...args) {
    const command = executeBash.apply(this, args);
    const commands = running.get(this.sessionManager) ?? new Set();
    running.set(this.sessionManager, commands.add(command));
    return command.finally(() => commands.delete(command));
  };
  return true;
}
