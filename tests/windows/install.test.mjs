// `install` and `uninstall` while a pi runs the helper, which Windows will not replace or delete.

import assert from "node:assert/strict";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { until } from "../e2e/support/wait.mjs";
import { assertStoredIn, BINARY, scenario, succeeds } from "./support/world.mjs";

const INSTALLED = ".pi/agent/extensions/pi-cwd";
const HELPER = join(INSTALLED, "bin/pi-cwd.exe");
const onlyInstalled = { load: [], env: { PI_CWD_BIN: "" } };

/** A pi that runs the installed helper. That helper differs from ours, as an older release's would. */
async function runningOlderHelper(world) {
  await succeeds(world.cli("install"));
  fs.appendFileSync(world.path(HELPER), "older");
  const pi = await world.talking(onlyInstalled);
  assert.throws(() => fs.openSync(world.path(HELPER), "r+"), "the system protects a running program");
  return pi;
}

scenario("install replaces a running helper, and later deletes the old one", async (world) => {
  const pi = await runningOlderHelper(world);
  await succeeds(world.cli("install"));
  assert.ok(fs.readFileSync(world.path(HELPER)).equals(fs.readFileSync(BINARY)));
  await pi.moveTo(world.b);
  await assertStoredIn(world, world.b);

  await pi.quit();
  // The helper outlives pi by a moment.
  await until(async () => {
    await succeeds(world.cli("install"));
    return fs.readdirSync(world.path(INSTALLED, "bin")).join() === "pi-cwd.exe";
  });
});

scenario("uninstall works while a pi runs, and later removes the rest", async (world) => {
  const pi = await runningOlderHelper(world);
  await succeeds(world.cli("uninstall"));
  assert.ok(!world.exists(HELPER));
  const next = await world.rpc(onlyInstalled);
  const { commands } = await next.send("get_commands");
  assert.ok(!commands.some(({ name }) => name === "cwd"));

  await pi.quit();
  await until(async () => {
    await succeeds(world.cli("uninstall"));
    return !world.exists(INSTALLED);
  });
});

scenario("the installed pi-cwd is on pi's PATH, and can uninstall itself", async (world) => {
  await succeeds(world.cli("install"));
  const reporter = world.extension(
    "path.js",
    `pi.registerCommand("path", { handler: (_text, ctx) => ctx.ui.notify(process.env.PATH, "info") });`,
  );
  const pi = await world.rpc({ ...onlyInstalled, load: [reporter] });
  assert.equal((await pi.command("/path")).split(delimiter).at(-1), world.path(INSTALLED, "bin"));
  await pi.quit();

  await succeeds(world.run(world.path(HELPER), ["uninstall"]));
  assert.ok(!world.exists(HELPER) && !world.exists(join(INSTALLED, "package.json")));
});
