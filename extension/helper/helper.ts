/**
 * Runs `pi-cwd serve`, the helper, and calls it. It never keeps pi waiting or running, and is replaced if it dies or
 * falls silent.
 */

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findBinary, PACKAGE_DIR, PiCwdError, unusableBinaryError } from "../common/binary.ts";
import { type Calls, type Event, type Failure, type Start, VERSION } from "../generated/protocol.ts";

/** A working helper sends a line twice a second. The watchdog counts ticks, so that a suspended pi does not blame it. */
const WATCHDOG_TICK_MS = 500;
const SILENT_TICKS_ALLOWED = 10;
/** A helper that never answered may only have been slow to start. Each further one gets twice as long, if nobody waits. */
const SLOW_STARTS_ALLOWED = 2;

type Result<Op extends keyof Calls> = Calls[Op][1];
type HelperLine = { version: string } | { id: number; ok: never; error?: Failure } | Event;

interface PendingCall {
  resolve(value: never): void;
  reject(error: Error): void;
  /** pi may exit before the answer has come. */
  isOptional: boolean;
}

export interface HelperOwner {
  /** A new helper has started, and has to be told what is open. */
  onStart(): void;
  /** Whether anything is open that needs a helper. */
  needsHelper(): boolean;
  onEvent(event: Event): void;
}

export class Helper {
  readonly version: string = VERSION;
  /** Tells the binary that was started last from one that has since taken its place. */
  build = "";
  /** Counts the signs of life that the helper sends while it is at work. */
  heartbeats = 0;
  private readonly owner: HelperOwner;
  private readonly start: Start;
  private readonly pending = new Map<number, PendingCall>();
  private child: ChildProcessWithoutNullStreams | undefined;
  private lastId = 0;
  /** The variables that the helper knows, as JSON. */
  private knownEnvironment = "";
  private watchdog: NodeJS.Timeout | undefined;
  private silentTicks = 0;
  /** This helper has answered all that it was asked. One that never did would only die again if it were restarted. */
  private hasWorked = false;
  private slowStarts = 0;
  private whenDone: (() => void)[] = [];

  constructor(owner: HelperOwner, start: Start) {
    this.owner = owner;
    this.start = start;
  }

  /** Whether `/reload` has found another extension or binary on the disk than `old` is. */
  static isOutdated(old: Helper): boolean {
    return !(old instanceof Helper) && ((old as Helper).version !== VERSION || (old as Helper).build !== buildOnDisk());
  }

  /**
   * Ends an outdated helper for good, and returns what it was started with. It is killed, because at the end of its
   * input it would take pi for gone, and give up its lease. `old` may be of any release, so these names have to stay.
   */
  static retire(old: Helper): Start {
    old.hasWorked = false;
    if (old.child) old.discard(old.child, "was replaced by a newer one");
    return old.start;
  }

  get isRunning(): boolean {
    return this.child !== undefined;
  }

  /** pi decides about a directory once in its run, so every later helper has to know. */
  rememberTrusted(dir: string): void {
    this.start.trustedByPi.push(dir);
  }

  call<Op extends keyof Calls>(op: Op, args: Calls[Op][0]): Promise<Result<Op>> {
    return this.send(op, args, false);
  }

  /** For calls that a new helper can take up: questions, and the steps of a move that is in the journal. */
  async callWithRetry<Op extends keyof Calls>(op: Op, args: Calls[Op][0]): Promise<Result<Op>> {
    try {
      return await this.call(op, args);
    } catch (error) {
      if (isHelperDown(error)) return this.call(op, args);
      throw error;
    }
  }

  /** For calls that must not keep pi from exiting. The caller waits with {@link withTimeout}, or not at all. */
  callOptionally<Op extends keyof Calls>(op: Op, args: Calls[Op][0]): Promise<Result<Op>> {
    const answer = this.send<Result<Op>>(op, args, true);
    answer.catch(() => {});
    return answer;
  }

  /** Starts the process ahead of the first call, while pi is still loading. That call reports any failure. */
  warmUp(): void {
    try {
      if (!this.child && this.lastId === 0) this.spawn();
    } catch {}
  }

  /** Runs `act` once no answer is due any more. */
  onceDone(act: () => void): void {
    this.whenDone.push(act);
    this.pendingChanged();
  }

  private send<T>(op: string, args: object, isOptional: boolean): Promise<T> {
    return new Promise((resolve, reject) => {
      const child = this.child ?? this.spawn();
      const id = ++this.lastId;
      this.pending.set(id, { resolve, reject, isOptional });
      this.pendingChanged();
      child.stdin.write(`${JSON.stringify({ id, op, environment: this.takeChangedEnvironment(), ...args })}\n`);
    });
  }

  /** A move changes pi's variables, and so may any extension, at any time. */
  private takeChangedEnvironment(): NodeJS.ProcessEnv | undefined {
    const known = this.knownEnvironment;
    this.knownEnvironment = JSON.stringify(process.env);
    return this.knownEnvironment === known ? undefined : process.env;
  }

  private spawn(): ChildProcessWithoutNullStreams {
    // Detached, so that a Ctrl-C that ends pi leaves the helper to clean up after it.
    const options = { cwd: tmpdir(), detached: true, windowsHide: true };
    const child = spawn(findBinary(), ["serve"], options);
    // Bun counts each `ref()` on these, so they never hold pi. The watchdog does, while an answer is due.
    for (const handle of [child, child.stdin, child.stdout, child.stderr] as Partial<NodeJS.RefCounted>[])
      handle?.unref?.();
    let stderr = "";
    let partial = "";
    child.on("error", (error) => this.discard(child, `cannot be started: ${error.message}`));
    child.on("close", (code, signal) => this.discard(child, `stopped (${signal ?? `exit ${code}`}) ${stderr}`.trim()));
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).replace(/\p{Cc}+/gu, " ").slice(0, 300);
    });
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      const lines = (partial + text).split("\n");
      partial = lines.pop() ?? "";
      for (const line of lines) if (this.child === child) this.receive(child, line);
    });

    this.child = child;
    this.build = buildOnDisk();
    this.hasWorked = false;
    this.knownEnvironment = JSON.stringify(process.env);
    child.stdin.write(`${JSON.stringify(this.start)}\n`);
    this.owner.onStart();
    return child;
  }

  private receive(child: ChildProcessWithoutNullStreams, text: string): void {
    this.silentTicks = 0;
    const line = parseLine(text);
    if (line && "event" in line) {
      if (line.event === "alive") this.heartbeats++;
      this.owner.onEvent(line);
    } else if (line && "id" in line) {
      const call = this.pending.get(line.id);
      this.pending.delete(line.id);
      if (this.pending.size === 0) [this.hasWorked, this.slowStarts] = [true, 0];
      this.pendingChanged();
      if (line.error) call?.reject(new PiCwdError(line.error));
      else call?.resolve(line.ok);
    } else if (line?.version !== VERSION) {
      this.discard(child, versionMismatchError(child.spawnfile, line?.version));
    }
  }

  private discard(
    child: ChildProcessWithoutNullStreams,
    cause: string | PiCwdError,
    startsAnother: boolean = this.hasWorked,
  ): void {
    if (this.child !== child) return;
    this.child = undefined;
    if (child.pid) child.kill("SIGKILL");
    const error = typeof cause === "string" ? unusableBinaryError(child.spawnfile, cause) : cause;
    for (const call of this.pending.values()) call.reject(error);
    this.pending.clear();
    this.pendingChanged();
    try {
      if (startsAnother && this.owner.needsHelper()) this.spawn();
    } catch {
      // The next call reports why.
    }
  }

  private pendingChanged(): void {
    if (this.pending.size === 0) {
      clearInterval(this.watchdog);
      this.watchdog = undefined;
      this.silentTicks = 0;
      for (const act of this.whenDone.splice(0)) act();
      return;
    }
    this.watchdog ??= setInterval(() => this.countSilence(), WATCHDOG_TICK_MS);
    if (this.mustWait() !== this.watchdog.hasRef()) this.watchdog[this.mustWait() ? "ref" : "unref"]();
  }

  private mustWait(): boolean {
    return [...this.pending.values()].some(({ isOptional }) => !isOptional);
  }

  private countSilence(): void {
    const allowed = SILENT_TICKS_ALLOWED * 2 ** (this.mustWait() ? 0 : this.slowStarts);
    if (++this.silentTicks <= allowed || !this.child) return;
    this.discard(this.child, "does not answer", this.hasWorked || ++this.slowStarts <= SLOW_STARTS_ALLOWED);
  }
}

/** Whether the helper could not be run or has died. Any other error is its answer. */
export function isHelperDown(error: unknown): boolean {
  return error instanceof Error && (error as PiCwdError).code === "HELPER";
}

/** Either pi-cwd was upgraded under this pi, or the binary does not belong to the package. */
function versionMismatchError(binary: string, found: string | undefined): PiCwdError {
  let installed: string | undefined;
  try {
    installed = JSON.parse(readFileSync(join(PACKAGE_DIR, "package.json"), "utf8")).version;
  } catch {
    // The package was removed, or is being replaced.
  }
  if (installed === VERSION) return unusableBinaryError(binary, "is not the version that this extension needs");
  const message = `pi-cwd has changed on the disk, and this pi still runs version ${VERSION}${found ? `, not ${found}` : ""}`;
  return new PiCwdError({ code: "HELPER", message, hint: "run /reload, or restart pi if this notice comes again" });
}

function buildOnDisk(): string {
  const binary = findBinary();
  const file = statSync(binary, { throwIfNoEntry: false });
  return `${binary} ${file?.size} ${file?.mtimeMs}`;
}

function parseLine(text: string): HelperLine | undefined {
  try {
    const line: unknown = JSON.parse(text);
    return line instanceof Object ? (line as HelperLine) : undefined;
  } catch {
    return undefined;
  }
}
