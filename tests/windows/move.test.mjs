// Moves of a session that pi has open.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { Rpc } from "../e2e/support/rpc.mjs";
import { until } from "../e2e/support/wait.mjs";
import { bodyOf, entriesOf, headerOf, piPackage, REPO } from "../e2e/support/world.mjs";
import { assertStoredIn, scenario, succeeds } from "./support/world.mjs";

scenario("a live move and the way back show no warning", async (world) => {
  const pi = await world.talking();
  assert.equal(await pi.command("/cwd ../b"), `info: Moved to ${world.b}`);
  assert.equal(await pi.command("/cwd -"), `info: Moved to ${world.a}`);
  await assertStoredIn(world, world.a);
});

scenario("a move in place keeps the file's name and its entries", async (world) => {
  const pi = await world.talking({ args: ["--session", "notes.jsonl"] });
  const file = world.path("a/notes.jsonl");
  const body = bodyOf(file);

  await pi.moveTo(world.b);
  await pi.say("second question");
  assert.equal(await world.onlyFile(), file);
  assert.equal(headerOf(file).cwd, world.b);
  assert.ok(bodyOf(file).startsWith(body));
  assert.match(bodyOf(file), /second question/);
});

scenario("mv moves a running pi, and undo brings it back", async (world) => {
  const pi = await world.talking();
  const file = await pi.file();
  const body = bodyOf(file);

  await succeeds(world.cli("mv", file, world.b));
  assert.equal((await pi.probe()).cwd, world.b);
  await pi.say("second question");
  const moved = await assertStoredIn(world, world.b);
  assert.ok(bodyOf(moved).startsWith(body));
  assert.match(bodyOf(moved), /second question/);

  await succeeds(world.cli("undo"));
  assert.equal((await pi.probe()).cwd, world.a);
  assert.equal(await assertStoredIn(world, world.a), file);
  assert.match(bodyOf(file), /second question/);
  await pi.quit();
  await world.helpersGone();
});

scenario("a request to a pi that does not answer is withdrawn when the command is killed", async (world) => {
  // Windows cannot suspend a process by a signal, so this keeps pi's only thread busy.
  const freezer = world.extension(
    "freezer.js",
    `pi.registerCommand("freeze", { handler: () => {
      fs.writeFileSync("frozen", "");
      while (fs.existsSync("frozen")) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    } });`,
  );
  const pi = await world.talking({ after: [freezer] });
  const file = await pi.file();
  const frozen = pi.command("/freeze");
  await until(() => world.exists("a/frozen"));
  const moving = world.start("mv", file, world.b);
  await until(() => moving.stderr.includes("Waiting for pi"));
  moving.child.kill();
  await moving.done;
  fs.rmSync(world.path("a/frozen"));
  await frozen;

  // Requests are taken in order, so by this one's reply the first has been dealt with.
  assert.match(await succeeds(world.cli("mv", file, world.a)), /^Already in/);
  assert.deepEqual([await world.onlyFile(), world.exists(world.folderOf(world.b))], [file, false]);
});

for (const [where, args] of [
  ["to another folder", []],
  ["in place", ["--session", "notes.jsonl"]],
]) {
  scenario(`a vetoed move ${where} changes nothing, and entries from a switch are kept`, async (world) => {
    const other = world.extension(
      "other.js",
      `pi.on("session_before_switch", () => {
        pi.appendEntry("before-switch", {});
        return { cancel: fs.existsSync("veto") };
      });
      pi.on("session_shutdown", () => pi.appendEntry("shutdown", {}));`,
    );
    const pi = await world.talking({ args, after: [other] });
    const veto = world.write("a/veto", "");
    assert.doesNotMatch(await pi.command("/cwd ../b"), /Moved to|denied/);
    assert.equal(headerOf(await world.onlyFile()).cwd, world.a);

    fs.rmSync(veto);
    assert.equal(await pi.command("/cwd ../b"), `info: Moved to ${world.b}`);
    const types = entriesOf(await world.onlyFile()).map(({ customType }) => customType);
    assert.deepEqual(types.filter(Boolean), ["before-switch", "before-switch", "shutdown", "pi-cwd"]);
  });

  for (const event of ["session_before_switch", "session_shutdown"]) {
    scenario(`a move ${where} outlasts a helper that is killed at ${event}`, async (world) => {
      // A record's name ends in the process id of its owner.
      const killer = world.extension(
        "killer.js",
        `pi.on("${event}", () => {
          const [record] = fs.readdirSync(${JSON.stringify(world.path(".pi/agent/pi-cwd/journal"))});
          if (!record) return;
          process.kill(Number(record.match(/-(\\d+)/)[1]));
          pi.appendEntry("killed", {});
        });`,
      );
      const pi = await world.talking({ args, after: [killer] });
      const body = bodyOf(await pi.file());

      await pi.moveTo(world.b);
      await pi.say("second question");
      const file = await world.onlyFile();
      assert.deepEqual([await pi.file(), headerOf(file).cwd], [file, world.b]);
      assert.ok(bodyOf(file).startsWith(body));
      assert.match(bodyOf(file), /"killed".*second question/s);

      await succeeds(world.cli("mv", file, world.a));
      assert.equal((await pi.probe()).cwd, world.a);
    });
  }
}

scenario("a pi without a console follows its session too", async (world) => {
  const script = join(piPackage(), "dist/bundle/cli.js");
  const args = [script, "-e", REPO, "-e", join(REPO, "tests/e2e/support/probe.js"), "--mode", "rpc"];
  const title = world.extension(
    "title.js",
    `pi.registerCommand("title", { handler: (_text, ctx) => ctx.ui.notify(process.title, "info") });`,
  );
  const pi = new Rpc(process.execPath, [...args, "-e", title], { cwd: world.a, env: world.env, detached: true });
  world.atEnd(() => pi.kill());
  assert.doesNotMatch(await pi.command("/title"), /^info: pi(-rpc)?$/);
  await pi.moveTo(world.b);
  assert.equal((await pi.probe()).processDir, world.b);
});
