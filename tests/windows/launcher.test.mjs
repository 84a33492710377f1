// The npm package's `pi-cwd` command, which on Windows runs the binary as a child.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { REPO } from "../e2e/support/world.mjs";
import { BINARY, scenario, succeeds } from "./support/world.mjs";

scenario("the launcher passes on arguments, output and the exit code", async (world) => {
  for (const name of ["package.json", "launcher/pi-cwd.js"]) {
    world.write(join("package", name), fs.readFileSync(join(REPO, name)));
  }
  const packaged = world.write(`package/bin/win32-${process.arch}/pi-cwd.exe`, fs.readFileSync(BINARY));
  const launch = (...args) => world.run(process.execPath, [world.path("package/launcher/pi-cwd.js"), ...args]);

  assert.equal(await succeeds(launch("--version")), await succeeds(world.cli("--version")));
  const args = ["mv", 'no "such" session & more', world.b];
  // The hint names the binary that ran, so both runs use the same copy.
  const direct = await world.run(packaged, args);
  assert.notEqual(direct.code, 0);
  assert.deepEqual(await launch(...args), direct);
});
