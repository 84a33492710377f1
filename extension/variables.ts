/** pi keeps the variables that its model depends on. Commands get those of the session's directory in their place. */

import { realpathSync } from "node:fs";
import { basename, dirname, parse, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { putBinaryOnPath } from "./common/binary.ts";
import { kept } from "./common/kept.ts";
import type { EnvironmentState, Followed } from "./generated/protocol.ts";
import { correctRequests } from "./internals/fetch.ts";
import { adjustLaunches, type Launch, type Variables } from "./internals/spawn.ts";
import { requestWith } from "./server-requests.ts";

/** By this variable a pi that we start, or that `pi-cwd resume` starts, learns what its own commands get. */
const STATE_VARIABLE = "PI_CWD_ENVIRONMENT";
/** These run a program of the user's to get a cloud's credentials. */
const CLOUD_LIBRARIES = /node_modules[\\/](@aws-sdk|@smithy|google-auth-library)[\\/]/;

interface HeldVariables {
  state?: EnvironmentState;
  /** For each command that gives the model a key, the variables that it had before a move changed pi's. */
  forKeys: Map<string, Variables>;
}

const held = (): HeldVariables => kept("environment", () => ({ forKeys: new Map() }));

export function environmentState(): EnvironmentState | null {
  return held().state ?? null;
}

/** Call it when pi starts. */
export function inheritVariables(): void {
  const inherited = process.env[STATE_VARIABLE];
  delete process.env[STATE_VARIABLE];
  try {
    if (inherited) hold(JSON.parse(inherited));
  } catch {
    // Only somebody else's value cannot be read.
    delete held().state;
  }
}

export function changeVariables({ changes, state, keyCommands }: Followed): void {
  const { forKeys } = held();
  if (keyCommands) {
    held().forKeys = new Map(keyCommands.map((command) => [command, forKeys.get(command) ?? { ...process.env }]));
  }
  for (const [name, value] of Object.entries(changes)) {
    if (typeof value === "string") process.env[name] = value;
    else delete process.env[name];
  }
  if (Object.keys(changes).length > 0) putBinaryOnPath();
  hold(state);
}

function hold(state: EnvironmentState): void {
  held().state = state;
  for (const [name, only] of Object.entries(state.commandsOnly)) {
    if (isPath(name) && only?.inCommands) only.inCommands = withBinary(only.inCommands);
  }
  if (hasCommandsOnly(state) || held().forKeys.size > 0) canGiveCommandsTheirOwn();
  if (state.servers?.values.some(({ sentAs }) => sentAs.kind !== "variable")) {
    correctRequests((url, request) => requestWith(environmentState()?.servers?.values ?? [], url, request));
  }
}

function hasCommandsOnly(state: EnvironmentState | null): boolean {
  return Object.keys(state?.commandsOnly ?? {}).length > 0;
}

export function canGiveCommandsTheirOwn(): boolean {
  return adjustLaunches(variablesFor);
}

/** What a command gets that asks for pi's variables. */
export function commandVariables(pis: Variables = process.env): Variables {
  return hasCommandsOnly(environmentState()) ? forCommand(pis) : pis;
}

function variablesFor(launch: Launch): Variables {
  const state = environmentState();
  const forKey = launch.hasDirectory ? undefined : held().forKeys.get(launch.words.at(-1) ?? "");
  if (forKey || !hasCommandsOnly(state)) return forKey ?? launch.variables;
  if (isAnotherPi(launch)) return { ...launch.variables, [STATE_VARIABLE]: JSON.stringify(state) };
  return servesPi(launch) ? launch.variables : forCommand(launch.variables);
}

/** A value that the caller chose itself stays, and a caller that left pi's variables out gets none added. */
function forCommand(given: Variables): Variables {
  const variables = { ...given };
  const hasPis = given.PI_CODING_AGENT === process.env.PI_CODING_AGENT;
  for (const [name, only] of Object.entries(environmentState()?.commandsOnly ?? {})) {
    const value = variables[name];
    if (!only || (value === undefined && !hasPis)) continue;
    const { inPi, inCommands } = only;
    // pi and extensions add folders of their own to `PATH`.
    if (isPath(name) && inPi && value?.includes(inPi)) variables[name] = value.replace(inPi, () => inCommands ?? "");
    else if ((value ?? null) !== inPi) continue;
    else if (inCommands === null) delete variables[name];
    else variables[name] = inCommands;
  }
  for (const { sentAs, inPi, inCommands } of environmentState()?.servers?.values ?? []) {
    if (sentAs.kind !== "variable" || given[sentAs.name] !== inPi) continue;
    if (inCommands === null) delete variables[sentAs.name];
    else variables[sentAs.name] = inCommands;
  }
  return variables;
}

/** pi gives every command a directory. What it starts without one, such as the command for a key, is for itself. */
function servesPi({ words, hasDirectory, caller }: Launch): boolean {
  if (hasDirectory || environmentState()?.servers?.commands.includes(words.at(-1) ?? "")) return false;
  const file = caller();
  const code = dirname(real(process.argv[1] ?? process.execPath));
  return (
    [code + sep, `${code}/`, `${pathToFileURL(code)}/`].some((it) => file.startsWith(it)) || CLOUD_LIBRARIES.test(file)
  );
}

/** pi by its name, its program or its script, or a script that is told by `PI_*` variables to run pi's library. */
function isAnotherPi({ words, variables }: Launch): boolean {
  const isShell = /^(sh|cmd)$/i.test(parse(words[0] ?? "").name) && !variables.PI_SESSION_ID;
  const line = isShell ? (words.at(-1) ?? "").split(/[\s"'^]+/).filter(Boolean) : words;
  const [program = "", script = ""] = line;
  if ([program, script].some((word) => word && real(word) === real(process.argv[1] ?? ""))) return true;
  if (basename(program).replace(/\.(exe|cmd)$/i, "") === process.title.replace(/-rpc$/, "")) return true;
  if (program === process.execPath && !/^(node|bun)/i.test(basename(program))) return true;
  const isToldOfPi = Object.keys(variables).some((name) => name.startsWith("PI_") && !(name in process.env));
  return line.includes(process.execPath) && isToldOfPi;
}

function withBinary(path: string): string {
  const own = process.env.PATH;
  process.env.PATH = path;
  putBinaryOnPath();
  const result = process.env.PATH;
  if (own === undefined) delete process.env.PATH;
  else process.env.PATH = own;
  return result;
}

function isPath(name: string): boolean {
  return name.toUpperCase() === "PATH";
}

function real(file: string): string {
  try {
    return realpathSync(file);
  } catch {
    return file;
  }
}
