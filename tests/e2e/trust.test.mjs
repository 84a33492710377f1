// Trust is never widened unasked.

import assert from "node:assert/strict";
import { no, yes } from "./support/rpc.mjs";
import { scenario } from "./support/world.mjs";

/** A project whose extension leaves a mark when it runs. Returns whether it has. */
function project(world, dir) {
  const mark = world.path(dir, "ran");
  world.extension(`${dir}/.pi/extensions/own.js`, `fs.writeFileSync(${JSON.stringify(mark)}, "");`);
  return () => world.exists(mark);
}

scenario("under --approve, the user is asked before an untrusted project's code runs", async (world) => {
  const hasRun = project(world, "b");
  project(world, "c");
  world.trust({ [world.b]: false, [world.path("c")]: true });
  const pi = await world.talking({ args: ["--approve"] });
  await pi.moveTo(world.path("c"));
  await pi.moveTo(world.mkdir("plain"));
  pi.answers.push(no, yes);
  assert.match(await pi.command(`/cwd ${world.b}`), /^info: Stayed/);
  assert.ok(!hasRun());
  for (const dir of [world.b, world.a, world.b]) await pi.moveTo(dir);
  assert.deepEqual([hasRun(), pi.dialogs().length], [true, 2]);
});

scenario("with nobody to ask, the agent is refused, and so is the user's script after a refusal", async (world) => {
  const hasRun = project(world, "b");
  world.trust({ [world.b]: false });
  world.settings({ agentTool: true, allow: [world.b] });
  world.model.script.push({ tools: [["change_directory", { path: world.b }]] });
  await world.pi(["--approve", "-p", "go"]);
  assert.match(
    JSON.stringify(world.model.requests.at(-1).messages.at(-1)),
    /you have refused to trust, and nobody can be asked/,
  );
  assert.ok(!hasRun());
  const refused = await world.pi(["--approve", "-p", "/cwd ../b"]);
  assert.match(refused.stderr, /which you have refused to trust, and nobody can be asked/);
  assert.ok(!hasRun());
  world.trust({});
  assert.match((await world.pi(["--approve", "-p", "/cwd ../b"])).stderr, /^Moved to .*\nBecause of --approve/);
});

scenario("a trusted project's new worktree has its extensions, and no decision is saved for it", async (world) => {
  world.commit(world.a);
  world.extension("a/.pi/extensions/own.js", `fs.appendFileSync("${world.path("ran")}", import.meta.url);`);
  world.git(world.a, "add", "-A");
  world.git(world.a, "commit", "-m", "guard");
  world.trust({ [world.a]: true });
  await world.pi(["-p", "/cwd -w fix"]);
  assert.match(world.read("ran"), /a-fix/);
  assert.deepEqual(JSON.parse(world.read(".pi/agent/trust.json")), { [world.a]: true });

  world.write("ran", "");
  world.trust({});
  await world.pi(["-p", "hello"], { cwd: world.path("a-fix") });
  assert.equal(world.read("ran"), "");
});

scenario(
  "with trustWorktrees, a real worktree without a decision of its own takes its main checkout's",
  async (world) => {
    const tree = world.worktree();
    world.git(world.a, "worktree", "add", world.path("refused"));
    world.write("forged/.git", world.read(`${tree}/.git`));
    const [inTree, inRefused, inForged] = [tree, "refused", "forged"].map((dir) => project(world, dir));
    world.trust({ [world.a]: true, [world.path("refused")]: false });
    await world.pi(["-p", `/cwd ${tree}`]);
    assert.ok(!inTree());
    world.settings({ trustWorktrees: true });
    await world.pi(["-p", `/cwd ${tree}`, "/cwd ~/refused", "/cwd ~/forged"]);
    assert.deepEqual([inTree(), inRefused(), inForged()], [true, false, false]);
  },
);

scenario("under --approve, a client that answers no questions moves, and is warned", async (world) => {
  const hasRun = project(world, "b");
  project(world, "c");
  const pi = await world.talking({ args: ["--approve"] });
  assert.match(await pi.moveTo(world.b), /^warning: Because of --approve/m);
  const { sessionId } = await pi.state();
  assert.match((await world.cli("mv", sessionId, "c")).stdout, /^Moved/);
  assert.deepEqual([hasRun(), await pi.bash("pwd"), pi.dialogs()], [true, world.path("c"), []]);
});

scenario("under --approve, the terminal asks about a project without a decision", async (world) => {
  const hasRun = project(world, "b");
  const terminal = await world.tui({ args: ["--approve"] });
  await terminal.submit("/cwd ../b");
  await terminal.sees(/Trust that project for this run\?/);
  assert.ok(!hasRun());
});
