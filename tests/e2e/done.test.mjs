// The end of a task, in real pi. tests/cli/done/ has the many cases.

import assert from "node:assert/strict";
import { dirname } from "node:path";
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

scenario("in print mode the list is printed, and the worktree goes but not its branch", async (world) => {
  const tree = world.worktree();
  const { code, stdout, stderr } = await world.pi(["-p", "/cwd -w", "hello", "/cwd --done"], { cwd: tree });
  assert.match(stdout + stderr, /feature +you are here/);
  assert.deepEqual([code, world.exists(tree), branches(world)], [0, false, ["feature", "main"]]);
  assert.equal(dirname(await world.onlyFile()), world.folderOf(world.a));
});

scenario("in the terminal, Enter keeps an ignored file that has no copy, and picks from the list", async (world) => {
  world.write("a/.gitignore", ".env");
  const tree = world.worktree();
  world.write(`${tree}/.env`, "KEY=secret");
  const terminal = await world.tui({ cwd: tree });
  await terminal.submit("/cwd --done");
  await terminal.sees(/lacks them: \.env/);
  await terminal.press("Enter");
  await terminal.sees(/Stayed in/);
  assert.equal(world.read(`${tree}/.env`), "KEY=secret");
  await terminal.submit("/cwd -w");
  await terminal.sees(/Go to which worktree/);
  await terminal.press("Enter");
  await terminal.sees(/Moved to \S*\/a\b/);
});
