// `pi-cwd resume`. Here pi is npm's batch file, and it runs as a child, since Windows has no `exec`.

import assert from "node:assert/strict";
import { Rpc } from "../e2e/support/rpc.mjs";
import { bodyOf } from "../e2e/support/world.mjs";
import { assertStoredIn, BINARY, closedSession, scenario, succeeds } from "./support/world.mjs";

const resume = (world, ...args) => world.run(BINARY, ["resume", ...args], { cwd: world.a, env: world.envWithPi() });

scenario("resume follows a session that has moved, and passes on arguments and the exit code", async (world) => {
  const target = world.mkdir("Bob's (x86) dir");
  world.write("Bob's (x86) dir/fact.txt", "FACT-OF-THE-TARGET");
  await succeeds(world.cli("mv", await closedSession(world), target));

  world.model.script.push({ tools: [["read", { path: "fact.txt" }]] });
  assert.equal(await succeeds(resume(world, "--", "-p", "this & that | more")), "ok\n");
  const body = bodyOf(await assertStoredIn(world, target));
  assert.match(body, /first question.*"this & that \| more".*FACT-OF-THE-TARGET/s);

  const exiting = world.extension("exit.js", "process.exit(7);");
  assert.equal((await resume(world, "--", "-e", exiting, "-p", "hello")).code, 7);
});

scenario("the resumed pi has the keyboard, and its session cannot be resumed a second time", async (world) => {
  const file = await closedSession(world);
  await succeeds(world.cli("install"));
  const pi = new Rpc(BINARY, ["resume", "--", "--mode", "rpc"], { cwd: world.a, env: world.envWithPi() });
  try {
    assert.equal(await pi.file(), file);
    await pi.moveTo(world.b);
    const { stdout, stderr } = await resume(world, "--json");
    assert.match(stdout + stderr, /SESSION_OPEN/);
  } finally {
    await pi.quit();
  }
});
