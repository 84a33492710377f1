// A pull request is current, and stays a stranger's.

import assert from "node:assert/strict";
import fs from "node:fs";
import { MCP_ADAPTER } from "./support/extensions.mjs";
import { no, yes } from "./support/rpc.mjs";
import { until } from "./support/wait.mjs";
import { coreScenario, scenario } from "./support/world.mjs";

const RELOAD = `pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });`;
const leavingMark = (world) => `fs.writeFileSync(${JSON.stringify(world.path("ran"))}, "");`;

/** `api` is a clone of `a`, in a trusted folder, and pull request 12 has nothing for pi to load. */
function reviewing(world) {
  world.commit(world.a);
  world.git(world.home, "clone", "a", "api");
  world.trust({ [world.home]: true });
  /** Has the pull request be `start` and one more commit, and returns the start of its id. */
  const push = (start, change) => {
    world.git(world.a, "switch", "--detach", start);
    change();
    world.git(world.a, "add", "-A");
    world.git(world.a, "commit", "-m", "theirs");
    world.git(world.a, "update-ref", "refs/pull/12/head", "HEAD");
    return world.git(world.a, "rev-parse", "HEAD").slice(0, 10);
  };
  const first = push("main", () => world.write("a/version", "1"));
  return { api: world.path("api"), tree: world.path("api-pr-12"), push, first };
}

scenario("a second -w #12 follows a forced push, and the user and the model learn both commits", async (world) => {
  const { api, tree, push, first } = reviewing(world);
  const pi = await world.talking({ cwd: api });
  const toldModel = async () => {
    await pi.say("review it");
    return JSON.stringify(world.model.requests.at(-1).messages);
  };
  await pi.moveTo("-w #12");
  const second = push("main", () => world.write("a/version", "2"));
  assert.match(await pi.command("/cwd -w #12"), new RegExp(`from ${first} to ${second}`));
  assert.match(await toldModel(), new RegExp(`from ${first} to ${second}`));

  await pi.moveTo(api);
  const third = push("main", () => world.write("a/version", "3"));
  const other = await world.talking({ cwd: tree });
  assert.match(await pi.moveTo("-w #12"), /It was not updated, because pi \(process \d+.*works there/);
  assert.equal(await pi.bash("cat version"), "2");
  await other.quit();
  await pi.moveTo(api);
  assert.match(await pi.moveTo("-w #12"), new RegExp(`from ${second} to ${third}`));
  assert.match(await toldModel(), new RegExp(`from ${second} to ${third}`));
  assert.deepEqual([await pi.bash("cat version"), pi.dialogs()], ["3", []]);
});

scenario("a pull request that the user has trusted is updated only after a yes", async (world) => {
  const { api, tree, push } = reviewing(world);
  await world.pi(["-p", "/cwd -w #12"], { cwd: api });
  world.trust({ [tree]: true });
  push("main", () => world.write("a/version", "2"));
  const { stderr } = await world.pi(["-p", "/cwd -w #12"], { cwd: api });
  assert.match(stderr, /You have trusted pull request #12 .* nobody can be asked[\s\S]*--worktree pr-12/);

  const pi = await world.talking({ cwd: api });
  pi.answers.push(no, yes);
  assert.match(await pi.command("/cwd -w #12"), /^info: Stayed/);
  assert.equal(world.read(`${tree}/version`), "1");
  await pi.moveTo("-w #12");
  assert.deepEqual([await pi.bash("cat version"), pi.dialogs().length], ["2", 2]);
});

for (const helper of ["the same", "a new"]) {
  scenario(
    `the trust that pi remembers for a path is not given to a new worktree there unasked, by ${helper} helper`,
    async (world) => {
      const { api, tree, push } = reviewing(world);
      const extension = (name) => () =>
        world.extension(`a/.pi/extensions/${name}.js`, `fs.writeFileSync(${JSON.stringify(world.path(name))}, "");`);
      push("main", extension("seen"));
      await world.pi(["-p", "/cwd -w #12"], { cwd: api });
      world.trust({ [tree]: true });
      const pi = await world.talking({ cwd: api });
      await pi.moveTo(tree);
      await pi.moveTo(api);
      world.git(api, "worktree", "remove", tree);
      push("main", extension("unseen"));
      if (helper === "a new") {
        const old = await pi.helper();
        process.kill(old, "SIGKILL");
        await pi.helper(old);
      }
      pi.answers.push(no);
      assert.match(await pi.command("/cwd -w #12"), /Stayed/);
      assert.match(JSON.stringify(pi.dialogs()), /has trusted that directory earlier in this run/);
      assert.deepEqual([world.exists("seen"), world.exists("unseen")], [true, false]);
    },
  );
}

for (const maker of ["pi-cwd", "git"]) {
  scenario(`an extension that a pull request gains runs nowhere, if ${maker} made its worktree`, async (world) => {
    const { api, tree, push } = reviewing(world);
    const pi = await world.talking({ cwd: api, after: [world.extension("reload.js", RELOAD)] });
    if (maker === "git") {
      world.git(api, "fetch", "origin", "pull/12/head:theirs");
      world.git(api, "worktree", "add", tree, "theirs");
    }
    await pi.moveTo(maker === "git" ? tree : "-w #12");
    push("pull/12/head", () => world.extension("a/.pi/extensions/theirs.js", leavingMark(world)));
    world.git(tree, "pull", "--ff-only", "origin", "pull/12/head");
    await pi.command("/again");
    await pi.quit();
    await world.pi(["-p", "without pi-cwd"], { cwd: tree, load: [] });
    assert.ok(!world.exists("ran"));

    world.trust({ [world.home]: true });
    await world.pi(["-p", "without the refusal"], { cwd: tree, load: [] });
    assert.ok(world.exists("ran"));
  });
}

for (const place of ["a worktree", "the main checkout"]) {
  coreScenario(`a pi that was started in ${place} runs no extension that a pull brings, at a reload`, async (world) => {
    const { api, tree, push } = reviewing(world);
    const cwd = place === "a worktree" ? tree : api;
    world.git(api, "fetch", "origin", "pull/12/head:theirs");
    world.git(api, ...(cwd === tree ? ["worktree", "add", tree] : ["switch"]), "theirs");
    const pi = await world.talking({ cwd, after: [world.extension("reload.js", RELOAD)] });
    push("pull/12/head", () => world.extension("a/.pi/extensions/theirs.js", leavingMark(world)));
    world.git(cwd, "pull", "--ff-only", "origin", "pull/12/head");
    await pi.command("/again");
    assert.match(pi.notices(), /pull request #12, a stranger's code, so it is untrusted/);
    await pi.command("/again");
    await pi.send("new_session");
    assert.ok(!world.exists("ran"));
  });
}

scenario(
  "the user's own project keeps its extensions through a reload, and a visit to a pull request",
  async (world) => {
    const { api } = reviewing(world);
    const cwd = world.path("mine");
    world.git(api, "fetch", "origin", "pull/12/head:pr-12");
    world.git(api, "worktree", "add", cwd);
    const pi = await world.talking({ cwd, after: [world.extension("reload.js", RELOAD)] });
    world.extension("mine/.pi/extensions/own.js", leavingMark(world));
    await pi.command("/again");
    assert.ok(world.exists("ran"));
    await pi.quit();
    for (const branch of ["pr-12", "mine"]) {
      fs.rmSync(world.path("ran"), { force: true });
      world.git(cwd, "switch", branch);
      await world.pi(["-p", "hello"], { cwd });
      assert.equal(world.exists("ran"), branch === "mine");
    }
    assert.deepEqual(JSON.parse(world.read(".pi/agent/trust.json")), { [world.home]: true });
  },
);

for (const [trouble, script, reason] of [
  ["fails", "echo broken >&2; exit 1", /git cannot tell whether .* holds a pull request.*broken/],
  ["hangs", 'while [ ! -e "$HOME/go" ]; do sleep 0.1; done', /git was too slow/],
]) {
  scenario(`when git ${trouble}, pi starts without the project's code, and says why`, async (world) => {
    const { api } = reviewing(world);
    world.extension("api/.pi/extensions/own.js", leavingMark(world));
    fs.chmodSync(world.write("bin/git", `#!/bin/sh\n${script}\n`), 0o755);
    const pi = await world.rpc({ cwd: api, env: { PATH: `${world.path("bin")}:${process.env.PATH}` } });
    await until(() => reason.test(pi.notices()));
    world.write("go", "");
    assert.deepEqual(
      [world.exists("ran"), JSON.parse(world.read(".pi/agent/trust.json"))],
      [false, { [world.home]: true }],
    );
  });
}

scenario("pi-mcp-adapter starts a pull request's server only after a yes, also after an update", async (world) => {
  const { api, tree, push } = reviewing(world);
  const server = (name) => () => {
    const own = { command: "touch", args: [world.path(name)], lifecycle: "eager" };
    world.write("a/.mcp.json", { mcpServers: { own } });
  };
  push("main", server("first"));
  const { stderr } = await world.pi(["-e", MCP_ADAPTER, "-p", "/cwd -w #12"], { cwd: api });
  assert.match(
    stderr,
    /pi-mcp-adapter would run the commands in .*\.mcp\.json, from pull request #12.* nobody can be asked/,
  );

  const pi = await world.talking({ cwd: api, after: [MCP_ADAPTER] });
  pi.answers.push(no, yes, no, yes);
  assert.match(await pi.command("/cwd -w #12"), /Stayed/);
  assert.ok(!world.exists("first"));
  await pi.moveTo("-w #12");
  await until(() => world.exists("first"));

  push("main", server("second"));
  await pi.command("/cwd -w #12");
  assert.match(world.read(`${tree}/.mcp.json`), /first/);
  await pi.moveTo(api);
  await pi.moveTo("-w #12");
  await until(() => world.exists("second"));
  assert.equal(pi.dialogs().length, 4);
});
