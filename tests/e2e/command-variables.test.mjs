// Whatever pi starts or loads gets the variables of the session's directory, while the model keeps its own.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { allow, shellIn } from "./support/direnv.mjs";
import { CHILD_SUBAGENTS, MCP_ADAPTER } from "./support/extensions.mjs";
import { withKey } from "./support/model.mjs";
import { until } from "./support/wait.mjs";
import { coreScenario, scenario } from "./support/world.mjs";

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
    bare: '(globalThis.Bun ? Bun.spawnSync(["sh", "-c", text]).stdout : execSync(text))',
  };
  const chosen = 'printed("/bin/sh", ["-c", text], { env: { TEAM_TOKEN: "chosen" } })';
  const pi = await world.talking({ env, after: [starter(world, { ...ways, chosen })] });
  assert.match(await pi.moveTo(world.b), /keeps its own: SCRIPTED_NEW, SCRIPTED_OLD, TEAM_TOKEN, NO_PROXY\./);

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
    seen.push([headers.authorization, headers["x-command"]].join());
    response.writeHead(404).end();
  }).listen(0, "127.0.0.1");
  world.atEnd(() => remote.close().closeAllConnections());
  await once(remote, "listening");
  const headers = { Authorization: "Bearer $TEAM_TOKEN", "X-Command": "!echo $TEAM_TOKEN" };
  const local = { command: "sh", args: ["-c", "echo $LONG > seen-by-server"], env: { LONG: "key=$TEAM_TOKEN;" } };
  const url = `http://127.0.0.1:${remote.address().port}`;
  world.write("b/.pi/mcp.json", { mcpServers: { local, remote: { url, headers } } });
  world.trust({ [world.b]: true });

  const pi = await world.talking({ env });
  await pi.moveTo(world.b);
  await pi.say("second question");
  await until(() => seen.length > 0 && world.exists("b/seen-by-server") && world.read("b/seen-by-server"));
  assert.deepEqual(new Set(seen), new Set(["Bearer key-of-b,key-of-b"]));
  assert.equal(world.read("b/seen-by-server"), "key=key-of-b;\n");
  assert.deepEqual(world.model.keys, ["key-of-a", "key-of-a"]);
});

coreScenario("an MCP server's client secret is the target's", async (world) => {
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
  await until(() => seen.size >= 2);
  assert.deepEqual(seen, new Set(["basic-both:key-of-b", "post-both=key-of-b"]));
});

coreScenario("pi-mcp-adapter fills the target's key into the target's server", async (world) => {
  const env = await twoAccounts(world);
  const script = world.write("server", 'echo "$FILLED,$TEAM_TOKEN,$SCRIPTED_OLD" > ~/seen; exec "$@" look');
  const args = [script, process.execPath, join(import.meta.dirname, "support/mcp-server.mjs")];
  const own = { command: "sh", args, env: { FILLED: `\${TEAM_TOKEN}` }, lifecycle: "eager" };
  world.write("b/.mcp.json", { mcpServers: { own } });
  const pi = await world.talking({ env, before: [MCP_ADAPTER] });
  await pi.moveTo(world.b);
  await pi.say("second question");
  assert.equal(await until(() => world.exists("seen") && world.read("seen")), "key-of-b,key-of-b,\n");
  assert.deepEqual(world.model.keys, ["key-of-a", "key-of-a"]);
});

coreScenario("other extensions see the target's variables while a request is under way", async (world) => {
  const events = ["before_provider_headers", "before_provider_request", "after_provider_response", "message_update"];
  const watcher = world.extension(
    "watcher.js",
    `for (const event of ${JSON.stringify(events)}) pi.on(event, async () => {
      const { stdout } = await pi.exec("sh", ["-c", "echo $TEAM_TOKEN"]);
      fs.appendFileSync(process.cwd() + "/seen", [event, process.env.TEAM_TOKEN, stdout].join(" "));
    });`,
  );
  const pi = await world.talking({ env: await twoAccounts(world), before: [watcher] });
  await pi.moveTo(world.b);
  await pi.say("second question");
  const seen = new Set(world.read("b/seen").trim().split("\n"));
  assert.deepEqual(seen, new Set(events.map((event) => `${event} key-of-b key-of-b`)));
  assert.deepEqual(world.model.keys, ["key-of-a", "key-of-a"]);
});

/** Has pi-subagents run an agent without extensions in a process of its own. Returns its key, and what its command saw. */
async function subagentSees(world, pi) {
  const first = world.model.keys.length;
  world.model.script.push({ tools: [["bash", { command: `${SHOW} > ~/of-subagent` }]] });
  const runs = pi.count("agent_settled");
  await pi.command("/run plain task --bg");
  // Its result starts a run in the parent.
  await pi.settled(runs + 1);
  return [world.model.keys[first], world.read("of-subagent").trim()];
}

function withPlainAgent(world) {
  world.write(
    ".pi/agent/agents/plain.md",
    "---\nname: plain\ndescription: plain\ntools: bash\nextensions:\n---\nWork.\n",
  );
  return { TMPDIR: world.tmpdir() };
}

coreScenario("a child pi gets the target's variables, like any program", async (world) => {
  const ways = { child: 'printed("pi", ["-ne", "--no-session", "-p", "task"])' };
  const pi = await world.talking({ env: await twoAccounts(world), after: [starter(world, ways)] });
  await pi.moveTo(world.b);
  world.model.script.push({ tools: [["bash", { command: `${SHOW} > ~/seen` }]] });
  assert.match(await pi.command("/child"), /: ok$/);
  assert.deepEqual([world.model.keys.at(-1), world.read("seen")], ["key-of-b", `${OF_B}\n`]);
});

coreScenario("so does a subagent of pi-subagents", async (world) => {
  const env = { ...(await twoAccounts(world)), ...withPlainAgent(world) };
  const pi = await world.talking({ env, after: [CHILD_SUBAGENTS] });
  await pi.moveTo(world.b);
  assert.deepEqual(await subagentSees(world, pi), ["key-of-b", OF_B]);
  assert.equal(world.model.keys.at(-1), "key-of-a");
});

scenario("a subagent has the model's key in a worktree that lacks the ignored .envrc", async (world) => {
  world.write("a/.gitignore", ".envrc");
  const tree = world.worktree();
  // The project's key takes the place of one that every shell has.
  world.env.TEAM_TOKEN = "personal";
  const env = { ...(await twoAccounts(world)), ...withPlainAgent(world) };
  const pi = await world.talking({ env, after: [CHILD_SUBAGENTS] });
  assert.match(await pi.moveTo(tree), /for subagents and commands too: SCRIPTED_OLD, TEAM_TOKEN\./);
  assert.deepEqual(await subagentSees(world, pi), ["key-of-a", "key-of-a,old,,"]);
  await pi.moveTo(world.mkdir("c"));
  assert.equal(await pi.bash(SHOW), "personal,,,");

  await allow(world, "trees/second", "export SCRIPTED_NEW=new");
  await pi.moveTo(tree);
  await pi.say("last question");
  assert.deepEqual([world.model.keys.at(-1), await pi.bash(SHOW)], ["key-of-a", "personal,,new,"]);
});

scenario("pi's flags for trust decide whether a worktree with settings gets the key", async (world) => {
  world.write("a/.pi/settings.json", {});
  const tree = world.worktree();
  const env = await twoAccounts(world);
  for (const [flag, saved, seen] of [
    ["--approve", {}, "key-of-a,old,,"],
    ["--no-approve", { [tree]: true }, ",,,"],
  ]) {
    world.trust(saved);
    const pi = await world.rpc({ env, args: [flag] });
    await pi.moveTo(tree);
    assert.equal(await pi.bash(SHOW), seen, flag);
  }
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
