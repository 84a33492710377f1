// What /cwd does, and what it refuses.

import assert from "node:assert/strict";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { ended, never } from "./support/wait.mjs";
import { bodyOf, coreScenario, entriesOf, headerOf, scenario } from "./support/world.mjs";

coreScenario("tools, instructions, skills and the process are the target's", async (world) => {
  world.write("a/AGENTS.md", "RULES-OF-A");
  world.write("b/AGENTS.md", "RULES-OF-B");
  world.write("b/fact.txt", "FACT-OF-B");
  world.write("b/.pi/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: SKILL-OF-B\n---\n");
  world.trust({ [world.home]: true });
  const pi = await world.talking();
  assert.equal(await pi.command("/cwd"), `info: ${world.a}`);

  assert.equal(await pi.command("/cwd ../b"), `info: Moved to ${world.b}`);
  assert.equal(world.model.requests.length, 1, "a move makes no request");
  const { cwd, processDir, loadedIn } = await pi.probe();
  assert.deepEqual([cwd, processDir, loadedIn], [world.b, world.b, world.b]);

  world.model.script.push({
    tools: [
      ["bash", { command: "pwd" }],
      ["read", { path: "fact.txt" }],
      ["write", { path: "out.txt", content: "x" }],
    ],
  });
  await pi.say("work");
  const { messages } = world.model.requests.at(-1);
  assert.deepEqual(
    messages
      .filter(({ role }) => role === "tool")
      .slice(0, 2)
      .map(({ content }) => content.trim()),
    [world.b, "FACT-OF-B"],
  );
  assert.equal(world.read("b/out.txt"), "x");
  assert.match(messages[0].content, /RULES-OF-B.*SKILL-OF-B/s);
  assert.doesNotMatch(messages[0].content, /RULES-OF-A/);
});

coreScenario("it is the same session, and going back and forth leaves one file", async (world) => {
  world.piSettings({ compaction: { keepRecentTokens: 1 } });
  const pi = await world.talking();
  await pi.say("abandoned");
  await pi.command("/rewind");
  await pi.say("second question");
  await pi.send("compact");
  const [file, context] = [await pi.file(), await pi.send("get_messages")];
  const [header, body] = [headerOf(file), bodyOf(file)];

  for (const dir of [world.b, world.a, world.b]) {
    await pi.moveTo(dir);
    const moved = await world.onlyFile();
    assert.equal(moved, join(world.folderOf(dir), basename(file)));
    assert.deepEqual(headerOf(moved), { ...header, cwd: dir });
    assert.ok(bodyOf(moved).startsWith(body));
    assert.deepEqual(await pi.send("get_messages"), context);
  }
  const visits = entriesOf(await pi.file()).filter(({ customType }) => customType === "pi-cwd");
  assert.deepEqual(visits[0].data, { version: 1, from: world.a, to: world.b });
  assert.equal(visits.length, 3);
});

coreScenario("it works before the first message", async (world) => {
  const pi = await world.rpc({ args: ["--name", "early"] });
  const { sessionId } = await pi.state();
  await pi.moveTo(world.b);
  await pi.say("first question");
  await pi.quit();
  const resumed = await (await world.rpc({ cwd: world.b, args: ["-c"] })).state();
  assert.deepEqual(
    [resumed.sessionId, resumed.sessionName, resumed.sessionFile],
    [sessionId, "early", await world.onlyFile()],
  );
});

scenario("a missing directory is created, a file is an error, and the current one is a no-op", async (world) => {
  const pi = await world.talking();
  const file = await pi.file();
  const before = world.read(file);
  world.write("a/notes.txt", "");
  assert.equal(await pi.command("/cwd ."), `info: Already in ${world.a}`);
  assert.equal(await pi.command("/cwd notes.txt"), `error: ${world.a}/notes.txt is not a directory`);
  assert.equal(await pi.command("/cwd notes.txt/below"), `error: ${world.a}/notes.txt is not a directory`);
  for (const line of ["--force", "-x", "new --force"])
    assert.match(await pi.command(`/cwd ${line}`), /^error: unknown option/);
  assert.match(await pi.command("/cwd $UNSET/x"), /^error: \$UNSET is not set/);
  assert.match(await pi.command("/cwd one\ntwo"), /^error: .*one\\ntwo.*control character/);
  assert.match(await pi.command("/cwd --help"), /^info: .*\/cwd PATH/s);
  assert.deepEqual(fs.readdirSync(world.a), ["notes.txt"]);
  assert.equal(world.read(file), before);

  assert.equal(await pi.command("/cwd ~/new/deep"), `info: Moved to ${world.path("new/deep")} (created)`);
});

scenario("the current directory is made to stick when the header disagrees", async (world) => {
  const first = await world.talking();
  const file = await first.file();
  await first.quit();
  fs.renameSync(file, join(world.mkdir(world.folderOf(world.b)), basename(file)));

  const pi = await world.rpc({ cwd: world.b, args: ["-c"] });
  await pi.moveTo(".");
  assert.equal(headerOf(await world.onlyFile()).cwd, world.b);
});

scenario("a path may be typed in any of the usual ways", async (world) => {
  const dir = world.mkdir("it's my dir");
  const literal = world.mkdir("a/$HOME");
  const pi = await world.talking({ env: { PLACE: world.home } });
  const forms = [
    "../it's my dir",
    `"../it's my dir"`,
    String.raw`${world.home}/it\'s\ my\ dir `,
    `@"../it's my dir"`,
    pathToFileURL(dir).href,
    "$PLACE/it's my dir",
  ];
  for (const form of forms) {
    assert.equal(await pi.command(`/cwd ${form}`), `info: Moved to ${dir}`);
    await pi.moveTo(world.a);
  }
  assert.equal(await pi.command("/cwd $HOME"), `info: Moved to ${literal}`);
});

scenario("--no-session is refused", async (world) => {
  const pi = await world.rpc({ args: ["--no-session"] });
  assert.match(await pi.command("/cwd ../new"), /^error: this session is not saved \(--no-session\)/);
  assert.ok(!world.exists("new"));
});

coreScenario("a run is stopped first, and its partial answer kept", async (world) => {
  const pi = await world.rpc();
  world.model.script.push({ text: "half an answer", until: never });
  await pi.startRun("question");
  await pi.moveTo(world.b);
  const answer = (await pi.send("get_messages")).messages.at(-1);
  assert.deepEqual([answer.content[0].text, answer.stopReason], ["half an answer", "aborted"]);
  assert.equal(dirname(await world.onlyFile()), world.folderOf(world.b));
});

scenario("one move at a time, and a message sent meanwhile runs in the target", async (world) => {
  const pi = await world.talking();
  await Promise.all([pi.command("/cwd ../b"), pi.command("/cwd ../c"), pi.send("prompt", { message: "meanwhile" })]);
  assert.match(pi.notices(), /error: a move is already under way/);
  await pi.settled(2);
  const { messages } = world.model.requests.at(-1);
  assert.ok(messages[0].content.includes(`<cwd>\n${world.b}\n`));
  assert.match(JSON.stringify(messages.at(-1)), /meanwhile/);
  assert.ok(!world.exists("c"));
});

scenario("the process stays where a relative path would change its meaning", async (world) => {
  world.write("a/rules.md", "TEXT-OF-RULES");
  const pi = await world.talking({ args: ["--append-system-prompt", "rules.md"] });
  assert.match(await pi.moveTo(world.b), /warning: pi's process stays in .*--append-system-prompt rules.md/);
  assert.equal((await pi.probe()).processDir, world.a);
  assert.equal(await pi.bash("pwd"), world.b);
  await pi.say("again");
  assert.match(world.model.requests.at(-1).messages[0].content, /TEXT-OF-RULES/);

  const relative = await world.talking({ env: { PI_CODING_AGENT_DIR: "../.pi/agent" } });
  assert.match(await relative.moveTo(world.mkdir("c/d")), /warning: .*PI_CODING_AGENT_DIR=..\/.pi\/agent/);
  assert.equal(dirname(await relative.file()), world.folderOf(world.path("c/d")));
});

scenario("the settings can keep the process where it is, and bad settings stop a move", async (world) => {
  const pi = await world.talking();
  world.settings({ chDir: false });
  assert.match(await pi.command("/cwd ../b"), /^error: .*pi-cwd.json: unknown field `chDir`/);
  world.settings({ chdir: false });
  await pi.moveTo(world.b);
  assert.equal((await pi.probe()).processDir, world.a);
});

coreScenario("it works in print and JSON mode, and pi still exits", async (world) => {
  for (const mode of [["-p"], ["--mode", "json"]]) {
    const { code, stdout, stderr } = await world.pi([...mode, "one", "/cwd ../b", "two"]);
    assert.deepEqual([code, stderr], [0, `Moved to ${world.b}\n`]);
    if (mode.length > 1) for (const line of stdout.trim().split("\n")) JSON.parse(line);
    assert.ok(world.model.requests.at(-1).messages[0].content.includes(`<cwd>\n${world.b}\n`));
  }
  assert.deepEqual(world.sessionFiles().map(dirname), [world.folderOf(world.b), world.folderOf(world.b)]);
});

scenario("a missing, failing or mismatched helper gives a notice that says how to mend it", async (world) => {
  const script = (name, body) => {
    fs.chmodSync(world.write(name, `#!/bin/sh\n${body}\n`), 0o755);
    return world.path(name);
  };
  const helpers = [
    [world.path("absent"), /cannot be started/],
    [script("failing", "echo broken >&2; exit 3"), /stopped \(exit 3\) broken/],
    [script("newer", `echo '{"version":"99.0.0"}'; exec cat >/dev/null`), /is not the version/],
    [script("stranger", "echo hello; exec cat >/dev/null"), /is not the version/],
  ];
  for (const [PI_CWD_BIN, cause] of helpers) {
    const pi = await world.talking({ env: { PI_CWD_BIN } });
    const said = await pi.command("/cwd ../b");
    assert.match(said, cause);
    assert.match(said, /^error: .*\nhint: point PI_CWD_BIN at/);
    await pi.say("pi goes on");
    assert.equal((await world.pi(["-p", "hello"], { env: { PI_CWD_BIN } })).stdout, "ok\n");
    const { code, stdout } = await world.pi(["-p", "/cwd ../b", "hello"], { env: { PI_CWD_BIN } });
    assert.deepEqual([code, stdout], [1, ""]);
  }
});

coreScenario("it survives /reload and /new with one helper", async (world) => {
  const pi = await world.talking();
  const helper = await pi.helper();
  await pi.command("/reload-now");
  await pi.moveTo(world.b);
  const left = await pi.state();
  await pi.send("new_session");
  await pi.moveTo(world.a);
  assert.equal(await pi.helper(), helper);
  const listed = JSON.parse((await world.cli("ls", "--all", "--json")).stdout);
  assert.deepEqual(
    listed.filter(({ open }) => !open).map(({ id }) => id),
    [left.sessionId],
  );
  await pi.quit();
  await ended(helper);
});

scenario("an older pi gets a clear notice", async (world) => {
  const pi = await world.rpc({ version: "0.87.1" });
  assert.match(await pi.command("/cwd ../b"), /^error: pi-cwd needs pi 1.0 or later, and this is 0.87.1/);
});
