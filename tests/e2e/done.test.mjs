// The end of a task, in real pi. tests/cli/done/ has the many cases.

import assert from "node:assert/strict";
import { dirname } from "node:path";
import { until } from "./support/wait.mjs";
import { coreScenario, scenario } from "./support/world.mjs";

const firstChoice = ({ options }) => ({ value: options[0] });
const branches = (world) => world.git(world.a, "branch", "--format=%(refname:short)").trim().split("\n");

coreScenario("a task begun on main is moved, squashed and ended, and its conversations come home", async (world) => {
  world.write("a/src/code", "one");
  world.commit(world.a);
  world.write("a/src/code", "two");
  const [tree, home] = [world.path("a-fix"), world.path("a/src")];
  const pi = await world.talking({ cwd: home });
  assert.match(await pi.moveTo("-w fix --move-changes"), /is clean now\. .* stash "moved to fix"/);
  assert.deepEqual([world.read("a/src/code"), world.read("a-fix/src/code")], ["one", "two"]);
  await (await world.talking({ cwd: tree })).quit();

  world.git(tree, "commit", "-am", "fix");
  world.git(world.a, "merge", "--squash", "fix");
  world.git(world.a, "commit", "-m", "squashed");
  world.write("a-fix/notes", "late");
  pi.answers.push(firstChoice);
  const said = await pi.moveTo("--done --with-changes");
  assert.match(said, /Moved 1 closed session .*\nCopied .*\nRemoved the worktree .*\nDeleted the branch fix\./);
  assert.doesNotMatch(said, /To remove its worktree/);
  assert.deepEqual([world.exists(tree), branches(world), world.read("a/notes")], [false, ["main"], "late"]);
  assert.deepEqual(world.sessionFiles().map(dirname).sort(), [world.folderOf(world.a), world.folderOf(home)].sort());
  assert.equal(await pi.bash("pwd"), home);
  await pi.say("go on");
  assert.match(JSON.stringify(world.model.requests.at(-1).messages), /first question/);
});

scenario("a veto of the move, or Cancel, removes nothing", async (world) => {
  const tree = world.worktree();
  const veto = world.extension("veto.js", `pi.on("session_before_switch", () => ({ cancel: true }));`);
  await (await world.talking({ cwd: tree })).quit();
  const pi = await world.talking({ cwd: tree, after: [veto] });
  const files = world.sessionFiles();
  pi.answers.push(() => ({ value: "Cancel" }), firstChoice);
  assert.match(await pi.command("/cwd --done"), /^info: Stayed in/);
  assert.match(await pi.command("/cwd --done"), /The worktree .* stays\.\nerror: another extension cancelled the move/);
  assert.deepEqual([world.exists(`${tree}/.git`), world.sessionFiles()], [true, files]);
});

scenario("what an extension writes in the worktree as the session leaves keeps it", async (world) => {
  const tree = world.worktree();
  const late = world.extension("late.js", `pi.on("session_shutdown", () => fs.writeFileSync("${tree}/late", ""));`);
  const pi = await world.talking({ cwd: tree, after: [late] });
  pi.answers.push(firstChoice);
  assert.match(await pi.command("/cwd --done"), /nothing was removed: .* has uncommitted changes: late/);
  assert.ok(world.exists(`${tree}/late`));
});

scenario(
  "in print mode the list is printed, and the worktree is sorted and goes, but not its branch",
  async (world) => {
    world.write("a/.gitignore", ".env");
    const tree = world.worktree();
    world.write(`${tree}/.env`, "KEY=secret");
    const { code, stdout, stderr } = await world.pi(["-p", "/cwd -w", "hello", "/cwd --done"], { cwd: tree });
    assert.match(stdout + stderr, /feature +you are here/);
    const [, kept] = /Kept what only .* in (.*)\.$/m.exec(stdout + stderr);
    assert.equal(world.read(`${kept}/.env`), "KEY=secret");
    assert.deepEqual([code, world.exists(tree), branches(world)], [0, false, ["feature", "main"]]);
    assert.equal(dirname(await world.onlyFile()), world.folderOf(world.a));
  },
);

scenario("in the terminal, Enter ends a task and keeps its .env, until the user deletes that", async (world) => {
  world.write("a/.gitignore", ".env");
  const tree = world.worktree();
  world.write(`${tree}/.env`, "KEY=secret");
  const kept = () => world.files().filter((file) => file.includes("pi-cwd-kept/"));
  const terminal = await world.tui({ cwd: tree });
  await terminal.submit("/cwd --done");
  await terminal.sees(/Remove the worktree, and keep the branch/);
  assert.doesNotMatch(await terminal.screen(), /Still running/);
  await terminal.press("Enter");
  await terminal.sees(/Removed the worktree/);
  await terminal.sees(/Kept what only .* had \(10 B: \.env\)/);
  for (const [keys, result] of [
    [["Enter"], /Stayed in/],
    [["Down", "Enter"], /Deleted .*pi-cwd-kept/],
  ]) {
    await until(() => kept().length === 1, kept);
    await terminal.submit("/cwd -w");
    await terminal.sees(/See or delete what is kept/);
    for (const key of ["Down", "Enter"]) await terminal.press(key);
    await terminal.sees(/This cannot be undone/);
    for (const key of keys) await terminal.press(key);
    await terminal.sees(result);
  }
  assert.deepEqual(kept(), []);
});

scenario("one task is abandoned, and the merged ones end together", async (world) => {
  world.write("a/code", "one");
  world.commit(world.a);
  const pi = await world.talking();
  for (const name of ["spike", "one", "two"]) {
    if (name !== "spike") await pi.moveTo(world.a);
    await pi.moveTo(`-w ${name}`);
    world.write(`a-${name}/${name}`, "work");
    world.commit(world.path(`a-${name}`));
  }
  world.git(world.a, "merge", "one", "two");
  world.write("a-spike/code", "unfinished");
  pi.answers.push(firstChoice, firstChoice);
  assert.match(await pi.moveTo("--done --merged"), /Deleted the branch one\..*Deleted the branch two\./s);
  assert.equal(await pi.bash("pwd"), world.a);
  assert.match(await pi.command("/cwd --done spike --abandon"), /Deleted the branch spike\./);
  const [, ref] = await until(
    () => /git branch NAME (\S+)`/.exec(pi.notices()),
    () => pi.notices(),
  );
  assert.deepEqual([branches(world), world.git(world.a, "show", `${ref}:spike`)], [["main"], "work"]);
});
