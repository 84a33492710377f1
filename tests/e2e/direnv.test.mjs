// The .envrc files that are hard to unload, or must not be loaded.

import assert from "node:assert/strict";
import fs from "node:fs";
import { allow, shellIn } from "./support/direnv.mjs";
import { scenario } from "./support/world.mjs";

scenario("the variables of a worktree that was removed are unloaded", async (world) => {
  const tree = world.worktree();
  await allow(world, "trees/second", "export OF=tree");
  const pi = await world.talking({ cwd: tree, env: await shellIn(world, tree) });
  world.git(world.a, "worktree", "remove", "--force", tree);
  assert.match(await pi.moveTo(world.a), /Environment: removed OF\./);
  assert.equal(await pi.bash('echo "[$OF$DIRENV_DIFF]"'), "[]");
});

scenario("an .envrc that replaces PATH is unloaded, whoever loaded it", async (world) => {
  for (const dir of ["a", "b"]) await allow(world, dir, `export OF=${dir} PATH=$PWD/only`);
  const pi = await world.talking({ env: await shellIn(world, world.a) });
  // pi puts a folder of its own first.
  const shown = () => pi.bash('IFS=: read -r _ first _ <<< "$PATH"; echo "$OF,$first"');
  assert.equal(await pi.moveTo(world.mkdir("a/src")), `info: Moved to ${world.a}/src`);
  await pi.moveTo(world.b);
  assert.equal(await shown(), `b,${world.b}/only`);
  await pi.moveTo(world.mkdir("c"));
  assert.equal(await shown(), `,${world.env.PATH.split(":")[0]}`);
});

scenario("an .envrc that is not allowed is warned of in full once, and a denied one gets no word", async (world) => {
  const file = world.write("b/.envrc", "export OF=b");
  const pi = await world.talking();
  const comeBack = () => pi.moveTo(world.a).then(() => pi.moveTo(world.b));
  assert.match(await pi.moveTo(world.b), /b\/\.envrc is not allowed, so it was not loaded\.\nhint: /);
  const reminded = await comeBack();
  assert.match(reminded, /The \.envrc is still not allowed\.$/);

  for (const verb of ["allow", "deny"]) assert.equal((await world.run("direnv", [verb, file])).code, 0);
  // Before 2.33, `direnv deny` only forgets the `allow`. Nothing tells that file from a new one.
  const isRecorded = world.exists(".local/share/direnv/deny");
  assert.equal(isRecorded, !(await world.run("direnv", ["version"])).stdout.startsWith("2.32"));
  assert.equal(await comeBack(), isRecorded ? `info: Moved to ${world.b}` : reminded);
  assert.equal(await pi.bash('echo "[$OF]"'), "[]");
});

scenario("a huge .envrc is not loaded, and a noisy one costs no memory", async (world) => {
  const pi = await world.talking();
  // direnv fails on the first. It loads the second, and its own record of that is then too large.
  const random = (bytes) => `$(head -c ${bytes} /dev/urandom | base64 | tr -d '\\n')`;
  await allow(world, "one", `export OF=${random(135_000)}`);
  await allow(world, "three", `export OF=${random(45_000)} TWO=${random(45_000)} THREE=${random(45_000)}`);
  for (const dir of ["one", "three"]) {
    assert.match(await pi.moveTo(world.path(dir)), /\.envrc was not loaded: its variables are so large/);
    assert.equal(await pi.bash('echo "[$OF]"'), "[]");
  }

  await allow(world, "noisy", "head -c 200000000 /dev/zero; export OF=noisy");
  assert.match(await pi.moveTo(world.path("noisy")), /Environment: set OF\./);
  if (process.platform !== "linux") return;
  const [, peakKb] = fs.readFileSync(`/proc/${await pi.helper()}/status`, "utf8").match(/VmHWM:\s*(\d+)/);
  assert.ok(peakKb < 50_000, `${peakKb} kB`);
});
