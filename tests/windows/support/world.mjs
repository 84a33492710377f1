// The world of the other real-pi tests, with Windows' paths and environment.

import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import { delimiter, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { succeeds } from "../../e2e/support/first-steps.mjs";
import { scenario as anyScenario, headerOf, piPackage, REPO } from "../../e2e/support/world.mjs";

export { succeeds };

/** scripts/test-windows.sh names the one that it built. On Windows itself, it is cargo's release build. */
export const BINARY = resolve(process.env.PI_CWD_TEST_BINARY ?? join(REPO, "target/release/pi-cwd.exe"));

/** Programs need these to start, to find each other, and to open a socket. */
const SYSTEM_VARIABLES = ["SystemRoot", "SystemDrive", "ComSpec", "PATHEXT", "TEMP", "TMP", "NODE_OPTIONS"];

export function scenario(name, body, options) {
  anyScenario(name, async (world) => body(await forWindows(world)), options);
}

/** How npm makes the `pi.cmd` of a global install, beside a `pi` for Git Bash and a `pi.ps1`. */
async function writeNpmCommand(script, command) {
  await createRequire(join(dirname(process.execPath), "node_modules/npm/"))("cmd-shim")(script, command);
  if (!process.env.WINEPREFIX) return;
  // The last line jumps to a label that does not exist. Windows runs the rest of that line, but Wine 8 does not.
  const batch = `${command}.cmd`;
  fs.writeFileSync(batch, fs.readFileSync(batch, "utf8").replace(/^endLocal & goto .*? title %COMSPEC% & /m, ""));
}

async function forWindows(world) {
  assert.equal(process.platform, "win32", "these tests run on Windows, or through scripts/test-windows.sh");
  for (const [name, value] of Object.entries(process.env)) {
    const isSystem = SYSTEM_VARIABLES.some((wanted) => wanted.toLowerCase() === name.toLowerCase());
    if (isSystem || name.startsWith("WINE")) world.env[name] = value;
  }
  // The agent dir is named outright, so that a program that ignores USERPROFILE stays out of the real home.
  Object.assign(world.env, { USERPROFILE: world.home, PI_CODING_AGENT_DIR: world.agentDir, PI_CWD_BIN: BINARY });
  // npm's command names its script by a relative path, and pi may be on another drive.
  const piUrl = pathToFileURL(join(piPackage(), "dist/bundle/cli.js"));
  const script = world.write("bin/start-pi.mjs", `#!/usr/bin/env node\nimport "${piUrl}";`);
  await writeNpmCommand(script, world.path("bin/pi"));
  return Object.assign(world, {
    envWithPi: () => ({ ...world.env, PATH: [world.path("bin"), world.env.PATH].join(delimiter) }),
    cli: (...args) => world.run(BINARY, args),
    start: (...args) => world.startProgram(BINARY, args),
    folderOf: (dir) => join(world.agentDir, "sessions", `--${dir.replace(/[/\\:]/g, "-")}--`),
    litter: () =>
      fs.readdirSync(world.home, { recursive: true }).filter((file) => /(^|\\)\.pi-cwd-|pi-cwd\\journal\\/.test(file)),
  });
}

/** The file of a session in `world.a` that no pi has open. */
export async function closedSession(world) {
  await succeeds(world.pi(["-p", "first question"], { load: [] }));
  return world.onlyFile();
}

/** Checks that the only session file belongs to `dir`, and returns it. */
export async function assertStoredIn(world, dir) {
  const file = await world.onlyFile();
  assert.equal(dirname(file), world.folderOf(dir));
  assert.equal(headerOf(file).cwd, dir);
  return file;
}
