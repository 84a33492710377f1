// A session that is resumed from a shell in another project gets its own project's environment.

import assert from "node:assert/strict";
import { allow, shellIn } from "./support/direnv.mjs";
import { withKey } from "./support/model.mjs";
import { until } from "./support/wait.mjs";
import { BINARY, coreScenario, REPO, scenario } from "./support/world.mjs";

/** Runs `command` in a shell in `dir`, and returns the model's key and what the bash tool sees. */
async function seenBy(world, command, dir) {
  const env = { ...world.envWithPi(), ...(await shellIn(world, dir)) };
  world.model.script.push({ tools: [["bash", { command: 'echo "$OF,$TEAM_TOKEN$PI_CWD_ENVIRONMENT" > ~/seen' }]] });
  const { code, stderr } = await world.run("sh", ["-c", `${command} -e '${REPO}' -p again`], { cwd: dir, env });
  assert.equal(code, 0, stderr);
  return [world.model.keys.at(-1), world.read("seen").trim()];
}

async function sessionInA(world) {
  withKey(world, "$TEAM_TOKEN");
  await allow(world, "a", "export OF=a TEAM_TOKEN=key-of-a");
  await allow(world, "b", "export OF=b");
  return await shellIn(world, world.a);
}

coreScenario("`resume`, and the command that `mv` prints, unload and load as a move does", async (world) => {
  await world.pi(["-p", "first"], { env: await sessionInA(world) });
  const { resume } = JSON.parse((await world.cli("mv", await world.onlyFile(), "b", "--json")).stdout);
  for (const command of [resume, `'${BINARY}' resume --`]) {
    assert.deepEqual(await seenBy(world, command, world.a), ["key-of-a", "b,"]);
  }
  await allow(world, "b", "export OF=b TEAM_TOKEN=key-of-b");
  assert.deepEqual(await seenBy(world, resume, world.a), ["key-of-b", "b,key-of-b"]);
  assert.deepEqual(await seenBy(world, "cd ../b && pi -c", world.a), ["key-of-a", "a,key-of-a"]);
});

scenario("`resume` keeps a variable for the key's command only if the target lacks it", async (world) => {
  const env = await sessionInA(world);
  withKey(world, `!sh ${world.write("get-key", "echo $TEAM_TOKEN")}`);
  await world.pi(["-p", "first"], { env });
  const { resume } = JSON.parse((await world.cli("mv", await world.onlyFile(), "b", "--json")).stdout);
  assert.deepEqual(await seenBy(world, resume, world.a), ["key-of-a", "b,"]);
  await allow(world, "b", "export OF=b TEAM_TOKEN=key-of-b");
  assert.deepEqual(await seenBy(world, resume, world.a), ["key-of-b", "b,key-of-b"]);
});

scenario("`resume` in a worktree that lacks the .envrc leaves the key in the process", async (world) => {
  const tree = world.worktree();
  await world.pi(["-p", "first"], { env: await sessionInA(world) });
  const { resume } = JSON.parse((await world.cli("mv", await world.onlyFile(), tree, "--json")).stdout);
  assert.deepEqual(await seenBy(world, resume, world.a), ["key-of-a", ",key-of-a"]);
});

scenario("the command that is printed on quitting unloads and loads too", async (world) => {
  const terminal = await world.tui({ env: await sessionInA(world) });
  const output = terminal.record(world.path("output"));
  await terminal.submit("first question");
  await terminal.sees(/^ ?ok/m);
  await terminal.submit(`/cwd ${world.b}`);
  await terminal.sees(/Moved to/);
  await terminal.submit("/quit");
  const printed = await until(() => output().match(/To resume this session:\s+(.*)\r\n/)?.[1], output);
  await world.helpersGone();
  assert.deepEqual(await seenBy(world, printed, world.a), ["key-of-a", "b,"]);
});
