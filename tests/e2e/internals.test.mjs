// What relies on more than pi's API. These fail if pi changes that.

import assert from "node:assert/strict";
import { dirname } from "node:path";
import { allow, shellIn } from "./support/direnv.mjs";
import { yes } from "./support/rpc.mjs";
import { until } from "./support/wait.mjs";
import { coreScenario, REPO, scenario } from "./support/world.mjs";

coreScenario("an extension that loads before ours finds the state that it saved at shutdown", async (world) => {
  const saving = world.extension(
    "saving.js",
    `pi.on("session_shutdown", () => pi.appendEntry("state", { count: 7 }));
    pi.on("session_start", (_event, ctx) => {
      const saved = ctx.sessionManager.getBranch().findLast((entry) => entry.customType === "state");
      fs.writeFileSync("${world.path("found")}", String(saved?.data.count));
    });`,
  );
  for (const start of [world.talking, world.rpc]) {
    const pi = await start.call(world, { before: [saving] });
    await pi.moveTo(world.b);
    assert.equal(world.read("found"), "7");
  }
});

coreScenario("after a move, /new goes where pi would put it in the target", async (world) => {
  world.write("a/.pi/settings.json", { sessionDir: world.path("a/store") });
  world.write("c/.pi/settings.json", { sessionDir: "kept" });
  const pi = await world.talking();
  pi.answers.push(yes);
  for (const [dir, folder] of [
    [world.b, world.folderOf(world.b)],
    [world.path("c"), world.path("c/kept")],
  ]) {
    await pi.moveTo(dir);
    await pi.send("new_session");
    await pi.say("a new conversation");
    assert.equal(dirname(await pi.file()), folder);
  }
});

scenario("a pi whose opening of sessions cannot be watched still works, and the move is refused", async (world) => {
  const freezing = world.write(
    "freezing.ts",
    `import { SessionManager } from "@earendil-works/pi-coding-agent";
    export default () => void Object.defineProperty(SessionManager, "open", { writable: false });`,
  );
  const pi = await world.talking({ load: [freezing, REPO] });
  assert.match(await pi.command("/cwd ../b"), /^error: this pi opens sessions in a way that pi-cwd does not know/);
  assert.equal(dirname(await world.onlyFile()), world.folderOf(world.a));
});

coreScenario("nothing is patched until a move changes a variable, nor under `environment: false`", async (world) => {
  const looking = world.write(
    "looking.ts",
    `import { ModelRuntime } from "@earendil-works/pi-coding-agent";
    const parts = () => [Object.getOwnPropertyDescriptor(process, "env").get, ModelRuntime.prototype.getAuth, globalThis.Bun?.spawn];
    globalThis.atFirst ??= parts();
    export default (pi) => pi.registerCommand("patched", {
      handler: (_, ctx) => ctx.ui.notify(String(parts().some((part, index) => part !== atFirst[index])), "info") });`,
  );
  await allow(world, "a", "export OF=a");
  const pi = await world.talking({ env: await shellIn(world, world.a), before: [looking] });
  for (const [dir, environment, isPatched] of [
    ["a/src", true, false],
    ["b", false, false],
    ["c", true, true],
  ]) {
    world.settings({ environment });
    await pi.moveTo(world.mkdir(dir));
    assert.equal(await pi.command("/patched"), `info: ${isPatched}`, dir);
  }
});

scenario("if the model's calls cannot be wrapped, only a move that needs that is refused", async (world) => {
  const freezing = world.write(
    "freezing.ts",
    `import { ModelRuntime } from "@earendil-works/pi-coding-agent";
    export default () => void Object.freeze(ModelRuntime.prototype);`,
  );
  await allow(world, "a", "export OF=a");
  const inB = await world.talking({ cwd: world.b });
  const sessionPath = await inB.file();
  await inB.quit();
  const pi = await world.talking({ env: await shellIn(world, world.a), before: [freezing] });
  await pi.moveTo(world.mkdir("a/src"));
  assert.match(await pi.command(`/cwd ${world.b}`), /^error: .*not moved: the model and the commands need different/);
  assert.equal(await pi.bash("pwd; echo $OF"), `${world.a}/src\na`);

  await pi.send("switch_session", { sessionPath });
  await until(() => pi.notices().includes("the variables were not changed"));
  assert.equal(await pi.bash("echo $OF"), "a");
});
