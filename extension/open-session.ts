/** Has pi open another session in place of this one, and sends there the messages that were held for it. */

import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { complaint, tell } from "./notify.ts";
import { returnToEditor } from "./outbox/outbox.ts";
import type { FreshContext } from "./phase.ts";
import type { Seat } from "./seat.ts";

/** Returns the new context. If the switch does not happen, the messages go back to the editor because of `cause`. */
export async function openSession(
  { outbox }: Seat,
  ctx: ExtensionCommandContext,
  file: string,
  cause: string,
): Promise<FreshContext | undefined> {
  let opened: FreshContext | undefined;
  const withSession = async (fresh: FreshContext): Promise<void> => {
    opened = fresh;
    for (const message of outbox.release()) {
      const sending = fresh.sendUserMessage(message, { deliverAs: "followUp", expandPromptTemplates: true });
      sending.catch((error) => tell(fresh, [complaint(error)]));
    }
  };
  await ctx.switchSession(file, { withSession }).catch((error) => tell(ctx, [complaint(error)]));
  tell(ctx, returnToEditor(ctx, outbox.release(), cause));
  return opened;
}
