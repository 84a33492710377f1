// What the model is told after a move, and the tools that it has there.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { sharedPrefix } from "./support/prefix.mjs";
import { until } from "./support/wait.mjs";
import { coreScenario, scenario } from "./support/world.mjs";

const textOf = ({ content }) => (typeof content === "string" ? content : (content?.[0]?.text ?? ""));
const history = (world) => world.model.requests.at(-1).messages.slice(1).map(textOf);
const notes = (world) => history(world).filter((text) => /has changed from|has moved|are now in|Moving to/.test(text));
const toolNames = (world) => world.model.requests.at(-1).tools.map((tool) => tool.function.name);

coreScenario("one note stands at the point of the move, and stays as it is", async (world) => {
  const pi = await world.talking();
  await pi.moveTo(world.mkdir("c"));
  await pi.moveTo(world.b);
  await pi.say("second question");
  const note = `[pi-cwd] The working directory has changed from ${world.a} to ${world.b}. Relative paths before this point meant the old directory.`;
  assert.deepEqual(history(world), ["first question", "ok", note, "second question"]);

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
  assert.deepEqual([notes(world).length, history(world).length], [1, 4]);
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
