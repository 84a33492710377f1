/** Work at one size and at ten times that size, which may cost at most fifteen times as much. */

import assert from "node:assert/strict";
import fs from "node:fs";
import { basename, join } from "node:path";
import { BINARY, REPO, World } from "../tests/e2e/support/world.mjs";
import { type Bench, type Contender, program, race, row, timed } from "./measure.ts";
import { generate, toAndFro } from "./sessions.ts";

const MAX_RATIO = 15;
const SESSION_BYTES = 10_000;

/** The smaller size stands in the column of the floor. Each size has a world of its own. */
function growth(work: string, size: number, prepare: (world: World, size: number) => Promise<Contender>): Bench {
  return async (world) => {
    const other = await World.create();
    try {
      const samples = await race(9, await prepare(world, size / 10), await prepare(other, size));
      const sizes = `the floor is ${size / 10}, and the limit ${MAX_RATIO} × that`;
      return row(`${work.replace("%", size.toLocaleString("en"))} (${sizes})`, samples);
    } finally {
      await other.destroy();
    }
  };
}

/** The history names a deleted directory, so every rename is tried in vain. */
const renames = growth("Bare `/cwd` after % renames back and forth", 300, async (world, size) => {
  const first = await world.talking({ cwd: world.mkdir("a/deleted") });
  await first.moveTo(world.a);
  await first.quit();
  await world.helpersGone();
  for (const dir of [world.path("a/deleted"), world.b]) fs.rmdirSync(dir);
  const next = toAndFro(world);
  for (let count = 0; count < size; count++) {
    const [old, to] = next();
    fs.renameSync(old, to);
    program(world.env, BINARY, "mv", "--from", old, to);
  }
  const pi = await world.rpc({ args: ["-c"], load: [REPO] });
  return () => timed(async () => assert.match(await pi.command("/cwd"), /deleted/));
});

const ids = growth("`mv` of % ids", 500, async (world, size) => {
  const files = generate(world.folderOf(world.a), world.a, size, SESSION_BYTES);
  const all = files.map((file) => basename(file, ".jsonl").replace(/^.*_/, ""));
  const next = toAndFro(world);
  return () => program(world.env, BINARY, "mv", ...all, next()[1]);
});

/** Every entry is a refusal, and so has to be carried over. */
const trust = growth("`mv --from` with % entries of `trust.json` below OLD", 1000, async (world, size) => {
  generate(world.folderOf(world.a), world.a, 1, SESSION_BYTES);
  const next = toAndFro(world);
  return () => {
    const [old, to] = next();
    world.trust(Object.fromEntries(Array.from({ length: size }, (_, index) => [join(old, `p${index}`), false])));
    const sample = program(world.env, BINARY, "mv", "--from", old, to);
    assert.equal(Object.keys(JSON.parse(world.read(".pi/agent/trust.json"))).length, 2 * size);
    return sample;
  };
});

/** At either size, pi could not name a folder after the path. */
const components = growth("Refusing `/cwd` to a path of % components", 1000, async (world, size) => {
  const pi = await world.talking({ load: [REPO] });
  return () => timed(async () => assert.match(await pi.command(`/cwd ${"ab/".repeat(size)}`), /^error: .* too long/));
});

export const GROWTH = [renames, ids, trust, components];
