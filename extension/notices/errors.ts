/** Makes our errors, and turns any error into a notice for the user or a failure for a caller. */

import { PiCwdError } from "../common/binary.ts";
import type { Failure, Notice } from "../generated/protocol.ts";

export function refusalFailure(message: string): Failure {
  return { code: "REFUSED", message };
}

export function refusalError(message: string, hint: string): PiCwdError {
  return new PiCwdError({ ...refusalFailure(message), hint });
}

export function toFailure(error: unknown): Failure {
  if (!(error instanceof Error)) return refusalFailure(String(error));
  // By name and not by class: after `/reload`, the helper still runs the code that made it.
  if (error.name !== PiCwdError.name) return refusalFailure(error.message);
  const { code, message, hint } = error as PiCwdError;
  return { code: code === "HELPER" ? "REFUSED" : (code as Failure["code"]), message, ...(hint && { hint }) };
}

/** A notice of the extension's own. Those of the helper come ready to print. */
export interface NoticeWithHint extends Notice {
  hint?: string | undefined;
}

export function errorNotice(error: unknown, level: Notice["level"] = "error"): NoticeWithHint {
  const { message, hint } = toFailure(error);
  return { level, text: message, hint: hint ?? undefined };
}

export function formatNotice({ text, hint }: NoticeWithHint): string {
  return hint ? [text, `hint: ${hint}`].join("\n") : text;
}

/** Runs `act`. If it throws, a warning is added to `notices`. */
export async function warnOnFailure(notices: Notice[], act: () => Promise<unknown>): Promise<void> {
  await act().catch((error) => notices.push(errorNotice(error, "warning")));
}
