// Moves of a session that pi has open.

import assert from "node:assert/strict";
import { bodyOf, headerOf } from "../e2e/support/world.mjs";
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

scenario("mv moves a running pi", async (world) => {
  const pi = await world.talking();
  const file = await pi.file();
  const body = bodyOf(file);

  await succeeds(world.cli("mv", file, world.b));
  assert.equal((await pi.probe()).cwd, world.b);
  await pi.say("second question");
  const moved = await assertStoredIn(world, world.b);
  assert.ok(bodyOf(moved).startsWith(body));
  assert.match(bodyOf(moved), /second question/);
});
