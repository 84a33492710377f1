// What a new user does after any way of installing: the first commands, and in the end the removal.

import assert from "node:assert/strict";
import { dirname, relative } from "node:path";
import { bodyOf } from "./world.mjs";

/** Options for a pi that loads only what is installed. */
export const PLAIN = { load: [] };

/** The standard output of a command that has to succeed. */
export async function succeeds(running) {
  const { code, stdout, stderr } = await running;
  assert.equal(code, 0, stderr + stdout);
  return stdout;
}

/** Runs `line` as if it were typed in a shell in `world.a`, so that `PATH` has to supply the program. */
export function typed(world, line) {
  return world.run(line, [], { shell: true, cwd: world.a });
}

/** Moves a session into a new worktree, comes back to it from the directory that it left, and ends the task. */
export async function assertFirstSteps(world) {
  world.env = world.envWithPi();
  delete world.env.PI_CWD_BIN;
  world.commit(world.a);
  const pi = await world.talking(PLAIN);
  await pi.moveTo("-w fix-login");
  const worktree = world.path("a-fix-login");
  assert.equal(world.git(worktree, "branch", "--show-current").trim(), "fix-login");
  await pi.quit();
  await world.helpersGone();

  world.write("a-fix-login/fact.txt", "FACT-OF-THE-WORKTREE");
  world.model.script.push({ tools: [["read", { path: "fact.txt" }]] });
  assert.equal(await succeeds(typed(world, 'pi-cwd resume -- -p "second question"')), "ok\n");
  await world.helpersGone();
  const file = await world.onlyFile();
  assert.equal(dirname(file), world.folderOf(worktree));
  assert.match(bodyOf(file), /first question.*second question.*FACT-OF-THE-WORKTREE/s);

  world.git(worktree, "add", "fact.txt");
  world.git(worktree, "commit", "-m", "fix");
  world.git(world.a, "merge", "fix-login");
  await succeeds(typed(world, 'pi-cwd resume -- -p "/cwd --done"'));
  await world.helpersGone();
  assert.ok(!world.exists(worktree));
  assert.equal(dirname(await world.onlyFile()), world.folderOf(world.a));
  assert.match(bodyOf(await world.onlyFile()), /first question.*second question/s);
}

/**
 * After {@link assertFirstSteps} and a removal: the command and `/cwd` are gone, and plain pi continues the session.
 * Of our files only the state folder is left, outside of `sources`, the folders that the test installed from.
 */
export async function assertRemoved(world, sources = []) {
  assert.notEqual((await typed(world, "pi-cwd --version")).code, 0);
  const pi = await world.rpc({ ...PLAIN, args: ["-c"] });
  assert.equal(await pi.file(), await world.onlyFile());
  const { commands } = await pi.send("get_commands");
  assert.ok(!commands.some(({ name }) => name === "cwd"));
  await pi.quit();

  const mayStay = [world.path(".pi/agent/pi-cwd"), world.path(".pi/agent/sessions"), ...sources];
  const isLeftOver = (file) =>
    relative(world.home, file).includes("pi-cwd") && !mayStay.some((dir) => file.startsWith(dir));
  assert.deepEqual(world.files().filter(isLeftOver), []);
}
