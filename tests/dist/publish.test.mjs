// The step of the release workflow that publishes, against the tests' registry. That one asks for no login.

import assert from "node:assert/strict";
import fs from "node:fs";
import { basename, join } from "node:path";
import { REPO } from "../e2e/support/world.mjs";
import { locate, succeeds, TARBALL, unpack, userScenario, VERSION } from "./support/user.mjs";

const workflow = fs.readFileSync(join(REPO, ".github/workflows/release.yml"), "utf8");
const [, script] = workflow.match(/name: Publish to npm\n.*?run: \|\n(.*?)\n +- name:/s);

userScenario("publishing can be repeated with the same file, and fails with another", async (world) => {
  fs.symlinkSync(locate("sha1sum"), world.path("programs/sha1sum"));
  world.write(join("dist", basename(TARBALL)), fs.readFileSync(TARBALL));
  const step = () => world.run("bash", ["-e", "-c", script], { env: { ...world.env, GITHUB_REF_NAME: `v${VERSION}` } });

  assert.equal(await succeeds(step()), `+ pi-cwd@${VERSION}\n`);
  assert.equal(await succeeds(step()), "");

  const other = await unpack(world);
  world.write(join(other, "README.md"), "another");
  await succeeds(world.run("npm", ["pack", "--pack-destination", world.path("dist")], { cwd: other }));
  const { code, stderr } = await step();
  assert.notEqual(code, 0);
  assert.match(stderr, /already present|previously published/);
});
