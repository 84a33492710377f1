// Windows also gives a long name a short one, such as LONGFO~1. Node keeps the two apart, and so does pi's trust.json.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { assertStoredIn, scenario, succeeds } from "./support/world.mjs";

/** Makes the folder `name`, and returns its short path. */
async function shortFolder(world, name) {
  const long = world.mkdir(name);
  const short = (await succeeds(world.run(`for %I in ("${long}") do @echo %~sI`, [], { shell: true }))).trim();
  assert.match(short, /~/, "this volume makes no short names");
  return short;
}

/** Gives the project in `dir` an extension. The result tells whether pi loads that in a directory. */
function withOwnCode(world, dir) {
  const mark = world.path("ran");
  world.extension(join(dir, ".pi/extensions/own.js"), `fs.writeFileSync(${JSON.stringify(mark)}, "");`);
  return async (cwd) => {
    fs.rmSync(mark, { force: true });
    await succeeds(world.pi(["--no-session", "-p", "hello"], { cwd }));
    return world.exists(mark);
  };
}

scenario("a refusal of trust follows a rename below a short name", async (world) => {
  const parent = await shortFolder(world, "long folder name");
  const [old, renamed] = [join(parent, "app"), join(parent, "shop")];
  const isLoadedIn = withOwnCode(world, old);
  world.trust({ [parent]: true, [old]: false });
  await succeeds(world.pi(["-p", "first question"], { cwd: old, load: [] }));
  fs.renameSync(old, renamed);
  assert.ok(await isLoadedIn(renamed));

  await succeeds(world.cli("mv", "--from", old, renamed));
  await assertStoredIn(world, renamed);
  assert.equal(JSON.parse(world.read(".pi/agent/trust.json"))[fs.realpathSync(renamed)], false);
  assert.ok(!(await isLoadedIn(renamed)));
});

scenario("a worktree takes the refusal that was saved under its main checkout's short name", async (world) => {
  const main = await shortFolder(world, "long project name");
  const isLoadedIn = withOwnCode(world, main);
  world.commit(world.path("long project name"));
  world.git(world.path("long project name"), "worktree", "add", world.path("tree"));
  world.settings({ trustWorktrees: true });
  world.trust({ [world.home]: true });
  assert.ok(await isLoadedIn(world.path("tree")));

  world.trust({ [world.home]: true, [main]: false });
  assert.ok(!(await isLoadedIn(world.path("tree"))));
});
