// Renamed projects: their sessions, their subagents' sessions, and pi's decisions about trust.

import assert from "node:assert/strict";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { yes } from "../e2e/support/rpc.mjs";
import { bodyOf, headerOf } from "../e2e/support/world.mjs";
import { assertStoredIn, closedSession, scenario, succeeds } from "./support/world.mjs";

const line = (record) => `${JSON.stringify(record)}\n`;
const header = (id, cwd, more) => line({ type: "session", version: 3, id, cwd, ...more });

// Wine keeps no time of creation, so what would be a proof on NTFS is a guess here.
scenario("adopt finds the sessions of a renamed parent, from the shell and in pi", async (world) => {
  const first = await world.talking({ cwd: world.mkdir("code/shop") });
  await first.quit();
  await world.helpersGone();
  const file = await world.onlyFile();
  const before = world.read(file);
  fs.renameSync(world.path("code"), world.path("projects"));
  const cwd = world.path("projects/shop");

  await succeeds(world.cli("adopt", "projects", "--yes"));
  await assertStoredIn(world, cwd);
  await succeeds(world.cli("undo"));
  assert.deepEqual([await world.onlyFile(), world.read(file)], [file, before]);

  const second = await world.rpc({ cwd });
  second.answers.push(yes);
  assert.match(await second.command("/cwd --adopt"), /Moved 1 session/);
  await second.quit();
  const resumed = await world.rpc({ cwd, args: ["-c"], load: [] });
  assert.equal(await resumed.file(), await assertStoredIn(world, cwd));
});

scenario("a refusal of trust follows a rename, in whatever case it was saved", async (world) => {
  await closedSession(world);
  const mark = world.path("ran");
  world.extension("a/.pi/extensions/own.js", `fs.writeFileSync(${JSON.stringify(mark)}, "");`);
  const decisions = { [world.home]: true, [world.a.toUpperCase()]: false };
  world.trust(decisions);
  const cwd = world.path("shop");
  fs.renameSync(world.a, cwd);

  await succeeds(world.cli("mv", "--from", world.a, cwd));
  await succeeds(world.pi(["--no-session", "-p", "hello"], { cwd, load: [] }));
  assert.ok(!world.exists(mark));

  await succeeds(world.cli("undo"));
  assert.deepEqual(JSON.parse(world.read(".pi/agent/trust.json")), decisions);
  await succeeds(world.pi(["--no-session", "-p", "hello"], { cwd, load: [] }));
  assert.ok(world.exists(mark));
});

scenario("a subagent's session follows a rename, and pi opens it", async (world) => {
  const parent = await closedSession(world);
  const sidecar = join(dirname(parent), basename(parent, ".jsonl"));
  world.write(join(sidecar, "run/child.jsonl"), header("child", world.a, { parentSession: parent }));
  const cwd = world.path("shop");
  fs.renameSync(world.a, cwd);

  await succeeds(world.cli("mv", "--from", world.a, cwd));
  const child = world.sessionFiles().find((file) => basename(file) === "child.jsonl");
  assert.equal(headerOf(child).parentSession, join(world.folderOf(cwd), basename(parent)));
  const pi = await world.rpc({ cwd: world.b, args: ["--session", child] });
  assert.equal((await pi.probe()).cwd, cwd);
});

scenario("of two copies from a Mac, the longer is kept, and undo brings both back", async (world) => {
  const entry = (id, parentId) => line({ type: "custom", customType: "note", id, parentId });
  const [early, late] = [entry("1", null), entry("1", null) + entry("2", "1")];
  const copy = (body) =>
    world.write(".pi/agent/sessions/--Users-u-code-b--/2026_s.jsonl", header("s", "/Users/u/code/b") + body);
  const bring = () => succeeds(world.cli("mv", "--from", "/Users/u/code", world.home));
  copy(early);
  await bring();
  const copied = copy(late);
  await bring();
  const here = await assertStoredIn(world, world.b);
  assert.equal(bodyOf(here), late);

  await succeeds(world.cli("undo"));
  assert.deepEqual([bodyOf(here), world.read(copied)], [early, header("s", "/Users/u/code/b") + late]);
});
