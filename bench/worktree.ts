/** `/cwd -w` with a large `.worktreeinclude`, beside doing the same by hand. */

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { REPO, type World } from "../tests/e2e/support/world.mjs";
import { type Bench, race, row, type Sample, timed } from "./measure.ts";

const TRACKED = 5000;
const INCLUDED = 30_000;
const FILES_PER_FOLDER = 10;
const FILE_BYTES = 2000;

function fill(world: World, folder: string, files: number): void {
  for (let index = 0; index < files; index++) {
    const name = `${folder}/package-${Math.floor(index / FILES_PER_FOLDER)}/file-${index}.js`;
    world.write(name, `${index}\n`.padEnd(FILE_BYTES, "x"));
  }
}

function peakMegabytes(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

export const worktree: Bench = async (world) => {
  fill(world, "a/src", TRACKED);
  for (const list of [".gitignore", ".worktreeinclude"]) world.write(`a/${list}`, "node_modules/\n");
  world.commit(world.a);
  fill(world, "a/node_modules", INCLUDED);
  const pi = await world.talking({ load: [REPO] });

  // Nothing is deleted between rounds: on ext4, that slows down whoever makes files next.
  let round = 0;
  const byHand = (): Promise<Sample> =>
    timed(() => {
      const dir = world.path(`by-hand-${++round}`);
      world.git(world.a, "worktree", "add", "--quiet", dir);
      execFileSync("cp", ["-a", world.path("a/node_modules"), dir]);
    });
  const ours = async (): Promise<Sample> => {
    let said = "";
    const sample = await timed(async () => {
      said = await pi.moveTo(`-w ours-${round}`);
    });
    if (!said.includes(`Copied ${INCLUDED} files`)) throw new Error(said);
    await pi.moveTo(world.a);
    return { ...sample, megabytes: peakMegabytes(await pi.helper()) };
  };
  const size = `${TRACKED.toLocaleString("en")} files and ${INCLUDED.toLocaleString("en")} included ones`;
  return row(`\`/cwd -w\` beside \`git worktree add\` and \`cp -a\`, ${size}`, await race(7, byHand, ours));
};
