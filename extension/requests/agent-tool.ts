/**
 * The model's `change_directory` tool. A tool cannot switch sessions, so it ends the run and leaves the move to `/cwd`.
 */

import { Type } from "typebox";
import { decide, piState } from "../move/decide.ts";
import { errorNotice, formatNotice } from "../notices/errors.ts";
import type { Instance, Seat } from "../seat/seat.ts";
import { dropWaitingMove } from "../seat/waiting-move.ts";

const TOOL_NAME = "change_directory";

/** Keeps the agent from working on in the old directory once it has called the tool. Call it before `registerCommand`. */
export function guardAgentMoves(instance: Instance): void {
  const { pi } = instance;
  const isLeaving = (): boolean => instance.seat?.machine.state.waiting?.by === "agent";
  let batchMoves = false;
  let stoppedByUs = false;

  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    const isOurs = (): boolean => pi.getActiveTools().includes(TOOL_NAME);
    batchMoves = message.content.some((part) => part.type === "toolCall" && part.name === TOOL_NAME) && isOurs();
  });
  pi.on("tool_call", ({ toolName }) => {
    if (!isLeaving() && (!batchMoves || toolName === TOOL_NAME)) return undefined;
    const reason = `Not run: it was batched with ${TOOL_NAME}. Call it again on its own if it is still needed.`;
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
    name: TOOL_NAME,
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
        throw new Error(formatNotice(errorNotice(error)));
      });
      if (!decision) throw new Error("The user declined the move.");
      const result = (text: string, terminate: boolean) => ({
        content: [{ type: "text" as const, text }],
        details: undefined,
        terminate,
      });
      if (decision.kind !== "go") return result(decision.notices.map(({ text }) => text).join("\n"), false);
      dropWaitingMove(seat, "the agent asked for another move");
      seat.machine.setWaiting({ by: "agent", request: { move: decision.request } });
      return result("The session moves when this turn ends.", true);
    },
  });
}
