/**
 * For other extensions: the calling session's root, and file access under it. See `docs/roots.md`.
 * Every call takes the context that it is made for, and keeps nothing from it.
 */

import { execFile } from "node:child_process";
import { tmpdir } from "node:os";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type ErrorReport, findBinary, PiCwdError, unusableBinaryError } from "./common/binary.ts";
import { processState } from "./common/process-state.ts";

export { PiCwdError };

export interface Rule {
  /** `workspace` follows the session. `userSelected` is a directory that the user is asked for once. */
  root: "workspace" | "userSelected";
  /** Globs, relative to the root. Anything else needs the user's consent. */
  scope: string[];
}

export interface Policy {
  /** Covers `list`. */
  read?: Rule;
  write?: Rule;
  delete?: Rule;
}

export interface Entry {
  name: string;
  directory: boolean;
}

/** A refusal is a {@link PiCwdError}, whose `code` names the gate. */
export interface Files {
  read(ctx: ExtensionContext, path: string): Promise<string>;
  write(ctx: ExtensionContext, path: string, content: string | Uint8Array): Promise<void>;
  list(ctx: ExtensionContext, path?: string): Promise<Entry[]>;
  remove(ctx: ExtensionContext, path: string): Promise<void>;
}

/** The real directory of the session that `ctx` belongs to. */
export async function root(ctx: ExtensionContext): Promise<string> {
  return (await runBinary<{ root: string }>(["root", `--workspace=${ctx.cwd}`])).root;
}

/** `name` tells the user who is asking. */
export function files(name: string, policy: Policy): Files {
  async function call<T>(
    ctx: ExtensionContext,
    mode: keyof Policy,
    action: string,
    path: string,
    input?: string | Uint8Array,
  ): Promise<T> {
    const selected = policy[mode]?.root === "userSelected" ? await userSelectedRoot(ctx, name) : undefined;
    const options = [`--policy-json=${JSON.stringify(policy)}`, ...(selected ? [`--selected=${selected}`] : [])];
    // `ctx.cwd` is read again after the question: if the session has moved meanwhile, that throws.
    const attempt = (...more: string[]): Promise<T> =>
      runBinary(["fs", `--workspace=${ctx.cwd}`, ...options, ...more, "--", action, path], input);
    try {
      return await attempt();
    } catch (error) {
      const mayAsk = error instanceof PiCwdError && error.code === "CONSENT_REQUIRED" && ctx.hasUI;
      if (mayAsk && (await ctx.ui.confirm(`Let ${name} ${action} this?`, error.message))) return attempt("--consent");
      throw error;
    }
  }
  return {
    read: async (ctx, path) => (await call<{ content: string }>(ctx, "read", "read", path)).content,
    write: async (ctx, path, content) => void (await call(ctx, "write", "write", path, content)),
    list: (ctx, path = ".") => call(ctx, "read", "list", path),
    remove: async (ctx, path) => void (await call(ctx, "delete", "remove", path)),
  };
}

/** The user's answer is kept for the session, in memory. */
async function userSelectedRoot(ctx: ExtensionContext, name: string): Promise<string | undefined> {
  const selected = processState("selected", () => new Map<string, string>());
  const key = JSON.stringify([ctx.sessionManager.getSessionId(), name]);
  if (!selected.has(key) && ctx.hasUI) {
    const answer = (await ctx.ui.input(`Which directory may ${name} use?`))?.trim();
    if (answer)
      selected.set(
        key,
        (await runBinary<{ root: string }>(["root", `--workspace=${answer}`], "", await root(ctx))).root,
      );
  }
  return selected.get(key);
}

/** A rebranded pi has another agent dir, whose files the deny-list has to know. Outside pi, the binary finds one itself. */
async function piPackageVariables(): Promise<NodeJS.ProcessEnv> {
  const pi = await import("@earendil-works/pi-coding-agent").catch(() => undefined);
  return pi ? { PI_PACKAGE_DIR: pi.getPackageDir() } : {};
}

async function runBinary<T>(args: string[], input: string | Uint8Array = "", cwd: string = tmpdir()): Promise<T> {
  // If another pi's bash tool started this process, these name that pi's session, not the caller's.
  const { PI_SESSION_FILE: _file, PI_SESSION_ID: _id, ...env } = { ...process.env, ...(await piPackageVariables()) };
  const binary = findBinary();
  return new Promise((resolve, reject) => {
    const child = execFile(
      binary,
      ["--json", ...args],
      { cwd, env, maxBuffer: Infinity, windowsHide: true },
      (failure, stdout) => {
        try {
          const result = JSON.parse(stdout) as T & { error: ErrorReport };
          if (failure) reject(new PiCwdError(result.error));
          else resolve(result);
        } catch {
          reject(unusableBinaryError(binary, `gave no answer: ${failure?.message ?? stdout}`));
        }
      },
    );
    // A refusal comes before the content is read.
    child.stdin?.on("error", () => {}).end(input);
  });
}
