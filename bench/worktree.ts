/** Making, listing and ending worktrees, beside doing the same by hand. */

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout } from "node:timers/promises";
import { REPO, type World } from "../tests/e2e/support/world.mjs";
import { type Bench, race, row, type Sample, timed } from "./measure.ts";

const TRACKED = 5000;
const INCLUDED = 30_000;
const FILES_PER_FOLDER = 10;
const FILE_BYTES = 2000;
const LISTED = 20;
const SIZE = `${TRACKED.toLocaleString("en")} files and ${INCLUDED.toLocaleString("en")} included ones`;

function fill(world: World, folder: string, files: number): void {
  for (let index = 0; index < files; index++) {
    const name = `${folder}/package-${Math.floor(index / FILES_PER_FOLDER)}/file-${index}.js`;
    world.write(name, `${index}\n`.padEnd(FILE_BYTES, "x"));
  }
}

function peakMegabytes(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

function largeRepository(world: World): void {
  fill(world, "a/src", TRACKED);
  for (const list of [".gitignore", ".worktreeinclude"]) world.write(`a/${list}`, "node_modules/\n");
  world.commit(world.a);
  fill(world, "a/node_modules", INCLUDED);
}

/** For `TRACKED` files that have just been written. git reads such files again until its index is a second newer. */
function settleIndex(world: World, dir: string): void {
  execFileSync("find", [`${dir}/src`, "-type", "f", "-exec", "touch", "-d", "1 minute ago", "{}", "+"]);
  world.git(dir, "status");
}

export const worktree: Bench = async (world) => {
  largeRepository(world);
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
  return row(`\`/cwd -w\` beside \`git worktree add\` and \`cp -a\`, ${SIZE}`, await race(7, byHand, ours));
};

export const done: Bench = async (world) => {
  largeRepository(world);
  const pi = await world.talking({ load: [REPO] });
  let round = 0;
  /** Leaves the session in a new worktree, whose branch is merged. */
  const finishTask = async (): Promise<string> => {
    await pi.moveTo(`-w task-${++round}`);
    const dir = world.path(`a-task-${round}`);
    world.git(dir, "commit", "--allow-empty", "-m", "work");
    world.git(world.a, "merge", `task-${round}`);
    settleIndex(world, dir);
    execFileSync("sync");
    return dir;
  };
  const byHand = async (): Promise<Sample> => {
    const dir = await finishTask();
    await pi.moveTo(world.a);
    return timed(() => world.git(world.a, "worktree", "remove", dir));
  };
  const kept = world.path("a/.git/pi-cwd-kept");
  /** The sorting goes on after the answer. It leaves nothing here, so it has ended when its folder is gone. */
  const ours = (untilSorted: boolean) => async (): Promise<Sample> => {
    const dir = await finishTask();
    pi.answers.push(({ options }: { options: string[] }) => ({ value: options[0] }));
    const answered = await timed(() => pi.moveTo("--done"));
    if (world.exists(dir)) throw new Error(pi.notices());
    const sorted = await timed(async () => {
      while (fs.readdirSync(kept).length > 0) {
        if (/Kept what|not yet sorted/.test(pi.notices())) throw new Error(pi.notices());
        await setTimeout(5);
      }
    });
    return { ms: answered.ms + (untilSorted ? sorted.ms : 0) };
  };
  const [floor, answered, sorted] = (await race(5, byHand, ours(false), ours(true))) as [Sample, Sample, Sample];
  return [
    row(`\`/cwd --done\`, to its answer, beside \`git worktree remove\`, ${SIZE}`, [floor, answered]),
    row("The same, to the end of the sorting", [floor, sorted]),
  ].join("\n");
};

export const worktreeList: Bench = async (world) => {
  fill(world, "a/src", TRACKED);
  world.commit(world.a);
  const dirs = [world.a];
  // Each has a commit of its own, and main then moves on, so that each may have been squashed.
  for (let index = 1; index < LISTED; index++) {
    dirs.push(world.path(`task-${index}`));
    world.git(world.a, "worktree", "add", "--quiet", world.path(`task-${index}`));
  }
  for (const [index, dir] of dirs.entries()) {
    world.write(`${dir}/work-${index}`, "work");
    world.commit(dir);
    settleIndex(world, dir);
  }
  const pi = await world.talking({ load: [REPO] });
  const byHand = (): Promise<Sample> => timed(() => dirs.map((dir) => world.git(dir, "status")));
  const ours = async (): Promise<Sample> => {
    pi.answers.push(() => ({ cancelled: true }));
    const sample = await timed(() => pi.command("/cwd -w"));
    const ahead = pi
      .dialogs()
      .at(-1)
      .options.filter((label: string) => label.includes("1 ahead"));
    if (ahead.length !== LISTED - 1) throw new Error(JSON.stringify(pi.dialogs().at(-1)));
    return sample;
  };
  const size = `${LISTED} worktrees of ${TRACKED.toLocaleString("en")} files`;
  return row(`\`/cwd -w\` beside \`git status\` in each, ${size}`, await race(7, byHand, ours));
};
