/** The search for sessions that were left behind, beside `ls --all` on the same store. */

import { execFileSync } from "node:child_process";
import { BINARY, type World } from "../tests/e2e/support/world.mjs";
import { program, race, row } from "./measure.ts";
import { generate } from "./sessions.ts";

const DIRECTORIES = 3000;
const SESSIONS_EACH = 10;
const SESSION_BYTES = 100_000;

/** The worst case: every directory is gone, and nothing is on record, so each has to be guessed from its sessions. */
export const adopt = async (world: World): Promise<string> => {
  for (let index = 0; index < DIRECTORIES; index++) {
    const old = world.path(`code/p${index}`);
    generate(world.folderOf(old), old, SESSIONS_EACH, SESSION_BYTES);
    world.mkdir(`projects/p${index}/file`);
  }
  const search = ["adopt", world.path("projects"), "--dry-run", "--json"];
  const { pairs } = JSON.parse(execFileSync(BINARY, search, { env: world.env, encoding: "utf8" }));
  const sessions = DIRECTORIES * SESSIONS_EACH;
  if (pairs[0]?.sessions !== sessions) throw new Error(`the search found ${JSON.stringify(pairs)}`);

  const samples = await race(
    5,
    () => program(world.env, BINARY, "ls", "--all"),
    () => program(world.env, BINARY, ...search),
  );
  const size = `${sessions.toLocaleString("en")} sessions in ${DIRECTORIES.toLocaleString("en")} directories`;
  return row(`\`adopt\`'s search beside \`ls --all\`, ${size}`, samples);
};
