// What earlier releases stored in a session or a repository, from tests/stored/, in today's pi.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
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

for (const release of ["0.1", "0.2", "0.3"]) {
  scenario(`a session that ${release} moved goes on, and the model reads what it read then`, async (world) => {
    restore(world, `${release}/notes`);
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
