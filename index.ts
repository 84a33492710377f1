/**
 * pi-cwd: `/cwd PATH` moves the session to another working directory.
 * pi's start-up list names an extension after the folder of its entry file, so that file is here.
 */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** The bundle is `register.ts`, joined with all that it imports. */
type Bundle = typeof import("./extension/register.ts");
/** pi's loader takes a millisecond longer over a relative path. */
const BUNDLE: string = new URL("./extension/generated/bundle.ts", import.meta.url).href;
/** What the code is kept under. Every release has the same name for it, so that an upgrade waits for `/reload`. */
const KEPT_AS: string = new URL("./extension/bundle.ts", import.meta.url).href;

/**
 * In a new directory pi evaluates every extension's modules again, which would be most of what a
 * move adds to a switch. So the code is kept, until `/reload` asks for what is on the disk.
 */
export default async function piCwd(pi: ExtensionAPI): Promise<void> {
  const key = Symbol.for("pi-cwd");
  const scope = globalThis as { [key]?: Map<string, Bundle> };
  // This is the map of `extension/common/process-state.ts`.
  scope[key] ??= new Map();
  const kept = scope[key];
  const bundle = kept.get(KEPT_AS) ?? ((await import(BUNDLE)) as Bundle);
  kept.set(KEPT_AS, bundle);
  await bundle.register(pi);
  pi.on("session_shutdown", ({ reason }) => {
    if (reason === "reload") kept.delete(KEPT_AS);
  });
}
