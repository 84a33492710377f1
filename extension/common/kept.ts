/**
 * The one place for state that outlives our modules, which pi evaluates again after a move or `/reload`.
 * A later release finds these values after an upgrade, so a field that is added to one has to be optional.
 */

/** `index.ts` uses this map too, and does not import this file, since each file slows pi's start. */
const KEY: unique symbol = Symbol.for("pi-cwd");

type Scope = { [KEY]?: Map<string, unknown> };

/** The value of that name. `make` is called if this process has none yet. */
export function kept<T>(name: string, make: () => T): T {
  const scope = globalThis as Scope;
  scope[KEY] ??= new Map();
  const values = scope[KEY];
  if (!values.has(name)) values.set(name, make());
  return values.get(name) as T;
}
