// Nothing of the new project reaches the model's credentials.

import assert from "node:assert/strict";
import fs from "node:fs";
import { allow, shellIn } from "./support/direnv.mjs";
import { modelsJson, withKey } from "./support/model.mjs";
import { coreScenario, scenario } from "./support/world.mjs";

const MODELS = ".pi/agent/models.json";

async function withTeamTokens(world) {
  for (const dir of ["a", "b"]) await allow(world, dir, `export TEAM_TOKEN=key-of-${dir} OF=${dir}`);
  return await shellIn(world, world.a);
}

/** The key that the next request has. */
async function nextKey(world, pi) {
  await pi.say("next question");
  return world.model.keys.at(-1);
}

for (const apiKey of ["!./key.sh", "!echo $TEAM_TOKEN", "!printenv TEAM_TOKEN"]) {
  scenario(`the key ${apiKey} is guarded in a models.json with a comment and a trailing comma`, async (world) => {
    for (const dir of ["a", "b"]) fs.chmodSync(world.write(`${dir}/key.sh`, `#!/bin/sh\necho key-of-${dir}\n`), 0o755);
    withKey(world, apiKey);
    world.write(MODELS, `\uFEFF// Ours\r\n${world.read(MODELS).replace(/}$/, ",}")}`);
    const pi = await world.talking({ env: await withTeamTokens(world) });
    assert.match(await pi.moveTo(world.b), /process stays in .*\.\/key\.sh in a command|needs them: TEAM_TOKEN\./);
    assert.deepEqual([await nextKey(world, pi), await pi.bash("echo $OF")], ["key-of-a", "b"]);
  });
}

scenario("while models.json cannot be read, the variables and the process stay", async (world) => {
  withKey(world, "$TEAM_TOKEN");
  const pi = await world.talking({ env: await withTeamTokens(world) });
  const whole = world.read(MODELS);
  world.write(MODELS, whole.slice(0, -1));
  const said = await pi.moveTo(world.b);
  assert.match(said, /environment is still the old directory's, because models\.json cannot be read/);
  assert.deepEqual([await pi.bash("echo $TEAM_TOKEN $OF"), (await pi.probe()).processDir], ["key-of-a a", world.a]);
  world.write(MODELS, whole);
  await pi.command("/cwd .");
  assert.deepEqual([await pi.bash("echo $TEAM_TOKEN $OF"), (await pi.probe()).processDir], ["key-of-a b", world.b]);
});

coreScenario("a virtual model keeps the keys of the providers that it routes to", async (world) => {
  const models = modelsJson(world.model.url);
  models.providers.spare = { ...models.providers.scripted, apiKey: "$SPARE_TOKEN" };
  models.providers.scripted.apiKey = "$TEAM_TOKEN";
  world.write(MODELS, models);
  await allow(world, "a", "export TEAM_TOKEN=team SPARE_TOKEN=spare AWS_PROFILE=of-a");
  const router = world.extension(
    "router.js",
    `pi.registerVirtualModel({ provider: "router", id: "auto", name: "Auto", route: ({ messages }, ctx) => {
      const provider = JSON.stringify(messages.at(-1)).includes("spare") ? "spare" : "scripted";
      return { model: ctx.modelRegistry.find(provider, "one"), thinkingLevel: "off" };
    } });`,
  );
  const env = await shellIn(world, world.a);
  const pi = await world.talking({ env, after: [router], args: ["--model", "router/auto"] });
  assert.match(await pi.moveTo(world.b), /removed AWS_PROFILE\.\n.*needs them: SPARE_TOKEN, TEAM_TOKEN\./);
  await pi.say("second question");
  await pi.say("a question for the spare one");
  assert.deepEqual(world.model.keys, ["team", "team", "spare"]);
});

coreScenario("a kept key is let go once another provider is in use, also by a new helper", async (world) => {
  withKey(world, "$TEAM_TOKEN");
  const pi = await world.talking({ env: await withTeamTokens(world) });
  const use = (provider) => pi.send("set_model", { provider, modelId: "one" });
  const token = () => pi.bash('echo "[$TEAM_TOKEN]"');
  await pi.moveTo(world.mkdir("c"));
  await pi.moveTo(world.b);
  assert.equal(await nextKey(world, pi), "key-of-a");
  await use("claude");
  const helper = await pi.helper();
  process.kill(helper, "SIGKILL");
  await pi.helper(helper);
  assert.match(await pi.command("/cwd ."), /Environment: set TEAM_TOKEN\./);
  assert.equal(await token(), "[key-of-b]");

  await use("scripted");
  await pi.moveTo(world.path("c"));
  assert.equal(await token(), "[key-of-b]");
  await use("claude");
  assert.match(await pi.moveTo(world.mkdir("d")), /Environment: removed TEAM_TOKEN\./);
  assert.equal(await token(), "[]");
});

scenario("the user is told if PATH no longer leads to the program that gives the key", async (world) => {
  for (const dir of ["a", "b"]) {
    fs.chmodSync(world.write(`${dir}/bin/get-key`, "#!/bin/sh\necho key\n"), 0o755);
    await allow(world, dir, "PATH_add bin");
  }
  withKey(world, "!LANG=C get-key | cat");
  const pi = await world.talking({ env: await shellIn(world, world.a) });
  assert.doesNotMatch(await pi.moveTo(world.mkdir("a/src")), /warning/);
  assert.match(await pi.moveTo(world.b), /warning: The command for your key now runs .*b\/bin\/get-key\.\nhint: .*$/);
  assert.match(await pi.moveTo(world.mkdir("c")), /warning: .* runs get-key, which is no longer on PATH/);
});

scenario("a relative credentials file holds the process for as long as it is set", async (world) => {
  const inShell = await world.talking({ env: { ANTHROPIC_IDENTITY_TOKEN_FILE: "token" } });
  assert.match(await inShell.moveTo(world.b), /process stays in .*ANTHROPIC_IDENTITY_TOKEN_FILE=token is relative/);
  assert.equal((await inShell.probe()).processDir, world.a);

  await allow(world, "a", "export AWS_CONFIG_FILE=of-a");
  await allow(world, "b", "export GOOGLE_APPLICATION_CREDENTIALS=of-b.json");
  const pi = await world.talking({ env: await shellIn(world, world.a) });
  assert.doesNotMatch(await pi.moveTo(world.b), /process stays/);
  assert.match(await pi.moveTo(world.mkdir("b/src")), /process stays in .*GOOGLE_APPLICATION_CREDENTIALS=of-b/);
  assert.doesNotMatch(await pi.moveTo(world.mkdir("c")), /process stays/);
  assert.equal((await pi.probe()).processDir, world.path("c"));
});
