// A user who has Node and pi, but neither Rust nor pi-cwd.

import assert from "node:assert/strict";
import fs from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { PLAIN, succeeds } from "../../e2e/support/first-steps.mjs";
import { REPO, scenario } from "../../e2e/support/world.mjs";
import { startRegistry } from "./registry.mjs";

export { PLAIN, succeeds };

export const VERSION = JSON.parse(fs.readFileSync(join(REPO, "package.json"), "utf8")).version;
export const DIST = join(REPO, "dist");
export const TARBALL = join(DIST, `pi-cwd-${VERSION}.tgz`);
export const SYSTEM = `${process.platform}-${process.arch}`;
/** Where `pi install` puts the package, below the home. */
export const INSTALLED = ".pi/agent/npm/node_modules/pi-cwd";

const PROGRAMS = ["node", "npm", "npx", "sh", "bash", "cat", "tmux", "tar", "gzip"];

/** A scenario with a registry, and with nothing on `PATH` but `PROGRAMS`. */
export function userScenario(name, body, options) {
  const asUser = async (world) => {
    const bin = world.mkdir("programs");
    for (const program of PROGRAMS) fs.symlinkSync(locate(program), join(bin, program));
    world.env.PATH = bin;
    delete world.env.PI_CWD_BIN;
    await startRegistry(world);
    await body(world);
  };
  scenario(name, asUser, options);
}

export function locate(program) {
  const candidates = process.env.PATH.split(delimiter).map((dir) => join(dir, program));
  return candidates.find(fs.existsSync) ?? assert.fail(`${program} is not on PATH`);
}

/** Unpacks the release's package, and returns its folder. */
export async function unpack(world) {
  await succeeds(world.run("tar", ["-xzf", TARBALL, "-C", world.mkdir("unpacked")]));
  return world.path("unpacked/package");
}

export function publish(world, what = TARBALL) {
  return succeeds(world.run("npm", ["publish", what]));
}

/** One of pi's package commands. They do nothing while pi is offline. */
export function managePackages(world, ...args) {
  return succeeds(world.pi(args, { ...PLAIN, env: { PI_OFFLINE: "" } }));
}

export async function assertMoves(world, pi, dir) {
  assert.equal(await pi.command(`/cwd ${dir}`), `info: Moved to ${dir}`);
  assert.equal(dirname(await pi.file()), world.folderOf(dir));
}
