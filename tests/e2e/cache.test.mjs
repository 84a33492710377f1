// The prompt's prefix across a move, measured on the requests that the model receives.

import assert from "node:assert/strict";
import { sharedPrefix } from "./support/prefix.mjs";
import { coreScenario, scenario } from "./support/world.mjs";

const LONG = "A long conversation. ".repeat(15_000);

async function longSession(world, model) {
  for (const dir of ["a", "b", "c"]) world.write(`${dir}/AGENTS.md`, `RULES-OF-${dir}`);
  world.write("b/.pi/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: SKILL-OF-b\n---\n");
  world.trust({ [world.home]: true });
  const args = ["--model", model];
  const pi = await world.rpc({ args });
  await pi.say(LONG);
  return { pi, args };
}

/** Says something, and returns how much of the request before it is a prefix of the new one. */
async function reuse(world, pi) {
  await pi.say("next");
  return sharedPrefix(...world.model.requests.slice(-2));
}

for (const model of ["scripted/one", "claude/one"]) {
  scenario(`${model}: a plain move loses the prefix, and says so`, async (world) => {
    const { pi } = await longSession(world, model);
    assert.match(await pi.moveTo(world.b), /reads about \d\dk tokens again.*--keep-cache/);
    assert.ok((await reuse(world, pi)) < 0.05);
  });

  coreScenario(`${model}: --keep-cache keeps it over turns, further moves and a restart`, async (world) => {
    const { pi, args } = await longSession(world, model);
    assert.match(await pi.moveTo(`--keep-cache ${world.b}`), /prefix is kept/);
    assert.equal(await reuse(world, pi), 1);
    const note = JSON.stringify(world.model.requests.at(-1).messages.slice(-2));
    for (const part of ["replace the sections", "RULES-OF-b", "SKILL-OF-b", `<cwd>\\n${world.b}\\n`])
      assert.ok(note.includes(part), part);
    assert.equal(await reuse(world, pi), 1);

    await pi.moveTo(world.path("c"));
    assert.equal(await reuse(world, pi), 1);
    assert.match(
      JSON.stringify(world.model.requests.at(-1).messages.slice(-2)),
      /RULES-OF-c.*<skills> no longer applies/,
    );
    await pi.moveTo(world.a);
    assert.equal(await reuse(world, pi), 1);

    await pi.quit();
    world.write("a/AGENTS.md", "EDITED-RULES");
    assert.equal(await reuse(world, await world.rpc({ args: [...args, "-c"] })), 1);
    assert.match(JSON.stringify(world.model.requests.at(-1).messages.slice(-2)), /EDITED-RULES/);
  });
}

scenario("after a plain move, --keep-cache . still saves the prefix", async (world) => {
  const { pi } = await longSession(world, "scripted/one");
  await pi.moveTo(world.b);
  await pi.moveTo("--keep-cache .");
  assert.equal(await reuse(world, pi), 1);
  assert.equal(
    await pi.command("/cwd -"),
    `info: Moved to ${world.a}\nThe prompt's prefix is kept; the old project's instructions stay in view, marked as replaced.`,
  );
});

scenario("the setting turns it on, and compaction ends it", async (world) => {
  world.settings({ keepCache: true });
  world.piSettings({ compaction: { keepRecentTokens: 1 } });
  const { pi } = await longSession(world, "scripted/one");
  await pi.moveTo(world.b);
  assert.equal(await reuse(world, pi), 1);

  world.settings({});
  await pi.send("compact");
  await pi.say("after compaction");
  assert.match(world.model.requests.at(-1).messages[0].content, /RULES-OF-b/);
  await pi.moveTo(world.path("c"));
  await pi.say("after a plain move");
  assert.doesNotMatch(JSON.stringify(world.model.requests.at(-1)), /RULES-OF-[ab]|replace the sections/);
});

scenario("a model that takes system messages in mid-conversation is left alone", async (world) => {
  const { pi } = await longSession(world, "scripted/mid");
  for (const line of [world.b, `--keep-cache ${world.a}`]) {
    assert.doesNotMatch(await pi.moveTo(line), /tokens|prefix/);
    assert.equal(await reuse(world, pi), 1);
    assert.match(world.model.requests.at(-1).messages.at(-2).role, /system|developer/);
  }
});

scenario("a target that changes the tools is reported, and its tools work", async (world) => {
  world.extension(
    "b/.pi/extensions/own.js",
    `pi.registerTool({ name: "own", label: "own", description: "own", parameters: { type: "object", properties: {} }, execute() {} });`,
  );
  const { pi } = await longSession(world, "scripted/one");
  assert.match(
    await pi.moveTo(`--keep-cache ${world.b}`),
    /warning: The tools are different here, so the prompt cache cannot be kept/,
  );
  await pi.say("next");
  assert.equal(world.model.requests.at(-1).tools.at(-1).function.name, "own");
});
