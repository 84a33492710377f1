// Ways to write a directory that only Windows has.

import assert from "node:assert/strict";
import { join } from "node:path";
import { Rpc } from "../e2e/support/rpc.mjs";
import { piPackage, REPO } from "../e2e/support/world.mjs";
import { assertStoredIn, closedSession, scenario, succeeds } from "./support/world.mjs";

const inGitBash = (path) => `/${path[0].toLowerCase()}${path.slice(2).replaceAll("\\", "/")}`;

scenario("a target may be written as Git Bash prints it", async (world) => {
  const file = await closedSession(world);
  await succeeds(world.cli("mv", inGitBash(file), inGitBash(world.b)));
  await assertStoredIn(world, world.b);

  const pi = await world.rpc({ cwd: world.b, args: ["-c"] });
  await pi.moveTo(inGitBash(world.mkdir("c")));
  await assertStoredIn(world, world.path("c"));
});

scenario("a target may be so long that its session's path passes 260 characters", async (world) => {
  const file = await closedSession(world);
  const target = world.mkdir("x".repeat(220 - world.home.length));
  await succeeds(world.cli("mv", file, target));
  await assertStoredIn(world, target);
});

scenario("the home directory is the one in USERPROFILE", async (world) => {
  const file = await closedSession(world);
  world.env.HOME = world.mkdir("not-home");
  delete world.env.PI_CODING_AGENT_DIR;
  await succeeds(world.cli("mv", file, "~\\b"));
  await assertStoredIn(world, world.b);
});

scenario("the resume command works in cmd, whatever is in the path", async (world) => {
  const probe = join(REPO, "tests/e2e/support/probe.js");
  // npm's `pi` is a batch file, but Wine's cmd expands the arguments of one a second time, which Windows does not.
  const program = `"${process.execPath}" "${join(piPackage(), "dist/bundle/cli.js")}" -e "${probe}" --mode rpc`;
  let file = await closedSession(world);
  for (const target of [world.mkdir("Bob's (x86) dir"), world.mkdir("$a `b %TEMP%")]) {
    const { resume } = JSON.parse(await succeeds(world.cli("mv", "--json", file, target)));
    file = await assertStoredIn(world, target);
    assert.doesNotMatch(resume, /[\\$`]|&&/);
    const pi = new Rpc(resume.replace(/^pi/, program), [], { cwd: world.home, env: world.env, shell: true });
    try {
      assert.deepEqual([await pi.file(), (await pi.probe()).cwd], [file, target]);
    } finally {
      await pi.quit();
    }
  }
});
