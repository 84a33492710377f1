// Nothing of the new project reaches the model's credentials.

import assert from "node:assert/strict";
import fs from "node:fs";
import { allow, shellIn } from "./support/direnv.mjs";
import { IN_PROCESS_SUBAGENTS } from "./support/extensions.mjs";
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

/** `/key PROVIDER` asks pi's registry for a key, and `/sign-in KEY` does what `/login` does for the scripted provider. */
function keyCommands(world) {
  return world.extension(
    "keys.js",
    `pi.registerCommand("key", { handler: async (provider, ctx) =>
      ctx.ui.notify(String(await ctx.modelRegistry.getApiKeyForProvider(provider))) });
    pi.registerCommand("sign-in", { handler: (key, ctx) =>
      ctx.modelRegistry.runtime.login("scripted", "api_key", { prompt: async () => key, notify() {} }) });`,
  );
}

async function keyOf(pi, provider) {
  return (await pi.command(`/key ${provider}`)).replace(/^\w+: /, "");
}

/** Adds the provider `spare`. */
function withKeys(world, scripted, spare) {
  const models = modelsJson(world.model.url);
  models.providers.spare = { ...models.providers.scripted, apiKey: spare };
  models.providers.scripted.apiKey = scripted;
  world.write(MODELS, models);
}

for (const apiKey of ["!./key.sh", "!echo $TEAM_TOKEN", "!printenv TEAM_TOKEN"]) {
  scenario(`the key ${apiKey} is guarded in a models.json with a comment and a trailing comma`, async (world) => {
    for (const dir of ["a", "b"]) fs.chmodSync(world.write(`${dir}/key.sh`, `#!/bin/sh\necho key-of-${dir}\n`), 0o755);
    withKey(world, apiKey);
    world.write(MODELS, `\uFEFF// Ours\r\n${world.read(MODELS).replace(/}$/, ",}")}`);
    const pi = await world.talking({ env: await withTeamTokens(world) });
    assert.match(await pi.moveTo(world.b), /process stays in .*\.\/key\.sh in a command|keeps its own: TEAM_TOKEN\./);
    assert.deepEqual([await nextKey(world, pi), await pi.bash("echo $OF")], ["key-of-a", "b"]);
  });
}

scenario("while models.json cannot be read, the process stays, and the model keeps its key", async (world) => {
  withKey(world, "$TEAM_TOKEN");
  const pi = await world.talking({ env: await withTeamTokens(world) });
  const whole = world.read(MODELS);
  world.write(MODELS, whole.slice(0, -1));
  assert.match(await pi.moveTo(world.b), /process stays in .*, because models\.json cannot be read/);
  assert.deepEqual([await pi.bash("echo $TEAM_TOKEN $OF"), (await pi.probe()).processDir], ["key-of-b b", world.a]);
  world.write(MODELS, whole);
  await pi.command("/cwd .");
  assert.deepEqual([await pi.bash("echo $TEAM_TOKEN $OF"), (await pi.probe()).processDir], ["key-of-b b", world.b]);
  await pi.moveTo(world.mkdir("c"));
  await pi.send("set_model", { provider: "scripted", modelId: "one" });
  assert.equal(await nextKey(world, pi), "key-of-a");
});

coreScenario("a virtual model keeps the keys of the providers that it routes to", async (world) => {
  withKeys(world, "$TEAM_TOKEN", "$SPARE_TOKEN");
  await allow(world, "a", "export TEAM_TOKEN=team SPARE_TOKEN=spare AWS_PROFILE=of-a");
  const router = world.extension(
    "router.js",
    `pi.registerVirtualModel({ provider: "router", id: "auto", name: "Auto", route: ({ messages }, ctx) => {
      fs.writeFileSync("${world.path("seen")}", String(process.env.TEAM_TOKEN));
      const provider = JSON.stringify(messages.at(-1)).includes("spare") ? "spare" : "scripted";
      return { model: ctx.modelRegistry.find(provider, "one"), thinkingLevel: "off" };
    } });`,
  );
  const env = await shellIn(world, world.a);
  const pi = await world.talking({ env, after: [router], args: ["--model", "router/auto"] });
  assert.match(await pi.moveTo(world.b), /keeps its own: SPARE_TOKEN, TEAM_TOKEN\./);
  await pi.say("second question");
  await pi.say("a question for the spare one");
  assert.deepEqual([world.model.keys, world.read("seen")], [["team", "team", "spare"], "undefined"]);
});

coreScenario("another provider takes the present variables, and the next move lets the old one's go", async (world) => {
  withKeys(world, "$TEAM_TOKEN", "$SPARE_TOKEN");
  const env = await withTeamTokens(world);
  await allow(world, "b", "export TEAM_TOKEN=key-of-b SPARE_TOKEN=spare-of-b");
  const pi = await world.talking({ env });
  const use = (provider) => pi.send("set_model", { provider, modelId: "one" });
  await pi.moveTo(world.mkdir("c"));
  const helper = await pi.helper();
  process.kill(helper, "SIGKILL");
  await pi.helper(helper);
  await pi.moveTo(world.b);
  assert.equal(await nextKey(world, pi), "key-of-a");
  await use("spare");
  assert.equal(await nextKey(world, pi), "spare-of-b");

  await pi.moveTo(world.mkdir("b/src"));
  await use("scripted");
  assert.equal(await nextKey(world, pi), "key-of-b");
});

coreScenario("a stored key keeps its variable, until the user logs in again", async (world) => {
  world.write(".pi/agent/auth.json", { scripted: { type: "api_key", key: "$TEAM_TOKEN" } });
  const pi = await world.talking({ env: await withTeamTokens(world), after: [keyCommands(world)] });
  for (const dir of [world.mkdir("c"), world.b]) {
    await pi.moveTo(dir);
    assert.equal(await nextKey(world, pi), "key-of-a");
  }
  await pi.command("/sign-in $TEAM_TOKEN");
  assert.equal(await nextKey(world, pi), "key-of-b");
});

scenario("a mistake in auth.json does not cost the model its account", async (world) => {
  withKey(world, undefined);
  const stored = { scripted: { type: "api_key", key: "$TEAM_TOKEN" } };
  world.write(".pi/agent/auth.json", stored);
  const pi = await world.talking({ env: await withTeamTokens(world), args: ["--model", "scripted/one"] });
  world.write(".pi/agent/auth.json", "{ mistake");
  for (const dir of [world.mkdir("c"), world.b]) await pi.moveTo(dir);
  world.write(".pi/agent/auth.json", stored);
  await pi.moveTo(world.mkdir("b/src"));
  assert.equal(await nextKey(world, pi), "key-of-a");
});

coreScenario("a provider's own code keeps its variables when it renews a token", async (world) => {
  world.write(".pi/agent/auth.json", { scripted: { type: "oauth", access: "old", refresh: "old", expires: 1 } });
  const renewing = world.extension(
    "renewing.js",
    `pi.registerProvider("scripted", { oauth: { name: "Own", login() {}, getApiKey: ({ access }) => access,
      refreshToken: async () => ({ access: "for-" + process.env.OF, refresh: "new", expires: Date.now() + 1e9 }) } });`,
  );
  const pi = await world.rpc({ env: await withTeamTokens(world), after: [renewing] });
  await pi.moveTo(world.b);
  assert.equal(await nextKey(world, pi), "for-a");
});

scenario("a subagent in pi's own process has the model's key, and its commands the target's", async (world) => {
  withKey(world, "$TEAM_TOKEN");
  const env = { ...(await withTeamTokens(world)), TMPDIR: world.tmpdir() };
  const pi = await world.talking({ env, after: [IN_PROCESS_SUBAGENTS] });
  await pi.moveTo(world.b);
  const task = { subagent_type: "general-purpose", description: "task", prompt: "task", run_in_background: false };
  world.model.script.push(
    { tools: [["Agent", task]] },
    { tools: [["bash", { command: "echo $TEAM_TOKEN > ~/seen" }]] },
  );
  await pi.say("second question");
  assert.deepEqual([world.model.keys, world.read("seen")], [Array(5).fill("key-of-a"), "key-of-b\n"]);
});

coreScenario("a pi that had no usable model takes the target's key", async (world) => {
  const { scripted } = modelsJson(world.model.url).providers;
  world.write(MODELS, { providers: { scripted: { ...scripted, apiKey: "$TEAM_TOKEN" } } });
  await allow(world, "b", "export TEAM_TOKEN=key-of-b");
  for (const flags of [[], ["--model", "scripted/one"]]) {
    const { code, stdout, stderr } = await world.pi([...flags, "-p", `/cwd ${world.b}`, "task"]);
    assert.deepEqual([code, stdout, world.model.keys.splice(0)], [0, "ok\n", ["key-of-b"]], stderr);
  }
});

for (const [how, apiKey] of Object.entries({
  "a command that does not name its variable": '"!sh ~/get-key"',
  "a variable that the extension reads itself": "process.env.TEAM_TOKEN",
})) {
  coreScenario(`an extension's provider keeps a key from ${how}`, async (world) => {
    world.write("get-key", "echo $TEAM_TOKEN");
    const models = [{ id: "one", input: ["text"], contextWindow: 1e9, maxTokens: 9, cost: { input: 0, output: 0 } }];
    const provider = JSON.stringify({ ...modelsJson(world.model.url).providers.scripted, models });
    const after = [world.extension("own.js", `pi.registerProvider("own", { ...${provider}, apiKey: ${apiKey} });`)];
    const pi = await world.talking({ env: await withTeamTokens(world), after, args: ["--model", "own/one"] });
    for (const dir of [world.b, world.mkdir("c"), world.a]) {
      await pi.moveTo(dir);
      assert.equal(await nextKey(world, pi), "key-of-a");
    }
  });
}

coreScenario("a compaction, and a session that /new begins, keep the key too", async (world) => {
  withKey(world, "$TEAM_TOKEN");
  world.piSettings({ compaction: { keepRecentTokens: 1 } });
  const pi = await world.talking({ env: await withTeamTokens(world) });
  await pi.moveTo(world.b);
  await pi.say("second question");
  await pi.send("compact");
  await pi.send("new_session");
  await pi.say("third question");
  assert.ok(world.model.keys.length > 3);
  assert.deepEqual(new Set(world.model.keys), new Set(["key-of-a"]));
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

coreScenario("a router gets the keys of llama.cpp and of its decision model from pi's registry", async (world) => {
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
  const pi = await world.talking({ env, after: [router, keyCommands(world)], args: ["--model", "router/auto"] });
  await pi.moveTo(world.b);
  const kept = [await keyOf(pi, "judges"), await keyOf(pi, "llama.cpp")];
  assert.deepEqual([kept, await pi.bash('echo "[$JUDGE_TOKEN$LLAMA_API_KEY]"')], [["judge", "llama"], "[]"]);
});

scenario("a relative credentials file is made absolute, and the process follows", async (world) => {
  await allow(world, "a", "export AWS_CONFIG_FILE=config");
  await allow(world, "b", "export AWS_CONFIG_FILE=config GOOGLE_APPLICATION_CREDENTIALS=of-b.json");
  withKey(world, "!echo $AWS_CONFIG_FILE");
  const env = { ...(await shellIn(world, world.a)), ANTHROPIC_IDENTITY_TOKEN_FILE: "token" };
  const pi = await world.talking({ env });
  for (const dir of [world.b, world.mkdir("b/src")]) {
    await pi.moveTo(dir);
    assert.equal((await pi.probe()).processDir, dir);
    assert.equal(await pi.bash("echo $ANTHROPIC_IDENTITY_TOKEN_FILE"), `${world.a}/token`);
    assert.equal(await nextKey(world, pi), `${world.a}/config`);
  }
  const files = await pi.bash("echo $AWS_CONFIG_FILE $GOOGLE_APPLICATION_CREDENTIALS");
  assert.equal(files, `${world.b}/config ${world.b}/of-b.json`);
});
