// A worktree from its making to its removal.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { basename, join } from "node:path";
import { no, yes } from "./support/rpc.mjs";
import { coreScenario, headerOf, scenario } from "./support/world.mjs";

const branchIn = (world, dir) => world.git(world.path(dir), "branch", "--show-current").trim();
const gitState = (world) => world.git(world.a, "worktree", "list") + world.git(world.a, "branch");

coreScenario("--worktree takes the local branch, else the remote one, else a new one from HEAD", async (world) => {
  world.write("origin/src/file", "");
  world.commit(world.path("origin"));
  world.git(world.path("origin"), "branch", "theirs");
  world.git(world.home, "clone", "origin", "api");
  world.git(world.path("api"), "branch", "local/one");
  world.write("api/src/file", "not committed");
  const pi = await world.talking({ cwd: world.path("api/src") });

  assert.equal(
    await pi.command("/cwd --worktree local/one"),
    `info: Moved to ${world.home}/api-local-one/src\nMade a worktree for the branch local/one.\nYour uncommitted changes stay in ${world.home}/api. To copy them, go back and add --with-changes.`,
  );
  assert.deepEqual([world.read("api/src/file"), world.read("api-local-one/src/file")], ["not committed", ""]);
  assert.match(await pi.moveTo("-w theirs"), /api-theirs\/src\n.*from origin\/theirs\.$/);
  assert.equal(world.git(world.path("api-theirs"), "rev-parse", "--abbrev-ref", "@{upstream}").trim(), "origin/theirs");

  world.git(world.path("api-theirs"), "commit", "--allow-empty", "-m", "second");
  await pi.moveTo(world.mkdir("api-theirs/only-here"));
  world.settings({ worktreeDir: "~/trees/{repo}/{branch}" });
  assert.match(await pi.moveTo("-w fresh"), /trees\/api\/fresh\n.*is new and starts from theirs/);
  assert.equal(world.git(world.path("trees/api/fresh"), "log", "-1", "--format=%s").trim(), "second");
  assert.equal(await pi.command("/cwd -w main"), `info: Moved to ${world.home}/api`);
});

scenario(
  "git's refusals come in its words, and a worktree that was made stays when the move does not happen",
  async (world) => {
    const pi = await world.talking({
      after: [world.extension("veto.js", `pi.on("session_before_switch", () => ({ cancel: true }));`)],
    });
    assert.match(await pi.command("/cwd -w topic"), /^error: .* is not in a git repository/);
    world.commit(world.a);
    world.git(world.a, "branch", "existing");
    world.write("a-taken/file", "");
    const before = gitState(world);
    assert.match(await pi.command("/cwd -w bad..name"), /^error: git: fatal: 'bad..name' is not a valid branch name/);
    assert.match(await pi.command("/cwd -w taken"), /^error: .*a-taken already exists/);
    assert.deepEqual([gitState(world), world.exists("a-taken/file")], [before, true]);
    world.settings({ worktreeDir: "~/new/parent/{branch}" });
    world.write("a/.git/info/exclude", "ignored");
    fs.chmodSync(world.write("a/.git/hooks/post-checkout", "#!/bin/sh\necho kept > ignored\n"), 0o755);
    for (const branch of ["topic", "existing"]) {
      const dir = `new/parent/${branch}`;
      assert.equal(
        await pi.command(`/cwd -w ${branch}`),
        `warning: The worktree ${world.path(dir)} was made, and stays.\nerror: another extension cancelled the move; nothing was changed`,
      );
      assert.deepEqual([branchIn(world, dir), world.read(`${dir}/ignored`)], [branch, "kept\n"]);
    }
  },
);

scenario("a question about the new worktree that is declined leaves it, and says so", async (world) => {
  world.write("a/.pi/settings.json", {});
  world.commit(world.a);
  world.write(".pi/agent/trust.json", { [world.path("a-topic")]: false });
  const pi = await world.talking({ args: ["--approve"] });
  pi.answers.push(no);
  assert.match(
    await pi.command("/cwd -w topic"),
    /^warning: The worktree .*a-topic was made, and stays.\ninfo: Stayed/,
  );
  assert.deepEqual([pi.dialogs().length, branchIn(world, "a-topic")], [1, "topic"]);
});

scenario("a deleted worktree that git still lists is restored, and never becomes an empty folder", async (world) => {
  world.write("a/src/file", "");
  world.commit(world.a);
  world.git(world.a, "worktree", "add", "-b", "topic", ".trees/topic");
  fs.rmSync(world.path("a/.trees/topic"), { recursive: true });
  const { stderr } = await world.pi(["-p", "/cwd ~/a/.trees/topic/src"], { cwd: world.b });
  assert.match(stderr, /is a git worktree of the branch topic that was deleted\nhint: to restore it, run `git -C /);

  const pi = await world.talking();
  assert.match((await world.cli("mv", await pi.file(), "a/.trees/topic")).stderr, /that was deleted/);
  pi.answers.push(no, yes);
  assert.match(await pi.command("/cwd .trees/topic"), /^info: Stayed/);
  assert.ok(!world.exists("a/.trees/topic"));
  assert.match(await pi.moveTo(".trees/topic/src"), /topic\/src\nRestored the worktree/);
  assert.equal(branchIn(world, "a/.trees/topic"), "topic");
});

scenario("a git without `worktree list -z`, a bare repository and a submodule", async (world) => {
  world.commit(world.a);
  world.git(world.home, "clone", "--bare", "a", "api.git");
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const oldGit = `#!/bin/sh\ncase "$*" in "worktree list"*-z*) echo "error: unknown switch" >&2; exit 129;; esac\nexec '${git}' "$@"\n`;
  fs.chmodSync(world.write("old/git", oldGit), 0o755);
  const env = { PATH: `${world.path("old")}:${process.env.PATH}` };
  const pi = await world.talking({ cwd: world.path("api.git"), env });
  for (const branch of ["main", "topic", "main"])
    assert.match(await pi.moveTo(`-w ${branch}`), new RegExp(`to ${world.home}/api-${branch}$`, "m"));

  world.commit(world.b);
  world.git(world.b, "-c", "protocol.file.allow=always", "submodule", "add", world.a, "sub");
  await pi.moveTo(world.path("b/sub"));
  await pi.moveTo("-w inner");
  const { stdout } = await world.cli("complete", "--cwd", "b/sub-inner", "--json");
  const worktrees = JSON.parse(stdout).filter(({ description }) => description?.startsWith("worktree"));
  assert.deepEqual(
    worktrees.map(({ value }) => value),
    [`${world.b}/sub/`],
  );
});

const removeWorktree = (world) => ["bash", { command: `git -C '${world.a}' worktree remove --force "$PWD"` }];

scenario(
  "a vanished directory is announced once, with the way out, and `/cwd main` finds the main checkout",
  async (world) => {
    const tree = world.worktree();
    world.git(world.a, "branch", "-m", "main", "trunk");
    const pi = await world.talking({ cwd: tree });
    world.model.script.push({ tools: [removeWorktree(world)] });
    await pi.say("tidy up");
    await pi.say("and then");
    assert.equal(pi.notices(), `warning: ${tree} no longer exists\nhint: to go to the main checkout, run \`/cwd ~/a\``);
    assert.equal(await pi.command("/cwd main"), `info: Moved to ${world.a}`);

    await pi.moveTo(world.b);
    fs.rmSync(world.b, { recursive: true });
    await pi.say("anything");
    assert.match(pi.notices(), /previous directory, run `\/cwd ~\/a`$/);
  },
);

coreScenario("an agent that removes the worktree in which it began may go to the main checkout", async (world) => {
  world.settings({ agentTool: true });
  const tree = world.worktree();
  world.model.script.push(
    { tools: [removeWorktree(world)] },
    { tools: [["change_directory", { path: world.a }]] },
    { text: "all done" },
  );
  const { stdout, stderr } = await world.pi(["-p", "work"], { cwd: tree });
  assert.deepEqual([stdout, stderr], ["all done\n", `Moved to ${world.a}\n`]);
  assert.equal(headerOf(await world.onlyFile()).cwd, world.a);
});

scenario(
  "after pi's Continue in another directory, `/cwd .` is said to make that permanent, and does",
  async (world) => {
    await (await world.talking()).quit();
    const file = await world.onlyFile();
    fs.rmSync(world.a, { recursive: true });
    const terminal = await world.tui({ cwd: world.b, args: ["--session", file], first: [/Continue/, "Enter"] });
    await terminal.sees("To make that permanent, run `/cwd .`");
    await terminal.submit("/cwd .");
    await terminal.sees("Moved to ~/b");
    assert.equal(await world.onlyFile(), join(world.folderOf(world.b), basename(file)));
  },
);

scenario("a new worktree is announced in three lines, and its advice comes once", async (world) => {
  world.write("a/.gitignore", ".env\n.hooks\n");
  world.commit(world.a);
  world.git(world.a, "config", "core.hooksPath", ".hooks");
  for (const file of [".env", ".hooks/pre-commit", "notes"]) world.write(`a/${file}`, "");
  const start = async (branch) => (await (await world.rpc()).moveTo(`-w ${branch}`)).split("\n");
  const [first, second] = [await start("one"), await start("two")];
  assert.deepEqual([first.length, second.length], [3, 3]);
  assert.match(first[2], /\.worktreeinclude.*--with-changes/);
  assert.equal(
    second[2],
    `Copied git's hooks in .hooks. Ignored files stay behind: .env. Your uncommitted changes stay in ${world.a}.`,
  );
});

scenario("the way back to a deleted branch stays in view, and the shell is led out of the worktree", async (world) => {
  world.commit(world.a);
  await world.pi(["-p", "/cwd -w fix"]);
  const terminal = await world.tui({ cwd: world.path("a-fix") });
  await terminal.submit("/cwd --done");
  await terminal.sees("→ Remove the worktree, and delete the branch");
  terminal.press("Enter");
  const wayBack = /git branch fix [0-9a-f]{10}/;
  await terminal.sees(wayBack);
  await terminal.submit("/cwd");
  assert.match(await terminal.sees("Been in:"), wayBack);
  await terminal.submit("/cwd ../b");
  assert.match(await terminal.sees("Moved to ~/b"), wayBack);
  await terminal.submit("hello");
  await terminal.sees(/^ ok\s*$/m);
  assert.doesNotMatch(JSON.stringify(world.model.requests.at(-1)), wayBack);
  await terminal.submit("/quit");
  await terminal.sees(new RegExp(`To leave it: *\ncd ${world.b} *\n`));
});
