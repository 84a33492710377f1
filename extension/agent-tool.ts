/** `change_directory`. A tool cannot switch sessions, so it ends the run and leaves the move to `/cwd`. */

import { Type } from "typebox";
import { decide, piState } from "./decide.ts";
import { complaint, render } from "./notify.ts";
import type { Instance, Seat } from "./seat.ts";
import { dropWaiting } from "./waiting.ts";

const NAME = "change_directory";

/** These go in at load, ahead of the command's own handlers; they do nothing until the tool is called. */
export function guardAgentMoves(instance: Instance): void {
  const { pi } = instance;
  const isLeaving = (): boolean => instance.seat?.machine.state.waiting?.by === "agent";
  let batchMoves = false;
  let stoppedByUs = false;

  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    const isOurs = (): boolean => pi.getActiveTools().includes(NAME);
    batchMoves = message.content.some((part) => part.type === "toolCall" && part.name === NAME) && isOurs();
  });
  pi.on("tool_call", ({ toolName }) => {
    if (!isLeaving() && (!batchMoves || toolName === NAME)) return undefined;
    const reason = `Not run: it was batched with ${NAME}. Call it again on its own if it is still needed.`;
    return { block: true, terminate: true, reason };
  });
  // A queued message, or a malformed call in the batch, would start another turn in the old directory.
  pi.on("turn_start", (_event, ctx) => {
    stoppedByUs = isLeaving();
    if (stoppedByUs) ctx.abort();
  });
  pi.on("agent_settled", ({ aborted }) => {
    if (aborted && !stoppedByUs && isLeaving()) instance.seat?.machine.setWaiting(undefined);
  });
}

export function registerAgentTool(instance: Instance, seat: Seat): void {
  instance.pi.registerTool({
    name: NAME,
    label: "Change directory",
    description:
      "Move this session to another existing directory, such as a git worktree. All tools, project instructions and " +
      "skills are then that directory's, and you continue there. Call it alone: other calls in the same batch are not run.",
    promptSnippet: "Move the session to another working directory",
    parameters: Type.Object({ path: Type.String({ description: "Absolute, or relative to the current directory" }) }),
    exposure: "model-only",
    executionMode: "sequential",

    async execute(_id, { path }, _signal, _onUpdate, ctx) {
      const line = { text: path, by: "agent", keepCache: false } as const;
      const decision = await decide(ctx, seat, piState(ctx), { line }).catch((error) => {
        throw new Error(render(complaint(error)));
      });
      if (!decision) throw new Error("The user declined the move.");
      const result = (text: string, terminate: boolean) => ({
        content: [{ type: "text" as const, text }],
        details: undefined,
        terminate,
      });
      if (decision.kind !== "go") return result(decision.notices.map(({ text }) => text).join("\n"), false);
      dropWaiting(seat, "the agent asked for another move");
      seat.machine.setWaiting({ by: "agent", request: { move: decision.request } });
      return result("The session moves when this turn ends.", true);
    },
  });
}
