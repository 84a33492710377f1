// Subagents: one that runs in a pi of its own, inside the sidecar of a session that moves, and one in pi's process.

import assert from "node:assert/strict";
import fs from "node:fs";
import { basename, join } from "node:path";
import { IN_PROCESS_SUBAGENTS } from "./support/extensions.mjs";
import { until } from "./support/wait.mjs";
import { bodyOf, headerOf, REPO, scenario } from "./support/world.mjs";

const childOf = (parent) => join(parent.replace(/\.jsonl$/, ""), "run-1/deep/session.jsonl");

const MOVES = {
  mv: [(world, file) => world.cli("mv", file, "b"), "a"],
  "mv --from": [(world) => world.cli("mv", "--from", "a", "b"), "b"],
  "/cwd": [null, "a"],
};

for (const [name, [command, childsDir]] of Object.entries(MOVES)) {
  scenario(`${name} leaves the sidecar of an open subagent, and doctor brings it later`, async (world) => {
    const parent = await world.talking();
    const oldFile = await parent.file();
    const newFile = join(world.folderOf(world.b), basename(oldFile));
    const header = { ...headerOf(oldFile), id: "child", parentSession: oldFile };
    const child = await world.talking({
      args: ["--session", world.write(childOf(oldFile), `${JSON.stringify(header)}\n`)],
    });

    let said;
    if (command) {
      await parent.quit();
      const { code, stderr } = await command(world, oldFile);
      assert.equal(code, 0, stderr);
      said = stderr;
    } else {
      said = await parent.moveTo("../b");
    }
    assert.match(
      said,
      /stays: a session in it is open in pi .*\nhint: once that pi has quit, `\S*pi-cwd doctor --fix`/,
    );
    await child.say("the next turn");
    assert.deepEqual(world.sessionFiles(), [childOf(oldFile), newFile]);
    assert.deepEqual(headerOf(childOf(oldFile)), header);
    assert.match((await world.cli("doctor", "--fix")).stdout, /problem: .* stayed behind .* so quit that first/);

    await child.quit();
    const body = bodyOf(childOf(oldFile));
    assert.match(body, /the next turn/);
    assert.match((await world.cli("doctor", "--fix")).stdout, /^fixed: .* stayed behind/);
    assert.deepEqual(headerOf(childOf(newFile)), { ...header, cwd: world.path(childsDir), parentSession: newFile });
    assert.equal(bodyOf(childOf(newFile)), body);
    assert.deepEqual(fs.readdirSync(world.folderOf(world.a)), []);
  });
}

/** A pi in `cwd` whose subagents run in its own process. They load the installed extensions, and so pi-cwd. */
async function delegating(world, cwd) {
  world.piSettings({ packages: [REPO, IN_PROCESS_SUBAGENTS] });
  const pi = await world.talking({ cwd, load: [] });
  /** Starts a subagent in the background, and returns a function that lets it finish. */
  const startSubagent = async () => {
    const { promise, resolve } = Promise.withResolvers();
    const task = { prompt: "look around", description: "look", subagent_type: "general-purpose" };
    const [requests, runs] = [world.model.requests.length, pi.count("agent_settled")];
    // pi and the subagent ask the model at about the same time, so the answer goes by who asks.
    const answer = () => ({
      text: "ok",
      get until() {
        return JSON.stringify(world.model.requests.at(-1)).includes("first question") ? undefined : promise;
      },
    });
    world.model.script.push({ tools: [["Agent", task]] }, answer(), answer());
    await pi.say("delegate");
    await until(() => world.model.requests.length === requests + 3);
    // The subagent's result starts a run in pi.
    return () => {
      resolve();
      return pi.settled(runs + 2);
    };
  };
  return { pi, startSubagent };
}

scenario("a subagent in pi's process keeps --done from its worktree only while it runs", async (world) => {
  const tree = world.worktree();
  const { pi, startSubagent } = await delegating(world, tree);
  const finish = await startSubagent();
  assert.match(await pi.command("/cwd --done"), /^error: .* is in use by a subagent of pi/m);
  await finish();
  assert.equal(world.leased().length, 2);
  pi.answers.push(({ options }) => (options ? { value: options[0] } : { confirmed: true }));
  await pi.moveTo("--done");
  assert.deepEqual([world.exists(tree), await pi.bash("pwd")], [false, world.a]);
});

scenario("a subagent in pi's process keeps a pull request from its update only while it runs", async (world) => {
  world.commit(world.a);
  world.git(world.home, "clone", "a", "api");
  const push = (version) => {
    world.git(world.a, "switch", "--detach");
    world.write("a/version", version);
    world.git(world.a, "add", "-A");
    world.git(world.a, "commit", "-m", version);
    world.git(world.a, "update-ref", "refs/pull/12/head", "HEAD");
  };
  push("1");
  const { pi, startSubagent } = await delegating(world, world.path("api"));
  await pi.moveTo("-w #12");
  const finish = await startSubagent();
  push("2");
  assert.match(await pi.command("/cwd -w #12"), /not updated, because a subagent of pi/);
  assert.equal(await pi.bash("cat version"), "1");
  await finish();
  assert.equal(world.leased().length, 2);
  await pi.command("/cwd -w #12");
  assert.equal(await pi.bash("cat version"), "2");
});
