// pi keeps its model's variables, and whatever it starts gets those of the session's directory.
// These also fail if pi, Node or Bun changes what spawn.ts and fetch.ts in extension/internals/ rely on.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { allow, shellIn } from "./support/direnv.mjs";
import { modelsJson, withKey } from "./support/model.mjs";
import { until } from "./support/wait.mjs";
import { coreScenario, REPO, scenario } from "./support/world.mjs";

const SHOW = 'echo "$TEAM_TOKEN,$SCRIPTED_OLD,$SCRIPTED_NEW,$NO_PROXY"';
const [OF_A, OF_B] = ["key-of-a,old,,of-a", "key-of-b,,new,of-b"];

async function twoAccounts(world, apiKey = "$TEAM_TOKEN") {
  withKey(world, apiKey);
  await allow(world, "a", "export TEAM_TOKEN=key-of-a SCRIPTED_OLD=old NO_PROXY=of-a");
  await allow(world, "b", "export TEAM_TOKEN=key-of-b SCRIPTED_NEW=new NO_PROXY=of-b");
  return { ...world.envWithPi(), ...(await shellIn(world, world.a)) };
}

/** An extension with a command for each of `ways`, which are expressions that give what a program printed. */
function starter(world, ways) {
  const commands = Object.entries(ways).map(
    ([name, way]) =>
      `pi.registerCommand("${name}", { handler: async (text, ctx) => ctx.ui.notify(String(await ${way}).trim()) });`,
  );
  return world.write(
    "starter.js",
    `import { execFile, execSync, spawnSync } from "node:child_process";
    const printed = (...call) => new Promise((done) => execFile(...call, (_, out, err) => done(out + err)).stdin.end());
    export default function (pi) { ${commands.join("\n")} }`,
  );
}

coreScenario("the bash tool, `!`, MCP servers and extensions' programs get the target's account", async (world) => {
  const env = await twoAccounts(world);
  const server = `TEAM_TOKEN=$TEAM_TOKEN,$RENAMED; ${SHOW} > seen-by-server; exec "$0" "$1" look`;
  const args = ["-c", server, process.execPath, join(import.meta.dirname, "support/mcp-server.mjs")];
  const own = { command: "sh", args, env: { RENAMED: "$TEAM_TOKEN" }, exposure: "direct" };
  world.write(".pi/agent/mcp.json", { mcpServers: { own } });
  const ways = {
    exec: 'pi.exec("sh", ["-c", text]).then((done) => done.stdout)',
    async: 'printed("sh", ["-c", text])',
    sync: "execSync(text)",
    copied: 'spawnSync("sh", ["-c", text], { env: { ...process.env } }).stdout',
  };
  const chosen = 'printed("/bin/sh", ["-c", text], { env: { TEAM_TOKEN: "chosen" } })';
  const pi = await world.talking({ env, after: [starter(world, { ...ways, chosen })] });
  assert.match(await pi.moveTo(world.b), /commands only, .*: NO_PROXY, SCRIPTED_NEW, SCRIPTED_OLD, TEAM_TOKEN\./);

  assert.equal(await pi.bash(SHOW), OF_B);
  for (const way of Object.keys(ways)) assert.match(await pi.command(`/${way} ${SHOW}`), RegExp(`: ${OF_B}$`), way);
  assert.match(await pi.command(`/chosen ${SHOW}`), /: chosen,,,$/);
  world.model.script.push({ tools: [["bash", { command: `${SHOW} > seen-by-tool` }]] });
  await pi.say("second question");
  await until(() => world.exists("b/seen-by-server") && world.read("b/seen-by-server"));
  assert.deepEqual([world.read("b/seen-by-tool"), world.read("b/seen-by-server")], [`${OF_B}\n`, `key-of-b,${OF_B}\n`]);
  assert.deepEqual(world.model.keys, ["key-of-a", "key-of-a", "key-of-a"]);

  await pi.moveTo(world.mkdir("c"));
  assert.equal(await pi.bash(SHOW), ",,,");
  await pi.moveTo(world.a);
  assert.equal(await pi.bash(SHOW), OF_A);
});

coreScenario("what mcp.json makes of a variable is the target's too", async (world) => {
  const env = await twoAccounts(world);
  const seen = [];
  const remote = createServer(({ headers }, response) => {
    seen.push([headers.authorization, headers["x-old"], headers["x-command"]].join());
    response.writeHead(404).end();
  }).listen(0, "127.0.0.1");
  world.atEnd(() => remote.close().closeAllConnections());
  await once(remote, "listening");
  const headers = { Authorization: "Bearer $TEAM_TOKEN", "X-Old": "$SCRIPTED_OLD", "X-Command": "!echo $TEAM_TOKEN" };
  const local = { command: "sh", args: ["-c", "echo $LONG > seen-by-server"], env: { LONG: "key=$TEAM_TOKEN;" } };
  const url = `http://127.0.0.1:${remote.address().port}`;
  world.write("b/.pi/mcp.json", { mcpServers: { local, remote: { url, headers } } });
  world.trust({ [world.b]: true });

  const pi = await world.talking({ env });
  await pi.moveTo(world.b);
  await pi.say("second question");
  await until(() => seen.length > 0 && world.exists("b/seen-by-server") && world.read("b/seen-by-server"));
  assert.deepEqual(new Set(seen), new Set(["Bearer key-of-b,,key-of-b"]));
  assert.equal(world.read("b/seen-by-server"), "key=key-of-b;\n");
  assert.deepEqual(world.model.keys, ["key-of-a", "key-of-a"]);
});

coreScenario("an MCP server's client secret is the target's, or is left out", async (world) => {
  const env = await twoAccounts(world);
  const seen = new Set();
  const remote = createServer(async (request, response) => {
    const form = new URLSearchParams(await text(request));
    const basic = request.headers.authorization?.replace("Basic ", "");
    if (request.url === "/token")
      seen.add(basic ? atob(basic) : `${form.get("client_id")}=${form.get("client_secret")}`);
    response.writeHead(404).end();
  }).listen(0, "127.0.0.1");
  world.atEnd(() => remote.close().closeAllConnections());
  await once(remote, "listening");
  const origin = `http://127.0.0.1:${remote.address().port}`;
  const [mcpServers, signedIn] = [{}, {}];
  for (const way of ["basic", "post"]) {
    for (const [name, clientSecret] of Object.entries({ both: "$TEAM_TOKEN", old: "$SCRIPTED_OLD" })) {
      const [clientId, url] = [`${way}-${name}`, `${origin}/${way}-${name}`];
      mcpServers[clientId] = { url, oauth: { clientId, clientSecret } };
      const metadata = { token_endpoint_auth_methods_supported: [`client_secret_${way}`] };
      signedIn[url] = {
        serverUrl: url,
        tokens: { access_token: "expired", refresh_token: "refresh", token_type: "Bearer" },
        tokensExpireAt: 1,
        discovery: { authorizationServerUrl: origin, authorizationServerMetadata: metadata },
      };
    }
  }
  world.write("b/.pi/mcp.json", { mcpServers });
  world.write(".pi/agent/mcp-auth.json", signedIn);
  world.trust({ [world.b]: true });

  const pi = await world.talking({ env });
  await pi.moveTo(world.b);
  await pi.say("second question");
  await until(() => seen.size >= 4);
  assert.deepEqual(seen, new Set(["basic-both:key-of-b", "post-both=key-of-b", "basic-old:", "post-old=null"]));
});

coreScenario("a pi that an extension starts keeps the model's key, and its commands do not", async (world) => {
  const env = await twoAccounts(world);
  const flags = JSON.stringify(["-e", REPO, "--no-session", "-p", "task"]);
  const ways = {
    named: `printed("pi", ${flags})`,
    itself: `printed(process.execPath, [...(globalThis.Bun ? [] : [process.argv[1]]), ...${flags}])`,
    // As pi-subagents runs pi's library in the background.
    library: `printed(process.execPath, ["-p", "process.env.TEAM_TOKEN"], { env: { ...process.env, PI_RUNNER: "1", BUN_BE_BUN: "1" } })`,
  };
  const pi = await world.talking({ env, after: [starter(world, ways)] });
  await pi.moveTo(world.b);
  for (const way of ["named", "itself"]) {
    world.model.script.push({ tools: [["bash", { command: `${SHOW}$PI_CWD_ENVIRONMENT > ~/${way}` }]] });
    assert.match(await pi.command(`/${way}`), /: ok$/);
    assert.deepEqual([world.model.keys.at(-1), world.read(way)], ["key-of-a", `${OF_B}\n`]);
  }
  assert.match(await pi.command("/library"), /: key-of-a$/);
});

coreScenario("a key's command keeps even the variables that it does not name", async (world) => {
  const script = world.write("get-key", "echo $TEAM_TOKEN");
  const env = await twoAccounts(world, "!echo $NO_PROXY");
  const provider = { ...modelsJson(world.model.url).providers.scripted, apiKey: `!sh ${script}` };
  const models = [{ id: "one", input: ["text"], contextWindow: 1e9, maxTokens: 9, cost: { input: 0, output: 0 } }];
  const declaration = `pi.registerProvider("declared", ${JSON.stringify({ ...provider, models })});`;
  const pi = await world.talking({
    env,
    after: [world.extension("declared.js", declaration)],
    args: ["--model", "declared/one"],
  });
  for (const dir of [world.b, world.mkdir("c")]) {
    await pi.moveTo(dir);
    await pi.say("next question");
  }
  assert.equal(await pi.bash(SHOW), ",,,");
  // This one was not in use during the moves, and gets pi's present variables.
  await pi.send("set_model", { provider: "scripted", modelId: "one" });
  await pi.say("last question");
  assert.deepEqual(world.model.keys, ["key-of-a", "key-of-a", "key-of-a", "of-a"]);
});

scenario("git's hooks and a typed path get the commands' variables, also from a new helper", async (world) => {
  const env = await twoAccounts(world);
  world.commit(world.b);
  fs.chmodSync(world.write("b/.git/hooks/post-checkout", `#!/bin/sh\n${SHOW} > ~/seen\n`), 0o755);
  const pi = await world.talking({ env });
  await pi.moveTo(world.b);
  const helper = await pi.helper();
  process.kill(helper, "SIGKILL");
  await pi.helper(helper);
  assert.match(await pi.command("/cwd $SCRIPTED_OLD"), /\$SCRIPTED_OLD is not set/);
  await pi.moveTo("--worktree feature");
  assert.equal(world.read("seen"), `${OF_B}\n`);
});

coreScenario("while auth.json has a mistake, pi keeps every variable and commands none", async (world) => {
  const env = await twoAccounts(world);
  await allow(world, "b", `${world.read("b/.envrc")}; PATH_add tools`);
  fs.chmodSync(world.write("b/tools/own-tool", "#!/bin/sh\necho of-b\n"), 0o755);
  const ways = { inside: "process.env.TEAM_TOKEN", tool: 'printed("own-tool")' };
  const pi = await world.talking({ env, after: [starter(world, ways)] });
  world.write(".pi/agent/auth.json", "{ mistake");
  assert.match(await pi.moveTo(world.b), /pi itself keeps its variables, because auth\.json cannot be read/);
  assert.equal(await pi.bash(`${SHOW}; own-tool; pi-cwd --help > /dev/null`), `${OF_B}\nof-b`);
  assert.match((await pi.command("/inside")) + (await pi.command("/tool")), /: key-of-a.*: of-b$/);
});

scenario("if programs cannot be given their own variables, only a move that needs that is refused", async (world) => {
  const env = await twoAccounts(world);
  const otherNode = world.extension("other-node.js", "process.binding = undefined;");
  const pi = await world.talking({ env, before: [otherNode] });
  await pi.moveTo(world.mkdir("a/src"));
  assert.match(await pi.command(`/cwd ${world.b}`), /^error: .*not moved: the model and the commands need different/);
  assert.equal(await pi.bash(`pwd; ${SHOW}`), `${world.a}/src\n${OF_A}`);
  await world.onlyFile();
});
