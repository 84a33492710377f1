// Ways to write a directory that only Windows has.

import { assertStoredIn, closedSession, scenario, succeeds } from "./support/world.mjs";

scenario("a target may be written as Git Bash prints it", async (world) => {
  const file = await closedSession(world);
  const typed = `/${world.b[0].toLowerCase()}${world.b.slice(2).replaceAll("\\", "/")}`;
  await succeeds(world.cli("mv", file, typed));
  await assertStoredIn(world, world.b);
});

scenario("a target may be so long that its session's path passes 260 characters", async (world) => {
  const file = await closedSession(world);
  const target = world.mkdir("x".repeat(220 - world.home.length));
  await succeeds(world.cli("mv", file, target));
  await assertStoredIn(world, target);
});
