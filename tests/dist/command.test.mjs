// The `pi-cwd` command that npm makes of the package.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { dirname } from "node:path";

import { assertMoves, PLAIN, publish, succeeds, userScenario, VERSION } from "./support/user.mjs";

async function installGlobally(world) {
  await publish(world);
  await succeeds(world.run("npm", ["install", "--global", "--prefix", world.path("global"), "pi-cwd"]));
  world.env.PATH += `:${world.path("global/bin")}`;
}

userScenario("npm install -g gives a command that can install the extension", async (world) => {
  await installGlobally(world);
  assert.deepEqual(await world.run("pi-cwd", ["--version"]), { code: 0, stdout: `pi-cwd ${VERSION}\n`, stderr: "" });
  await succeeds(world.run("pi-cwd", ["install"]));
  await assertMoves(world, await world.talking(PLAIN), world.b);
});

userScenario("npx moves a session, and passes a failure on", async (world) => {
  await publish(world);
  await succeeds(world.pi(["-p", "first question"], PLAIN));
  await succeeds(world.run("npx", ["--yes", "pi-cwd", "mv", await world.onlyFile(), world.b]));
  assert.equal(dirname(await world.onlyFile()), world.folderOf(world.b));
  assert.equal((await world.run("npx", ["--yes", "pi-cwd", "--no-such-flag"])).code, 2);
});

for (const [how, preload] of [
  ["in Node's place", ""],
  ["as Node's child", "delete process.execve;"],
]) {
  userScenario(`the binary runs ${how} with the caller's input, exit code and signals`, async (world) => {
    await installGlobally(world);
    world.env.NODE_OPTIONS = `--require ${JSON.stringify(world.write("preload.cjs", preload))}`;
    assert.equal((await world.run("pi-cwd", ["--no-such-flag"])).code, 2);
    const missing = await world.run("pi-cwd", ["mv", "no such $session", world.b]);
    assert.equal(missing.code, 1);
    assert.match(missing.stderr, /no such \$session/);

    const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 256));
    const policy = world.write("policy.json", { write: { root: "workspace", scope: ["**"] } });
    const writer = spawn("pi-cwd", ["fs", "write", "out.bin", "--policy", policy], { cwd: world.a, env: world.env });
    writer.stdin.end(bytes);
    assert.deepEqual(await once(writer, "close"), [0, null]);
    assert.ok(fs.readFileSync(world.path("a/out.bin")).equals(bytes));

    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
      // `serve` greets, and then waits for input.
      const waiting = spawn("pi-cwd", ["serve"], { cwd: world.a, env: world.env });
      world.atEnd(() => waiting.kill("SIGKILL"));
      await once(waiting.stdout, "data");
      waiting.kill(signal);
      assert.deepEqual(await once(waiting, "close"), [null, signal]);
    }
  });
}
