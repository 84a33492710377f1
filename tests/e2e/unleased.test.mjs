// A pi without the extension holds no lease, and would write on into the old file of a session that was moved.

import assert from "node:assert/strict";
import fs from "node:fs";
import { coreScenario, headerOf, PI_VERSION, piPackage, scenario } from "./support/world.mjs";

const plain = { load: [] };

async function assertRefused(world, pi, ...args) {
  const files = world.sessionFiles();
  const { code, stdout, stderr } = await world.cli(...args, "--json");
  assert.notEqual(code, 0);
  assert.match(stdout + stderr, new RegExp(`SESSION_OPEN[^]*process ${pi.child.pid}\\b`));
  assert.deepEqual(world.sessionFiles(), files);
}

async function closedSession(world) {
  await world.pi(["-p", "hello"], plain);
  return world.onlyFile();
}

async function assertMoves(world, file) {
  assert.equal((await world.cli("mv", file, world.b)).stderr, "");
  assert.equal(headerOf(await world.onlyFile()).cwd, world.b);
}

coreScenario("a pi without the extension keeps its directory's sessions, under either name", async (world) => {
  const pi = await world.talking(plain);
  const file = await world.onlyFile();
  await assertRefused(world, pi, "mv", file, world.b);
  fs.renameSync(world.a, world.path("new"));
  await assertRefused(world, pi, "mv", file, world.path("new"));
  await assertRefused(world, pi, "mv", "--from", world.a, world.path("new"));
  fs.rmdirSync(world.path("new"));
  await pi.quit();
  await assertMoves(world, file);
});

scenario("adopt leaves the sessions of a pi without the extension", async (world) => {
  await (await world.talking()).quit();
  await world.helpersGone();
  const pi = await world.rpc({ ...plain, args: ["-c"] });
  fs.renameSync(world.a, world.path("new"));
  await assertRefused(world, pi, "adopt", world.path("new"), "--yes");
});

coreScenario("a pi with a lease, another agent dir or another directory is in nobody's way", async (world) => {
  const file = await closedSession(world);
  await Promise.all([
    world.rpc({ args: ["--no-session"] }),
    world.rpc({ ...plain, env: { PI_CODING_AGENT_DIR: "~/other" } }),
    world.rpc({ ...plain, env: { HOME: world.mkdir("home") } }),
    world.rpc({ ...plain, cwd: world.mkdir("a/below") }),
  ]);
  await assertMoves(world, file);
});

scenario("a pi that was given this agent dir by a flag is noticed", async (world) => {
  const pi = await world.talking({
    ...plain,
    env: { HOME: world.mkdir("home") },
    args: ["--agent-dir", world.agentDir],
  });
  await assertRefused(world, pi, "mv", await world.onlyFile(), world.b);
});

coreScenario(
  "the flags of the standalone binary can be seen",
  async (world) => {
    const file = await closedSession(world);
    await world.rpc({ ...plain, args: ["--no-session"] });
    await world.rpc({ ...plain, args: ["--agent-dir", world.path("other")] });
    await assertMoves(world, file);
  },
  { skip: PI_VERSION !== "standalone" },
);

scenario("a rebranded pi is noticed", async (world) => {
  const manifest = JSON.parse(world.read(`${piPackage()}/package.json`));
  world.write("tau/package.json", { ...manifest, piConfig: { name: "tau", configDir: ".tau" } });
  fs.symlinkSync(`${piPackage()}/dist`, world.path("tau/dist"));
  fs.cpSync(world.agentDir, world.path(".tau/agent"), { recursive: true });
  const pi = await world.talking({ ...plain, env: { PI_PACKAGE_DIR: world.path("tau") } });
  await assertRefused(world, pi, "mv", await world.onlyFile(), world.b, "--agent-dir", world.path(".tau/agent"));
});
