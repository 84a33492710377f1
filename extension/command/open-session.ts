/** Has pi open another session in place of this one, and sends there the messages that were held for it. */

import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { errorNotice } from "../notices/errors.ts";
import { notify } from "../notices/notify.ts";
import { returnToEditor, sendHeld } from "../outbox/outbox.ts";
import type { FreshContext } from "../seat/phase.ts";
import type { Seat } from "../seat/seat.ts";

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
    sendHeld(fresh, outbox.release(), (error) => notify(fresh, [errorNotice(error)]));
  };
  await ctx.switchSession(file, { withSession }).catch((error) => notify(ctx, [errorNotice(error)]));
  notify(ctx, returnToEditor(ctx, outbox.release(), cause));
  return opened;
}
