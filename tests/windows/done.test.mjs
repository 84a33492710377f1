// The end of a task. Windows removes no directory in which a process runs.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { assertStoredIn, scenario } from "./support/world.mjs";

const firstChoice = ({ options }) => ({ value: options[0] });
const worktrees = (world) => world.git(world.a, "worktree", "list").trim().split("\n").length;

function repository(world) {
  world.write("a/src/code.txt", "committed");
  return world.worktree();
}

scenario("/cwd --done removes the worktree that pi was started in", async (world) => {
  const tree = repository(world);
  const pi = await world.talking({ cwd: world.path(tree, "src") });
  pi.answers.push(firstChoice);
  assert.match(await pi.moveTo("--done"), /Removed the worktree/);
  await assertStoredIn(world, world.path("a/src"));
  assert.deepEqual([world.exists(tree), worktrees(world)], [false, 1]);
});

// Windows renames neither directory. Wine renames the worktree while the program is below it.
for (const [where, held] of [
  ["in", ""],
  ["below", "src"],
]) {
  scenario(
    `another program ${where} the worktree costs nothing, and the same command finishes later`,
    async (world) => {
      const tree = repository(world);
      const waits = "console.log('started'); process.stdin.resume()";
      const other = spawn(process.execPath, ["-e", waits], { cwd: world.path(tree, held), env: world.env });
      world.atEnd(() => other.kill());
      await once(other.stdout, "data");

      const pi = await world.talking({ cwd: tree });
      pi.answers.push(firstChoice, firstChoice);
      const said = await pi.command("/cwd --done");
      const hasStayed = /another program may be using/.test(said);
      assert.equal(world.exists(world.path(tree, "src/code.txt")), hasStayed, said);
      assert.notEqual(/Removed the worktree/.test(said), hasStayed, said);
      assert.equal(world.git(world.a, "show", "feature:src/code.txt"), "committed");

      other.stdin.end();
      await once(other, "close");
      if (hasStayed) assert.match(await pi.command("/cwd --done"), /Removed the worktree/);
      await assertStoredIn(world, world.a);
      assert.deepEqual([world.exists(tree), worktrees(world)], [false, 1]);
    },
  );
}
