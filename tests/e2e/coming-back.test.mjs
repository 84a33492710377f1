// The morning after a move, in the directory that the session has left.

import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname } from "node:path";
import { no, pick, yes } from "./support/rpc.mjs";
import { BINARY, bodyOf, coreScenario, headerOf, scenario } from "./support/world.mjs";

coreScenario("pi -c says once where the latest session went, and resume continues it there", async (world) => {
  const moveOne = async (target) => {
    const pi = await world.talking();
    pi.answers.push(yes);
    await pi.moveTo(target);
    const file = await pi.file();
    await pi.quit();
    await world.helpersGone();
    return file;
  };
  /** What `pi -c` says by itself. The helper answers `/cwd` only after it has said that. */
  const saidOnContinuing = async () => {
    const pi = await world.rpc({ args: ["-c"] });
    await pi.command("/cwd");
    await pi.quit();
    await world.helpersGone();
    return pi.notices();
  };
  const notice = (place, file) =>
    new RegExp(`latest session of this directory has moved to ${place}\\.\nhint: .*pi-cwd resume ${headerOf(file).id}`);

  const only = await moveOne(world.mkdir("c"));
  assert.match(await saidOnContinuing(), notice("~/c", only));

  await (await world.talking()).quit();
  world.write("b/.pi/settings.json", { sessionDir: "kept" });
  world.trust({ [world.b]: true });
  world.write("b/fact.txt", "FACT-OF-B");
  const latest = await moveOne(world.b);
  assert.match(await saidOnContinuing(), notice("~/b", latest));
  assert.doesNotMatch(await saidOnContinuing(), /has moved/);

  world.model.script.push({ tools: [["read", { path: "fact.txt" }]] });
  const options = { cwd: world.a, env: world.envWithPi() };
  const resumed = await world.run(BINARY, ["resume", "--", "-p", "second question"], options);
  assert.deepEqual([resumed.code, resumed.stdout], [0, "ok\n"], resumed.stderr);
  assert.equal(dirname(latest), world.path("b/kept"));
  assert.match(bodyOf(latest), /first question.*second question.*FACT-OF-B/s);
});

scenario("a session counts for where something was said in it, and for where its pi was started", async (world) => {
  world.commit(world.a);
  const resumedIn = async (dir) => {
    const { stdout } = await world.run(BINARY, ["resume", "--dry-run", "--json"], { cwd: world.path(dir) });
    return JSON.parse(stdout).cwd;
  };
  const pi = await world.rpc();
  await pi.moveTo("-w nine");
  await pi.say("task nine");
  await pi.send("new_session");
  await pi.moveTo("-w ten");
  await pi.say("task ten");
  await pi.moveTo("-w nine");
  await pi.moveTo(world.b);
  await pi.say("more of ten");
  await pi.quit();
  await world.helpersGone();
  const found = await Promise.all(["a", "a-nine", "a-ten"].map(resumedIn));
  assert.deepEqual(found, [world.b, world.path("a-nine"), world.b]);
});

/** Leaves a conversation in `src` of the worktree for the branch `feature`, and returns its file. */
async function yesterdaysTask(world) {
  world.write("a/src/file", "");
  const pi = await world.talking({ cwd: `${world.worktree()}/src` });
  const file = await pi.file();
  await pi.quit();
  await world.helpersGone();
  return file;
}

async function choose(pi, branch, ...answers) {
  pi.answers.push(pick(branch), ...answers);
  return pi.command("/cwd -w");
}

coreScenario("in a session without a message, the list opens a worktree's latest conversation", async (world) => {
  const [file, src] = [await yesterdaysTask(world), world.path("trees/second/src")];
  const pi = await world.rpc();
  assert.equal(await choose(pi, "feature"), `info: Moved to ${src}\nOpened the conversation "first question".`);
  assert.deepEqual([await pi.file(), await pi.bash("pwd"), await world.onlyFile()], [file, src, file]);
  await pi.say("second question");
  assert.match(JSON.stringify(world.model.requests.at(-1).messages), /first question.*second question/);

  const second = await world.rpc();
  assert.match(await choose(second, "feature"), /\nThis is a new session, as "first question" is open in pi/);
  assert.notEqual(await second.file(), file);
  await pi.quit();
  // It is in that directory already.
  assert.equal(await choose(second, "feature"), 'info: Opened the conversation "first question".');
  assert.equal(await second.file(), file);
});

scenario("a session with a message moves when one is chosen, and so does any by `/cwd -w BRANCH`", async (world) => {
  const [file, tree] = [await yesterdaysTask(world), world.path("trees/second")];
  const [talking, empty] = [await world.talking(), await world.rpc()];
  assert.equal((await choose(talking, "feature")).split("\n")[0], `info: Moved to ${tree}`);
  await empty.moveTo("-w feature");
  assert.equal(new Set([file, await talking.file(), await empty.file()]).size, 3);
});

scenario("opening a conversation from the list asks and restores as a move does", async (world) => {
  world.write("a/src/.pi/settings.json", {});
  const file = await yesterdaysTask(world);
  world.trust({ [world.path("trees")]: false });
  fs.rmSync(world.path("trees/second"), { recursive: true });
  const pi = await world.rpc({ args: ["--approve"] });
  assert.match(await choose(pi, "feature", yes, no), /Stayed in/);
  const titles = pi.dialogs().map(({ title }) => title);
  assert.deepEqual(titles.slice(1), ["Restore that worktree?", "Trust that project for this run?"]);
  assert.notEqual(await pi.file(), file);
  assert.match(await choose(pi, "feature", yes), /Opened the conversation/);
  assert.equal(await pi.file(), file);
});

scenario(
  "in the terminal, the conversation that is chosen is shown, and the next message goes to it",
  async (world) => {
    const file = await yesterdaysTask(world);
    const terminal = await world.tui({ args: ["/cwd -w", "go on"] });
    await terminal.sees("Go to which worktree?");
    terminal.press("Down", "Enter");
    await terminal.sees(/first question.*Moved to ~\/trees\/second\/src\s+Opened the conversation.*go on\s+ok/s);
    assert.match(bodyOf(file), /first question.*go on/s);
  },
);
