/** Finds the `pi-cwd` binary, puts it on `PATH`, and defines the errors that come from it. */

import { existsSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { processState } from "./process-state.ts";

/** This file and the bundle that it is part of both lie two folders deep. */
export const PACKAGE_DIR: string = resolve(fileURLToPath(import.meta.url), "../../..");

export interface ErrorReport {
  code: string;
  message: string;
  hint?: string;
}

const BINARY_NAME: string = process.platform === "win32" ? "pi-cwd.exe" : "pi-cwd";
const SYSTEM: string = `${process.platform}-${process.arch}`;
/** The published package has a binary for each system. `npm pack` and `pi-cwd install` ship only one. */
const SHIPPED_BINARIES: string[] = [
  join(PACKAGE_DIR, "bin", SYSTEM, BINARY_NAME),
  join(PACKAGE_DIR, "bin", BINARY_NAME),
];
const BUILT_BINARY: string = join(PACKAGE_DIR, "target", "release", BINARY_NAME);

export class PiCwdError extends Error {
  /** One of the codes in `docs/commands.md`, or `HELPER` if the binary could not be run. */
  readonly code: string;
  readonly hint: string | undefined;

  constructor({ code, message, hint }: ErrorReport) {
    super(message);
    this.name = PiCwdError.name;
    this.code = code;
    this.hint = hint;
  }
}

/** `PI_CWD_BIN`, else the one in this package, else whichever is on `PATH`. */
export function findBinary(): string {
  const named = process.env.PI_CWD_BIN;
  if (named) {
    // A relative path has to survive a change of directory.
    if (existsSync(named) && basename(named) !== named) process.env.PI_CWD_BIN = resolve(named);
    return process.env.PI_CWD_BIN ?? named;
  }
  return [...SHIPPED_BINARIES, BUILT_BINARY].find(existsSync) ?? BINARY_NAME;
}

/**
 * Lets pi's bash tool and `!` commands find `pi-cwd`. It changes nothing if the binary's folder is
 * on `PATH` already, so call it again whenever `PATH` has been replaced.
 */
export function putBinaryOnPath(): void {
  // If pi-cwd is installed twice, the first copy to load is the one in use.
  const onPath = processState<{ binary?: string }>("onPath", () => ({}));
  const binary = onPath.binary && existsSync(onPath.binary) ? onPath.binary : findBinary();
  if (!isAbsolute(binary) || basename(binary) !== BINARY_NAME) return;
  onPath.binary = binary;

  const folder = dirname(binary);
  const folders = process.env.PATH ? process.env.PATH.split(delimiter) : [];
  // With no PATH, a shell uses a default one, which setting it would take away.
  if (folders.length === 0 || folders.includes(folder) || folder.includes(delimiter)) return;
  // A package's binary goes first, ahead of any older pi-cwd. The folder of PI_CWD_BIN goes last,
  // because it may hold other programs. So does the copy that `pi-cwd install` made, which would
  // otherwise hide the newer command that is to upgrade it.
  const goesLast = process.env.PI_CWD_BIN || existsSync(join(folder, "..", "installed.json"));
  process.env.PATH = (goesLast ? [...folders, folder] : [folder, ...folders]).join(delimiter);
}

/** The binary is missing, broken or of another version. The hint is the one command that fixes it. */
export function unusableBinaryError(binary: string, cause: string): PiCwdError {
  const isUnsupported = !process.env.PI_CWD_BIN && binary === BINARY_NAME && existsSync(join(PACKAGE_DIR, "bin"));
  const reason = isUnsupported ? ` (this package has no binary for ${SYSTEM})` : "";
  const message = `pi-cwd's helper (${binary}) ${cause}${reason}`;
  return new PiCwdError({ code: "HELPER", message, hint: repairHint(binary) });
}

function repairHint(binary: string): string {
  if (process.env.PI_CWD_BIN) return "point PI_CWD_BIN at the pi-cwd that came with this extension, or unset it";
  if (binary === SHIPPED_BINARIES[0]) return "run `pi remove npm:pi-cwd`, then `pi install npm:pi-cwd`";
  if (SHIPPED_BINARIES.includes(binary) || !existsSync(join(PACKAGE_DIR, "Cargo.toml"))) {
    return "run `pi-cwd install`, or reinstall the pi-cwd package";
  }
  const quoted = `'${PACKAGE_DIR.replaceAll("'", process.platform === "win32" ? "''" : "'\\''")}'`;
  return `run: cargo install --locked --path ${quoted}`;
}
