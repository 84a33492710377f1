// One directory under several names, which Node keeps apart. scripts/test-windows.sh makes them:
// Q:\ and C:\junction both lead to P:\, and P:\root\out leads to P:\outside.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { yes } from "../e2e/support/rpc.mjs";
import { until } from "../e2e/support/wait.mjs";
import { assertStoredIn, closedSession, scenario, succeeds } from "./support/world.mjs";

const options = { skip: !process.env.PI_CWD_TEST_ALIASES && "the aliases have not been made" };

function dirBelow(alias) {
  const dir = fs.mkdtempSync(join(alias, "project-"));
  assert.match(fs.realpathSync.native(dir), /^P:/);
  return dir;
}

for (const alias of ["Q:\\", "C:\\junction"]) {
  scenario(
    `a session that moves below ${alias} keeps that name, and pi -c finds it`,
    async (world) => {
      const [first, second] = [dirBelow(alias), dirBelow(alias)];
      await succeeds(world.cli("mv", await closedSession(world), first));
      const file = await assertStoredIn(world, first);
      await world.cli("doctor", "--fix");
      assert.equal(await assertStoredIn(world, first), file);
      assert.match(await succeeds(world.cli("ls", fs.realpathSync.native(first))), /first question/);

      const pi = await world.rpc({ cwd: first, args: ["-c"] });
      assert.equal(await pi.file(), file);
      await pi.moveTo(second);
      await assertStoredIn(world, second);
      assert.equal((await pi.probe()).processDir, second);
      await pi.quit();

      await world.helpersGone();
      fs.renameSync(second, `${second}-renamed`);
      await succeeds(world.cli("mv", "--from", second, `${second}-renamed`));
      await assertStoredIn(world, `${second}-renamed`);
    },
    options,
  );

  scenario(
    `a root below ${alias} still keeps a link from leading outside`,
    async (world) => {
      fs.writeFileSync("P:\\root\\inside.txt", "INSIDE");
      fs.writeFileSync("P:\\outside\\other.txt", "OUTSIDE");
      const file = await closedSession(world);
      await succeeds(world.cli("mv", file, join(alias, "root")));
      const session = await world.onlyFile();
      const policy = world.write("policy.json", { read: { root: "workspace", scope: ["**"] } });
      const read = (path) => world.cli("fs", "read", path, "--json", "--session", session, "--policy", policy);
      assert.match(await succeeds(read(join(alias, "root", "inside.txt"))), /INSIDE/);
      const { stdout, stderr } = await read("out\\other.txt");
      assert.match(stdout + stderr, /OUTSIDE_ROOT/);
    },
    options,
  );
}

scenario(
  "the agent's move to another drive keeps the drive's letter",
  async (world) => {
    world.settings({ agentTool: true });
    const [pi, target] = [await world.talking(), dirBelow("Q:\\")];
    pi.answers.push(yes);
    world.model.script.push({ tools: [["change_directory", { path: target }]] });
    await pi.say("go there");
    await until(
      () => pi.notices().includes("Moved to"),
      () => pi.notices(),
    );
    assert.equal(pi.dialogs().length, 1);
    await assertStoredIn(world, target);
  },
  options,
);
