/** The helper process. It never keeps pi running, and is replaced if it dies. */

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { tmpdir } from "node:os";
import { findBinary, PiCwdError, unusable } from "./binary.ts";
import type { Calls, ErrorReport, Event } from "./protocol.ts";

export const PROTOCOL = 1;
const GREETING_TIMEOUT_MS = 5000;

interface Pending {
  resolve(value: never): void;
  reject(error: Error): void;
}

export interface Owner {
  /** The leases that a new helper has to take up. */
  leases(): Calls["open"][0][];
  onEvent(event: Event): void;
}

export class Helper {
  private readonly owner: Owner;
  private readonly pending = new Map<number, Pending>();
  private child: ChildProcessWithoutNullStreams | undefined;
  private lastId = 0;
  private hold: NodeJS.Timeout | undefined;
  /** Taken at the start, since the process may change directory later. */
  private readonly launch = {
    dir: processDir(),
    pid: process.pid,
    // The pi CLI sets the title. In a program that embeds pi, the arguments are not pi's.
    args: ["pi", "pi-rpc"].includes(process.title) ? process.argv.slice(2) : null,
  };

  constructor(owner: Owner) {
    this.owner = owner;
  }

  call<Op extends keyof Calls>(op: Op, args: Calls[Op][0]): Promise<Calls[Op][1]> {
    return new Promise((resolve, reject) => {
      const child = this.child ?? this.start();
      const id = ++this.lastId;
      this.pending.set(id, { resolve, reject });
      this.holdProcess();
      child.stdin.write(`${JSON.stringify({ id, op, ...args })}\n`);
    });
  }

  /** For calls that a new helper can take up: questions, and the steps of a move that is in the journal. */
  async insist<Op extends keyof Calls>(op: Op, args: Calls[Op][0]): Promise<Calls[Op][1]> {
    try {
      return await this.call(op, args);
    } catch (error) {
      if (error instanceof PiCwdError && error.code === "HELPER") return this.call(op, args);
      throw error;
    }
  }

  private start(): ChildProcessWithoutNullStreams {
    const binary = findBinary();
    // Detached, so that a Ctrl-C that ends pi leaves the helper to clean up after it.
    const child = spawn(binary, ["serve"], { cwd: tmpdir(), detached: true, windowsHide: true });
    // Bun counts each `ref()` on these, so they never hold pi. A timer does, while an answer is due.
    for (const handle of [child, child.stdin, child.stdout, child.stderr] as Partial<NodeJS.RefCounted>[])
      handle.unref?.();
    let greeted = false;
    let working = false;
    let stderr = "";
    let partial = "";

    const end = (cause: string): void => {
      if (this.child !== child) return;
      this.child = undefined;
      clearTimeout(timer);
      if (child.pid) child.kill("SIGKILL");
      for (const call of this.pending.values()) call.reject(unusable(binary, cause));
      this.pending.clear();
      this.holdProcess();
      // One that never did any work would only die again; the next call may try.
      if (working) this.renewLeases();
    };
    // pi can be too busy to read a greeting in time, so let it read before giving up.
    const giveUp = (): unknown => setImmediate(() => greeted || end("does not answer"));
    const timer = setTimeout(giveUp, GREETING_TIMEOUT_MS).unref();

    const receive = (line: string): void => {
      const message = JSON.parse(line) as { protocol?: number; id?: number; ok: never; error?: ErrorReport } & Event;
      if (!greeted) {
        if (message.protocol !== PROTOCOL) throw new Error("mismatch");
        greeted = true;
      } else if (message.id === undefined) {
        this.owner.onEvent(message);
      } else {
        const call = this.pending.get(message.id);
        this.pending.delete(message.id);
        working = this.pending.size === 0 || working;
        this.holdProcess();
        if (message.error) call?.reject(new PiCwdError(message.error));
        else call?.resolve(message.ok);
      }
    };

    child.on("error", (error) => end(`cannot be started: ${error.message}`));
    child.on("close", (code, signal) => end(`stopped (${signal ?? `exit ${code}`}) ${stderr}`.trim()));
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).replace(/\p{Cc}+/gu, " ").slice(0, 300);
    });
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      const lines = (partial + text).split("\n");
      partial = lines.pop() ?? "";
      try {
        if (this.child === child) lines.forEach(receive);
      } catch {
        end("is not the version that this extension needs");
      }
    });

    this.child = child;
    child.stdin.write(`${JSON.stringify(this.launch)}\n`);
    this.renewLeases();
    return child;
  }

  private renewLeases(): void {
    if (this.child) {
      for (const lease of this.owner.leases()) this.call("open", lease).catch(() => {});
    } else if (this.owner.leases().length > 0) {
      try {
        this.start();
      } catch {
        // The next call reports why.
      }
    }
  }

  /** The helper counts towards keeping pi alive only while an answer is due. */
  private holdProcess(): void {
    clearInterval(this.hold);
    if (this.pending.size > 0) this.hold = setInterval(() => {}, GREETING_TIMEOUT_MS);
  }
}

/** `process.cwd()`, which throws once that directory has been deleted. */
export function processDir(): string {
  try {
    return process.cwd();
  } catch {
    return "";
  }
}
