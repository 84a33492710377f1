/** Finding a directory by its name in a large repository. The first press, which asks git, is not counted. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { BINARY, type World } from "../tests/e2e/support/world.mjs";
import { tab } from "./in-pi.ts";
import { type Bench, program, race, row } from "./measure.ts";

const WORK = "100,000 files in 10,000 directories";
/** Every directory that holds files has this in its name, which is the worst case. */
const TYPED = "module";

/** Makes `a` that repository, and returns its index. The files are in the index only, since Tab looks at none. */
async function repository(world: World): Promise<string> {
  world.commit(world.a);
  const blob = world.git(world.a, "hash-object", "-w", world.write("empty", "")).trim();
  let input = "";
  for (let index = 0; index < 10_000; index++) {
    const dir = `packages/package-${index % 100}/src/${TYPED}-${index}`;
    world.mkdir(`a/${dir}`);
    for (let file = 0; file < 10; file++) input += `100644 ${blob}\t${dir}/file-${file}.ts\n`;
  }
  execFileSync("git", ["update-index", "--index-info"], { cwd: world.a, env: world.env, input });
  assert.match(
    (await world.cli("complete", "--cwd", world.a, TYPED)).stdout,
    /^packages\/package-0\/src\/module-0\/$/m,
  );
  return world.path("a/.git/index");
}

export const tabInRepository: Bench = async (world) => {
  const index = await repository(world);
  return tab(world, `Tab, ${WORK}`, TYPED, () => fs.readFileSync(index));
};

export const completeInRepository: Bench = async (world) => {
  const index = await repository(world);
  const ours = () => program(world.env, BINARY, "complete", "--cwd", world.a, TYPED);
  const git = () => program(world.env, "git", "-C", world.a, "ls-files");
  const samples = await race(31, () => program(world.env, "cat", index), ours, git);
  return row(`\`complete\`, ${WORK}`, samples, "`git ls-files`");
};
