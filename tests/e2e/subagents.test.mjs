// A subagent's session is open in a pi of its own, inside the sidecar of a session that moves.

import assert from "node:assert/strict";
import fs from "node:fs";
import { basename, join } from "node:path";
import { bodyOf, headerOf, scenario } from "./support/world.mjs";

const childOf = (parent) => join(parent.replace(/\.jsonl$/, ""), "run-1/deep/session.jsonl");

const MOVES = {
  mv: [(world, file) => world.cli("mv", file, "b"), "a"],
  "mv --from": [(world) => world.cli("mv", "--from", "a", "b"), "b"],
  "/cwd": [null, "a"],
};

for (const [name, [command, childsDir]] of Object.entries(MOVES)) {
  scenario(`${name} leaves the sidecar of an open subagent, and doctor brings it later`, async (world) => {
    const parent = await world.talking();
    const oldFile = await parent.file();
    const newFile = join(world.folderOf(world.b), basename(oldFile));
    const header = { ...headerOf(oldFile), id: "child", parentSession: oldFile };
    const child = await world.talking({
      args: ["--session", world.write(childOf(oldFile), `${JSON.stringify(header)}\n`)],
    });

    let said;
    if (command) {
      await parent.quit();
      const { code, stderr } = await command(world, oldFile);
      assert.equal(code, 0, stderr);
      said = stderr;
    } else {
      said = await parent.moveTo("../b");
    }
    assert.match(
      said,
      /stays: a session in it is open in pi .*\nhint: once that pi has quit, `\S*pi-cwd doctor --fix`/,
    );
    await child.say("the next turn");
    assert.deepEqual(world.sessionFiles(), [childOf(oldFile), newFile]);
    assert.deepEqual(headerOf(childOf(oldFile)), header);
    assert.match((await world.cli("doctor", "--fix")).stdout, /problem: .* stayed behind .* so quit that first/);

    await child.quit();
    const body = bodyOf(childOf(oldFile));
    assert.match(body, /the next turn/);
    assert.match((await world.cli("doctor", "--fix")).stdout, /^fixed: .* stayed behind/);
    assert.deepEqual(headerOf(childOf(newFile)), { ...header, cwd: world.path(childsDir), parentSession: newFile });
    assert.equal(bodyOf(childOf(newFile)), body);
    assert.deepEqual(fs.readdirSync(world.folderOf(world.a)), []);
  });
}
