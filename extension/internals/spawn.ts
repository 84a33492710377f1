/**
 * Gives the programs that are started in pi's process other variables than pi itself has. pi has no API for that, and
 * extensions start programs by themselves. So we step in where Node and Bun have gathered a program's variables.
 */

import { ChildProcess, spawn, spawnSync } from "node:child_process";
import { kept } from "../common/kept.ts";

export type Variables = Record<string, string | undefined>;

/** A program that is about to start. */
export interface Launch {
  /** Its name and arguments. */
  words: string[];
  variables: Variables;
  hasDirectory: boolean;
  /** The file whose code starts it. */
  caller(): string;
}

type Adjust = (launch: Launch) => Variables;
type Starter = (this: unknown, ...args: unknown[]) => unknown;

interface NodeOptions {
  args: string[];
  cwd?: unknown;
  envPairs: string[];
}

interface BunOptions {
  cmd?: string[];
  cwd?: unknown;
  env?: Variables;
}

interface Hook {
  /** Whether programs pass through us. It is not known until the first call. */
  works?: boolean;
  adjust?: Adjust | undefined;
}

const hook = (): Hook => kept<Hook>("spawn", () => ({}));

/** From now on, each program gets the variables that `adjust` returns. Returns `false` if that cannot be done. */
export function adjustLaunches(adjust: Adjust): boolean {
  hook().works ??= install();
  hook().adjust = adjust;
  return hook().works === true;
}

/** A program that `start` starts at once gets pi's own variables. */
export function withPisVariables<T>(start: () => T): T {
  const { adjust } = hook();
  hook().adjust = undefined;
  try {
    return start();
  } finally {
    hook().adjust = adjust;
  }
}

function install(): boolean {
  try {
    const { Bun } = globalThis as { Bun?: object };
    if (Bun) {
      for (const name of ["spawn", "spawnSync"]) wrap(Bun, name, forBun);
    } else {
      wrap(ChildProcess.prototype, "spawn", forNode);
      wrap((process as unknown as { binding(name: string): object }).binding("spawn_sync"), "spawn", forNode);
    }
    return [spawn, spawnSync].every(passesThroughUs);
  } catch {
    return false;
  }
}

function wrap(owner: object, name: string, change: (args: unknown[], adjust: Adjust) => unknown[]): void {
  const methods = owner as Record<string, Starter>;
  const original = methods[name];
  if (!original) throw new Error(`there is no ${name}`);
  methods[name] = function (...args: unknown[]): unknown {
    const { adjust } = hook();
    return original.apply(this, adjust ? change(args, adjust) : args);
  };
}

function forNode(args: unknown[], adjust: Adjust): unknown[] {
  const options = args[0] as NodeOptions;
  if (!Array.isArray(options?.envPairs)) return args;
  // On Windows, a name may start with "=".
  const pairs = options.envPairs.map((pair) => [pair, pair.indexOf("=", 1)] as const);
  const given = Object.fromEntries(pairs.map(([pair, at]) => [pair.slice(0, at), pair.slice(at + 1)]));
  const variables = adjust({ words: options.args, variables: given, hasDirectory: Boolean(options.cwd), caller });
  return [{ ...options, envPairs: Object.entries(variables).map(([name, value]) => `${name}=${value}`) }];
}

/** Bun takes the words either first, or among the options. */
function forBun([first, second]: unknown[], adjust: Adjust): unknown[] {
  const options = (Array.isArray(first) ? { ...(second as object), cmd: first } : first) as BunOptions;
  const variables = { ...(options.env ?? process.env) };
  const env = adjust({ words: options.cmd ?? [], variables, hasDirectory: Boolean(options.cwd), caller });
  return [{ ...options, env }];
}

/** Asks for a program that does not exist, and calls it off when it gets to us. */
function passesThroughUs(start: (file: string, args: string[], options: object) => unknown): boolean {
  let isSeen = false;
  hook().adjust = ({ variables }) => {
    isSeen = variables.TRIAL === "1";
    throw new Error("this was only a trial");
  };
  try {
    const child = start("/pi-cwd/no such program", [], { env: { TRIAL: "1" } });
    if (child instanceof ChildProcess) child.on("error", () => {});
  } catch {}
  return isSeen;
}

/** The first file on the stack that is neither ours nor the runtime's. */
function caller(): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Object.assign(Error, { prepareStackTrace: (_: Error, sites: unknown) => sites, stackTraceLimit: 30 });
    const files = (new Error().stack as unknown as NodeJS.CallSite[]).map((site) => site.getFileName() ?? "");
    return files.find((file) => file !== files[0] && /^(file:|\/|\w:[\\/])/.test(file)) ?? "";
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}
