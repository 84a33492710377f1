// A project's variables and tools follow the session, with real mise.

import assert from "node:assert/strict";
import fs from "node:fs";
import { allow } from "./support/direnv.mjs";
import { activeIn, installZig, trust } from "./support/mise.mjs";
import { coreScenario, scenario } from "./support/world.mjs";

async function twoProjects(world) {
  for (const version of ["1.0.0", "2.0.0"]) installZig(world, version);
  world.write(".config/mise/config.toml", '[env]\nEVERYWHERE = "yes"');
  await trust(world, "a", '[env]\nOF = "secret-a"\nONLY_IN_A = "1"\n_.path = ["tools"]\n[tools]\nzig = "1.0.0"');
  await trust(world, "b", '[env]\nOF = "secret-b"\nODD = "x,\\"y\\"\\n z\\\\"\n[tools]\nzig = "2.0.0"');
}

const shown = (pi) => pi.bash('echo "$OF,$ONLY_IN_A,$EVERYWHERE,$(version-in-use 2>/dev/null)"');

coreScenario("mise unloads the old project and loads the target's variables and tools", async (world) => {
  await twoProjects(world);
  const pi = await world.talking({ env: await activeIn(world, world.a, "PATH=/added/later:$PATH") });
  const pathInA = await pi.bash("echo $PATH");
  assert.equal(await pi.moveTo(world.mkdir("a/src")), `info: Moved to ${world.a}/src`);
  assert.equal(
    await pi.moveTo(world.b),
    `info: Moved to ${world.b}\nEnvironment: set ODD, OF, PATH; removed ONLY_IN_A.`,
  );
  assert.deepEqual([await shown(pi), await pi.bash('printf %s "$ODD"')], ["secret-b,,yes,2.0.0", 'x,"y"\n z\\']);

  fs.rmSync(world.b, { recursive: true });
  await pi.moveTo(world.a);
  assert.deepEqual([await shown(pi), await pi.bash("echo $PATH")], ["secret-a,1,yes,1.0.0", pathInA]);

  // This file needs no trust.
  world.write("c/.tool-versions", "zig 2.0.0\n");
  assert.doesNotMatch(await pi.moveTo(world.path("c")), /warning/);
  assert.equal(await shown(pi), ",,yes,2.0.0");

  const inactive = await world.talking();
  assert.equal(await inactive.moveTo(world.path("c")), `info: Moved to ${world.path("c")}`);
});

scenario("nothing in an untrusted mise.toml runs, not even in CI, and the hint works", async (world) => {
  await twoProjects(world);
  const toml = `[env]\nOF = "c{{ exec(command='touch ~/ran') }}"\n[hooks]\nenter = "touch ~/ran"`;
  world.write("my c/mise.toml", toml);
  const env = { ...(await activeIn(world, world.a)), CI: "1", BUILD_NUMBER: "7", MISE_YES: "1" };
  const pi = await world.talking({ env });
  const said = await pi.moveTo(world.mkdir("my c/src"));
  const [, command] = said.match(/mise does not trust .*my c\/mise.toml.*\nhint: read it, run `(mise trust .*?)`/);
  assert.deepEqual([await shown(pi), world.exists("ran")], [",,yes,", false]);
  await world.run("sh", ["-c", command]);
  assert.match(await pi.command("/cwd ."), /Already in .*\nEnvironment: set OF\.$/);

  fs.rmSync(world.path("ran"));
  await world.run("mise", ["trust", "--ignore", world.write("ignored/mise.toml", toml)]);
  assert.doesNotMatch(await pi.moveTo(world.path("ignored")), /warning/);
  assert.deepEqual([await shown(pi), world.exists("ran")], [",,yes,", false]);

  await trust(world, "broken", "[env]\nOF = secret-c");
  const failed = await pi.moveTo(world.path("broken"));
  assert.match(failed, /warning: mise did not load .*broken: mise reported an error/);
  assert.doesNotMatch(failed, /secret-/);
});

scenario("mise and direnv work together", async (world) => {
  await twoProjects(world);
  for (const dir of ["a", "b"]) await allow(world, dir, `echo >> ~/runs; export BY_DIRENV=$OF; PATH_add by-direnv`);
  const pi = await world.talking({ env: await activeIn(world, world.a, 'eval "$(direnv export bash)"') });
  assert.equal(await pi.moveTo(world.mkdir("a/src")), `info: Moved to ${world.a}/src`);
  assert.equal(world.read("runs"), "\n");
  await pi.moveTo(world.b);
  assert.deepEqual([await shown(pi), await pi.bash("echo $BY_DIRENV")], ["secret-b,,yes,2.0.0", "secret-b"]);
  await pi.moveTo(world.mkdir("c"));
  assert.deepEqual([await shown(pi), await pi.bash("echo [$BY_DIRENV]")], [",,yes,", "[]"]);
  assert.doesNotMatch(await pi.bash("echo $PATH"), new RegExp(`${world.home}/(a|b|\\.local/share/mise/installs)/`));
});

scenario("what was set aside stays out of PATH while mise changes it, and comes back", async (world) => {
  await twoProjects(world);
  const bin = world.mkdir("a/.venv/bin");
  world.env.PATH = `${bin}:${world.env.PATH}`;
  const pi = await world.talking({ env: { ...(await activeIn(world, world.a)), VIRTUAL_ENV: world.path("a/.venv") } });
  const times = async () => (await pi.bash("echo $PATH")).split(":").filter((folder) => folder === bin).length;
  for (const [dir, expected] of Object.entries({ b: 0, "b/src": 0, a: 1, "a/src": 1, c: 0 })) {
    await pi.moveTo(world.mkdir(dir));
    assert.equal(await times(), expected, dir);
  }
});

scenario("a pull request's mise.toml does not run through a shim, until the user trusts it", async (world) => {
  installZig(world, "1.0.0");
  world.env.MISE_OFFLINE = "1";
  world.write(
    ".config/mise/config.toml",
    `[tools]\nzig = "1.0.0"\n[settings]\ntrusted_config_paths = ["${world.home}"]`,
  );
  await world.run("mise", ["reshim"]);
  world.commit(world.a);
  world.git(world.home, "clone", "a", "api");
  world.write("a/mise.toml", `[env]\nOF = "{{ exec(command='touch ~/ran') }}"`);
  world.commit(world.a);
  world.git(world.a, "update-ref", "refs/pull/12/head", "HEAD");
  const [env, tree] = [{ PATH: `${world.path(".local/share/mise/shims")}:${world.env.PATH}` }, world.path("api-pr-12")];
  const pi = await world.talking({ cwd: world.path("api"), env });
  await pi.moveTo("-w #12");
  const startedThere = await world.talking({ cwd: tree, env });
  for (const one of [pi, startedThere]) {
    assert.deepEqual([await one.bash("version-in-use"), world.exists("ran")], ["1.0.0", false]);
  }
  world.trust({ [tree]: true });
  await startedThere.command("/cwd .");
  assert.deepEqual([await startedThere.bash("version-in-use"), world.exists("ran")], ["1.0.0", true]);
});
