// The package in dist/ with this system's binary. It needs no registry, and runs on Linux, macOS and Windows.

import assert from "node:assert/strict";
import fs from "node:fs";
import { delimiter } from "node:path";
import { assertFirstSteps, assertRemoved, PLAIN, succeeds, typed } from "../e2e/support/first-steps.mjs";
import { scenario as unixScenario } from "../e2e/support/world.mjs";
import { scenario as windowsScenario } from "../windows/support/world.mjs";
import { TARBALL, VERSION } from "./support/user.mjs";

const isWindows = process.platform === "win32";
const scenario = isWindows ? windowsScenario : unixScenario;

scenario(
  "the tarball gives /cwd and pi-cwd, which begin, resume and end a task, and can be removed",
  async (world) => {
    const prefix = world.path("global");
    Object.assign(world.env, {
      PATH: [isWindows ? prefix : `${prefix}/bin`, world.env.PATH].join(delimiter),
      npm_config_prefix: prefix,
      npm_config_cache: world.path(".npm"),
      npm_config_offline: "true",
    });
    const tarball = world.write("downloads/package.tgz", fs.readFileSync(TARBALL));
    await succeeds(world.pi(["install", `npm:pi-cwd@file:${tarball}`], PLAIN));
    await succeeds(typed(world, `npm install --global "${tarball}"`));
    assert.equal(await succeeds(typed(world, "pi-cwd --version")), `pi-cwd ${VERSION}\n`);

    await assertFirstSteps(world);

    await succeeds(world.pi(["remove", "npm:pi-cwd"], PLAIN));
    await succeeds(typed(world, "npm uninstall --global pi-cwd"));
    await assertRemoved(world);
  },
  { timeout: 600_000 },
);
