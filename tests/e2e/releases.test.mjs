// This release beside each earlier one, as happens when a pi is left running through an upgrade.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { ended, until } from "./support/wait.mjs";
import { BINARY, headerOf, REPO, scenario } from "./support/world.mjs";

const PROBE = join(import.meta.dirname, "support/probe.js");

for (const release of ["first", "second"]) {
  const oldPackage = join(REPO, `.tools/${release}-release`);
  const oldBinary = join(oldPackage, "bin/pi-cwd");

  scenario(`this binary and a pi of the ${release} release work together`, (world) =>
    listMoveQueueAndUndo(world, BINARY, { load: [oldPackage], env: { PI_CWD_BIN: oldBinary } }),
  );

  scenario(`the ${release} release's binary and this pi work together`, (world) =>
    listMoveQueueAndUndo(world, oldBinary, {}),
  );

  scenario(`the ${release} release's extension and this helper work together`, (world) =>
    listMoveQueueAndUndo(world, BINARY, { load: [oldPackage] }),
  );

  scenario(`the ${release} release and this one undo each other's last command`, async (world) => {
    const pi = await world.talking();
    const file = await pi.file();
    await pi.quit();
    for (const [mover, undoer] of [
      [BINARY, oldBinary],
      [oldBinary, BINARY],
    ]) {
      assert.equal((await world.run(mover, ["mv", "--from", world.a, world.b])).code, 0);
      assert.equal((await world.run(undoer, ["undo"])).code, 0);
      assert.equal(await world.onlyFile(), file);
    }
  });

  scenario(`after an upgrade and /reload, the ${release} release's helper makes way`, async (world) => {
    await world.run(oldBinary, ["install"]);
    const pi = await world.talking({ load: [PROBE], env: { PI_CWD_BIN: "" } });
    const helper = await pi.helper();
    assert.equal((await world.cli("install")).code, 0);
    await pi.command("/reload-now");
    await ended(helper);
    await until(() => fs.readdirSync(world.path(".pi/agent/pi-cwd/leases")).length === 1);
    assert.match(await pi.command("/cwd help"), /--worktree/);
    await pi.moveTo(world.b);
  });
}

/** Runs the shell's commands with `binary`, on a pi that was started with `options`. */
async function listMoveQueueAndUndo(world, binary, options) {
  const pi = await world.talking(options);
  const { sessionId } = await pi.state();
  const cli = async (...args) => {
    const { code, stdout, stderr } = await world.run(binary, ["--json", ...args]);
    assert.equal(code, 0, stdout + stderr);
    return JSON.parse(stdout);
  };
  assert.equal((await cli("ls", "--all"))[0].open, true);
  assert.equal((await cli("mv", sessionId, world.b)).status, "moved");
  assert.equal(await pi.bash("pwd"), world.b);
  await cli("undo");
  assert.equal(await pi.bash("pwd"), world.a);
  assert.equal(await pi.command("/cwd ."), `info: Already in ${world.a}`);

  const run = Promise.withResolvers();
  world.model.script.push({ text: "working", until: run.promise });
  await pi.startRun("work");
  assert.equal((await cli("mv", sessionId, "dropped")).status, "queued");
  // The first release cannot undo a move that is still queued.
  if (binary.includes("first-release")) await cli("mv", sessionId, world.a);
  else await cli("undo");
  run.resolve();
  await pi.settled(2);
  await pi.moveTo(world.mkdir("c"));
  assert.deepEqual([headerOf(await world.onlyFile()).cwd, world.exists("dropped")], [world.path("c"), false]);
}
