// Real mise, used as a shell's user does. It fetches nothing: the tools are scripts that look installed.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";

/** The command `version-in-use` tells which one is on `PATH`. */
export function installZig(world, version) {
  const file = `.local/share/mise/installs/zig/${version}/bin/version-in-use`;
  fs.chmodSync(world.write(file, `#!/bin/sh\necho ${version}\n`), 0o755);
}

export async function trust(world, dir, toml) {
  world.env.MISE_OFFLINE = "1";
  assert.equal((await world.run("mise", ["trust", world.write(join(dir, "mise.toml"), toml)])).code, 0);
}

/** The variables that bash has at its prompt in `dir`, with mise active. `then` is more of its start-up file. */
export async function activeIn(world, dir, then = "") {
  const script = `eval "$(mise activate bash)"; eval "$(mise hook-env -s bash)"; ${then}
    "$0" -p 'JSON.stringify(process.env)'`;
  return JSON.parse((await world.run("bash", ["-c", script, process.execPath], { cwd: dir })).stdout);
}
