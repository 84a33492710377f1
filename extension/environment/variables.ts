/**
 * Gives pi's process the variables of the session's directory, while the model's own calls keep those that they had.
 */

import { putBinaryOnPath } from "../common/binary.ts";
import { processState } from "../common/process-state.ts";
import type { EnvironmentChange, EnvironmentState, Notice } from "../generated/protocol.ts";
import { canSeparateModelCalls, separateModelCalls } from "../internals/model-calls.ts";
import { giveBunSpawnProcessEnv, setForCommandsOnly } from "../internals/process-env.ts";
import { errorNotice, refusalError } from "../notices/errors.ts";
import { notify } from "../notices/notify.ts";

/** By this variable `pi-cwd resume` hands over the changes that it could not make before pi started. */
const STATE_VARIABLE = "PI_CWD_ENVIRONMENT";

const stored = (): { state?: EnvironmentState } => processState("variables", () => ({}));

export function environmentState(): EnvironmentState | null {
  return stored().state ?? null;
}

/** Applies the changes that `pi-cwd resume` has handed over. Call it when pi starts. */
export function inheritVariables(): void {
  const inherited = process.env[STATE_VARIABLE];
  delete process.env[STATE_VARIABLE];
  try {
    if (inherited) notify(undefined, changeVariables(JSON.parse(inherited)));
  } catch {
    // Only somebody else's value cannot be read.
  }
}

/** Returns a warning, and changes nothing, if the model would not keep its variables. A `/resume` is not ours to refuse. */
export function changeVariables(change: EnvironmentChange): Notice[] {
  if (hasOldSpawnHook()) return [errorNotice(restartError("the variables were not changed"), "warning")];
  if (needsSeparation(change)) {
    if (!canSeparateModelCalls())
      return [errorNotice(cannotSeparateError("the variables were not changed"), "warning")];
    separateModelCalls(() => environmentState()?.accounts ?? {});
  }
  if (change.isSignificant) giveBunSpawnProcessEnv();
  stored().state = change.state;
  setForCommandsOnly(change.networkChanges);
  for (const [name, value] of Object.entries(change.changes)) {
    if (typeof value === "string") process.env[name] = value;
    else delete process.env[name];
  }
  if (change.isSignificant) putBinaryOnPath();
  return [];
}

/** Whether the model's calls need other variables than commands get. */
export function needsSeparation({ state, networkChanges }: EnvironmentChange): boolean {
  const overrides = Object.values(state.accounts).map((account) => account?.overrides ?? {});
  return [networkChanges, ...overrides].some((values) => Object.keys(values).length > 0);
}

export function cannotSeparateError(consequence: string): Error {
  return refusalError(
    `${consequence}: the model and the commands need different variables, which pi-cwd cannot give them in this version of pi`,
    "update pi-cwd; or quit, and start pi in that directory",
  );
}

/** 0.4 replaced variables whenever a program started. That outlives an upgrade and `/reload`, and would undo our changes. */
export function hasOldSpawnHook(): boolean {
  const { state } = processState<{ state?: { commandsOnly: object } }>("environment", () => ({}));
  return Object.keys(state?.commandsOnly ?? {}).length > 0;
}

export function restartError(consequence: string): Error {
  return refusalError(`${consequence}: an older pi-cwd has set this pi's variables`, "restart pi");
}
