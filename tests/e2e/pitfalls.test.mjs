// The situations in which moving a session by copying it and deleting the original goes wrong.

import assert from "node:assert/strict";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { no, yes } from "./support/rpc.mjs";
import { until } from "./support/wait.mjs";
import { bodyOf, coreScenario, entriesOf, headerOf, scenario } from "./support/world.mjs";

/** Quits `pi`, and checks that `pi -c` in `cwd` opens the same session. */
async function assertContinues(world, pi, cwd, options = {}) {
  const { sessionId } = await pi.state();
  await pi.quit();
  const next = await world.rpc({ ...options, cwd, args: [...(options.args ?? []), "-c"] });
  assert.equal((await next.state()).sessionId, sessionId);
  assert.match(JSON.stringify(await next.send("get_messages")), /first question/);
}

scenario("from my-app to my/app, which share a folder", async (world) => {
  const pi = await world.talking({ cwd: world.mkdir("my-app") });
  const file = await pi.file();
  await pi.moveTo(world.mkdir("my/app"));
  assert.equal(await world.onlyFile(), file);
  assert.equal(headerOf(file).cwd, world.path("my/app"));
  await assertContinues(world, pi, world.path("my/app"));
});

for (const [kind, args] of [
  ["an ordinary move", []],
  ["a move in place", ["--session", "notes.jsonl"]],
]) {
  coreScenario(`a veto of ${kind} leaves nothing`, async (world) => {
    const veto = world.extension(
      "veto.js",
      `pi.on("session_before_switch", () => { pi.appendEntry("objection"); return { cancel: true }; });`,
    );
    const pi = await world.talking({ args, after: [veto] });
    const file = await pi.file();
    const before = world.read(file);
    assert.match(await pi.command("/cwd ../new/deep"), /^error: another extension cancelled the move/);
    assert.equal(await world.onlyFile(), file);
    assert.ok(world.read(file).startsWith(before));
    assert.equal(JSON.parse(world.read(file).slice(before.length)).customType, "objection");
    assert.ok(!world.exists("new") && !world.exists(world.folderOf(world.path("new/deep"))));
    assert.equal((await pi.probe()).processDir, world.a);
  });

  coreScenario(`entries that extensions append during ${kind} are kept, on the branch`, async (world) => {
    const appender = (name) =>
      world.extension(
        `${name}.js`,
        `for (const event of ["session_before_switch", "session_shutdown"]) pi.on(event, () => pi.appendEntry("${name}:" + event));`,
      );
    const pi = await world.talking({ args, before: [appender("early")], after: [appender("late")] });
    await pi.moveTo(world.b);
    const expected = [
      "early:session_before_switch",
      "late:session_before_switch",
      "early:session_shutdown",
      "late:session_shutdown",
      "pi-cwd",
    ];
    assert.deepEqual(
      entriesOf(await world.onlyFile())
        .map(({ customType }) => customType)
        .filter(Boolean),
      expected,
    );
    assert.deepEqual((await pi.probe()).branch.slice(-5), expected);
  });

  scenario(`an extension that appends all the time loses nothing in ${kind}`, async (world) => {
    const ticker = world.extension(
      "ticker.js",
      `let timer;
      globalThis.ticks ??= 0;
      pi.on("session_start", () => { timer = setInterval(() => pi.appendEntry("tick", ++globalThis.ticks), 0); });
      pi.on("session_shutdown", () => clearInterval(timer));`,
    );
    const pi = await world.talking({ args, after: [ticker] });
    for (const dir of [world.b, world.a, world.b, world.a, world.b]) await pi.moveTo(dir);
    await assertContinues(world, pi, world.b, {
      load: [],
      args: args.length ? ["--session-dir", world.a] : [],
    });
    const ticks = entriesOf(await world.onlyFile())
      .filter(({ customType }) => customType === "tick")
      .map(({ data }) => data);
    assert.deepEqual(
      ticks.toSorted((a, b) => a - b),
      ticks.map((_, index) => index + 1),
    );
  });
}

scenario("before the first message too, a veto leaves nothing and late entries are kept", async (world) => {
  const other = world.extension(
    "other.js",
    `pi.on("session_before_switch", () => ({ cancel: !fs.existsSync("../allowed") }));
    pi.on("session_shutdown", () => pi.appendEntry("farewell"));`,
  );
  const pi = await world.rpc({ after: [other] });
  assert.match(await pi.command("/cwd ../b"), /^error/);
  assert.deepEqual(world.sessionFiles(), []);
  world.write("allowed", "");
  await pi.moveTo(world.b);
  assert.ok((await pi.probe()).branch.includes("farewell"));
  await pi.quit();
  await world.helpersGone();
  await until(() => world.sessionFiles().length === 0);
});

coreScenario("the place in the tree survives", async (world) => {
  const pi = await world.talking();
  await pi.say("abandoned");
  await pi.command("/rewind");
  const context = await pi.send("get_messages");
  await pi.moveTo(world.b);
  assert.deepEqual(await pi.send("get_messages"), context);
  assert.doesNotMatch(JSON.stringify(context), /abandoned/);
  assert.match(bodyOf(await world.onlyFile()), /abandoned/);
});

const customDirs = {
  "an absolute --session-dir": (world) => [{ args: ["--session-dir", world.path("store")] }, "store"],
  "a relative --session-dir": () => [{ args: ["--session-dir", ".pi/sessions"] }, "b/.pi/sessions"],
  "a relative session dir in the environment": () => [{ env: { PI_CODING_AGENT_SESSION_DIR: "talks" } }, "b/talks"],
  "a relative session dir in the user's settings": (world) => [world.piSettings({ sessionDir: "talks" }), "b/talks"],
};
for (const [name, arrange] of Object.entries(customDirs)) {
  scenario(`pi -c finds it under ${name}`, async (world) => {
    const [options = {}, folder] = arrange(world);
    const late = world.extension("late.js", `pi.on("session_shutdown", () => pi.appendEntry("farewell"));`);
    const pi = await world.talking({ ...options, after: [late] });
    assert.equal(await pi.moveTo(world.b), `info: Moved to ${world.b}`);
    assert.equal(dirname(await world.onlyFile()), world.path(folder));
    assert.ok((await pi.probe()).branch.includes("farewell"));
    await assertContinues(world, pi, world.b, options);
  });
}

coreScenario("the old project's own session dir is left behind", async (world) => {
  world.write("a/.pi/settings.json", { sessionDir: ".pi/sessions" });
  const late = world.extension("late.js", `pi.on("session_shutdown", () => pi.appendEntry("farewell"));`);
  const pi = await world.talking({ after: [late] });
  await pi.moveTo(world.b);
  assert.equal(dirname(await world.onlyFile()), world.folderOf(world.b));
  const { branch, loadedIn } = await pi.probe();
  assert.deepEqual([branch.includes("farewell"), loadedIn], [true, world.b]);
  await assertContinues(world, pi, world.b);
});

scenario("the target's own session dir is used only if the user agrees", async (world) => {
  world.write("b/.pi/settings.json", { sessionDir: "talks" });
  world.trust({ [world.home]: true });
  const pi = await world.talking();
  pi.answers.push(no, yes);
  assert.equal(await pi.command("/cwd ../b"), `info: Stayed in ${world.a}`);
  assert.ok(!world.exists("b/talks"));
  await pi.moveTo(world.b);
  assert.equal(dirname(await world.onlyFile()), world.path("b/talks"));
  await assertContinues(world, pi, world.b);
});

scenario("a target reached through a symlink", async (world) => {
  fs.symlinkSync(world.b, world.path("link"));
  const pi = await world.talking();
  assert.equal(await pi.command("/cwd ../link"), `info: Moved to ${world.b}`);
  await assertContinues(world, pi, world.path("link"));
});

scenario("a different file of that name at the destination", async (world) => {
  const pi = await world.talking();
  const file = await pi.file();
  const [before, other] = [world.read(file), world.write(join(world.folderOf(world.b), basename(file)), "precious\n")];
  assert.match(await pi.command("/cwd ../b"), /^error: .*a different file is already at/);
  assert.deepEqual([world.read(file), world.read(other)], [before, "precious\n"]);
});

scenario("the mode, a line that pi cannot parse and a torn last line are kept", async (world) => {
  const pi = await world.talking();
  const file = await pi.file();
  fs.chmodSync(file, 0o600);
  fs.appendFileSync(file, Buffer.from('not json \xff\n{"torn', "latin1"));
  await pi.moveTo(world.b);
  const moved = await world.onlyFile();
  assert.equal(fs.statSync(moved).mode & 0o777, 0o600);
  assert.match(fs.readFileSync(moved, "latin1"), /\nnot json ÿ\n\{"torn\n\{"type":"custom"/);
});

scenario("forks are repointed, anywhere in the store", async (world) => {
  const pi = await world.talking();
  const fork = await world.rpc({ cwd: world.mkdir("elsewhere"), args: ["--fork", await pi.file()] });
  const forkFile = await fork.file();
  await fork.quit();
  const body = bodyOf(forkFile);
  await pi.moveTo(world.b);
  const parent = await pi.file();
  await until(() => headerOf(forkFile).parentSession === parent);
  assert.equal(bodyOf(forkFile), body);
});

scenario("sidecars move along, and are merged without overwriting", async (world) => {
  const pi = await world.talking();
  const { sessionFile, sessionId } = await pi.state();
  const [from, to, stem] = [dirname(sessionFile), world.folderOf(world.b), basename(sessionFile, ".jsonl")];
  world.write(join(from, stem, "run/log"), "log");
  world.write(join(from, "artifacts", sessionId, "plan"), "ours");
  world.write(join(from, "artifacts", sessionId, "extra"), "extra");
  world.write(join(from, "subagent-artifacts/shared"), "shared");
  world.write(join(to, "artifacts", sessionId, "plan"), "theirs");
  assert.match(await pi.moveTo(world.b), /warning: .*plan stays/);
  const found = [
    [to, stem, "run/log"],
    [to, "artifacts", sessionId, "extra"],
    [to, "artifacts", sessionId, "plan"],
    [from, "artifacts", sessionId, "plan"],
    [from, "subagent-artifacts/shared"],
  ];
  assert.deepEqual(
    found.map((parts) => world.read(join(...parts))),
    ["log", "extra", "theirs", "ours", "shared"],
  );
  assert.ok(!world.exists(join(from, stem)));
});

scenario("an extension that reads process.cwd() on loading sees the target, even if it loads first", async (world) => {
  const early = world.extension("early.js", `fs.writeFileSync(process.env.HOME + "/seen", process.cwd());`);
  await (await world.talking({ before: [early] })).moveTo(world.b);
  assert.equal(world.read("seen"), world.b);
});

scenario("a target whose encoded name is too long is refused before anything is made", async (world) => {
  const pi = await world.talking();
  assert.match(await pi.command(`/cwd ${"x".repeat(150)}/${"y".repeat(150)}`), /^error: .* is too long/);
  assert.deepEqual(fs.readdirSync(world.a), []);
  assert.deepEqual(fs.readdirSync(join(world.agentDir, "sessions")), [basename(world.folderOf(world.a))]);
});

scenario("a file that the user placed stays, with the new header", async (world) => {
  const pi = await world.rpc({ args: ["--session", "notes.jsonl"] });
  await pi.moveTo(world.mkdir("c"));
  await pi.say("first question");
  await pi.moveTo(world.b);
  assert.equal(await world.onlyFile(), world.path("a/notes.jsonl"));
  assert.equal(headerOf(world.path("a/notes.jsonl")).cwd, world.b);
});

scenario("pi opens what `pi-cwd mv` moved, in every version and spelling", async (world) => {
  const said = (role, text) => ({
    role,
    content: [{ type: "text", text }],
    timestamp: 1,
    provider: "scripted",
    model: "one",
    stopReason: "stop",
    usage: { input: 1, output: 1, cacheRead: 0, cacheWrite: 0, totalTokens: 2, cost: { total: 0 } },
  });
  const file = (id, version) => {
    const link = (id, parentId) => (version ? { id, parentId } : {});
    const records = [
      { type: "session", version, id, timestamp: "2026-01-01T00:00:00.000Z", cwd: version && "/gone" },
      { type: "message", ...link("e1", null), message: said("user", "question") },
      { type: "message", ...link("e2", "e1"), message: said("assistant", "answer") },
    ];
    return records.map((record) => `${JSON.stringify(record)}\n`).join("");
  };
  const forms = {
    v1: file("v1"),
    v2: file("v2", 2),
    crlf: file("crlf", 3).replaceAll("\n", "\r\n"),
    blank: `\n${file("blank", 3).replaceAll("\n", "\n\n")}`,
    bom: `\ufeff${file("bom", 3)}`,
    unterminated: file("unterminated", 3).trimEnd(),
    invalid: Buffer.from(file("invalid", 3).replace("answer", "answer\xff"), "latin1"),
  };
  for (const [id, content] of Object.entries(forms)) {
    world.write(join(world.folderOf("/gone"), `2026_${id}.jsonl`), content);
    assert.equal((await world.cli("mv", id, world.b)).stdout.split("\n")[1], `cd ${world.b} && pi --session ${id}`);
    const pi = await world.rpc({ cwd: world.b, args: ["--session", id] });
    assert.deepEqual(
      (await pi.send("get_messages")).messages.map(({ role }) => role),
      ["user", "assistant"],
      id,
    );
    await pi.quit();
  }
});
