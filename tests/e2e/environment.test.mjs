// The environment and the process follow the session, with real direnv.

import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { allow, shellIn } from "./support/direnv.mjs";
import { withKey } from "./support/model.mjs";
import { until } from "./support/wait.mjs";
import { coreScenario, piPackage, REPO, scenario } from "./support/world.mjs";

coreScenario("direnv unloads the old .envrc and loads the target's, before extensions load", async (world) => {
  await allow(world, "a", "export DATABASE_URL=secret-of-a AWS_PROFILE=profile-of-a; PATH_add tools");
  await allow(world, "b", "export DATABASE_URL=secret-of-b; echo secret-printed >&2");
  const early = world.extension(
    "early.js",
    `globalThis.seenOnLoading = process.env.DATABASE_URL;
    pi.registerCommand("seen", { handler: (_, ctx) => ctx.ui.notify(seenOnLoading) });`,
  );
  const pi = await world.talking({ env: await shellIn(world, world.a), before: [early] });
  const said = await pi.moveTo(world.b);
  assert.match(said, /Environment: set DATABASE_URL, PATH; removed AWS_PROFILE\./);
  assert.doesNotMatch(said + world.read(await pi.file()), /secret-|profile-of/);
  assert.match(await pi.command("/seen"), /secret-of-b/);
  assert.equal(
    await pi.bash('echo "$DATABASE_URL,$AWS_PROFILE"; echo "$PATH" | grep -c a/tools || true'),
    "secret-of-b,\n0",
  );
  await pi.moveTo(world.a);
  assert.equal(await pi.bash('echo "$DATABASE_URL,$AWS_PROFILE"'), "secret-of-a,profile-of-a");
});

scenario("an .envrc that is not allowed never runs, and the hint works", async (world) => {
  await allow(world, "a", "export OF=a");
  world.write("b/.envrc", "touch ran; export OF=b");
  const pi = await world.talking({ env: await shellIn(world, world.a) });
  const [, command] = (await pi.moveTo(world.b)).match(/is not allowed.*\nhint: read it, run `(direnv allow .*?)`/);
  assert.deepEqual([await pi.bash('echo "[$OF]"'), world.exists("b/ran")], ["[]", false]);
  await world.run("sh", ["-c", command]);
  assert.match(await pi.command("/cwd ."), /Already in .*\nEnvironment: set OF\./);
  assert.equal(await pi.bash("echo $OF"), "b");
});

scenario("a failing or endless .envrc neither hangs nor undoes the move", async (world) => {
  await allow(world, "a", "export OF=a");
  await allow(world, "b", "export OF=b; exit 3");
  await allow(world, "c", "export OF=c; sleep 600");
  const pi = await world.talking({ env: await shellIn(world, world.a) });
  assert.match(await pi.moveTo(world.b), /warning: .*b\/.envrc was not loaded: direnv reported an error/);
  assert.match(await pi.moveTo(world.path("c")), /Waiting for direnv.*did not finish within 10 seconds/s);
  assert.equal(await pi.bash('echo "[$OF]"; pwd'), `[]\n${world.path("c")}`);
});

scenario("the model's credentials and pi's own variables stay, and are named", async (world) => {
  withKey(world, "$TEAM_KEY");
  await allow(world, "a", "export TEAM_KEY=key-of-a");
  await allow(world, "b", "export PI_CODING_AGENT_DIR=/nowhere PI_OTHER=1 HOME=/nowhere");
  const pi = await world.talking({ env: await shellIn(world, world.a) });
  assert.match(await pi.moveTo(world.b), /pi's own: HOME, PI_CODING_AGENT_DIR, PI_OTHER\..*its own: TEAM_KEY\./s);
  assert.equal(await pi.bash('echo "$HOME$PI_OTHER"'), world.home);
  await pi.say("second question");
  assert.deepEqual(world.model.keys, ["key-of-a", "key-of-a"]);
});

scenario("the project's virtualenv is deactivated and restored, and the target's is not activated", async (world) => {
  const [own] = ["a/.venv/bin", "b/.venv/bin", ".venv/bin"].map((dir) => world.mkdir(dir));
  const inUse = (bin) => ({ VIRTUAL_ENV: dirname(bin), PATH: `${bin}:${process.env.PATH}` });
  const shown = (pi) => pi.bash('echo "[$VIRTUAL_ENV]" $(echo "$PATH" | tr : "\\n" | grep .venv)');
  const pi = await world.talking({ env: inUse(own) });
  assert.doesNotMatch(await pi.moveTo(world.mkdir("a/src")), /virtualenv/);
  assert.match(await pi.moveTo(world.b), /Deactivated the virtualenv .*a\/.venv/);
  assert.equal(await shown(pi), "[]");
  assert.match(await pi.moveTo(world.a), /Activated the virtualenv .* again/);
  assert.equal(await shown(pi), `[${dirname(own)}] ${own}`);

  const everywhere = await world.talking({ env: inUse(world.path(".venv/bin")) });
  assert.doesNotMatch(await everywhere.moveTo("/"), /virtualenv/);
});

coreScenario("git and Python follow into a worktree, and any other variable is named once", async (world) => {
  const tree = world.worktree();
  const env = { GIT_DIR: `${world.a}/.git`, GIT_WORK_TREE: world.a, PYTHONPATH: `${world.a}/src`, DATA: world.a };
  const pi = await world.talking({ env });
  const shown = () => pi.bash('git branch --show-current; echo "$PYTHONPATH $DATA"');
  const moved = `info: Moved to ${tree}\nEnvironment: set PYTHONPATH; removed GIT_DIR, GIT_WORK_TREE.`;
  assert.equal(await pi.moveTo(tree), `${moved}\nStill pointing into the old project: DATA.`);
  assert.equal(await shown(), `feature\n${tree}/src ${world.a}`);
  assert.match(await pi.moveTo(world.a), /Environment: set GIT_DIR, GIT_WORK_TREE, PYTHONPATH\./);
  assert.equal(await shown(), `main\n${world.a}/src ${world.a}`);
  assert.equal(await pi.moveTo(tree), moved);
});

scenario("the setting turns it off, and a program that embeds pi keeps its environment", async (world) => {
  await allow(world, "b", "touch ran; export OF=b");
  const embedded = {
    piPackage: piPackage(),
    extensions: [REPO],
    projects: [world.a, world.mkdir("c")],
    steps: [[0, "/cwd ../b"]],
  };
  const { stderr } = await world.run(process.execPath, [
    join(import.meta.dirname, "support/two-sessions.mjs"),
    JSON.stringify(embedded),
  ]);
  assert.match(stderr, /^Moved to/);
  world.settings({ environment: false });
  await (await world.talking()).moveTo(world.b);
  assert.ok(!world.exists("b/ran"));
});

coreScenario("the process and its environment follow a /resume, and `/cwd .` repairs a disagreement", async (world) => {
  await allow(world, "a", "export OF=a");
  const wanderer = world.extension("wander.js", `pi.registerCommand("wander", { handler: () => process.chdir("/") });`);
  const pi = await world.talking({ after: [wanderer] });
  const ofA = await pi.file();
  await pi.send("new_session");
  await pi.moveTo(world.b);
  await pi.send("switch_session", { sessionPath: ofA });
  await until(() => pi.notices().includes("Environment: set OF"));
  const { processDir, loadedIn } = await pi.probe();
  assert.deepEqual([processDir, loadedIn], [world.a, world.a]);

  await pi.command("/wander");
  assert.match(await pi.command("/cwd ."), /pi's process was elsewhere/);
  assert.equal((await pi.probe()).processDir, world.a);
});

scenario("a key that comes from a relative script keeps the process where it is", async (world) => {
  withKey(world, "!./key.sh");
  for (const dir of ["a", "b"]) fs.chmodSync(world.write(`${dir}/key.sh`, `#!/bin/sh\necho key-of-${dir}\n`), 0o755);
  const pi = await world.talking();
  assert.match(await pi.moveTo(world.b), /process stays in .*\.\/key\.sh in a command in models\.json/);
  await pi.say("second question");
  assert.deepEqual(world.model.keys, ["key-of-a", "key-of-a"]);
});

for (const [args, isRestorable] of [
  [["--no-skills"], true],
  [["--approve"], false],
  [["-e", "./own.js"], false],
]) {
  scenario(
    `with ${args.join(" ")}, the terminal learns the directory, and ${isRestorable ? "a" : "no"} command to restore pi there`,
    async (world) => {
      world.extension("a/own.js", "");
      const target = world.mkdir("my dir");
      const terminal = await world.tui({ args, env: { OSC7577_TOKEN: "0123456789abcdef0123456789abcdef" } });
      const output = terminal.record(world.path("output"));
      const restoreDirs = () => [...output().matchAll(/\]7577;[^;]*?:cwd=([^:]*)/g)].map(([, dir]) => atob(dir));
      await terminal.submit("first question");
      await until(() => restoreDirs().includes(world.a), output);
      await terminal.submit(`/cwd ${target}`);
      await until(() => output().includes("Moved to"));
      assert.match(output(), new RegExp(`\\]7;file://[^/]*${world.home}/my%20dir`));
      assert.equal(restoreDirs().includes(target), isRestorable);
    },
  );
}

scenario("a rebranded pi has its own folders", async (world) => {
  const manifest = JSON.parse(fs.readFileSync(join(piPackage(), "package.json")));
  world.write("tau/package.json", { ...manifest, piConfig: { name: "tau", configDir: ".tau" } });
  fs.symlinkSync(join(piPackage(), "dist"), world.path("tau/dist"));
  fs.renameSync(world.path(".pi"), world.path(".tau"));
  world.agentDir = world.path(".tau/agent");
  world.write("c/.tau/settings.json", { sessionDir: "talks" });
  const env = { PI_PACKAGE_DIR: world.path("tau") };
  const pi = await world.talking({ env });
  await pi.moveTo(world.b);
  assert.deepEqual(
    [dirname(await world.onlyFile()), (await pi.probe()).processDir],
    [world.folderOf(world.b), world.b],
  );
  pi.answers.push(() => ({ confirmed: true }));
  await pi.moveTo(world.path("c"));
  assert.deepEqual([dirname(await world.onlyFile()), world.exists(".pi")], [world.path("c/talks"), false]);
});

scenario("a session dir may be a file URL", async (world) => {
  world.piSettings({ sessionDir: pathToFileURL(world.path("my talks")).href });
  const pi = await world.talking();
  assert.equal(await pi.moveTo(world.b), `info: Moved to ${world.b}`);
  assert.equal(dirname(await world.onlyFile()), world.path("my talks"));
});

coreScenario("the resume command for another agent dir works", async (world) => {
  fs.renameSync(world.agentDir, world.path("other agent"));
  await (await world.talking({ env: { PI_CODING_AGENT_DIR: world.path("other agent") } })).quit();
  const { resume } = JSON.parse(
    (await world.cli("mv", "--agent-dir", "other agent", await world.onlyFile(), "b", "--json")).stdout,
  );
  const { stdout } = await world.run("sh", ["-c", `${resume} -p again`], { env: world.envWithPi() });
  assert.deepEqual([stdout, world.model.requests.at(-1).messages.length], ["ok\n", 4]);
});
