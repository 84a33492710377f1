/** `change_directory`. A tool cannot switch sessions, so it ends the run and leaves the move to `/cwd`. */

import { Type } from "typebox";
import { negotiate, situation } from "./move.ts";
import { complaint } from "./notify.ts";
import type { Instance, Seat } from "./seat.ts";

const NAME = "change_directory";

/** These go in at load, ahead of the command's own handlers; they do nothing until the tool is called. */
export function guardAgentMoves(instance: Instance): void {
  const { pi } = instance;
  const isLeaving = (): boolean => instance.seat?.requested?.resume === true;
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
    if (aborted && !stoppedByUs && isLeaving() && instance.seat) instance.seat.requested = undefined;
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
      const verdict = await negotiate(ctx, seat, situation(instance, ctx), { text: path, by: "agent" }).catch(
        (error) => {
          throw new Error(complaint(error).text);
        },
      );
      if (!verdict) throw new Error("The user declined the move.");
      const going = verdict.kind === "go";
      if (going) seat.requested = { order: verdict.order, resume: true };
      const text = going ? `Moving to ${verdict.order.target}.` : verdict.notices.map(({ text }) => text).join("\n");
      return { content: [{ type: "text", text }], details: undefined, terminate: going };
    },
  });
}
