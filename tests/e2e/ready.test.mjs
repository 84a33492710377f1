// A worktree that is ready to work in, and the checkout that was left. tests/cli/ready/ has the many cases.

import assert from "node:assert/strict";
import fs from "node:fs";
import { coreScenario, scenario } from "./support/world.mjs";

const write = (path, content) => ["write", { path, content }];
const lastRequest = (world) => JSON.stringify(world.model.requests.at(-1).messages);

/** Has the model make these calls in one message, and returns what it is told. */
async function results(world, pi, prompt, ...tools) {
  world.model.script.push({ tools });
  await pi.say(prompt);
  const { messages } = world.model.requests.at(-1);
  return messages.slice(-tools.length).map(({ content }) => content);
}

coreScenario(
  "the files and changes arrive with the conversation, and edits by the old path are stopped",
  async (world) => {
    world.write("a/file", "one");
    for (const list of [".gitignore", ".worktreeinclude"]) world.write(`a/${list}`, ".env");
    world.commit(world.a);
    world.write("a/.env", "KEY=secret");
    const [old, here] = [world.path("a/file"), world.path("a-fix/file")];
    const pi = await world.talking();
    await results(world, pi, `work in ${world.a}`, write(old, "two"));

    const said = await pi.moveTo("-w fix --with-changes");
    assert.match(said, /\nCopied your uncommitted changes to 1 file\. Copied 1 file that \.worktreeinclude names\.$/);
    assert.deepEqual([world.read(here), world.read("a-fix/.env")], ["two", "KEY=secret"]);

    const edit = ["edit", { path: old, edits: [{ oldText: "two", newText: "three" }] }];
    const first = await results(world, pi, "go on", edit, write(old, "x"), ["read", { path: old }], write(here, "new"));
    assert.match(lastRequest(world), /its uncommitted changes are here too/);
    for (const stopped of first.slice(0, 2)) assert.ok(stopped.includes(`The same file here is ${here}.`), stopped);
    assert.deepEqual([first[2], world.read(old), world.read(here)], ["two", "two", "new"]);
    await results(world, pi, "yes, there", edit);
    assert.equal(world.read(old), "three");
    await results(world, pi, "add a file to ~/a", write(world.path("a/named"), "x"));
    assert.ok(world.exists("a/named"));

    world.git(world.path("a-fix"), "commit", "-am", "fix");
    world.git(world.a, "reset", "--hard", "fix");
    assert.match(
      await pi.moveTo("-"),
      /\nThe branch fix is merged into main\. To remove its worktree, run `\/cwd --done fix`\.$/,
    );
  },
);

scenario("the guard also follows a move from the shell, and the first message after it can lift it", async (world) => {
  const tree = world.worktree();
  await (await world.talking()).quit();
  await world.cli("mv", await world.onlyFile(), tree);
  const there = await world.rpc({ cwd: tree, args: ["-c"] });
  assert.match((await results(world, there, "go on", write(world.path("a/x"), "x")))[0], /Not done/);
  await there.quit();

  await world.cli("mv", await world.onlyFile(), world.a);
  const back = await world.rpc({ args: ["-c"] });
  await results(world, back, `write to ${tree}`, write(`${tree}/x`, "x"));
  assert.deepEqual([world.exists("a/x"), world.exists(`${tree}/x`)], [false, true]);
});

scenario("the model's last note is true when the changes come with the second visit", async (world) => {
  world.write("a/file", "one");
  world.commit(world.a);
  const pi = await world.talking();
  world.write("a/file", "two");
  const notes = () => lastRequest(world).match(/\[pi-cwd\][^"\\]*/g);
  const comeBack = async (line) => {
    await pi.moveTo("-");
    await pi.moveTo(line);
    await pi.say("go on");
  };
  await pi.moveTo("-w x");
  await pi.bash("true");
  await comeBack("-w x --with-changes");
  assert.match(notes()[0], /changes made there are not here/);
  assert.match(notes()[1], /is still .*a-x\. The old directory, .*, and its uncommitted changes are here too/);
  await comeBack("-w x");
  assert.equal(notes().length, 2);
});

scenario("Esc stops the hook, and going there by its path runs it again", async (world) => {
  for (const list of [".gitignore", ".worktreeinclude"]) world.write(`a/${list}`, ".npmrc\n");
  world.commit(world.a);
  world.write("a/.npmrc", "token");
  const hook = "#!/bin/sh\nif mkdir ~/stopped; then sleep 60; fi\ncp .npmrc ~/set-up\n";
  fs.chmodSync(world.write("a/.git/hooks/post-checkout", hook), 0o755);
  const terminal = await world.tui();
  await terminal.submit("/cwd -w fix");
  await terminal.sees("Running the post-checkout hook");
  terminal.press("Escape");
  await terminal.sees("is not finished");
  assert.ok(!world.exists("set-up"));
  await terminal.submit("/cwd ../a-fix");
  await terminal.sees("Finished the worktree");
  assert.equal(world.read("set-up"), "token");
});

scenario("changes are moved to a worktree and brought back, and a notebook's output outlasts both", async (world) => {
  world.write("a/.gitattributes", "notebook filter=strip\n");
  world.write("a/notebook", "cell\n");
  world.write("a/button.tsx", "button\n");
  world.commit(world.a);
  world.git(world.a, "config", "filter.strip.clean", "sed /^output/d");
  world.git(world.a, "mv", "button.tsx", "Button.tsx");
  const pi = await world.talking();

  assert.match(
    await pi.moveTo("-w fix --move-changes"),
    /is clean now\. Its changes are also in the stash "moved to fix"/,
  );
  assert.ok(
    fs.readdirSync(world.a).includes("button.tsx") && fs.readdirSync(world.path("a-fix")).includes("Button.tsx"),
  );

  world.write("a/notebook", "cell\noutput 42\n");
  world.git(world.a, "add", "notebook");
  await results(world, pi, "add a cell", write("notebook", "cell\nanother\n"));
  const [, kept] = (
    await pi.moveTo(`-w ${world.git(world.a, "branch", "--show-current").trim()} --with-changes`)
  ).match(/(\S*pi-cwd-kept\S*\w)/);
  assert.deepEqual([world.read("a/notebook"), world.read("a/Button.tsx")], ["cell\nanother\n", "button\n"]);
  const copy = fs.readdirSync(kept, { recursive: true }).find((name) => name.endsWith("notebook"));
  assert.equal(world.read(`${kept}/${copy}`), "cell\noutput 42\n");
});
