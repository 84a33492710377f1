/**
 * The one place for state that outlives our modules, which pi evaluates again after a move or `/reload`.
 * A later release finds these values after an upgrade, so a field that is added to one has to be optional.
 */

/** `index.ts` uses this map too, and does not import this file, since each file slows pi's start. */
const KEY: unique symbol = Symbol.for("pi-cwd");

/** The second release kept each value under a symbol of its own. */
const EARLIER_KEYS: Record<string, string> = {
  shared: "pi-cwd/2",
  process: "pi-cwd/process",
  terminal: "pi-cwd/terminal",
  selected: "pi-cwd/selected",
};

type Scope = { [KEY]?: Map<string, unknown> } & Record<symbol, unknown>;

/** The value of that name. `make` is called if this process has none yet. */
export function kept<T>(name: string, make: () => T): T {
  const scope = globalThis as unknown as Scope;
  scope[KEY] ??= new Map();
  const values = scope[KEY];
  const earlierKey = EARLIER_KEYS[name];
  if (!values.has(name)) values.set(name, (earlierKey && scope[Symbol.for(earlierKey)]) ?? make());
  return values.get(name) as T;
}

interface FirstRelease {
  seats: Set<unknown>;
  helper: { child?: { stdin: { end(): void } } };
}

/**
 * After an upgrade and `/reload`, the first release's helper still runs in this process and holds its lease.
 * Without seats it is not restarted, and at the end of its input it exits.
 */
export function dismissFirstRelease(): void {
  const key = Symbol.for("pi-cwd/1");
  const scope = globalThis as { [key]?: FirstRelease | undefined };
  scope[key]?.seats.clear();
  scope[key]?.helper.child?.stdin.end();
  delete scope[key];
}
