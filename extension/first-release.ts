/** After an upgrade and `/reload`, the first release's helper still runs in this process and holds its lease. */

interface FirstRelease {
  seats: Set<unknown>;
  helper: { child?: { stdin: { end(): void } } };
}

/** Without seats that helper is not restarted, and at the end of its input it exits. */
export function dismissFirstRelease(): void {
  const key = Symbol.for("pi-cwd/1");
  const scope = globalThis as { [key]?: FirstRelease | undefined };
  scope[key]?.seats.clear();
  scope[key]?.helper.child?.stdin.end();
  scope[key] = undefined;
}
