// An upgrade under a pi that is open. The next release is this one with another version.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { allow } from "./support/direnv.mjs";
import { ended, until } from "./support/wait.mjs";
import { BINARY, REPO, scenario } from "./support/world.mjs";

const PROBE = join(import.meta.dirname, "support/probe.js");
const { version } = JSON.parse(fs.readFileSync(join(REPO, "package.json"), "utf8"));
const NEXT = version.replace(/^\d/, "9");
const INSTALLED = ".pi/agent/extensions/pi-cwd";

async function installedPi(world) {
  assert.equal((await world.cli("install")).code, 0);
  return world.talking({ load: [PROBE], env: { PI_CWD_BIN: "" } });
}

/** The next binary is this one behind a script, which changes the version in the first line that it prints. */
const NEXT_BINARY = `#!/usr/bin/env bash
  exec '${BINARY}' "$@" > >(read -r first; echo "\${first/${version}/${NEXT}}"; exec cat)\n`;

/** A new file leaves the running one alone. */
function upgradeBinary(world) {
  fs.rmSync(world.path(INSTALLED, "bin/pi-cwd"));
  fs.writeFileSync(world.path(INSTALLED, "bin/pi-cwd"), NEXT_BINARY, { mode: 0o755 });
}

function upgrade(world) {
  upgradeBinary(world);
  for (const file of ["extension/generated/bundle.ts", "package.json"].map((name) => join(INSTALLED, name)))
    world.write(file, world.read(file).replaceAll(version, NEXT));
}

const isOpen = async (world) => JSON.parse((await world.cli("ls", "--all", "--json")).stdout)[0].open;

async function reloadReplaces(world, pi, helper) {
  const leases = () => fs.readdirSync(world.path(".pi/agent/pi-cwd/leases"));
  assert.equal(await pi.command("/reload-now"), "");
  await ended(helper);
  await until(() => leases().length === 1);
  assert.equal(await isOpen(world), true);
  await pi.moveTo(world.b);
}

scenario(
  "after an upgrade the session stays protected, and /reload ends the old helper and its lease",
  async (world) => {
    const pi = await installedPi(world);
    const helper = await pi.helper();
    upgrade(world);
    assert.equal(await isOpen(world), true);
    await reloadReplaces(world, pi, helper);
  },
);

scenario("a move between an upgrade and /reload is made by the release that is running", async (world) => {
  const pi = await installedPi(world);
  const helper = await pi.helper();
  upgrade(world);
  // The next release may keep its files elsewhere.
  fs.renameSync(world.path(INSTALLED, "extension/generated"), world.path(INSTALLED, "extension/next"));
  world.write(`${INSTALLED}/index.ts`, world.read(`${INSTALLED}/index.ts`).replaceAll("/generated/", "/next/"));
  await pi.moveTo(world.b);
  await pi.moveTo("-");
  assert.equal(await pi.helper(), helper);
  await reloadReplaces(world, pi, helper);
});

scenario("/reload brings another build of the same version, and otherwise keeps the helper", async (world) => {
  const pi = await installedPi(world);
  const helper = await pi.helper();
  await pi.command("/reload-now");
  assert.equal(await pi.helper(), helper);
  fs.rmSync(world.path(INSTALLED, "bin/pi-cwd"));
  fs.copyFileSync(BINARY, world.path(INSTALLED, "bin/pi-cwd"));
  await reloadReplaces(world, pi, helper);
});

scenario("while 0.4 replaces the variables of commands, they change only after a restart", async (world) => {
  const leftBy04 = world.extension(
    "old.js",
    `pi.registerCommand("as-0.4", { handler: (commandsOnly) =>
      void globalThis[Symbol.for("pi-cwd")].set("environment", { state: { commandsOnly: JSON.parse(commandsOnly) } }) });`,
  );
  await allow(world, "b", "export OF=b");
  const inB = await world.talking({ cwd: world.b });
  const sessionPath = await inB.file();
  await inB.quit();
  const pi = await world.talking({ after: [leftBy04] });
  await pi.command("/as-0.4 {}");
  await pi.moveTo(world.mkdir("c"));

  await pi.command('/as-0.4 { "TOKEN": { "inPi": "of-a", "inCommands": "of-c" } }');
  assert.match(await pi.command("/cwd ../b"), /^error: the session was not moved: an older .*\nhint: restart pi$/);
  assert.equal(await pi.bash("pwd"), world.path("c"));
  await pi.send("switch_session", { sessionPath });
  await until(() => pi.notices().includes("the variables were not changed: an older"));
  assert.equal(await pi.bash("echo of:$OF"), "of:");
});

scenario("a helper of the next release says once to run /reload", async (world) => {
  const pi = await installedPi(world);
  const helper = await pi.helper();
  upgrade(world);
  process.kill(helper, "SIGKILL");
  await ended(helper);
  const said = await pi.command("/cwd ../b");
  assert.match(said, /^error: pi-cwd has changed on the disk, .*\nhint: run \/reload, or restart pi [^\n]*$/);
  assert.equal(await isOpen(world), true);
  await reloadReplaces(world, pi, helper);
});

scenario("a binary that does not belong to its package is not blamed on an upgrade", async (world) => {
  assert.equal((await world.cli("install")).code, 0);
  upgradeBinary(world);
  const pi = await world.talking({ load: [PROBE], env: { PI_CWD_BIN: "" } });
  assert.match(
    await pi.command("/cwd ../b"),
    /is not the version that this extension needs\nhint: run `pi-cwd install`/,
  );
});
