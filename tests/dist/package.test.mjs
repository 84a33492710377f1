// The package as pi installs it.

import assert from "node:assert/strict";
import fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { ended } from "../e2e/support/wait.mjs";
import {
  assertMoves,
  INSTALLED,
  managePackages,
  PLAIN,
  publish,
  SYSTEM,
  succeeds,
  unpack,
  userScenario,
  VERSION,
} from "./support/user.mjs";

async function install(world) {
  await publish(world);
  await managePackages(world, "install", "npm:pi-cwd");
}

userScenario("pi install, a move, and pi remove", async (world) => {
  await install(world);
  const pi = await world.talking(PLAIN);
  assert.equal(await pi.bash("type -P cargo rustc"), "");
  await assertMoves(world, pi, world.b);
  const file = await pi.file();
  await pi.quit();

  await managePackages(world, "remove", "npm:pi-cwd");
  assert.ok(!world.exists(INSTALLED));
  const resumed = await world.rpc({ ...PLAIN, cwd: world.b, args: ["-c"] });
  assert.equal(await resumed.file(), file);
  const { commands } = await resumed.send("get_commands");
  assert.ok(!commands.some(({ name }) => name === "cwd"));
});

userScenario("pi's start-up list says pi-cwd", async (world) => {
  world.piSettings({ quietStartup: false });
  await install(world);
  await (await world.tui(PLAIN)).sees(/\[Extensions\]\s+pi-cwd *$/m);
});

userScenario("the bash tool and ! commands find pi-cwd, before and after a move", async (world) => {
  await install(world);
  const pi = await world.talking(PLAIN);
  assert.equal(await pi.bash("pi-cwd doctor"), "No problems");
  const path = await pi.bash('echo "$PATH"');

  await assertMoves(world, pi, world.b);
  world.model.script.push({ tools: [["bash", { command: "pi-cwd root" }]] });
  await pi.say("where are we?");
  assert.equal(world.model.requests.at(-1).messages.at(-1).content.trim(), world.b);
  assert.equal(await pi.bash('echo "$PATH"'), path);
});

userScenario("a running pi goes on moving through an upgrade", async (world) => {
  // The earlier release is this one under a lower number.
  const earlier = await unpack(world);
  await succeeds(world.run("npm", ["pkg", "set", "version=0.0.1"], { cwd: earlier }));
  await publish(world, earlier);
  await managePackages(world, "install", "npm:pi-cwd");
  const reload = world.extension("reload.js", `pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });`);
  const pi = await world.talking({ load: [reload] });
  const helper = await pi.helper();

  await publish(world);
  await managePackages(world, "update", "npm:pi-cwd");
  assert.equal(JSON.parse(world.read(join(INSTALLED, "package.json"))).version, VERSION);
  assert.match(fs.readlinkSync(`/proc/${helper}/exe`), /\(deleted\)$/);
  await assertMoves(world, pi, world.b);
  // The new binary asks the old helper for a move.
  await succeeds(world.run(world.path(INSTALLED, "bin", SYSTEM, "pi-cwd"), ["mv", await pi.file(), world.a]));
  assert.equal(await pi.bash("pi-cwd root"), world.a);

  await pi.command("/again");
  await ended(helper);
  await assertMoves(world, pi, world.b);
  assert.equal(await pi.bash("pi-cwd root"), world.b);
  await pi.quit();
  assert.equal(dirname(await world.onlyFile()), world.folderOf(world.b));
});

userScenario(
  "a system with no binary is given a cargo command, which works as printed",
  async (world) => {
    await install(world);
    fs.rmSync(world.path(INSTALLED, "bin", SYSTEM), { recursive: true });
    const command = `cargo install --locked --path '${world.path(INSTALLED)}'`;
    const launcher = world.path(INSTALLED, "../.bin/pi-cwd");
    assert.deepEqual(await world.run(launcher, ["ls"]), {
      code: 1,
      stdout: "",
      stderr: `error: this package has no binary for ${SYSTEM}\nhint: run: ${command}\n`,
    });
    const pi = await world.talking(PLAIN);
    const said = await pi.command("/cwd ../b");
    assert.ok(said.endsWith(`(this package has no binary for ${SYSTEM})\nhint: run: ${command}`), said);

    // Cargo keeps its own home. Optimising would only make the test slower.
    const env = {
      ...process.env,
      CARGO_HOME: process.env.CARGO_HOME ?? join(homedir(), ".cargo"),
      CARGO_INSTALL_ROOT: world.path("cargo"),
      CARGO_PROFILE_RELEASE_OPT_LEVEL: "0",
      CARGO_PROFILE_RELEASE_LTO: "off",
    };
    await succeeds(world.run("sh", ["-c", command], { env }));
    await assertMoves(world, pi, world.b);
    assert.equal(await succeeds(world.run(launcher, ["--version"])), `pi-cwd ${VERSION}\n`);
  },
  { timeout: 900_000 },
);
