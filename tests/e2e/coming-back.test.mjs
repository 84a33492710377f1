// The morning after a move, in the directory that the session has left.

import assert from "node:assert/strict";
import { dirname } from "node:path";
import { yes } from "./support/rpc.mjs";
import { BINARY, bodyOf, coreScenario, headerOf, scenario } from "./support/world.mjs";

coreScenario("pi -c says once where the latest session went, and resume continues it there", async (world) => {
  const moveOne = async (target) => {
    const pi = await world.talking();
    pi.answers.push(yes);
    await pi.moveTo(target);
    const file = await pi.file();
    await pi.quit();
    await world.helpersGone();
    return file;
  };
  /** What `pi -c` says by itself. The helper answers `/cwd` only after it has said that. */
  const saidOnContinuing = async () => {
    const pi = await world.rpc({ args: ["-c"] });
    await pi.command("/cwd");
    await pi.quit();
    await world.helpersGone();
    return pi.notices();
  };
  const notice = (place, file) =>
    new RegExp(`latest session of this directory has moved to ${place}\\.\nhint: .*pi-cwd resume ${headerOf(file).id}`);

  const only = await moveOne(world.mkdir("c"));
  assert.match(await saidOnContinuing(), notice("~/c", only));

  await (await world.talking()).quit();
  world.write("b/.pi/settings.json", { sessionDir: "kept" });
  world.trust({ [world.b]: true });
  world.write("b/fact.txt", "FACT-OF-B");
  const latest = await moveOne(world.b);
  assert.match(await saidOnContinuing(), notice("~/b", latest));
  assert.doesNotMatch(await saidOnContinuing(), /has moved/);

  world.model.script.push({ tools: [["read", { path: "fact.txt" }]] });
  const options = { cwd: world.a, env: world.envWithPi() };
  const resumed = await world.run(BINARY, ["resume", "--", "-p", "second question"], options);
  assert.deepEqual([resumed.code, resumed.stdout], [0, "ok\n"], resumed.stderr);
  assert.equal(dirname(latest), world.path("b/kept"));
  assert.match(bodyOf(latest), /first question.*second question.*FACT-OF-B/s);
});

scenario("a session counts for where something was said in it, and for where its pi was started", async (world) => {
  world.commit(world.a);
  const resumedIn = async (dir) => {
    const { stdout } = await world.run(BINARY, ["resume", "--dry-run", "--json"], { cwd: world.path(dir) });
    return JSON.parse(stdout).cwd;
  };
  const pi = await world.rpc();
  await pi.moveTo("-w nine");
  await pi.say("task nine");
  await pi.send("new_session");
  await pi.moveTo("-w ten");
  await pi.say("task ten");
  await pi.moveTo("-w nine");
  await pi.moveTo(world.b);
  await pi.say("more of ten");
  await pi.quit();
  await world.helpersGone();
  const found = await Promise.all(["a", "a-nine", "a-ten"].map(resumedIn));
  assert.deepEqual(found, [world.b, world.path("a-nine"), world.b]);
});
