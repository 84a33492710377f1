/** Passes all that pi is about to send through the session's outbox, and past the check for a lost model. */

import type { ExtensionContext, InputEvent, InputEventResult } from "@earendil-works/pi-coding-agent";
import { errorNotice } from "../notices/errors.ts";
import { notify } from "../notices/notify.ts";
import { asMessage, splitOffCommand, takeAttachment, taskOnCommandLine, withAttachment } from "../outbox/attachment.ts";
import { recoverModel, stillLostModel } from "../outbox/lost-model.ts";
import { returnToEditor } from "../outbox/outbox.ts";
import { commandNames } from "../seat/command-name.ts";
import type { Instance } from "../seat/seat.ts";
import { isPrintMode, stopPendingMessages } from "./stop-messages.ts";

const ATTACHMENT_TYPE = "pi-cwd-attachment";

export function registerInput(instance: Instance): void {
  const { pi } = instance;
  pi.on("input", (event, ctx) => onInput(instance, event, ctx));
  // pi drops the listener for keys with the session.
  pi.on("session_shutdown", () => instance.seat?.outbox.stopReturning());
  // These requests need no input. An extension can start a run too.
  pi.on("session_before_compact", (_event, ctx) => cancelIfModelLost(instance, ctx));
  pi.on("session_before_tree", ({ preparation }, ctx) =>
    preparation.userWantsSummary ? cancelIfModelLost(instance, ctx) : undefined,
  );
  pi.on("turn_start", async (_event, ctx) => {
    if (instance.seat?.outbox.isClosed || (await cancelIfModelLost(instance, ctx))) ctx.abort();
  });
}

async function onInput(instance: Instance, event: InputEvent, ctx: ExtensionContext): Promise<InputEventResult> {
  const { pi, seat } = instance;
  const command = splitOffCommand(event, ctx, commandNames(instance));
  if (command) return runWithAttachment(instance, command);

  const joined = withAttachment(event);
  const message = asMessage(joined);
  if (seat?.outbox.intercept(ctx, message, event.source)) return { action: "handled" };
  const cause = seat && (await recoverModel(seat, ctx, pi));
  if (cause) {
    notify(ctx, returnToEditor(ctx, [message], cause));
    if (isPrintMode(ctx)) stopPendingMessages(seat, ctx, cause);
    return { action: "handled" };
  }
  instance.messages.noteInput(event, ctx);
  return joined.text === event.text ? { action: "continue" } : { action: "transform", ...joined };
}

/** Runs a `/cwd` that had an attachment in front, and waits for its end: pi sends the next message once this returns. */
async function runWithAttachment(instance: Instance, command: string): Promise<InputEventResult> {
  const { pi, seat } = instance;
  const task = taskOnCommandLine(commandNames(instance));
  pi.sendUserMessage(command, { expandPromptTemplates: true });
  const fresh = await seat?.machine.concluded();
  // The usual task is plain text, which our next instance sees.
  if (task && !task.startsWith("/") && seat?.instance) return { action: "handled" };

  const attachment = takeAttachment();
  const ctx: ExtensionContext | undefined = fresh ?? seat?.instance?.ctx;
  if (!attachment || !ctx) return { action: "handled" };
  const content = asMessage(attachment);
  if (seat?.outbox.intercept(ctx, content, "interactive")) return { action: "handled" };
  if (task) {
    await (fresh ?? pi).sendMessage(
      { customType: ATTACHMENT_TYPE, content, display: false },
      { deliverAs: "nextTurn" },
    );
  } else if (fresh) {
    await fresh.sendUserMessage(content);
  } else {
    return { action: "transform", ...attachment };
  }
  return { action: "handled" };
}

/** Cancels a request while the model is lost. pi has chosen its model already, so one found only now serves the next. */
async function cancelIfModelLost({ pi, seat }: Instance, ctx: ExtensionContext): Promise<{ cancel: true } | undefined> {
  if (!seat || !stillLostModel(seat, ctx)) return undefined;
  const cause = (await recoverModel(seat, ctx, pi)) ?? "the session's model has only now become available; try again";
  notify(ctx, [errorNotice(`Nothing was sent, because ${cause}.`)]);
  return { cancel: true };
}
