// What the model is told after a move, and the tools that it has there.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { sharedPrefix } from "./support/prefix.mjs";
import { until } from "./support/wait.mjs";
import { coreScenario, scenario } from "./support/world.mjs";

const textOf = ({ content }) => (typeof content === "string" ? content : (content?.[0]?.text ?? ""));
const history = (world) => world.model.requests.at(-1).messages.slice(1).map(textOf);
const notes = (world) =>
  history(world)
    .flatMap((text) => text.split("\n\n"))
    .filter((text) => /has changed from|has moved|are now in|Moving to/.test(text));
const toolNames = (world) => world.model.requests.at(-1).tools.map((tool) => tool.function.name);

coreScenario("one note stands at the point of the move, and stays as it is", async (world) => {
  const pi = await world.talking();
  await pi.moveTo(world.mkdir("c"));
  await pi.moveTo(world.b);
  await pi.say("second question");
  const note = `[pi-cwd] The working directory has changed from ${world.a} to ${world.b}. Relative paths before this point meant the old directory.`;
  assert.deepEqual(history(world), ["first question", "ok", `${note}\n\nsecond question`]);

  fs.rmSync(world.a, { recursive: true });
  await pi.quit();
  await (await world.rpc({ cwd: world.b, args: ["-c"] })).say("third question");
  assert.equal(sharedPrefix(...world.model.requests.slice(-2)), 1);
  assert.deepEqual(notes(world), [note]);
});

scenario("there and back, or a move before the first message, gives no note", async (world) => {
  const pi = await world.rpc();
  await pi.moveTo(world.b);
  await pi.say("first question");
  await pi.moveTo(world.a);
  await pi.moveTo(world.b);
  await pi.say("second question");
  assert.deepEqual(notes(world), []);
  assert.equal(sharedPrefix(...world.model.requests), 1);
});

scenario("after a rename from the shell, the note says that the old directory is gone", async (world) => {
  await (await world.talking()).quit();
  const body = world.read(await world.onlyFile()).replace(/.*\n/, "");
  fs.renameSync(world.a, world.path("renamed"));
  await world.cli("mv", "--from", "a", "renamed");
  assert.equal(world.read(await world.onlyFile()).replace(/.*\n/, ""), body);
  await (await world.rpc({ cwd: world.path("renamed"), args: ["-c"] })).say("second question");
  assert.match(notes(world).join(), new RegExp(`^.* from ${world.a} to ${world.home}/renamed\\..* no longer exists`));
});

scenario("the note knows another worktree, and a rewind to before it brings it again", async (world) => {
  const tree = world.worktree();
  const pi = await world.talking();
  await pi.moveTo(tree);
  await pi.say("second question");
  assert.match(notes(world).join(), /another worktree of this git repository/);
  await pi.command("/rewind");
  await pi.say("another second question");
  assert.deepEqual([notes(world).length, history(world).length], [1, 3]);
});

coreScenario("--keep-cache and the agent's tool say it once", async (world) => {
  world.settings({ agentTool: true, allow: [world.home] });
  const pi = await world.talking();
  await pi.moveTo(`--keep-cache ${world.b}`);
  await pi.say("second question");
  assert.deepEqual([notes(world).length, sharedPrefix(...world.model.requests)], [1, 1]);

  world.model.script.push({ tools: [["change_directory", { path: world.mkdir("c") }]] });
  await pi.send("prompt", { message: "go" });
  await until(() => world.model.requests.length === 4);
  assert.equal(notes(world).length, 2);
});

const roles = (world) =>
  world.model.requests
    .at(-1)
    .messages.slice(1)
    .map(({ role }) => role);

for (const option of ["", "--keep-cache "]) {
  coreScenario(`after /cwd ${option}user and assistant still alternate, over turns and a restart`, async (world) => {
    world.write("b/AGENTS.md", "RULES");
    const pi = await world.talking();
    await pi.moveTo(option + world.b);
    await pi.say("second question");
    assert.match(history(world).at(-1), /^\[pi-cwd\] .*\n\nsecond question$/s);
    await pi.say("third question");
    await pi.quit();
    if (option) world.write("b/AGENTS.md", "NEW-RULES");
    await (await world.rpc({ cwd: world.b, args: ["-c"] })).say("fourth question");
    const [, second, third, fourth] = world.model.requests;
    assert.deepEqual([sharedPrefix(second, third), sharedPrefix(third, fourth)], [1, 1]);
    assert.equal(roles(world).join(" "), "user assistant user assistant user assistant user");
    if (option) assert.match(history(world).at(-1), /NEW-RULES.*fourth question$/s);
  });
}

scenario("a model that patches in place keeps its prefix with the joined note", async (world) => {
  const args = ["--model", "scripted/mid"];
  const pi = await world.talking({ args });
  await pi.moveTo(world.b);
  await pi.say("second question");
  assert.match(roles(world).join(" "), /^user assistant (system|developer) user$/);
  assert.match(history(world).at(-1), /^\[pi-cwd\] .*\n\nsecond question$/);
  await pi.quit();
  await (await world.rpc({ cwd: world.b, args: [...args, "-c"] })).say("third question");
  const [first, second, third] = world.model.requests;
  assert.deepEqual([sharedPrefix(first, second), sharedPrefix(second, third)], [1, 1]);
});

scenario(
  "a note of version 1 stays a message of its own, with its kept prompt, also after a new move",
  async (world) => {
    const pi = await world.talking();
    await pi.moveTo(`--keep-cache ${world.b}`);
    await pi.say("second question");
    await pi.quit();
    const file = await world.onlyFile();
    world.write(file, world.read(file).replace('"details":{"version":2,', '"details":{"version":1,'));
    const again = await world.rpc({ cwd: world.b, args: ["-c"] });
    await again.say("third question");
    assert.equal(roles(world).join(" "), "user assistant user user user assistant user");
    await again.moveTo(world.a);
    await again.say("fourth question");
    assert.equal(roles(world).join(" "), "user assistant user user user assistant user assistant user");
    assert.equal(sharedPrefix(...world.model.requests.slice(-2)), 1);
  },
);

/** The directories that the notes lead to and the commands that ran, in the order in which the model reads them. */
const story = (world) =>
  [
    ...history(world)
      .join("\n")
      .matchAll(/ to \S*\/(\w+)\. Relative|Ran `echo (\w+)`/g),
  ].map(([, dir, word]) => word ?? `→${dir}`);

coreScenario("each `!` command stands on its own side of a move", async (world) => {
  const pi = await world.rpc();
  await pi.bash("echo one");
  await pi.moveTo(world.b);
  await pi.say("first question");
  await pi.bash("echo two");
  await pi.moveTo(world.mkdir("c"));
  await pi.bash("echo three");
  await pi.moveTo(world.b);
  await pi.bash("echo four");
  await pi.say("second question");
  assert.deepEqual(story(world), ["one", "→b", "two", "→c", "three", "→b", "four"]);
  await pi.quit();
  await world.cli("mv", await world.onlyFile(), world.a);
  const again = await world.rpc({ args: ["-c"] });
  await again.bash("echo five");
  await again.say("third question");
  assert.deepEqual(story(world).slice(-3), ["four", "→a", "five"]);
});

scenario("so does one that another extension runs", async (world) => {
  const sandbox = world.extension(
    "sandbox.js",
    `pi.on("user_bash", () => ({ result: { output: "", exitCode: 0, cancelled: false, truncated: false } }));`,
  );
  const pi = await world.talking({ before: [sandbox] });
  await pi.bash("echo one");
  await pi.moveTo(world.b);
  await pi.bash("echo two");
  await pi.bash("echo three");
  await pi.say("second question");
  await pi.say("third question");
  assert.deepEqual(story(world), ["one", "→b", "two", "three"]);
  assert.equal(sharedPrefix(...world.model.requests.slice(-2)), 1);
});

function mcpServer(world, file, tools) {
  const args = [join(import.meta.dirname, "support/mcp-server.mjs"), ...tools];
  world.write(file, { mcpServers: { own: { command: process.execPath, args, exposure: "direct" } } });
}

scenario("an MCP tool that was turned off stays off, and the cache notices are true", async (world) => {
  mcpServer(world, ".pi/agent/mcp.json", ["look", "drop"]);
  const pi = await world.rpc();
  await pi.say("A long conversation. ".repeat(3000));
  assert.deepEqual(toolNames(world).slice(-2).sort(), ["mcp__own__drop", "mcp__own__look"]);
  assert.match(await pi.moveTo(world.b), /To avoid that, run `\/cwd --keep-cache \.`/);
  assert.match(await pi.moveTo("--keep-cache ."), /prefix is kept/);
  await pi.say("next");
  assert.equal(sharedPrefix(...world.model.requests), 1);
  assert.doesNotMatch(pi.notices(), /be kept|would not help/);

  await pi.command("/only-tools read,mcp__own__look");
  for (const dir of [world.a, world.b]) await pi.moveTo(dir);
  await pi.say("next");
  assert.deepEqual(toolNames(world), ["read", "mcp__own__look"]);
});

scenario("a target with other MCP tools loses the kept cache, and the first request says so", async (world) => {
  mcpServer(world, "b/.pi/mcp.json", ["look"]);
  world.trust({ [world.b]: true });
  const pi = await world.talking();
  await pi.moveTo(`--keep-cache ${world.b}`);
  await pi.say("next");
  assert.match(pi.notices(), /The MCP tools are different here/);
});

scenario("a target's narrower defaultTools applies, and ends on leaving it", async (world) => {
  world.write("b/.pi/settings.json", { defaultTools: ["-bash", "-write"] });
  world.trust({ [world.b]: true });
  const pi = await world.talking();
  await pi.command("/only-tools read,bash,edit");
  assert.match(await pi.moveTo(world.b), /defaultTools turns off: bash\./);
  await pi.say("next");
  assert.deepEqual(toolNames(world), ["read", "edit"]);
  assert.match(await pi.moveTo(world.a), /on again: bash\./);
  await pi.say("next");
  assert.deepEqual(toolNames(world).sort(), ["bash", "edit", "read"]);
});

coreScenario("a tool that the target's defaultTools adds is on there, and only there", async (world) => {
  world.write("b/.pi/settings.json", { defaultTools: ["+grep"] });
  world.trust({ [world.b]: true });
  const pi = await world.talking();
  assert.match(await pi.moveTo(world.b), /defaultTools turns on: grep\./);
  await pi.say("next");
  assert.deepEqual(toolNames(world), ["read", "bash", "edit", "write", "grep"]);
  await pi.moveTo(world.a);
  await pi.say("next");
  assert.deepEqual(toolNames(world), ["read", "bash", "edit", "write"]);

  await pi.moveTo(world.b);
  await pi.command("/only-tools read");
  for (const dir of [world.a, world.b]) await pi.moveTo(dir);
  await pi.say("next");
  assert.deepEqual(toolNames(world), ["read"]);
});

for (const args of [["--tools", "read"], ["--tools", "-grep"], ["--exclude-tools", "grep"], ["--no-builtin-tools"]]) {
  scenario(`with ${args.join(" ")}, the target's defaultTools does not add grep`, async (world) => {
    world.write("b/.pi/settings.json", { defaultTools: ["+grep"] });
    world.trust({ [world.b]: true });
    const pi = await world.talking({ args });
    assert.doesNotMatch(await pi.moveTo(world.b), /grep/);
    await pi.say("next");
    assert.deepEqual(...world.model.requests.map(({ tools }) => tools ?? []));
  });
}
