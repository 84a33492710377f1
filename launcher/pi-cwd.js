#!/usr/bin/env node
// The `pi-cwd` command of the npm package: it runs this system's binary.
// It is JavaScript because Node does not run TypeScript from inside node_modules.

import { spawn } from "node:child_process";
import { accessSync, constants, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const packageDir = dirname(dirname(fileURLToPath(import.meta.url)));
const isWindows = process.platform === "win32";
const system = `${process.platform}-${process.arch}`;

/** Looks in the same folders as `findBinary` in extension/common/binary.ts. */
function findBinary() {
  const folders = [join("bin", system), "bin", join("target", "release")];
  return folders.map((folder) => join(packageDir, folder, isWindows ? "pi-cwd.exe" : "pi-cwd")).find(existsSync);
}

function fail(message, hint) {
  console.error(`error: ${message}\nhint: ${hint}`);
  process.exitCode = 1;
}

function failToStart(error) {
  fail(`pi-cwd cannot be started: ${error.message}`, "reinstall the pi-cwd package");
}

/** The binary takes over this process, and with it the signals, the streams and the exit status. */
function replaceProcess(binary, args) {
  try {
    // Node aborts if the system call itself fails, so check first.
    accessSync(binary, constants.X_OK);
    process.execve(binary, [binary, ...args], process.env);
  } catch (error) {
    failToStart(error);
  }
}

/** For Windows, and for a runtime that has no `process.execve`. */
function runAsChild(binary, args) {
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
  // A Windows console sends Ctrl-C to the child too, and `kill` would end it before it could clean up.
  for (const signal of signals) process.on(signal, () => isWindows || child.kill(signal));
  const child = spawn(binary, args, { stdio: "inherit" });
  child.on("error", failToStart);
  child.on("exit", (code, signal) => {
    for (const handled of signals) process.removeAllListeners(handled);
    process.exitCode = code ?? 1;
    if (signal) process.kill(process.pid, signal);
  });
}

const binary = findBinary();
const args = process.argv.slice(2);
if (!binary) {
  const quoted = `'${packageDir.replaceAll("'", isWindows ? "''" : "'\\''")}'`;
  fail(`this package has no binary for ${system}`, `run: cargo install --locked --path ${quoted}`);
} else if (process.execve && !isWindows) {
  replaceProcess(binary, args);
} else {
  runAsChild(binary, args);
}
