// Other extensions move the session.

import assert from "node:assert/strict";
import { join } from "node:path";
import { until } from "./support/wait.mjs";
import { coreScenario, REPO, scenario } from "./support/world.mjs";

/** `/ask DATA` emits a request. Outcomes and moves are kept in a file, since the extension is loaded anew. */
function asker(world, more = "") {
  const extension = world.extension(
    "asker.js",
    `const log = (value) => fs.appendFileSync(process.env.HOME + "/log", JSON.stringify(value) + "\\n");
    const ask = (data) => pi.events.emit("pi-cwd:move", { ...data, done: log });
    pi.registerCommand("ask", { handler: (text) => ask(JSON.parse(text)) });
    pi.events.on("pi-cwd:moved", (moved) => log({ ...moved, loadedIn: process.cwd() }));
    ${more}`,
  );
  const read = () => (world.exists("log") ? world.read("log").trim().split("\n").map(JSON.parse) : []);
  return {
    extension,
    logged: (count) =>
      until(
        () => read().length >= count && read(),
        () => JSON.stringify(read()),
      ),
  };
}

coreScenario("a request during a run waits for it to settle, and learns its outcome", async (world) => {
  const { extension, logged } = asker(world);
  const pi = await world.rpc({ before: [extension] });
  const run = Promise.withResolvers();
  world.model.script.push({ text: "working", until: run.promise });
  await pi.startRun("work");
  await pi.command('/ask {"path": "../b"}');
  await pi.command('/ask {"path": "../c"}');
  assert.match((await logged(1))[0].error.message, /already under way/);
  assert.equal((await pi.probe()).cwd, world.a);
  run.resolve();
  assert.deepEqual((await logged(3)).slice(1), [
    { from: world.a, to: world.b, by: "extension", loadedIn: world.b },
    { status: "moved", file: await world.onlyFile() },
  ]);
  await pi.moveTo(world.a);
  assert.equal((await logged(4))[3].by, "user");
});

scenario("every request has an outcome: bad, needless, refused, or cut short by /new", async (world) => {
  const { extension, logged } = asker(world);
  const pi = await world.talking({ after: [extension] });
  world.write("a/file", "");
  for (const [index, data] of ["{}", '{"path": "."}', '{"path": "file"}'].entries()) {
    await pi.command(`/ask ${data}`);
    await logged(index + 1);
  }
  world.model.script.push({ text: "working", until: new Promise(() => {}) });
  await pi.startRun("work");
  await pi.command('/ask {"path": "../b"}');
  await pi.send("new_session");
  const outcomes = (await logged(4)).map(({ status, error }) => error?.code ?? status);
  assert.deepEqual(outcomes, ["INVALID_INPUT", "unchanged", "NOT_A_DIRECTORY", "REFUSED"]);
});

scenario("a request at the start of a session waits until pi has started", async (world) => {
  const { extension, logged } = asker(
    world,
    `pi.on("session_start", ({ reason }) => reason === "startup" && ask({ path: "../b" }));`,
  );
  const pi = await world.rpc({ before: [extension] });
  assert.equal((await logged(2))[1].status, "moved");
  assert.equal(await pi.bash("pwd"), world.b);
});

scenario("the example takes the session to a scratch directory", async (world) => {
  const pi = await world.talking({ after: [join(REPO, "examples/scratch.ts")], env: { TMPDIR: world.b } });
  await pi.command("/scratch");
  assert.ok(pi.records.some(({ statusText }) => statusText === "Scratch space is ready"));
  assert.ok((await pi.bash("pwd")).startsWith(join(world.b, "scratch-")));
});
