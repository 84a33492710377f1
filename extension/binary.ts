/** Finding the `pi-cwd` binary, and the errors that come from it. */

import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const PACKAGE_DIR: string = dirname(dirname(fileURLToPath(import.meta.url)));

export interface ErrorReport {
  code: string;
  message: string;
  hint?: string;
}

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
  const name = process.platform === "win32" ? "pi-cwd.exe" : "pi-cwd";
  return ["bin", "target/release"].map((folder) => join(PACKAGE_DIR, folder, name)).find(existsSync) ?? name;
}

/** The binary is missing, broken or of another version. The hint is the one command that mends it. */
export function unusable(binary: string, cause: string): PiCwdError {
  const quoted = `'${PACKAGE_DIR.replaceAll("'", process.platform === "win32" ? "''" : "'\\''")}'`;
  const hasSource = existsSync(join(PACKAGE_DIR, "Cargo.toml"));
  let hint = "run `pi-cwd install`, or reinstall the pi-cwd package";
  if (process.env.PI_CWD_BIN) hint = "point PI_CWD_BIN at the pi-cwd that came with this extension, or unset it";
  else if (hasSource) hint = `run: cargo install --locked --path ${quoted}`;
  return new PiCwdError({ code: "HELPER", message: `pi-cwd's helper (${binary}) ${cause}`, hint });
}
