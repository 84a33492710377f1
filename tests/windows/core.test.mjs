// The two moves that matter most. The short run is this file.

import assert from "node:assert/strict";
import { bodyOf } from "../e2e/support/world.mjs";
import { assertStoredIn, closedSession, scenario, succeeds } from "./support/world.mjs";

scenario("a live move takes the session and the tools to the target", async (world) => {
  world.write("b/fact.txt", "FACT-OF-B");
  const pi = await world.talking();
  const body = bodyOf(await pi.file());

  await pi.moveTo("..\\b");
  const moved = await assertStoredIn(world, world.b);
  assert.equal(await pi.file(), moved);
  assert.ok(bodyOf(moved).startsWith(body));
  const { cwd, processDir } = await pi.probe();
  assert.deepEqual([cwd, processDir], [world.b, world.b]);

  world.model.script.push({ tools: [["read", { path: "fact.txt" }]] });
  await pi.say("read it");
  assert.equal(world.model.requests.at(-1).messages.at(-1).content, "FACT-OF-B");
  assert.match(bodyOf(moved), /FACT-OF-B/);
});

scenario("pi -c finds a session after a shell move, and undo brings it back", async (world) => {
  const file = await closedSession(world);
  const before = world.read(file);

  await succeeds(world.cli("mv", file, world.b));
  const moved = await assertStoredIn(world, world.b);
  const resumed = await world.rpc({ cwd: world.b, args: ["-c"], load: [] });
  assert.equal(await resumed.file(), moved);
  await resumed.quit();

  await succeeds(world.cli("undo"));
  assert.equal(await assertStoredIn(world, world.a), file);
  assert.ok(world.read(file).startsWith(before));
});
