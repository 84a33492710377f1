/**
 * Holds state for as long as the process runs. A module's own variables do not last, because pi evaluates modules again
 * after a move or `/reload`. A later release finds these values after an upgrade, so keys and fields keep their names,
 * and a field that is added has to be optional.
 */

/** `index.ts` uses this map too, and does not import this file, since each file slows pi's start. */
const KEY: unique symbol = Symbol.for("pi-cwd");

type Scope = { [KEY]?: Map<string, unknown> };

/** The value of that name. `make` is called if this process has none yet. */
export function processState<T>(name: string, make: () => T): T {
  const scope = globalThis as Scope;
  scope[KEY] ??= new Map();
  const values = scope[KEY];
  if (!values.has(name)) values.set(name, make());
  return values.get(name) as T;
}
