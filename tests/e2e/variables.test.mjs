// The helper goes by the variables that pi has now, not by those that it started with.

import assert from "node:assert/strict";
import fs from "node:fs";
import { allow, shellIn } from "./support/direnv.mjs";
import { coreScenario, scenario } from "./support/world.mjs";

coreScenario("a variable in a path has its present value, whoever set it", async (world) => {
  const [ofA, ofB, other] = ["data-a", "b/data", "other"].map((dir) => world.mkdir(dir));
  await allow(world, "a", `export DATA=${ofA} ONLY_IN_A=${ofA}`);
  await allow(world, "b", `export DATA=${ofB}`);
  const setter = world.extension(
    "set.js",
    `pi.registerCommand("set", { handler: (dir) => { process.env.DATA = dir; } });`,
  );
  const pi = await world.talking({ env: await shellIn(world, world.a), after: [setter] });
  await pi.moveTo(world.b);
  assert.match(await pi.command("/cwd $ONLY_IN_A"), /\$ONLY_IN_A is not set/);
  assert.match(await pi.command("/cwd $DATA"), new RegExp(`Moved to ${ofB}`));
  await pi.command(`/set ${other}`);
  assert.match(await pi.command("/cwd $DATA"), new RegExp(`Moved to ${other}`));
});

scenario("git's hooks get the present project's variables", async (world) => {
  await allow(world, "a", "export OF=a ONLY_IN_A=yes");
  await allow(world, "b", "export OF=b");
  world.commit(world.b);
  fs.chmodSync(world.write("b/.git/hooks/post-checkout", '#!/bin/sh\necho "$OF,$ONLY_IN_A" > ~/seen\n'), 0o755);
  const pi = await world.talking({ env: await shellIn(world, world.a) });
  await pi.moveTo(world.b);
  assert.match(await pi.command("/cwd --worktree feature"), /Moved to/);
  assert.equal(world.read("seen"), "b,\n");
});
