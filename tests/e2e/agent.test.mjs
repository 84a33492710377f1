// The agent and the shell move a running session.

import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname } from "node:path";
import { no, yes } from "./support/rpc.mjs";
import { until } from "./support/wait.mjs";
import { BINARY, coreScenario, headerOf, scenario } from "./support/world.mjs";

const go = (path) => ["change_directory", { path }];
const bash = (command) => ["bash", { command }];
const toolResults = (world) =>
  world.model.requests
    .at(-1)
    .messages.filter(({ role }) => role === "tool")
    .map(({ content }) => content.trim());

/** Lets the agent call the tool, and waits until it has said "done". */
async function attempt(world, pi, path) {
  world.model.script.push({ tools: [go(path)] }, { text: "done" });
  await pi.send("prompt", { message: "go" });
  await until(async () => world.model.script.length === 0 && !(await pi.state()).isStreaming);
  return toolResults(world).at(-1);
}

scenario("the tool is off by default, and a project cannot turn it on", async (world) => {
  world.write("a/.pi/pi-cwd.json", { agentTool: true });
  await world.talking({ args: ["--approve"] });
  assert.deepEqual(
    world.model.requests[0].tools.map((tool) => tool.function.name),
    ["read", "bash", "edit", "write"],
  );
});

for (const mode of [["-p"], ["--mode", "json"]]) {
  coreScenario(`pi ${mode.join(" ")}: the agent makes a worktree and goes on working in it`, async (world) => {
    world.settings({ agentTool: true });
    world.worktree();
    world.write("a/AGENTS.md", "RULES-OF-A");
    world.model.script.push(
      { tools: [bash("git worktree add -q ../task && echo RULES-OF-TASK > ../task/AGENTS.md")] },
      { tools: [bash("touch before"), go("../task"), bash("touch after")] },
      { tools: [bash("pwd")] },
      { tools: [go("../a")] },
      { text: "all done" },
    );
    const { code, stdout } = await world.pi([...mode, "work"]);
    assert.deepEqual([code, stdout.includes("all done")], [0, true]);
    assert.deepEqual(fs.readdirSync(world.a).sort(), [".git", "AGENTS.md"]);
    assert.match(toolResults(world)[1], /^Not run/);
    assert.equal(toolResults(world)[4], world.path("task"));
    assert.match(world.model.requests[2].messages[0].content, /RULES-OF-TASK/);
    assert.equal(headerOf(await world.onlyFile()).cwd, world.a);
  });
}

scenario("the gates: free places, the deny-list, consent, and no new directories", async (world) => {
  world.settings({ agentTool: true, allow: ["~/allowed"] });
  const [sub, allowed, outside] = ["a/sub", "allowed/x", "outside"].map((dir) => world.mkdir(dir));
  world.mkdir("a/.git/hooks");
  fs.symlinkSync(outside, world.path("a/link"));
  const pi = await world.rpc();
  const cwd = async () => (await pi.probe()).cwd;

  assert.match(await attempt(world, pi, ".git/hooks"), /deny-list/);
  assert.match(await attempt(world, pi, "new"), /does not exist/);
  pi.answers.push(no);
  assert.match(await attempt(world, pi, "link"), /declined/);
  assert.equal(pi.dialogs()[0].message, `It asks to work in ${outside}.`);
  assert.deepEqual([await cwd(), world.exists("a/new")], [world.a, false]);

  for (const free of [sub, allowed, world.a]) {
    await attempt(world, pi, free);
    assert.equal(await cwd(), free);
  }
  assert.equal(pi.dialogs().length, 1);
  pi.answers.push(yes);
  await attempt(world, pi, outside);
  assert.equal(await cwd(), outside);

  world.settings({});
  assert.match(await attempt(world, pi, world.a), /"agentTool" is off/);
});

scenario("where nobody can be asked, the refusal reaches the model", async (world) => {
  world.settings({ agentTool: true });
  world.model.script.push({ tools: [go("../b")] });
  assert.equal((await world.pi(["-p", "go"])).stdout, "ok\n");
  assert.match(toolResults(world)[0], /needs the user's consent/);
});

scenario("a vetoed move is reported to the model, which carries on", async (world) => {
  world.settings({ agentTool: true, allow: [world.b] });
  world.extension(".pi/agent/extensions/veto.js", `pi.on("session_before_switch", () => ({ cancel: true }));`);
  world.model.script.push({ tools: [go("../b")] }, { text: "understood" });
  assert.equal((await world.pi(["-p", "go"])).stdout, "understood\n");
  assert.match(
    JSON.stringify(world.model.requests.at(-1).messages.at(-1)),
    /The move failed: another extension.*still in/,
  );
});

scenario("a message queued behind the agent's move is answered in the target", async (world) => {
  world.settings({ agentTool: true, allow: [world.b] });
  const gate = Promise.withResolvers();
  world.model.script.push({ text: "moving", until: gate.promise, tools: [go("../b")] });
  const pi = await world.rpc();
  await pi.startRun("go");
  await pi.send("follow_up", { message: "queued meanwhile" });
  gate.resolve();
  await until(() => world.model.requests.length === 2);
  assert.match(JSON.stringify(world.model.requests[1]), /queued meanwhile/);
  assert.ok(world.model.requests[1].messages[0].content.includes(`<cwd>\n${world.b}\n`));
});

coreScenario("`pi-cwd mv` moves an idle pi at once, and `undo` takes it back", async (world) => {
  const pi = await world.talking();
  const { sessionId } = await pi.state();
  assert.match((await world.cli("mv", sessionId, "new", "--dry-run")).stdout, /^Would move/);
  const { status, path, pid } = JSON.parse((await world.cli("mv", sessionId, "new", "--json")).stdout);
  assert.deepEqual([status, path, pid], ["moved", await world.onlyFile(), pi.child.pid]);
  assert.equal(await pi.bash("pwd"), world.path("new"));

  assert.equal((await world.cli("undo")).code, 0);
  assert.equal(await pi.bash("pwd"), world.a);
  assert.equal((await world.cli("undo")).code, 1);
});

scenario("`pi-cwd mv` reports a veto", async (world) => {
  const pi = await world.talking({
    after: [world.extension("veto.js", `pi.on("session_before_switch", () => ({ cancel: true }));`)],
  });
  const { code, stderr } = await world.cli("mv", await pi.file(), world.b);
  assert.deepEqual([code, /another extension cancelled/.test(stderr)], [1, true]);
});

coreScenario("a busy pi is not stopped, and moves when its run has settled", async (world) => {
  const gate = Promise.withResolvers();
  world.model.script.push({ text: "working", until: gate.promise, tools: [bash("pwd")] }, { text: "finished" });
  const pi = await world.rpc();
  await pi.startRun("work");
  const { code, stdout } = await world.cli("mv", (await pi.state()).sessionId, world.b);
  assert.deepEqual([code, stdout.startsWith("Queued the move")], [0, true]);
  gate.resolve();
  await until(() => pi.notices().includes("Moved to"));
  assert.deepEqual([toolResults(world), (await pi.send("get_last_assistant_text")).text], [[world.a], "finished"]);
  assert.equal(dirname(await world.onlyFile()), world.folderOf(world.b));
});

scenario("`mv --from` takes running sessions along, written or not", async (world) => {
  await (await world.talking()).quit();
  const running = [await world.talking(), await world.rpc()];
  fs.renameSync(world.a, world.path("renamed"));
  const { code, stdout } = await world.cli("mv", "--from", "a", "renamed");
  assert.deepEqual([code, stdout.match(/in its running pi/g).length], [0, 2]);
  for (const pi of running) assert.equal(await pi.bash("pwd"), world.path("renamed"));
  assert.deepEqual(world.sessionFiles().map(dirname), Array(3).fill(world.folderOf(world.path("renamed"))));
});

scenario("after `mv --from`, `pi -c` opens the same session as before", async (world) => {
  const [older, newer] = [await world.talking(), await world.talking()];
  await older.say("which makes this the most recent");
  const { sessionId } = await older.state();
  await Promise.all([older.quit(), newer.quit()]);
  fs.renameSync(world.a, world.path("renamed"));
  await world.cli("mv", "--from", "a", "renamed");
  assert.equal((await (await world.rpc({ cwd: world.path("renamed"), args: ["-c"] })).state()).sessionId, sessionId);
});

scenario("from the session's own bash tool, `pi-cwd mv` passes the agent's gates", async (world) => {
  world.mkdir("a/sub");
  const mv = (dir) => bash(`'${BINARY}' mv "$PI_SESSION_ID" ${dir}`);
  world.model.script.push({ tools: [mv("sub")] });
  await world.pi(["-p", "go"]);
  assert.match(toolResults(world)[0], /"agentTool" is off/);
  fs.rmSync(await world.onlyFile());

  world.settings({ agentTool: true });
  world.model.script.push({ tools: [mv("../b")] }, { tools: [mv("new")] }, { tools: [mv("sub")] });
  await world.pi(["-p", "go"]);
  assert.match(toolResults(world).join("\n"), /needs the user's consent.*does not exist.*Queued the move/s);
  assert.equal(headerOf(await world.onlyFile()).cwd, world.path("a/sub"));
});
