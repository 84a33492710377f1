/**
 * Lets `process.env` show other values to one call, and to all that the call awaits, than to the rest of the process.
 * The real environment keeps the proxy and TLS settings that pi started with, since Bun's `fetch` goes by that alone.
 */

import { AsyncLocalStorage } from "node:async_hooks";
import { processState } from "../common/process-state.ts";

/** `null` hides a variable. */
export type Overrides = Record<string, string | null | undefined>;

/** Node's `fetch` finds its proxy here. The terminal interface sets them afresh from `process.env` after each switch. */
const DISPATCHERS = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));
const globals = globalThis as Record<symbol, unknown>;

interface Environment {
  real: NodeJS.ProcessEnv;
  scope: AsyncLocalStorage<NodeJS.ProcessEnv | undefined>;
  /** What the rest of the process sees, once a move has changed proxy or TLS settings. */
  outside?: { overrides: Overrides; variables: NodeJS.ProcessEnv; dispatchers: [symbol, unknown][] };
}

/** The first call replaces `process.env`. */
function environment(): Environment {
  return processState("process.env", () => {
    const made: Environment = { real: process.env, scope: new AsyncLocalStorage() };
    Object.defineProperty(process, "env", {
      get: () => made.scope.getStore() ?? made.outside?.variables ?? made.real,
      set: (variables) => Object.assign(made, { real: variables }),
    });
    return made;
  });
}

export function runWithOverrides<T>(overrides: Overrides, act: () => T): T {
  const { real, scope, outside } = environment();
  for (const [key, dispatcher] of outside?.dispatchers ?? []) if (dispatcher) globals[key] = dispatcher;
  return scope.run(overlay(real, overrides), act);
}

export function runWithoutOverrides<T>(act: () => T): T {
  return environment().scope.run(undefined, act);
}

/** Sets variables for all of the process except the calls under {@link runWithOverrides}. */
export function setForCommandsOnly(changes: Overrides): void {
  if (Object.keys(changes).length === 0) return;
  const all = environment();
  const overrides = { ...all.outside?.overrides, ...changes };
  const dispatchers = all.outside?.dispatchers ?? DISPATCHERS.map((key) => [key, globals[key]]);
  all.outside = { overrides, variables: overlay(all.real, overrides), dispatchers };
}

/** `real`, except for the names in `overrides`, which are read and written there. */
function overlay(real: NodeJS.ProcessEnv, overrides: Overrides): NodeJS.ProcessEnv {
  const fold = (name: string): string => (process.platform === "win32" ? String(name).toUpperCase() : name);
  const spellings = new Map(Object.keys(overrides).map((name) => [fold(name), name]));
  const get = (_: unknown, name: string): string | undefined => {
    const own = spellings.get(fold(name));
    return own ? (overrides[own] ?? undefined) : real[name];
  };
  const has = (_: unknown, name: string): boolean => get(_, name) !== undefined;
  const set = (_: unknown, name: string, value: string | null): boolean => {
    const own = spellings.get(fold(name));
    if (own) return Reflect.set(overrides, own, value);
    return value === null ? delete real[name] : Reflect.set(real, name, value);
  };
  return new Proxy(Object.create(null), {
    get,
    has,
    set,
    deleteProperty: (_, name: string) => set(_, name, null),
    ownKeys: (_) => Object.keys({ ...real, ...overrides }).filter((name) => has(_, name)),
    getOwnPropertyDescriptor: (_, name: string) =>
      has(_, name) ? { value: get(_, name), enumerable: true, configurable: true, writable: true } : undefined,
  });
}

/** Unless it is given variables, `Bun.spawn` uses those that the process started with. */
export function giveBunSpawnProcessEnv(): void {
  const { Bun } = globalThis as { Bun?: Record<"spawn" | "spawnSync", (first: object, second?: object) => unknown> };
  if (!Bun) return;
  processState("Bun.spawn", () => {
    for (const name of ["spawn", "spawnSync"] as const) {
      const original = Bun[name];
      Bun[name] = (first, second) => {
        const options: { cmd?: unknown; env?: object } = Array.isArray(first) ? { ...second, cmd: first } : first;
        return original({ ...options, env: { ...(options.env ?? process.env) } });
      };
    }
  });
}
