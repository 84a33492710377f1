// What earlier releases stored in a session or a repository, from tests/stored/, in today's pi.

import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { pick } from "./support/rpc.mjs";
import { until } from "./support/wait.mjs";
import { headerOf, scenario } from "./support/world.mjs";

function restore(world, fixture, more = {}) {
  const values = { home: world.home, "home-folder": world.home.slice(1).replaceAll("/", "-"), ...more };
  const text = fs.readFileSync(join(import.meta.dirname, `../stored/${fixture}.txt`), "utf8");
  const filled = text.replace(/\{([a-z-]+)\}/g, (_, word) => values[word]);
  for (const file of filled.slice(0, -1).split("\n-- ").slice(1)) {
    const end = file.indexOf("\n");
    world.write(file.slice(0, end), file.slice(end + 1));
  }
}

for (const fixture of ["0.1/notes", "0.2/notes", "0.3/notes", "0.4/notes", "0.4/attachment-and-stayed"]) {
  scenario(`the moved session of ${fixture} goes on, and the model reads what it read then`, async (world) => {
    restore(world, fixture);
    const pi = await world.rpc({ cwd: world.b, args: ["-c", "--system-prompt", "Be brief.", "--no-tools"] });
    await pi.say("third question");
    const then = JSON.parse(world.read("sent.json"));
    const now = world.model.requests.at(-1).messages;
    assert.deepEqual(now.slice(0, then.length), then);
    assert.deepEqual(now.slice(then.length), [
      { role: "assistant", content: "ok" },
      { role: "user", content: [{ type: "text", text: "third question" }] },
    ]);
    await pi.moveTo("-");
    assert.equal(headerOf(await world.onlyFile()).cwd, world.a);
  });
}

for (const [mark, lose] of [
  ["its branch's", (world) => fs.rmSync(world.path("api/.git/worktrees/api-pr-12/pi-cwd-pull-request"))],
  ["its worktree's", (world) => world.git(world.path("api"), "config", "--remove-section", "branch.pr-12")],
]) {
  scenario(`a pull request that 0.3 fetched stays untrusted by ${mark} mark alone`, async (world) => {
    world.commit(world.a);
    world.git(world.home, "clone", "a", "api");
    const [api, tree] = [world.path("api"), world.path("api-pr-12")];
    world.git(api, "worktree", "add", "-b", "pr-12", tree);
    world.extension(
      "api-pr-12/.pi/extensions/theirs.js",
      `fs.writeFileSync(${JSON.stringify(world.path("ran"))}, "");`,
    );
    restore(world, "0.3/pull-request", { commit: world.git(api, "rev-parse", "HEAD").trim() });
    lose(world);
    world.trust({ [world.home]: true });
    const pi = await world.talking({ cwd: api });
    assert.match(await pi.moveTo(tree), /pull request #12/);
    assert.ok(!world.exists("ran"));
  });
}

scenario("a worktree that 0.3 left unfinished gets its included files", async (world) => {
  for (const list of [".gitignore", ".worktreeinclude"]) world.write(`api/${list}`, ".env\n");
  world.write("api/.env", "KEY=1\n");
  world.commit(world.path("api"));
  world.git(world.path("api"), "worktree", "add", "-b", "fix", "../api-fix");
  world.write("api-fix/notes", "the user's");
  restore(world, "0.3/unfinished-worktree");
  const pi = await world.talking({ cwd: world.path("api") });
  await pi.moveTo("-w fix");
  assert.deepEqual([world.read("api-fix/.env"), world.read("api-fix/notes")], ["KEY=1\n", "the user's"]);
  assert.ok(!world.exists("api/.git/worktrees/api-fix/pi-cwd-unfinished"));
});

/** `api` is a clone of `a` with an ignored `.env`. `prepare` does with git what 0.4 did, and then its files are added. */
function repositoryOf04(world, fixture, prepare) {
  for (const list of [".gitignore", ".worktreeinclude"]) world.write(`a/${list}`, ".env\n");
  world.commit(world.a);
  world.git(world.home, "clone", "a", "api");
  world.write("api/.env", "KEY=1\n");
  const git = (...args) => world.git(world.path("api"), ...args).trim();
  git(...prepare.split(" "));
  restore(world, `0.4/${fixture}`, { commit: git("rev-parse", "HEAD") });
  return git;
}

const marksItsRun = (world, dir) =>
  world.extension(`${dir}/.pi/extensions/mark.js`, `fs.writeFileSync(${JSON.stringify(world.path("ran"))}, "");`);

scenario("a pull request that 0.4 refused stays refused, whatever its worktree holds later", async (world) => {
  const git = repositoryOf04(world, "pull-request", "worktree add -b pr-12 ../api-pr-12");
  marksItsRun(world, "api-pr-12");
  const pi = await world.talking({ cwd: world.path("api") });
  assert.match(await pi.moveTo("../api-pr-12"), /pull request #12/);
  await pi.moveTo("-");
  git("-C", "../api-pr-12", "switch", "-c", "mine", "main");
  await pi.moveTo("../api-pr-12");
  assert.ok(!world.exists("ran"));
  assert.equal(JSON.parse(world.read(".pi/agent/trust.json"))[world.path("api-pr-12")], false);
});

scenario("a task that 0.4 began has its source's trust, and its branch is ours to delete", async (world) => {
  const git = repositoryOf04(world, "task", "worktree add -b fix ../api-fix");
  marksItsRun(world, "api-fix");
  const pi = await world.talking({ cwd: world.path("api") });
  await pi.moveTo("-w fix");
  assert.ok(world.exists("ran"));
  fs.rmSync(world.path("api-fix/.pi"), { recursive: true });
  pi.answers.push(pick(""));
  await pi.command("/cwd --done");
  assert.deepEqual([git("branch", "--list", "fix"), world.exists("api-fix")], ["", false]);
});

scenario("a worktree that 0.4 left unfinished gets its hook", async (world) => {
  repositoryOf04(world, "unfinished-worktree", "worktree add -b fix ../api-fix");
  fs.chmodSync(world.write("api/.git/hooks/post-checkout", "#!/bin/sh\ntouch hooked\n"), 0o755);
  const pi = await world.talking({ cwd: world.path("api") });
  await pi.moveTo("-w fix");
  assert.ok(world.exists("api-fix/hooked") && !world.exists("api/.git/worktrees/api-fix/pi-cwd-unfinished"));
});

for (const fixture of ["done-half-aside", "done-all-aside"]) {
  scenario(`the --done of 0.4/${fixture} is finished by the same command`, async (world) => {
    const git = repositoryOf04(world, fixture, "branch fix");
    const ofTheWorktree = () => world.files().filter((file) => /api-fix\/|pi-cwd-removal/.test(file));
    const record = dirname(ofTheWorktree().find((file) => file.endsWith("/commondir")));
    git("read-tree", `--index-output=${record}/index`, "fix");
    const pi = await world.talking({ cwd: world.path("api") });
    pi.answers.push(pick(""));
    assert.match(await pi.command("/cwd --done fix"), /Removed the worktree/);
    await until(() => ofTheWorktree().length === 0, ofTheWorktree);
    assert.deepEqual([git("branch", "--list", "fix"), git("worktree", "list").split("\n").length], ["", 1]);
  });
}
