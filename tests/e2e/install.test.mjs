// Each way to install, from outside the checkout, ending in a real move.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { assertFirstSteps, assertRemoved, succeeds } from "./support/first-steps.mjs";
import { BINARY, REPO, scenario, slowScenario } from "./support/world.mjs";

/** pi with nothing but what is installed. */
const installed = (env) => ({ load: [], env: { PI_CWD_BIN: "", ...env } });

/** This machine's `PATH`, less any folder that has a pi-cwd of its own. */
const PATH = process.env.PATH.split(":")
  .filter((dir) => !fs.existsSync(join(dir, "pi-cwd")))
  .join(":");

async function assertMoves(world, env) {
  const pi = await world.talking(installed({ PATH, ...env }));
  assert.equal(await pi.command("/cwd ../b"), `info: Moved to ${world.b}`);
  assert.equal(dirname(await pi.file()), world.folderOf(world.b));
  assert.equal(await pi.bash("pi-cwd root"), world.b);
  await pi.quit();
}

/** Checks the name by which pi's start-up list calls the extension. */
async function assertListedAs(world, name) {
  const settings = JSON.parse(world.read(".pi/agent/settings.json"));
  world.piSettings({ ...settings, quietStartup: false });
  const terminal = await world.tui(installed({ PATH: `${dirname(BINARY)}:${PATH}` }));
  const screen = await terminal.sees(/\[Extensions\]\s+\S/);
  assert.equal(screen.match(/\[Extensions\]\s+(\S+)/)[1], name);
}

/** A git repository with the checkout's present files, and nothing that was built. */
function publish(world) {
  const names = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: REPO,
    encoding: "utf8",
  }).split("\0");
  const copy = world.mkdir("remote/owner/pi-cwd");
  for (const name of names.filter((name) => name && fs.existsSync(join(REPO, name))))
    fs.cpSync(join(REPO, name), join(copy, name));
  for (const args of [
    ["init", "-b", "main"],
    ["add", "-A"],
    ["commit", "-m", "release"],
  ])
    world.git(copy, ...args);
  return copy;
}

/** The package managers keep their own homes and settings; only pi's home is scratch. */
const building = { ...process.env, CARGO_HOME: process.env.CARGO_HOME ?? join(homedir(), ".cargo") };

/** cargo, installing into the scratch home. Optimising would only make the test slower. */
function cargo(world, cwd, ...args) {
  const env = {
    ...building,
    CARGO_INSTALL_ROOT: world.path(".cargo"),
    CARGO_TARGET_DIR: join(REPO, "target/install"),
    CARGO_PROFILE_RELEASE_OPT_LEVEL: "0",
    CARGO_PROFILE_RELEASE_LTO: "off",
  };
  return succeeds(world.run("cargo", args, { cwd, env }));
}

const SOURCES = {
  "a clone": async (world) => {
    world.git(world.home, "clone", publish(world), "clone");
    await cargo(world, world.path("clone"), "install", "--locked", "--path", ".");
    fs.rmSync(world.path("clone"), { recursive: true });
  },
  "a git URL": (world) => cargo(world, world.home, "install", "--locked", "--git", `file://${publish(world)}`),
};

for (const [source, installCommand] of Object.entries(SOURCES)) {
  slowScenario(`cargo install from ${source}, pi-cwd install, the first steps, and the removal`, async (world) => {
    world.env.PATH = `${world.path(".cargo/bin")}:${PATH}`;
    await installCommand(world);
    assert.match(await succeeds(world.run("pi-cwd", ["install"])), /^Installed/);
    assert.equal(await succeeds(world.run("pi-cwd", ["doctor"])), "No problems\n");
    await assertFirstSteps(world);
    await assertListedAs(world, "pi-cwd");

    await succeeds(world.run("pi-cwd", ["uninstall"]));
    await cargo(world, world.home, "uninstall", "pi-cwd");
    await assertRemoved(world, [world.path("remote")]);
  });
}

slowScenario("npm pack, then pi install", async (world) => {
  const [{ filename, name }] = JSON.parse(
    await succeeds(
      world.run("npm", ["pack", "--json", "--pack-destination", world.home], { cwd: REPO, env: building }),
    ),
  );
  assert.equal(name, "pi-cwd");
  await succeeds(
    world.pi(
      ["install", `npm:pi-cwd@file:${world.path(filename)}`],
      installed({ npm_config_ignore_scripts: "true", npm_config_offline: "true" }),
    ),
  );
  await assertMoves(world);
  assert.equal(await succeeds(world.cli("doctor")), "No problems\n");
  await assertListedAs(world, `pi-cwd@file:${world.path(filename)}`);
});

slowScenario("pi install of a git URL names the command that supplies the helper, and then finds it", async (world) => {
  publish(world);
  world.git(world.home, "config", "--global", `url.file://${world.path("remote")}/.insteadOf`, "https://localhost/");
  await succeeds(
    world.pi(["install", "git:localhost/owner/pi-cwd"], installed({ PI_OFFLINE: "", npm_config_offline: "true" })),
  );
  const pi = await world.rpc(installed({ PATH }));
  const said = await pi.command("/cwd ../b");
  assert.match(
    said,
    new RegExp(`^error: .*\nhint: run: cargo install --locked --path '${world.agentDir}/git/localhost/owner/pi-cwd'$`),
  );
  await pi.quit();

  const command = join(world.mkdir(".cargo/bin"), "pi-cwd");
  fs.symlinkSync(BINARY, command);
  world.env.PATH = `${dirname(command)}:${PATH}`;
  await assertFirstSteps(world);
  await assertListedAs(world, "owner/pi-cwd");

  await succeeds(world.pi(["remove", "git:localhost/owner/pi-cwd"], installed()));
  fs.rmSync(command);
  await assertRemoved(world, [world.path("remote")]);
});

slowScenario("pi install of a built checkout; a second copy is noticed, and stands down", async (world) => {
  await succeeds(world.pi(["install", REPO], installed()));
  await assertMoves(world);
  assert.match((await world.cli("install")).stderr, /is another copy of pi-cwd.*\nhint: pi remove /);
  await assertMoves(world);
});

scenario("a checkout is listed by the name of its folder", async (world) => {
  await succeeds(world.pi(["install", publish(world)], installed()));
  await assertListedAs(world, "pi-cwd");
});

slowScenario("with two copies, the pi-cwd on PATH is that of the copy in use", async (world) => {
  await succeeds(world.pi(["install", REPO], installed()));
  await succeeds(world.cli("install"));
  const pi = await world.talking(installed({ PATH }));
  const [helper] = (await pi.bash(`ps -o command= -p ${await pi.helper()}`)).split(/ serve$/);
  assert.equal(await pi.bash("type -aP pi-cwd"), helper);
});

scenario("inside pi, the user's own pi-cwd comes before the copy that it installed", async (world) => {
  await succeeds(world.cli("install"));
  const pi = await world.rpc(installed({ PATH: `${PATH}:${dirname(BINARY)}` }));
  assert.equal(await pi.bash("type -aP pi-cwd"), `${BINARY}\n${world.agentDir}/extensions/pi-cwd/bin/pi-cwd`);
});

scenario("the folder of PI_CWD_BIN goes last on PATH, and only once", async (world) => {
  const pi = await world.talking({ env: { PATH } });
  await pi.command("/reload-now");
  const folders = (await pi.bash('echo "$PATH"')).split(":");
  assert.equal(folders.indexOf(dirname(BINARY)), folders.length - 1);
});

scenario("beside another extension's /cwd, ours still works under the name that pi gives it", async (world) => {
  world.extension(".pi/agent/extensions/other.js", `pi.registerCommand("cwd", { handler() {} });`);
  assert.match((await world.cli("install")).stderr, /other.js has a \/cwd too/);
  const pi = await world.talking(installed());
  await succeeds(world.cli("mv", await pi.file(), world.b));
  assert.equal(await pi.bash("pwd"), world.b);
});
