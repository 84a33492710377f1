// /cwd as `cd`, and all that a move must leave as it was.

import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname } from "node:path";
import { no, pick, yes } from "./support/rpc.mjs";
import { never, until } from "./support/wait.mjs";
import { coreScenario, REPO, scenario } from "./support/world.mjs";

scenario("/cwd - goes back, also after a restart, and bare /cwd shows the way", async (world) => {
  const pi = await world.talking();
  assert.match(await pi.command("/cwd -"), /^error: this session has not been anywhere else/);
  await pi.moveTo(world.b);
  await pi.quit();

  const next = await world.rpc({ cwd: world.b, args: ["-c"] });
  assert.equal(await next.command("/cwd -"), `info: Moved to ${world.a}`);
  assert.equal(await next.command("/cwd"), `info: ${world.a}\nBeen in: ~/b → ~/a`);
  await next.command("/rewind");
  assert.equal(await next.command("/cwd -"), `info: Moved to ${world.b}`);
});

scenario("a near match is asked about: cancel, go there, or create", async (world) => {
  const [frontend, fronted] = [world.mkdir("a/frontend"), world.path("a/fronted")];
  const pi = await world.talking();
  pi.answers.push(pick("Cancel"), pick("Go to"), pick("Create"));
  assert.equal(await pi.command("/cwd fronted"), `info: Stayed in ${world.a}`);
  assert.equal(await pi.command("/cwd fronted"), `info: Moved to ${frontend}`);
  assert.ok(!world.exists(fronted));
  assert.equal(await pi.command("/cwd ../fronted"), `info: Moved to ${fronted} (created)`);

  const { stderr } = await world.pi(["-p", "/cwd Frontend"]);
  assert.equal(stderr, `Moved to ${world.a}/Frontend (created); did you mean ${frontend}?\n`);
});

scenario("the name of a branch is a near match for its worktree", async (world) => {
  const tree = world.worktree();
  const pi = await world.talking();
  pi.answers.push(pick("Go to"));
  assert.equal(await pi.command("/cwd feature"), `info: Moved to ${tree}`);
});

for (const [kind, args] of [
  ["", []],
  [" with its sessions inside", ["--session-dir", "talks"]],
]) {
  scenario(`a project${kind} is renamed under a running pi`, async (world) => {
    const pi = await world.talking({ args });
    fs.renameSync(world.a, world.path("renamed"));
    assert.match(
      await pi.command("/cwd"),
      new RegExp(`^warning: ${world.a} was renamed to ${world.path("renamed")}\n`),
    );
    await pi.moveTo(world.path("renamed"));
    await pi.say("second question");
    assert.equal(await pi.bash("pwd"), world.path("renamed"));
    assert.match(world.read(await world.onlyFile()), /first question.*second question/s);
    assert.match(await pi.command("/cwd -"), /^error: this session has not been anywhere else/);
    assert.ok(!world.exists("a"));
  });
}

scenario("a project is removed under a running pi", async (world) => {
  const pi = await world.talking();
  fs.rmSync(world.a, { recursive: true });
  assert.match(await pi.command("/cwd"), /^warning: .* no longer exists/);
  for (const inside of [".", "src"]) assert.match(await pi.command(`/cwd ${inside}`), /^error: .* was deleted/);
  await pi.moveTo("../b");
  assert.ok(!world.exists("a"));
});

coreScenario("model, thinking level and tools survive, and the saved defaults are untouched", async (world) => {
  world.extension(
    "b/.pi/extensions/own.js",
    `pi.registerTool({ name: "own", label: "own", description: "own", parameters: { type: "object", properties: {} }, execute() {} });`,
  );
  world.trust({ [world.home]: true });
  for (const talk of [false, true]) {
    const pi = await world.rpc({ args: ["--model", "scripted/one", "--thinking", "low"] });
    if (talk) await pi.say("first question");
    await pi.send("set_model", { provider: "scripted", modelId: "two" });
    await pi.send("set_thinking_level", { level: "high" });
    await pi.command("/only-tools read");
    const defaults = world.read(".pi/agent/settings.json");

    await pi.moveTo(world.b);
    const { model, thinkingLevel } = await pi.state();
    assert.deepEqual([model.id, thinkingLevel], ["two", "high"]);
    await pi.say("next");
    assert.deepEqual(
      world.model.requests.at(-1).tools.map((tool) => tool.function.name),
      ["read", "own"],
    );
    assert.equal(world.read(".pi/agent/settings.json"), defaults);
  }
});

coreScenario("a running ! command is killed only if the user agrees", async (world) => {
  const pi = await world.talking();
  await pi.bash("true");
  pi.bash("touch started; sleep 600").catch(() => {});
  await until(() => world.exists("a/started"));
  pi.answers.push(no, yes);
  assert.equal(await pi.command("/cwd ../b"), `info: Stayed in ${world.a}`);
  await pi.moveTo(world.b);
  await pi.bash("true");
  await pi.moveTo(world.a);
  assert.deepEqual(
    pi.dialogs().map(({ title }) => title),
    Array(2).fill("Kill the running ! command?"),
  );
});

scenario("a ! command that is over is not asked about", async (world) => {
  const pi = await world.talking({ cwd: world.mkdir("removed") });
  await pi.bash('rmdir "$PWD"');
  await assert.rejects(pi.bash("true"), /does not exist/);
  await pi.moveTo(world.a);

  world.model.script.push({ text: "working", until: never });
  await pi.startRun("question");
  await pi.bash("echo during the run");
  await pi.moveTo(world.b);
  assert.match(world.read(await pi.file()), /during the run/);

  const { sessionId } = await pi.state();
  await pi.bash(`pi-cwd mv ${sessionId} ../a`);
  await until(() => pi.notices().endsWith(`Moved to ${world.a}`));
  assert.deepEqual(pi.dialogs(), []);
});

scenario("half of a surrogate pair is refused, and the helper stays", async (world) => {
  const pi = await world.talking();
  const helper = await pi.helper();
  assert.match(await pi.command("/cwd ../x\ud800y"), /^error: .*half of a surrogate pair$/);
  await pi.moveTo(world.b);
  assert.equal(await pi.helper(), helper);
});

scenario("messages queued behind a stopped run are handed back, and do not run", async (world) => {
  const pi = await world.rpc();
  world.model.script.push({ text: "working", until: never });
  await pi.startRun("question");
  await pi.send("steer", { message: "steering" });
  await pi.send("prompt", { message: "following", streamingBehavior: "followUp" });
  assert.match(
    await pi.moveTo(world.b),
    /warning: This was not sent, because it was queued before the move.*\nsteering\n\nfollowing$/,
  );
  assert.equal(pi.records.find(({ method }) => method === "set_editor_text").text, "steering\n\nfollowing");
  assert.equal(world.model.requests.length, 1);
});

for (const [how, leave] of Object.entries({
  quit: (pi) => pi.quit(),
  killed: (pi) => pi.kill(),
  "left by /new": (pi) => pi.send("new_session"),
})) {
  scenario(`a session that is moved and then ${how} with no message leaves no file`, async (world) => {
    const real = await world.talking({ cwd: world.b });
    const file = await real.file();
    await real.quit();
    const pi = await world.rpc();
    await pi.moveTo(world.mkdir("c"));
    await pi.moveTo(world.b);
    await leave(pi);
    assert.equal(await world.onlyFile(), file);
  });
}

scenario("warnings: installed for the old project only, and an untrusted target", async (world) => {
  world.write("a/.pi/settings.json", { packages: [REPO] });
  const pi = await world.talking({ load: [], args: ["--approve"] });
  assert.match(await pi.moveTo(world.b), /warning: pi-cwd is installed for the old project only/);
  assert.equal(dirname(await world.onlyFile()), world.folderOf(world.b));
  assert.match((await world.cli("mv", await pi.file(), world.a)).stderr, /that pi cannot take requests/);

  world.write("c/.pi/settings.json", {});
  const wary = await world.talking({ cwd: world.b });
  assert.match(await wary.moveTo(world.path("c")), /warning: .*\/c is not trusted/);
});
