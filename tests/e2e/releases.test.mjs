// This release beside the first one, as happens when a pi is left running through an upgrade.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { ended, until } from "./support/wait.mjs";
import { BINARY, FIRST_RELEASE, headerOf, scenario } from "./support/world.mjs";

const FIRST_BINARY = join(FIRST_RELEASE, "bin/pi-cwd");
const PAIRS = {
  "this binary and a pi of the first release": [BINARY, { load: [FIRST_RELEASE], env: { PI_CWD_BIN: FIRST_BINARY } }],
  "the first release's binary and this pi": [FIRST_BINARY, {}],
  "the first release's extension with this helper": [BINARY, { load: [FIRST_RELEASE] }],
};

for (const [name, [binary, options]] of Object.entries(PAIRS)) {
  scenario(`${name}: listing, moving, queueing and undoing`, async (world) => {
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
    if (binary === BINARY) await cli("undo");
    else await cli("mv", sessionId, world.a);
    run.resolve();
    await pi.settled(2);
    await pi.moveTo(world.mkdir("c"));
    assert.deepEqual([headerOf(await world.onlyFile()).cwd, world.exists("dropped")], [world.path("c"), false]);
  });
}

scenario("each release undoes the other's last command", async (world) => {
  const pi = await world.talking();
  const file = await pi.file();
  await pi.quit();
  for (const [mover, undoer] of [
    [BINARY, FIRST_BINARY],
    [FIRST_BINARY, BINARY],
  ]) {
    assert.equal((await world.run(mover, ["mv", "--from", world.a, world.b])).code, 0);
    assert.equal((await world.run(undoer, ["undo"])).code, 0);
    assert.equal(await world.onlyFile(), file);
  }
});

scenario("after an upgrade and /reload, the first release's helper makes way", async (world) => {
  await world.run(FIRST_BINARY, ["install"]);
  const probe = join(import.meta.dirname, "support/probe.js");
  const pi = await world.talking({ load: [probe], env: { PI_CWD_BIN: "" } });
  const helper = await pi.helper();
  assert.equal((await world.cli("install")).code, 0);
  await pi.command("/reload-now");
  await ended(helper);
  await until(() => fs.readdirSync(world.path(".pi/agent/pi-cwd/leases")).length === 1);
  assert.match(await pi.command("/cwd help"), /--worktree/);
  await pi.moveTo(world.b);
});
