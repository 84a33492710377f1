// Real direnv, used as a shell's user does.

import assert from "node:assert/strict";
import { join } from "node:path";

export async function allow(world, dir, envrc) {
  assert.equal((await world.run("direnv", ["allow", world.write(join(dir, ".envrc"), envrc)])).code, 0);
}

/** The variables that a shell with direnv's hook has in `dir`. */
export async function shellIn(world, dir) {
  return JSON.parse((await world.run("direnv", ["export", "json"], { cwd: dir })).stdout);
}
