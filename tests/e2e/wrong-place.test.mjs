// A message never runs in the wrong place.

import assert from "node:assert/strict";
import { join } from "node:path";
import { no } from "./support/rpc.mjs";
import { until } from "./support/wait.mjs";
import { bodyOf, coreScenario, headerOf, REPO, scenario } from "./support/world.mjs";

const sent = (world) => world.model.requests.map((request) => JSON.stringify(request.messages.at(-1).content));
const editorTexts = (pi) => pi.records.filter(({ method }) => method === "set_editor_text").map(({ text }) => text);

/** An extension that vetoes a move once the file `veto` exists, and makes `switching` until then. */
const slowVeto = (world) =>
  world.extension(
    "veto.js",
    `pi.on("session_before_switch", async () => {
      fs.writeFileSync("${world.path("switching")}", "");
      while (!fs.existsSync("${world.path("veto")}")) await new Promise((done) => setTimeout(done, 10));
      return { cancel: true };
    });`,
  );

coreScenario("print and JSON mode stop after a failed /cwd, and exit with 1", async (world) => {
  const other = world.extension("other.js", `pi.registerCommand("other", { handler: () => console.error("OTHER") });`);
  await world.pi(["-p", "earlier question"]);
  for (const mode of [["-p"], ["--mode", "json"]]) {
    const args = ["-c", ...mode, "/cwd -w fix", "/cwd ./new", "/other", "task"];
    const { code, stdout, stderr } = await world.pi(args, { load: [REPO, other] });
    assert.deepEqual([code, stdout.includes("ok"), stderr.includes("OTHER")], [1, false, false], stderr);
    assert.match(stderr, /is not in a git repository/);
  }
  assert.equal((await world.pi(["-p", "/cwd -w fix"])).code, 1);
  assert.equal((await world.pi(["-p", "/cwd ../b", "task"], { env: { PI_CWD_BIN: "/missing" } })).code, 1);
  assert.deepEqual([world.model.requests.length, world.exists("a/new")], [1, false]);
});

coreScenario("in the TUI, the task after a failed or declined /cwd goes to the editor", async (world) => {
  const failed = await world.tui({ args: ["/cwd -w fix", "the task"] });
  await failed.edits("the task");
  await failed.sees(/This was not sent, because the \/cwd before it did not succeed/);

  const declined = await world.tui({ args: ["/cwd zoxx", "the task"], first: ["Create ~/a/zoxx", "Escape"] });
  await declined.edits("the task");
  assert.deepEqual(sent(world), []);
  declined.press("Enter");
  await until(() => sent(world).some((text) => text.includes("the task")));
});

scenario("a message that is typed during a move which fails goes to the editor", async (world) => {
  const terminal = await world.tui({ load: [REPO, slowVeto(world)] });
  await terminal.submit("/cwd ../b");
  await until(() => world.exists("switching"));
  await terminal.submit("the task");
  await terminal.edits("");
  world.write("veto", "");
  await terminal.edits("the task");
  assert.deepEqual(sent(world), []);
});

scenario("after a failed /cwd, a message that an extension sends later goes to the model", async (world) => {
  const watcher = world.extension(
    "watcher.js",
    `const timer = setInterval(() => {
      if (!fs.existsSync("${world.path("changed")}")) return;
      clearInterval(timer);
      pi.sendUserMessage("a file has changed");
    }, 10);`,
  );
  const terminal = await world.tui({ args: ["/cwd -w fix", "the task"], load: [REPO, watcher] });
  await terminal.edits("the task");
  world.write("changed", "");
  await terminal.sees(/^ *ok *$/m);
  await terminal.edits("the task");
  assert.deepEqual(
    sent(world).map((text) => text.includes("a file has changed")),
    [true],
  );
});

coreScenario("over RPC, a message during a move that fails or is declined comes back with an error", async (world) => {
  world.write("c/.pi/settings.json", { sessionDir: "kept" });
  const pi = await world.rpc({ after: [slowVeto(world)] });
  const vetoed = pi.command("/cwd ../b");
  await until(() => world.exists("switching"));
  await pi.send("prompt", { message: "first task" });
  world.write("veto", "");
  assert.match(await vetoed, /^error: This was not sent, .*\nfirst task$/m);

  const declined = pi.command("/cwd ../c");
  const dialog = await until(() => pi.dialogs()[0]);
  await pi.send("prompt", { message: "second task" });
  pi.respond(dialog, no());
  await declined;
  assert.deepEqual([editorTexts(pi), sent(world)], [["first task", "second task"], []]);
  await pi.say("sent on purpose");
});

coreScenario("an attachment before /cwd goes along, and to the task", async (world) => {
  world.write("a/spec.md", "THE-SPEC");
  const done = await world.pi(["-p", "@spec.md", "/cwd ../b", "the task"]);
  assert.deepEqual([done.code, done.stdout], [0, "ok\n"], done.stderr);
  assert.equal(headerOf(await world.onlyFile()).cwd, world.b);

  const piped = (line) =>
    world.run("sh", ["-c", `echo PIPED | pi -e '${REPO}' -p ${line}`], { cwd: world.a, env: world.envWithPi() });
  assert.equal((await piped("'/cd ../b' '/cwd ../c' 'the task'")).stdout, "ok\n");
  assert.equal((await piped("'/cwd ../d'")).stdout, "ok\n");
  assert.equal((await piped("'/cwd -w fix' 'the task'")).code, 1);
  assert.deepEqual(
    world.sessionFiles().map((file) => headerOf(file).cwd),
    ["b", "c", "d"].map((dir) => world.path(dir)),
  );
  assert.equal(sent(world).length, 3);
  [/THE-SPEC.*the task/, /PIPED.*the task/, /PIPED/].forEach((pattern, index) => {
    assert.match(sent(world)[index], pattern);
  });
  assert.doesNotMatch(sent(world).join(), /\/cwd|\/cd/);
});

scenario("an attachment reaches a prompt template, and in the TUI comes back with its task", async (world) => {
  world.write("a/spec.md", "THE-SPEC");
  world.write(".pi/agent/prompts/review.md", "REVIEW-IT");
  await world.pi(["-p", "@spec.md", "/cwd ../b", "/review"]);
  assert.match(JSON.stringify(world.model.requests[0]), /REVIEW-IT.*THE-SPEC/);

  await (await world.tui({ args: ["@spec.md", "/cwd -w fix", "the task"] })).edits(
    `<file name="${world.a}/spec.md">\nTHE-SPEC\n</file>\nthe task`,
  );
  await (await world.tui({ args: ["@spec.md", "/cwd ../b", "the task"] })).sees(/^ *ok *$/m);
  assert.equal(sent(world).length, 2);
  assert.match(sent(world)[1], /THE-SPEC.*the task/);
});

/** `a` has an older session, and its latest has moved to `b`. Returns the file of that one. */
async function latestMovedAway(world) {
  await world.pi(["-p", "older question"]);
  await world.pi(["-p", "latest question", "/cwd ../b"]);
  await world.helpersGone();
  return world.sessionFiles()[1];
}

coreScenario("pi -c -p sends nothing while the latest session is away", async (world) => {
  const moved = await latestMovedAway(world);
  const { id } = headerOf(moved);
  for (const mode of [["-p"], ["--mode", "json"]]) {
    const { code, stdout, stderr } = await world.pi(["-c", ...mode, "carry on"]);
    assert.deepEqual([code, stdout.includes("ok"), world.model.requests.length], [1, false, 2], stderr);
    assert.match(stderr, new RegExp(`moved to ~/b\\.\n.*pi-cwd resume ${id}.*\n.*pi --session ${id}`));
  }
  assert.equal((await world.pi(["-p", "--session", world.sessionFiles()[0], "on purpose"])).code, 0);
  await world.pi(["-c", "-p", "later, over there"], { cwd: world.b });
  assert.equal((await world.pi(["-c", "-p", "carry on"])).code, 0);
  assert.match(bodyOf(world.sessionFiles()[0]), /on purpose.*carry on/s);
});

scenario("pi -c -p is stopped only by a session that has left its own session dir", async (world) => {
  const inKept = ["--session-dir", world.path("kept")];
  await latestMovedAway(world);
  assert.equal((await world.pi(["-c", "-p", ...inKept, "carry on"])).code, 0);

  const fromC = { cwd: world.mkdir("c") };
  await world.pi(["-p", ...inKept, "latest question", "/cwd ../b"], fromC);
  await world.helpersGone();
  assert.match((await world.pi(["-c", "-p", ...inKept, "carry on"], fromC)).stderr, /has moved to ~\/b/);
  assert.equal((await world.pi(["-c", "-p", "carry on"], fromC)).code, 0);
});

coreScenario("pi -c in the TUI offers the session that left, which then gets the message", async (world) => {
  const moved = await latestMovedAway(world);
  const undecided = await world.tui({ args: ["-c", "not yet"], first: ["Open that session", "Escape"] });
  await undecided.edits("not yet");

  const terminal = await world.tui({ args: ["-c", "carry on"], first: ["has moved to ~/b", "Enter"] });
  await until(
    () => /carry on.*"assistant"/s.test(bodyOf(moved)),
    () => terminal.screen(),
  );
  assert.doesNotMatch(bodyOf(world.sessionFiles()[0]), /carry on|not yet/);
  await terminal.submit("!pwd > where");
  await until(() => world.exists("b/where"));
});

/** The call that registers the model `own/private`. */
function registration(world) {
  const model = {
    id: "private",
    name: "private",
    reasoning: true,
    input: ["text"],
    contextWindow: 1e9,
    maxTokens: 1e3,
  };
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const provider = {
    baseUrl: `${world.model.url}/v1`,
    api: "openai-completions",
    apiKey: "own",
    models: [{ ...model, cost }],
  };
  return `pi.registerProvider("own", ${JSON.stringify(provider)})`;
}

/** `a` has a provider of its own. */
function ownProvider(world) {
  world.extension("a/.pi/extensions/own.js", registration(world));
  world.trust({ [world.a]: true });
}

coreScenario("when the model stays behind with its project, nothing is sent until one is picked", async (world) => {
  ownProvider(world);
  const pi = await world.rpc();
  await pi.send("set_model", { provider: "own", modelId: "private" });
  await pi.say("a secret");
  assert.match(await pi.moveTo(world.b), /own\/private is not available here\. No message is sent until/);
  assert.match(await pi.command("more"), /^error: This was not sent, because the model own\/private/);
  await assert.rejects(pi.send("compact"));

  await pi.moveTo(world.a);
  await pi.say("back again");
  await pi.moveTo(world.b);
  await pi.moveTo(world.mkdir("c"));
  assert.match(await pi.command("more"), /^error: This was not sent/);
  assert.deepEqual(world.model.keys, ["own", "own"]);
  await pi.send("set_model", { provider: "scripted", modelId: "one" });
  await pi.say("picked");
  assert.deepEqual(world.model.keys, ["own", "own", "none"]);
});

coreScenario("the same holds if pi-cwd stays behind too", async (world) => {
  ownProvider(world);
  world.write("a/.pi/settings.json", { packages: [REPO] });
  const pi = await world.rpc({ load: [] });
  await pi.send("set_model", { provider: "own", modelId: "private" });
  await pi.say("a secret");
  assert.match(await pi.moveTo(world.b), /own\/private is not available here\. No message is sent until/);
  await assert.rejects(pi.say("more"), /This was not sent, because the model own\/private .*:\nmore/);
  await assert.rejects(pi.send("compact"), /This was not sent/);
  assert.deepEqual(world.model.keys, ["own"]);
  await pi.send("set_model", { provider: "scripted", modelId: "one" });
  await pi.say("picked");
  assert.deepEqual(world.model.keys, ["own", "none"]);
});

scenario("the same holds in print mode, and after a move from the shell", async (world) => {
  ownProvider(world);
  const live = await world.pi(["-p", "--model", "own/private", "a secret", "/cwd ../b", "more"]);
  assert.equal(live.code, 1, live.stderr);
  assert.equal((await world.pi(["-c", "-p", "more"], { cwd: world.b })).code, 1);

  await world.pi(["-p", "--model", "own/private", "another secret"]);
  await world.cli("mv", world.sessionFiles()[0], "c");
  const closed = await world.pi(["-c", "-p", "more"], { cwd: world.path("c") });
  assert.match(closed.stderr, /own\/private is not available here/);
  assert.deepEqual([closed.code, world.model.keys], [1, ["own", "own"]]);
  assert.equal((await world.pi(["-c", "-p", "--model", "scripted/one", "more"], { cwd: world.path("c") })).code, 0);
});

/** A pi that has talked to `own/private`, with a thinking level that is not the default. */
async function talkingToOwn(world, options) {
  const pi = await world.rpc(options);
  await pi.send("set_model", { provider: "own", modelId: "private" });
  await pi.send("set_thinking_level", { level: "low" });
  await pi.say("a secret");
  return pi;
}

coreScenario("a model that an extension registers at session_start is selected again", async (world) => {
  const late = world.extension("late.js", `pi.on("session_start", () => ${registration(world)});`);
  const pi = await talkingToOwn(world, { after: [late] });
  assert.doesNotMatch(await pi.moveTo(world.b), /not available/);
  const { model, thinkingLevel } = await pi.state();
  assert.deepEqual([model.id, thinkingLevel], ["private", "low"]);
  await pi.say("more");
  await pi.quit();
  await world.helpersGone();

  for (const [dir, load] of Object.entries({ c: [REPO, late], d: [late, REPO] })) {
    await world.cli("mv", await world.onlyFile(), dir);
    const { code, stderr } = await world.pi(["-c", "-p", "more"], { cwd: world.path(dir), load });
    assert.deepEqual([code, stderr.includes("not available")], [0, false], stderr);
  }
  assert.deepEqual(world.model.keys, ["own", "own", "own", "own"]);
});

scenario("a lost model that turns up later gets the next message, with or without pi-cwd loaded", async (world) => {
  ownProvider(world);
  world.write("a/.pi/settings.json", { packages: [REPO] });
  const late = world.extension("late.js", `pi.on("user_bash", () => void ${registration(world)});`);
  for (const load of [[REPO, late], [late]]) {
    const pi = await talkingToOwn(world, { load });
    assert.match(await pi.moveTo(world.b), /own\/private is not available here/);
    await pi.bash("true");
    await pi.say("more");
    assert.equal((await pi.state()).thinkingLevel, "low");
  }
  assert.deepEqual(world.model.keys, ["own", "own", "own", "own"]);
});

scenario("a command that names the checkout that was left is stopped once", async (world) => {
  const left = world.mkdir("my app");
  world.write("my app/file", "committed");
  world.commit(left);
  world.settings({ worktreeDir: ".trees/{branch}" });
  const pi = await world.talking({ cwd: left });
  await pi.moveTo("-w fix");
  world.write("my app/file", "the user's edit");
  const run = async (...commands) => {
    world.model.script.push({ tools: commands.map((command) => ["bash", { command }]) });
    await pi.say("go on");
    const results = world.model.requests.at(-1).messages.slice(-commands.length);
    return results.map(({ content }) => content.includes("the checkout that this session has left"));
  };
  const discard = `cd '${left}' && git checkout -- .`;
  const others = [`git -C "$HOME/my app" checkout .`, "cd ~/my\\ app;git stash", `echo >"${left}"/file`];
  assert.deepEqual(await run(discard, discard, ...others), [true, true, true, true, true]);
  const harmless = [`ls '${join(left, ".trees/fix")}'`, `ls '${left}-other'`, `cat '${left}/.git/HEAD'`, "echo my app"];
  assert.deepEqual(await run(...harmless), [false, false, false, false]);
  assert.equal(world.read("my app/file"), "the user's edit");
  assert.deepEqual([await run(discard), world.read("my app/file")], [[false], "committed"]);
});
