/** Sessions starting and ending: the lease, and the steps of a move that fall inside pi's switch. */

import { resolve } from "node:path";
import type { ExtensionContext, SessionManager } from "@earendil-works/pi-coding-agent";
import { registerAgentTool } from "./agent-tool.ts";
import { restore } from "./carry.ts";
import { commandName } from "./command.ts";
import { addCompletion } from "./complete.ts";
import { processDir } from "./helper.ts";
import { recordVisit } from "./history.ts";
import { enterDirectory, type Switch, step } from "./move.ts";
import { complaint, refusal, tell } from "./notify.ts";
import type { Notice } from "./protocol.ts";
import { type Instance, type Seat, shared, takeSeat } from "./seat.ts";

export function registerLifecycle(instance: Instance): void {
  const { pi } = instance;
  for (const { switching } of shared().seats) if (switching?.handedOver) enterDirectory(switching);

  pi.on("session_start", async (_event, ctx) => {
    const seat = takeSeat(instance, ctx);
    const arriving = seat.switching?.handedOver ? seat.switching : undefined;
    const notices = arriving?.notices ?? [];
    if (arriving) await attempt(notices, () => takeInLateEntries(seat, arriving, ctx));
    await attempt(notices, () => open(instance, seat, ctx, notices));
    if (ctx.hasUI) addCompletion(ctx, seat, () => commandName(instance));
    if (!arriving) return tell(ctx, notices);

    await attempt(notices, async () => void notices.push(...(await restore(pi, ctx, arriving.choices))));
    const { from, prepared } = arriving;
    if (from !== ctx.cwd || prepared.keepCache)
      recordVisit(pi, { from, to: ctx.cwd, ...(prepared.keepCache && { keepCache: true }) });
  });

  pi.on("session_before_switch", async ({ targetSessionFile }) => {
    const { seat } = instance;
    const switching = seat?.switching;
    if (!seat || !switching) return undefined;
    // Another switch in the middle of ours would leave both copies open.
    if (targetSessionFile !== switching.prepared.file) return { cancel: true };
    try {
      await shared().helper.insist("catchUp", step(seat, switching));
      return undefined;
    } catch (error) {
      switching.veto = error;
      return { cancel: true };
    }
  });

  pi.on("session_shutdown", async ({ reason, targetSessionFile }, ctx) => {
    const { seat } = instance;
    if (!seat) return;
    seat.instance = undefined;
    if (seat.switching && targetSessionFile === seat.switching.prepared.file) {
      seat.successor = targetSessionFile;
      await handOver(seat, seat.switching, ctx);
    } else if (reason === "reload") {
      seat.successor = ctx.sessionManager;
    } else if (targetSessionFile && targetSessionFile === seat.lease?.file) {
      seat.successor = targetSessionFile;
    } else {
      await close(seat, reason === "quit" && ctx.mode === "tui");
    }
  });
}

async function attempt(notices: Notice[], act: () => Promise<unknown>): Promise<void> {
  await act().catch((error) => notices.push(complaint(error, "warning")));
}

async function open(instance: Instance, seat: Seat, ctx: ExtensionContext, notices: Notice[]): Promise<void> {
  // Under a relative session dir the path is relative, and names another file after a `chdir`.
  const file = ctx.sessionManager.getSessionFile();
  const session = {
    seat: seat.number,
    id: ctx.sessionManager.getSessionId(),
    file: file ? resolve(processDir(), file) : null,
    cwd: ctx.cwd,
    draft: seat.lease?.draft ?? false,
  };
  const opening = shared().helper.call("open", { session, recover: !seat.switching });
  seat.lease = session;
  const opened = await opening;
  notices.push(...opened.notices);
  if (opened.agentTool) registerAgentTool(instance, seat);
}

/** No veto can follow now, and the next extensions have not loaded yet: the moment for `chdir`. */
async function handOver(seat: Seat, switching: Switch, ctx: ExtensionContext): Promise<void> {
  const { prepared } = switching;
  switching.handedOver = true;
  await attempt(switching.notices, () => shared().helper.insist("handOver", step(seat, switching)));
  // Other extensions may still append. If pi's relative path would then miss, the next instance changes directory.
  const appendsTo = resolve(prepared.cwd, ctx.sessionManager.getSessionFile() ?? "");
  if (appendsTo === prepared.file || appendsTo === seat.lease?.file) enterDirectory(switching);
  if (seat.lease) {
    seat.lease = {
      ...seat.lease,
      file: prepared.file,
      cwd: prepared.cwd,
      draft: seat.lease.draft || prepared.unwritten,
    };
  }
}

/** pi read the new file before other extensions had finished appending. If any did, it reads it again. */
async function takeInLateEntries(seat: Seat, switching: Switch, ctx: ExtensionContext): Promise<void> {
  await shared().helper.insist("catchUp", step(seat, switching));
  const last = switching.oldManager.getLeafId();
  // Extensions are handed the real manager, under a read-only type.
  if (last && !ctx.sessionManager.getEntry(last))
    (ctx.sessionManager as SessionManager).setSessionFile(switching.prepared.file);
}

async function close(seat: Seat, isLeavingTerminal: boolean): Promise<void> {
  seat.requested?.report?.({ status: "failed", error: refusal("that pi left the session first") });
  const closing = shared().helper.call("close", { seat: seat.number });
  shared().seats.delete(seat);
  const resume = await closing.catch(() => null);
  // pi's own hint, which is printed before this, offers only a fork in the directory where the shell still is.
  if (resume && shared().hasMoved && isLeavingTerminal) {
    process.once("exit", () => process.stdout.write(`The session has moved. To resume it from here:\n${resume}\n`));
  }
}
