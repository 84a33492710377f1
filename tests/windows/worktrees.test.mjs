// Worktrees, with a git that writes its paths with forward slashes and may change line endings.

import assert from "node:assert/strict";
import { assertStoredIn, scenario, succeeds } from "./support/world.mjs";

scenario("/cwd -w makes a worktree, finds it again, and ls lists its session", async (world) => {
  world.write("a/apps/web/index.html", "");
  world.commit(world.a);
  const [start, there] = [world.path("a/apps/web"), world.path("a-fix-login/apps/web")];
  const pi = await world.talking({ cwd: start });

  await pi.moveTo("-w fix-login");
  await assertStoredIn(world, there);
  assert.equal(world.git(there, "branch", "--show-current").trim(), "fix-login");
  assert.match(await succeeds(world.cli("ls", world.a, "--worktrees")), /fix-login.*first question/);

  await pi.moveTo("-w main");
  await assertStoredIn(world, start);
  await pi.moveTo("-w fix-login");
  await assertStoredIn(world, there);
  assert.equal(world.git(world.a, "worktree", "list").trim().split("\n").length, 2);
});

scenario("a new worktree gets the included files and the changes", async (world) => {
  world.write(".gitconfig", "[core]\n\tautocrlf = true\n");
  world.write("a/.gitignore", ".env\r\nlocal/\r\nbuild/\r\n");
  world.write("a/.worktreeinclude", ".env\r\nlocal/\r\n");
  for (const name of ["staged", "unstaged"]) world.write(`a/src/${name}.txt`, "one\r\n");
  world.commit(world.a);
  const files = [".env", "local/deep/key", "src/staged.txt", "src/unstaged.txt", "src/new file.txt"];
  for (const name of [...files, "build/out"]) world.write(`a/${name}`, `one\r\n${name}\r\n`);
  world.git(world.a, "add", "src/staged.txt");
  const status = world.git(world.a, "status", "--porcelain");

  await (await world.talking()).moveTo("-w task --with-changes");
  await assertStoredIn(world, world.path("a-task"));
  for (const name of files) assert.equal(world.read(`a-task/${name}`), world.read(`a/${name}`));
  assert.ok(!world.exists("a-task/build"));
  for (const dir of ["a", "a-task"]) assert.equal(world.git(world.path(dir), "status", "--porcelain"), status);
});
