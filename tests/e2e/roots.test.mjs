// The calling session's root, and the module that other extensions use.

import assert from "node:assert/strict";
import fs from "node:fs";
import { basename, join } from "node:path";
import { no, yes } from "./support/rpc.mjs";
import { BINARY, piPackage, REPO, scenario } from "./support/world.mjs";

/** An extension that has pi-cwd as a dependency. Its `/try ACTION PATH` prints the result or the error's code. */
function client(world, policy) {
  world.mkdir("client/node_modules");
  fs.symlinkSync(REPO, world.path("client/node_modules/pi-cwd"));
  return world.write(
    "client/index.ts",
    `import { files, root } from "pi-cwd/roots";
    const access = { root, ...files("client", ${JSON.stringify(policy)}) };
    export default (pi) => pi.registerCommand("try", { handler: async (text, ctx) => {
      const [action, ...args] = text.split(" ");
      const result = JSON.stringify((await access[action](ctx, ...args).catch((error) => error.code)) ?? "done");
      if (ctx.hasUI) ctx.ui.notify(result, "info"); else console.log(result);
    } });`,
  );
}

scenario("two sessions in one process never see each other's root, before or after a move", async (world) => {
  const everything = { root: "workspace", scope: ["*.md"] };
  for (const dir of ["a", "b", "c", "visible"]) world.write(`${dir}/name.md`, dir);
  const look = [
    [0, "/try read name.md"],
    [1, "/try read name.md"],
    [0, "/try read ../b/name.md"],
    [0, "/try root"],
  ];
  const steps = [[0, "hello"], [1, "hello"], ...look, [0, "/cwd ../c"], ...look, [0, "/try read other.txt"]];
  const job = {
    piPackage: piPackage(),
    extensions: [REPO, client(world, { read: everything })],
    projects: [world.a, world.b],
    steps,
  };
  const stranger = world.write("stranger.jsonl", { type: "session", id: "stranger", cwd: world.path("visible") });

  const program = join(import.meta.dirname, "support/two-sessions.mjs");
  const { stdout, stderr } = await world.run(process.execPath, [program, JSON.stringify(job)], {
    cwd: world.path("visible"),
    env: { ...world.env, PI_SESSION_FILE: stranger },
  });
  const seen = ["a", "b", "OUTSIDE_ROOT", world.a, "c", "b", "OUTSIDE_ROOT", world.path("c"), "CONSENT_REQUIRED"];
  assert.equal(stderr, `Moved to ${world.path("c")}\n`);
  assert.deepEqual(stdout.trim().split("\n"), [
    ...seen.map((text) => `"${text}"`),
    `process: ${world.path("visible")}`,
  ]);
});

scenario("the module asks for consent, and a selected directory does not follow the session", async (world) => {
  world.write("a/secret.txt", "secret");
  world.mkdir("a/picked");
  const policy = { read: { root: "workspace", scope: ["*.md"] }, write: { root: "userSelected", scope: ["*"] } };
  const pi = await world.talking({ after: [client(world, policy)] });
  pi.answers.push(no, yes, () => ({ value: "picked" }));
  assert.equal(await pi.command("/try read secret.txt"), 'info: "CONSENT_REQUIRED"');
  assert.equal(await pi.command("/try read secret.txt"), 'info: "secret"');
  assert.equal(await pi.command("/try read .env"), 'info: "DENY_LISTED"');
  assert.equal(await pi.command("/try remove secret.txt"), 'info: "PERMISSION_DENIED"');
  await pi.command("/try write -one 1");
  await pi.moveTo(world.b);
  await pi.command("/try write two 2");
  assert.deepEqual(fs.readdirSync(world.path("a/picked")), ["-one", "two"]);
  assert.equal(await pi.command("/try list"), "info: []");
  assert.equal(pi.dialogs().length, 3);
});

scenario("the example extension", async (world) => {
  const pi = await world.talking({ after: [join(REPO, "examples/notes.ts")] });
  await pi.command("/note one");
  await pi.moveTo(world.b);
  await pi.command("/note two");
  assert.equal(await pi.command("/note three"), `info: Noted in ${world.b}`);
  assert.deepEqual([world.read("a/NOTES.md"), world.read("b/NOTES.md")], ["- one\n", "- two\n- three\n"]);
});

scenario("`pi-cwd root` follows the session, and its live directory outranks its header", async (world) => {
  const pi = await world.rpc();
  world.model.script.push({ tools: [["bash", { command: `cd / && '${BINARY}' root` }]] });
  await pi.say("where");
  assert.equal(world.model.requests.at(-1).messages.at(-1).content.trim(), world.a);

  const { sessionFile, sessionId } = await pi.state();
  const root = async () =>
    (
      await world.run(BINARY, ["root"], {
        env: { ...world.env, PI_SESSION_FILE: sessionFile, PI_SESSION_ID: sessionId },
      })
    ).stdout.trim();
  await pi.moveTo(world.b);
  assert.equal(await root(), world.b);
  await pi.quit();

  fs.renameSync(await world.onlyFile(), join(world.mkdir(world.folderOf(world.path("c"))), basename(sessionFile)));
  const elsewhere = await world.rpc({ cwd: world.mkdir("c"), args: ["-c"] });
  assert.equal(await root(), world.path("c"));
  await elsewhere.quit();
  assert.equal(await root(), world.b);
});
