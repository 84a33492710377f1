/** Each message on its way to the model: whether it goes now, later, or back to the user. */

import type { ExtensionContext, InputEventResult } from "@earendil-works/pi-coding-agent";
import { asMessage, takeAttachment, takeCommand, taskOnCommandLine, withAttachment } from "./attachment.ts";
import { missingModel } from "./lost-model.ts";
import { complaint, tell } from "./notify.ts";
import type { Instance } from "./seat.ts";
import { handBack, isOneRun, isShutForGood, isStopped, shutGate } from "./unsent.ts";
import { commandNames } from "./waiting.ts";

const ATTACHMENT = "pi-cwd-attachment";

export function registerInput(instance: Instance): void {
  instance.pi.on("input", async (event, ctx): Promise<InputEventResult> => {
    const command = takeCommand(event, ctx, commandNames(instance));
    if (command) return runWithAttachment(instance, command);

    const joined = withAttachment(event);
    const message = asMessage(joined);
    if (isStopped(ctx, message) || instance.seat?.machine.holdInput(message)) return { action: "handled" };
    const cause = instance.seat && missingModel(instance.seat, ctx);
    if (cause) {
      handBack(ctx, [message], cause);
      if (isOneRun(ctx)) shutGate(ctx, cause);
      return { action: "handled" };
    }
    instance.messages.noteInput(event, ctx);
    return joined.text === event.text ? { action: "continue" } : { action: "transform", ...joined };
  });
}

/** pi sends the next message as soon as this returns, so it waits for the command's end. */
async function runWithAttachment(instance: Instance, command: string): Promise<InputEventResult> {
  const { pi, seat } = instance;
  const task = taskOnCommandLine(commandNames(instance));
  pi.sendUserMessage(command, { expandPromptTemplates: true });
  const fresh = await seat?.machine.concluded();
  // The usual task is plain text, which our next instance sees.
  if (task && !task.startsWith("/") && seat?.instance) return { action: "handled" };

  const attachment = takeAttachment();
  const ctx: ExtensionContext | undefined = fresh ?? seat?.instance?.ctx;
  if (!attachment || !ctx || isShutForGood() || isStopped(ctx, asMessage(attachment))) return { action: "handled" };
  const content = asMessage(attachment);
  if (task) {
    await (fresh ?? pi).sendMessage({ customType: ATTACHMENT, content, display: false }, { deliverAs: "nextTurn" });
  } else if (fresh) {
    await fresh.sendUserMessage(content);
  } else {
    return { action: "transform", ...attachment };
  }
  return { action: "handled" };
}

/** The requests that need no message from the user. */
export function guardLostModel(instance: Instance): void {
  const refuse = (ctx: ExtensionContext): { cancel: true } | undefined => {
    const cause = instance.seat && missingModel(instance.seat, ctx);
    if (cause) tell(ctx, [complaint(`Nothing was sent, because ${cause}.`)]);
    return cause ? { cancel: true } : undefined;
  };
  instance.pi.on("session_before_compact", (_event, ctx) => refuse(ctx));
  instance.pi.on("session_before_tree", ({ preparation }, ctx) =>
    preparation.userWantsSummary ? refuse(ctx) : undefined,
  );
  instance.pi.on("turn_start", (_event, ctx) => void (refuse(ctx) && ctx.abort()));
}
