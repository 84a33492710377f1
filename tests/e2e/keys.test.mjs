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

function teller(world) {
  const handler = '(name, ctx) => ctx.ui.notify("[" + (process.env[name] ?? "") + "]", "info")';
  return world.extension("teller.js", `pi.registerCommand("tell", { handler: ${handler} });`);
}

/** A variable as pi itself has it, in brackets. */
async function inPi(pi, name) {
  return (await pi.command(`/tell ${name}`)).replace("info: ", "");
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

scenario("while models.json cannot be read, pi's own variables and the process stay", async (world) => {
  withKey(world, "$TEAM_TOKEN");
  const pi = await world.talking({ env: await withTeamTokens(world), after: [teller(world)] });
  const whole = world.read(MODELS);
  world.write(MODELS, whole.slice(0, -1));
  const said = await pi.moveTo(world.b);
  assert.match(said, /pi itself keeps its variables, because models\.json cannot be read/);
  assert.deepEqual([await pi.bash("echo $TEAM_TOKEN $OF"), (await pi.probe()).processDir], ["key-of-b b", world.a]);
  world.write(MODELS, whole);
  await pi.command("/cwd .");
  assert.deepEqual([await pi.bash("echo $TEAM_TOKEN $OF"), (await pi.probe()).processDir], ["key-of-b b", world.b]);
  assert.deepEqual([await inPi(pi, "TEAM_TOKEN"), await inPi(pi, "OF")], ["[key-of-a]", "[b]"]);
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
  const pi = await world.talking({ env: await withTeamTokens(world), after: [teller(world)] });
  const use = (provider) => pi.send("set_model", { provider, modelId: "one" });
  const token = () => inPi(pi, "TEAM_TOKEN");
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

coreScenario("the command for a key keeps its program, and other commands get the target's", async (world) => {
  for (const dir of ["a", "b"]) {
    fs.chmodSync(world.write(`${dir}/bin/get-key`, `#!/bin/sh\necho key-of-${dir}\n`), 0o755);
    await allow(world, dir, "PATH_add bin");
  }
  withKey(world, "!LANG=C get-key | cat");
  const pi = await world.talking({ env: await shellIn(world, world.a) });
  for (const [dir, found] of Object.entries({ "a/src": "key-of-a", b: "key-of-b", c: "none" })) {
    await pi.moveTo(world.mkdir(dir));
    assert.deepEqual([await nextKey(world, pi), await pi.bash("get-key 2>&- || echo none")], ["key-of-a", found]);
  }
});

coreScenario("pi keeps the keys of llama.cpp and of a router's decision model", async (world) => {
  const models = modelsJson(world.model.url);
  const judge = { type: "classifier", id: "judge", api: "typesafe-system-one", contextWindow: 1000 };
  models.providers.judges = { baseUrl: world.model.url, apiKey: "$JUDGE_TOKEN", models: [judge] };
  models.providers["llama.cpp"] = { baseUrl: world.model.url, api: "openai-completions", models: [{ id: "own" }] };
  world.write(MODELS, models);
  await allow(world, "a", `export JUDGE_TOKEN=judge LLAMA_API_KEY=llama LLAMA_BASE_URL=${world.model.url} OF=a`);
  const router = world.extension(
    "router.js",
    `pi.registerVirtualModel({ provider: "router", id: "auto", name: "Auto",
      route: (_, ctx) => ({ model: ctx.modelRegistry.find("scripted", "one"), thinkingLevel: "off" }) });`,
  );
  const env = await shellIn(world, world.a);
  const pi = await world.talking({ env, after: [router, teller(world)], args: ["--model", "router/auto"] });
  await pi.moveTo(world.b);
  const kept = [await inPi(pi, "JUDGE_TOKEN"), await inPi(pi, "LLAMA_API_KEY"), await inPi(pi, "OF")];
  assert.deepEqual([kept, await pi.bash('echo "[$JUDGE_TOKEN$LLAMA_API_KEY]"')], [["[judge]", "[llama]", "[]"], "[]"]);
});

scenario("a relative credentials file is made absolute, and the process follows", async (world) => {
  await allow(world, "a", "export AWS_CONFIG_FILE=config");
  await allow(world, "b", "export AWS_CONFIG_FILE=config GOOGLE_APPLICATION_CREDENTIALS=of-b.json");
  withKey(world, "!echo key # for AWS_CONFIG_FILE");
  const env = { ...(await shellIn(world, world.a)), ANTHROPIC_IDENTITY_TOKEN_FILE: "token" };
  const pi = await world.talking({ env, after: [teller(world)] });
  for (const dir of [world.b, world.mkdir("b/src")]) {
    await pi.moveTo(dir);
    assert.equal((await pi.probe()).processDir, dir);
    assert.equal(await inPi(pi, "ANTHROPIC_IDENTITY_TOKEN_FILE"), `[${world.a}/token]`);
    assert.equal(await inPi(pi, "AWS_CONFIG_FILE"), `[${world.a}/config]`);
  }
  assert.equal(await inPi(pi, "GOOGLE_APPLICATION_CREDENTIALS"), `[${world.b}/of-b.json]`);
  assert.equal(await pi.bash("echo $AWS_CONFIG_FILE"), `${world.b}/config`);
});
