/** What a move costs the helper after many others, beside what it costs in a new store. */

import fs from "node:fs";
import { basename, join } from "node:path";
import { until } from "../tests/e2e/support/wait.mjs";
import { BINARY, REPO, World } from "../tests/e2e/support/world.mjs";
import { type Bench, type Contender, program, race, row } from "./measure.ts";
import { generate, MB, toAndFro } from "./sessions.ts";

const EARLIER_MOVES = 1000;
/** Linux counts a process's time in steps of 10 ms, so each sample is the mean of several moves. */
const MOVES_IN_A_SAMPLE = 20;

function cpuMilliseconds(pid: number): number {
  const [user, system] = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15);
  return 10 * (Number(user) + Number(system));
}

/** The session has been through `count` directories, and has the entry that each move inside pi leaves. */
async function after(world: World, count: number): Promise<Contender> {
  let [file = ""] = generate(world.folderOf(world.a), world.a, 1, 0.1 * MB);
  let [from, parentId] = [world.a, JSON.parse(world.read(file).trimEnd().split("\n").at(-1) ?? "").id];
  for (let index = 1; index <= count; index++) {
    const to = index < count ? world.mkdir(`code/project-${index}`) : world.a;
    program(world.env, BINARY, "mv", file, to);
    file = join(world.folderOf(to), basename(file));
    const entry = { type: "custom", id: `m${index}`, parentId, customType: "pi-cwd", data: { version: 1, from, to } };
    fs.appendFileSync(file, `${JSON.stringify(entry)}\n`);
    [from, parentId] = [to, entry.id];
  }
  const pi = await world.rpc({ args: ["--session", file], load: [REPO] });
  const [helper, next, journal] = [await pi.helper(), toAndFro(world), world.mkdir(".pi/agent/pi-cwd/journal")];
  return async () => {
    const before = cpuMilliseconds(helper);
    for (let moves = 0; moves < MOVES_IN_A_SAMPLE; moves++) {
      await pi.moveTo(next()[1]);
      await until(() => fs.readdirSync(journal).length === 0);
    }
    return { ms: (cpuMilliseconds(helper) - before) / MOVES_IN_A_SAMPLE };
  };
}

export const history: Bench = async (world) => {
  const other = await World.create();
  try {
    const samples = await race(3, await after(world, 0), await after(other, EARLIER_MOVES));
    return row(`The helper's CPU time for \`/cwd\`, after ${EARLIER_MOVES.toLocaleString("en")} moves`, samples);
  } finally {
    await other.destroy();
  }
};
