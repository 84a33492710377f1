// A pull request is current, and stays a stranger's.

import assert from "node:assert/strict";
import { no, yes } from "./support/rpc.mjs";
import { scenario } from "./support/world.mjs";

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
    const reload = `pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });`;
    const pi = await world.talking({ cwd: api, after: [world.extension("reload.js", reload)] });
    if (maker === "git") {
      world.git(api, "fetch", "origin", "pull/12/head:theirs");
      world.git(api, "worktree", "add", tree, "theirs");
    }
    await pi.moveTo(maker === "git" ? tree : "-w #12");
    const mark = `fs.writeFileSync(${JSON.stringify(world.path("ran"))}, "");`;
    push("pull/12/head", () => world.extension("a/.pi/extensions/theirs.js", mark));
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
