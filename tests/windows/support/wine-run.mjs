// Runs `node --test` under Wine, with what Windows would have given it. Its arguments are passed on.

import { spawn } from "node:child_process";
import { join } from "node:path";

const preload = join(import.meta.dirname, "wine-preload.cjs");
// `windowsHide` gives the tests a console, though one with no window. Without one, pi cannot set its process title.
const tests = spawn(process.execPath, ["--test", ...process.argv.slice(2)], {
  env: { ...process.env, NODE_OPTIONS: `--require ${JSON.stringify(preload)}` },
  windowsHide: true,
});
tests.stdout.pipe(process.stdout);
tests.stderr.pipe(process.stderr);
tests.on("close", (code) => {
  process.exitCode = code ?? 1;
});
