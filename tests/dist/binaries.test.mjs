// The binaries, their archives and their checksums.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { scenario } from "../e2e/support/world.mjs";
import { assertMoves, DIST, succeeds, TARBALL, unpack, VERSION } from "./support/user.mjs";

/** Each binary in the package's bin/, its Rust target, and what `file` has to say about it. */
const BINARIES = [
  ["linux-x64/pi-cwd", "x86_64-unknown-linux-musl", /ELF.*x86-64.*static/],
  ["linux-arm64/pi-cwd", "aarch64-unknown-linux-musl", /ELF.*aarch64.*static/],
  ["darwin-x64/pi-cwd", "x86_64-apple-darwin", /Mach-O.*x86_64/],
  ["darwin-arm64/pi-cwd", "aarch64-apple-darwin", /Mach-O.*arm64/],
  ["win32-x64/pi-cwd.exe", "x86_64-pc-windows-gnu", /PE32\+.*console.*x86-64/],
];

test("every file in dist/ has its checksum", () => {
  const checked = execFileSync("sha256sum", ["--check", "SHA256SUMS"], { cwd: DIST, encoding: "utf8" });
  const names = fs.readdirSync(DIST).filter((name) => name !== "SHA256SUMS");
  assert.deepEqual(checked.trim().split("\n").sort(), names.map((name) => `${name}: OK`).sort());
});

scenario("the package is small, runs no script, and needs no other package", async (world) => {
  assert.ok(fs.statSync(TARBALL).size <= 14_000_000);
  const manifest = JSON.parse(world.read(join(await unpack(world), "package.json")));
  for (const key of ["scripts", "dependencies", "optionalDependencies"]) assert.equal(manifest[key], undefined, key);
});

scenario("each binary is for its system, and is the one in its archive", async (world) => {
  const bin = join(await unpack(world), "bin");
  assert.deepEqual(fs.readdirSync(bin).sort(), BINARIES.map(([path]) => dirname(path)).sort());
  for (const [path, target, kind] of BINARIES) {
    const binary = join(bin, path);
    assert.match(await succeeds(world.run("file", ["--brief", binary])), kind);
    fs.accessSync(binary, fs.constants.X_OK);

    const name = `pi-cwd-${VERSION}-${target}`;
    if (path.endsWith(".exe")) await succeeds(world.run("unzip", [join(DIST, `${name}.zip`)]));
    else await succeeds(world.run("tar", ["-xzf", join(DIST, `${name}.tar.gz`)]));
    assert.ok(fs.readFileSync(world.path(name, path.split("/")[1])).equals(fs.readFileSync(binary)), name);
  }
});

scenario("a Mac binary's table of names is aligned, as macOS 27 demands", async (world) => {
  const bin = join(await unpack(world), "bin");
  for (const system of ["darwin-x64", "darwin-arm64"]) {
    const bytes = fs.readFileSync(join(bin, system, "pi-cwd"));
    // The load commands follow a header of 32 bytes. Each starts with its kind and its size, and kind 2 is LC_SYMTAB.
    let command = 32;
    while (bytes.readUInt32LE(command) !== 2) command += bytes.readUInt32LE(command + 4);
    assert.equal(bytes.readUInt32LE(command + 16) % 8, 0, system);
  }
});

scenario("under qemu, the Arm binary makes a live move, a shell move and an undo", async (world) => {
  const unpacked = await unpack(world);
  const wrapper = world.write("arm", '#!/bin/sh\nexec qemu-aarch64 "$ARM_BINARY" "$@"\n');
  fs.chmodSync(wrapper, 0o755);
  Object.assign(world.env, { PI_CWD_BIN: wrapper, ARM_BINARY: join(unpacked, "bin/linux-arm64/pi-cwd") });

  const pi = await world.talking({ load: [unpacked] });
  await assertMoves(world, pi, world.b);
  await pi.quit();
  await world.helpersGone();

  await succeeds(world.run(wrapper, ["mv", await world.onlyFile(), world.a]));
  assert.equal(dirname(await world.onlyFile()), world.folderOf(world.a));
  await succeeds(world.run(wrapper, ["undo"]));
  assert.equal(dirname(await world.onlyFile()), world.folderOf(world.b));
});
