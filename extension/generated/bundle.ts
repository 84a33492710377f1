// Generated from the files in extension/ by `make generated`. Do not edit.
// @ts-nocheck

// extension/register.ts
import { VERSION as VERSION2 } from "@earendil-works/pi-coding-agent";

// extension/common/binary.ts
import { existsSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

// extension/common/process-state.ts
var KEY = /* @__PURE__ */ Symbol.for("pi-cwd");
function processState(name, make) {
  const scope = globalThis;
  scope[KEY] ??= /* @__PURE__ */ new Map();
  const values = scope[KEY];
  if (!values.has(name)) values.set(name, make());
  return values.get(name);
}

// extension/common/binary.ts
var PACKAGE_DIR = resolve(fileURLToPath(import.meta.url), "../../..");
var BINARY_NAME = process.platform === "win32" ? "pi-cwd.exe" : "pi-cwd";
var SYSTEM = `${process.platform}-${process.arch}`;
var SHIPPED_BINARIES = [
  join(PACKAGE_DIR, "bin", SYSTEM, BINARY_NAME),
  join(PACKAGE_DIR, "bin", BINARY_NAME)
];
var BUILT_BINARY = join(PACKAGE_DIR, "target", "release", BINARY_NAME);
var PiCwdError = class _PiCwdError extends Error {
  /** One of the codes in `docs/commands.md`, or `HELPER` if the binary could not be run. */
  code;
  hint;
  constructor({ code, message, hint }) {
    super(message);
    this.name = _PiCwdError.name;
    this.code = code;
    this.hint = hint;
  }
};
function findBinary() {
  const named = process.env.PI_CWD_BIN;
  if (named) {
    if (existsSync(named) && basename(named) !== named) process.env.PI_CWD_BIN = resolve(named);
    return process.env.PI_CWD_BIN ?? named;
  }
  return [...SHIPPED_BINARIES, BUILT_BINARY].find(existsSync) ?? BINARY_NAME;
}
function putBinaryOnPath() {
  const onPath = processState("onPath", () => ({}));
  const binary = onPath.binary && existsSync(onPath.binary) ? onPath.binary : findBinary();
  if (!isAbsolute(binary) || basename(binary) !== BINARY_NAME) return;
  onPath.binary = binary;
  const folder = dirname(binary);
  const folders = process.env.PATH ? process.env.PATH.split(delimiter) : [];
  if (folders.length === 0 || folders.includes(folder) || folder.includes(delimiter)) return;
  const goesLast = process.env.PI_CWD_BIN || existsSync(join(folder, "..", "installed.json"));
  process.env.PATH = (goesLast ? [...folders, folder] : [folder, ...folders]).join(delimiter);
}
function unusableBinaryError(binary, cause) {
  const isUnsupported = !process.env.PI_CWD_BIN && binary === BINARY_NAME && existsSync(join(PACKAGE_DIR, "bin"));
  const reason = isUnsupported ? ` (this package has no binary for ${SYSTEM})` : "";
  const message = `pi-cwd's helper (${binary}) ${cause}${reason}`;
  return new PiCwdError({ code: "HELPER", message, hint: repairHint(binary) });
}
function repairHint(binary) {
  if (process.env.PI_CWD_BIN) return "point PI_CWD_BIN at the pi-cwd that came with this extension, or unset it";
  if (binary === SHIPPED_BINARIES[0]) return "run `pi remove npm:pi-cwd`, then `pi install npm:pi-cwd`";
  if (SHIPPED_BINARIES.includes(binary) || !existsSync(join(PACKAGE_DIR, "Cargo.toml"))) {
    return "run `pi-cwd install`, or reinstall the pi-cwd package";
  }
  const quoted = `'${PACKAGE_DIR.replaceAll("'", process.platform === "win32" ? "''" : "'\\''")}'`;
  return `run: cargo install --locked --path ${quoted}`;
}

// extension/environment/follow.ts
import { isAbsolute as isAbsolute2 } from "node:path";

// extension/internals/model-calls.ts
import { createModels } from "@earendil-works/pi-ai";
import { ModelRuntime } from "@earendil-works/pi-coding-agent";

// extension/internals/process-env.ts
import { AsyncLocalStorage } from "node:async_hooks";
var DISPATCHERS = [1, 2].map((version) => /* @__PURE__ */ Symbol.for(`undici.globalDispatcher.${version}`));
var globals = globalThis;
function environment() {
  return processState("process.env", () => {
    const made = { real: process.env, scope: new AsyncLocalStorage() };
    Object.defineProperty(process, "env", {
      get: () => made.scope.getStore() ?? made.outside?.variables ?? made.real,
      set: (variables) => Object.assign(made, { real: variables })
    });
    return made;
  });
}
function runWithOverrides(overrides, act) {
  const { real, scope, outside } = environment();
  for (const [key, dispatcher] of outside?.dispatchers ?? []) if (dispatcher) globals[key] = dispatcher;
  return scope.run(overlay(real, overrides), act);
}
function runWithoutOverrides(act) {
  return environment().scope.run(void 0, act);
}
function setForCommandsOnly(changes) {
  if (Object.keys(changes).length === 0) return;
  const all = environment();
  const overrides = { ...all.outside?.overrides, ...changes };
  const dispatchers = all.outside?.dispatchers ?? DISPATCHERS.map((key) => [key, globals[key]]);
  all.outside = { overrides, variables: overlay(all.real, overrides), dispatchers };
}
function overlay(real, overrides) {
  const fold = (name) => process.platform === "win32" ? String(name).toUpperCase() : name;
  const spellings = new Map(Object.keys(overrides).map((name) => [fold(name), name]));
  const get = (_, name) => {
    const own = spellings.get(fold(name));
    return own ? overrides[own] ?? void 0 : real[name];
  };
  const has = (_, name) => get(_, name) !== void 0;
  const set = (_, name, value) => {
    const own = spellings.get(fold(name));
    if (own) return Reflect.set(overrides, own, value);
    return value === null ? delete real[name] : Reflect.set(real, name, value);
  };
  return new Proxy(/* @__PURE__ */ Object.create(null), {
    get,
    has,
    set,
    deleteProperty: (_, name) => set(_, name, null),
    ownKeys: (_) => Object.keys({ ...real, ...overrides }).filter((name) => has(_, name)),
    getOwnPropertyDescriptor: (_, name) => has(_, name) ? { value: get(_, name), enumerable: true, configurable: true, writable: true } : void 0
  });
}
function giveBunSpawnProcessEnv() {
  const { Bun } = globalThis;
  if (!Bun) return;
  processState("Bun.spawn", () => {
    for (const name of ["spawn", "spawnSync"]) {
      const original = Bun[name];
      Bun[name] = (first, second) => {
        const options = Array.isArray(first) ? { ...second, cmd: first } : first;
        return original({ ...options, env: { ...options.env ?? process.env } });
      };
    }
  });
}

// extension/internals/model-calls.ts
var REQUESTS = ["stream", "streamSimple", "streamDeferred", "cancelDeferred", "generateImages", "classify"];
var KEY_LOOKUPS = ["getAuth", "getProviderAuthStatus", "getCompatibilityRequestConfig"];
var REFRESH_STEPS = ["readCredential", "checkProviderAuth", "resolveRefreshCredential", "runProviderRefreshPhase"];
var modelsPrototype = () => Object.getPrototypeOf(createModels());
function canSeparateModelCalls(ctx) {
  const has = (owner, names) => names.every((name) => Object.getOwnPropertyDescriptor(owner, name)?.writable);
  try {
    const runtime = ctx && Reflect.get(ctx.modelRegistry, "runtime");
    return Object.getOwnPropertyDescriptor(process, "env")?.configurable === true && has(ModelRuntime.prototype, [...REQUESTS, ...KEY_LOOKUPS, "resolveModel", "registerProvider"]) && has(modelsPrototype(), [...REFRESH_STEPS, "login"]) && (!ctx || runtime instanceof ModelRuntime && Object.getPrototypeOf(Reflect.get(runtime, "models")) === modelsPrototype());
  } catch {
    return false;
  }
}
function separateModelCalls(accounts) {
  const asProvider = (call, provider, rest) => runWithOverrides(accounts()[provider]?.overrides ?? {}, () => call(...rest));
  processState("model calls", () => {
    wrap(ModelRuntime.prototype, KEY_LOOKUPS, asProvider);
    wrap(modelsPrototype(), REFRESH_STEPS, asProvider);
    wrap(
      ModelRuntime.prototype,
      REQUESTS,
      (call, provider, [input, options]) => asProvider(call, provider, [input, options && withCallbacksOutside(options)])
    );
    wrap(ModelRuntime.prototype, ["resolveModel"], (call, _, rest) => runWithoutOverrides(() => call(...rest)));
    wrap(
      ModelRuntime.prototype,
      ["registerProvider"],
      (call, provider, [config]) => asProvider(call, provider, [{ ...config, ...accounts()[provider]?.registration }])
    );
    wrap(modelsPrototype(), ["login"], async (call, provider, rest) => {
      const credential = await runWithOverrides({}, () => call(...rest));
      delete accounts()[provider];
      return credential;
    });
  });
}
function wrap(owner, names, wrapper) {
  for (const name of names) {
    const original = Reflect.get(owner, name);
    Reflect.set(owner, name, function(subject, ...rest) {
      const provider = typeof subject === "string" ? subject : subject.provider ?? subject.id;
      return wrapper(original.bind(this, subject), provider, rest);
    });
  }
}
function withCallbacksOutside(options) {
  const outside = (value) => typeof value === "function" ? (...args) => runWithoutOverrides(() => value(...args)) : value;
  return Object.fromEntries(Object.entries(options).map(([name, value]) => [name, outside(value)]));
}

// extension/internals/terminal.ts
import { stripVTControlCharacters } from "node:util";
var RESTORE_REPORT = "\x1B]7577;";
var RESUME_HINT_PREFIX = "To resume this session:";
function reportDirectoryToTerminal({ terminal, withholdRestore }) {
  if (!terminal) return;
  const [now, onExit] = terminal;
  processState("terminal", () => hookTerminalOutput({ onExit, withholdRestore })).withholdRestore = withholdRestore;
  process.stdout.write(now);
}
function hookTerminalOutput(state) {
  process.once("exit", () => process.stdout.write(state.onExit));
  filterStdout((text) => state.withholdRestore && text.startsWith(RESTORE_REPORT) && text.includes(":argv="));
  return state;
}
function replaceResumeHint(resume) {
  filterStdout((text) => stripVTControlCharacters(text).startsWith(RESUME_HINT_PREFIX) && !text.includes(resume));
  process.once("exit", () => process.stdout.write(`${RESUME_HINT_PREFIX}
${resume}
`));
}
function filterStdout(isUnwanted) {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = (chunk, ...rest) => write(typeof chunk === "string" && isUnwanted(chunk) ? "" : chunk, ...rest);
}

// extension/notices/errors.ts
function refusalFailure(message) {
  return { code: "REFUSED", message };
}
function refusalError(message, hint) {
  return new PiCwdError({ ...refusalFailure(message), hint });
}
function toFailure(error) {
  if (!(error instanceof Error)) return refusalFailure(String(error));
  if (error.name !== PiCwdError.name) return refusalFailure(error.message);
  const { code, message, hint } = error;
  return { code: code === "HELPER" ? "REFUSED" : code, message, ...hint && { hint } };
}
function errorNotice(error, level = "error") {
  const { message, hint } = toFailure(error);
  return { level, text: message, hint: hint ?? void 0 };
}
function formatNotice({ text, hint }) {
  return hint ? [text, `hint: ${hint}`].join("\n") : text;
}
async function warnOnFailure(notices, act) {
  await act().catch((error) => notices.push(errorNotice(error, "warning")));
}

// extension/seat/pi-process.ts
import { CONFIG_DIR_NAME, getAgentDir, getPackageDir } from "@earendil-works/pi-coding-agent";

// extension/helper/helper.ts
import { spawn } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join as join2 } from "node:path";

// extension/generated/protocol.ts
var VERSION = "0.5.0";

// extension/helper/helper.ts
var WATCHDOG_TICK_MS = 500;
var SILENT_TICKS_ALLOWED = 10;
var SLOW_STARTS_ALLOWED = 2;
var Helper = class _Helper {
  version = VERSION;
  /** Tells the binary that was started last from one that has since taken its place. */
  build = "";
  /** Counts the signs of life that the helper sends while it is at work. */
  heartbeats = 0;
  owner;
  start;
  pending = /* @__PURE__ */ new Map();
  child;
  lastId = 0;
  /** The variables that the helper knows, as JSON. */
  knownEnvironment = "";
  watchdog;
  silentTicks = 0;
  /** This helper has answered all that it was asked. One that never did would only die again if it were restarted. */
  hasWorked = false;
  slowStarts = 0;
  whenDone = [];
  constructor(owner, start) {
    this.owner = owner;
    this.start = start;
  }
  /** Whether `/reload` has found another extension or binary on the disk than `old` is. */
  static isOutdated(old) {
    return !(old instanceof _Helper) && (old.version !== VERSION || old.build !== buildOnDisk());
  }
  /**
   * Ends an outdated helper for good, and returns what it was started with. It is killed, because at the end of its
   * input it would take pi for gone, and give up its lease. `old` may be of any release, so these names have to stay.
   */
  static retire(old) {
    old.hasWorked = false;
    if (old.child) old.discard(old.child, "was replaced by a newer one");
    return old.start;
  }
  get isRunning() {
    return this.child !== void 0;
  }
  /** pi decides about a directory once in its run, so every later helper has to know. */
  rememberTrusted(dir) {
    this.start.trustedByPi.push(dir);
  }
  call(op, args) {
    return this.send(op, args, false);
  }
  /** For calls that a new helper can take up: questions, and the steps of a move that is in the journal. */
  async callWithRetry(op, args) {
    try {
      return await this.call(op, args);
    } catch (error) {
      if (isHelperDown(error)) return this.call(op, args);
      throw error;
    }
  }
  /** For calls that must not keep pi from exiting. The caller waits with {@link withTimeout}, or not at all. */
  callOptionally(op, args) {
    const answer = this.send(op, args, true);
    answer.catch(() => {
    });
    return answer;
  }
  /** Starts the process ahead of the first call, while pi is still loading. That call reports any failure. */
  warmUp() {
    try {
      if (!this.child && this.lastId === 0) this.spawn();
    } catch {
    }
  }
  /** Runs `act` once no answer is due any more. */
  onceDone(act) {
    this.whenDone.push(act);
    this.pendingChanged();
  }
  send(op, args, isOptional) {
    return new Promise((resolve7, reject) => {
      const child = this.child ?? this.spawn();
      const id = ++this.lastId;
      this.pending.set(id, { resolve: resolve7, reject, isOptional });
      this.pendingChanged();
      child.stdin.write(`${JSON.stringify({ id, op, environment: this.takeChangedEnvironment(), ...args })}
`);
    });
  }
  /** A move changes pi's variables, and so may any extension, at any time. */
  takeChangedEnvironment() {
    const known = this.knownEnvironment;
    this.knownEnvironment = JSON.stringify(process.env);
    return this.knownEnvironment === known ? void 0 : process.env;
  }
  spawn() {
    const options = { cwd: tmpdir(), detached: true, windowsHide: true };
    const child = spawn(findBinary(), ["serve"], options);
    for (const handle of [child, child.stdin, child.stdout, child.stderr])
      handle?.unref?.();
    let stderr = "";
    let partial = "";
    child.on("error", (error) => this.discard(child, `cannot be started: ${error.message}`));
    child.on("close", (code, signal) => this.discard(child, `stopped (${signal ?? `exit ${code}`}) ${stderr}`.trim()));
    child.stdin.on("error", () => {
    });
    child.stderr.setEncoding("utf8").on("data", (text) => {
      stderr = (stderr + text).replace(new RegExp("\\p{Cc}+", "gu"), " ").slice(0, 300);
    });
    child.stdout.setEncoding("utf8").on("data", (text) => {
      const lines = (partial + text).split("\n");
      partial = lines.pop() ?? "";
      for (const line of lines) if (this.child === child) this.receive(child, line);
    });
    this.child = child;
    this.build = buildOnDisk();
    this.hasWorked = false;
    this.knownEnvironment = JSON.stringify(process.env);
    child.stdin.write(`${JSON.stringify(this.start)}
`);
    this.owner.onStart();
    return child;
  }
  receive(child, text) {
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
  discard(child, cause, startsAnother = this.hasWorked) {
    if (this.child !== child) return;
    this.child = void 0;
    if (child.pid) child.kill("SIGKILL");
    const error = typeof cause === "string" ? unusableBinaryError(child.spawnfile, cause) : cause;
    for (const call of this.pending.values()) call.reject(error);
    this.pending.clear();
    this.pendingChanged();
    try {
      if (startsAnother && this.owner.needsHelper()) this.spawn();
    } catch {
    }
  }
  pendingChanged() {
    if (this.pending.size === 0) {
      clearInterval(this.watchdog);
      this.watchdog = void 0;
      this.silentTicks = 0;
      for (const act of this.whenDone.splice(0)) act();
      return;
    }
    this.watchdog ??= setInterval(() => this.countSilence(), WATCHDOG_TICK_MS);
    if (this.mustWait() !== this.watchdog.hasRef()) this.watchdog[this.mustWait() ? "ref" : "unref"]();
  }
  mustWait() {
    return [...this.pending.values()].some(({ isOptional }) => !isOptional);
  }
  countSilence() {
    const allowed = SILENT_TICKS_ALLOWED * 2 ** (this.mustWait() ? 0 : this.slowStarts);
    if (++this.silentTicks <= allowed || !this.child) return;
    this.discard(this.child, "does not answer", this.hasWorked || ++this.slowStarts <= SLOW_STARTS_ALLOWED);
  }
};
function isHelperDown(error) {
  return error instanceof Error && error.code === "HELPER";
}
function versionMismatchError(binary, found) {
  let installed;
  try {
    installed = JSON.parse(readFileSync(join2(PACKAGE_DIR, "package.json"), "utf8")).version;
  } catch {
  }
  if (installed === VERSION) return unusableBinaryError(binary, "is not the version that this extension needs");
  const message = `pi-cwd has changed on the disk, and this pi still runs version ${VERSION}${found ? `, not ${found}` : ""}`;
  return new PiCwdError({ code: "HELPER", message, hint: "run /reload, or restart pi if this notice comes again" });
}
function buildOnDisk() {
  const binary = findBinary();
  const file = statSync(binary, { throwIfNoEntry: false });
  return `${binary} ${file?.size} ${file?.mtimeMs}`;
}
function parseLine(text) {
  try {
    const line = JSON.parse(text);
    return line instanceof Object ? line : void 0;
  } catch {
    return void 0;
  }
}

// extension/notices/text.ts
import { homedir } from "node:os";
import { sep } from "node:path";
function escapeControlCharacters(text) {
  return text.replace(/[^\P{Cc}\n]/gu, (control) => `\\u{${control.charCodeAt(0).toString(16)}}`);
}
function shortenPathsInTui(ctx, text) {
  return ctx.mode === "tui" ? abbreviateHomeDir(text) : text;
}
function abbreviateHomeDir(text) {
  const literal = (part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const home = new RegExp(`(?<=^|[\\s(\`])${literal(homedir())}(?=${literal(sep)}|[.,;:?)\`]*(\\s|$))`, "g");
  return homedir().length > sep.length ? text.replace(home, "~") : text;
}
function fitIntoLines(lines, notices) {
  const isPlain = ({ level, text, again, forModel, lasting }) => level === "info" && !(again || forModel || lasting || text.includes("\n"));
  const [last, ...more] = notices.filter(isPlain).slice(lines - 1);
  const joined = (notice) => ({ ...notice, text: [notice, ...more].map(({ text }) => text).join(" ") });
  return notices.filter((notice) => !more.includes(notice)).map((notice) => notice === last ? joined(notice) : notice);
}

// extension/notices/notify.ts
function noticeRecorders() {
  return processState("noticeRecorders", () => /* @__PURE__ */ new WeakMap());
}
function notify(ctx, all) {
  const notices = all.map(shortenedIfRepeated);
  const isLasting = ({ lasting }) => lasting === true;
  const record = notices.some(isLasting) && recorderOf(ctx);
  display(ctx, record ? notices.filter((notice) => !isLasting(notice)) : notices);
  try {
    if (record) record(notices.filter(isLasting));
  } catch {
    display(ctx, notices.filter(isLasting));
  }
}
function recorderOf(ctx) {
  try {
    return ctx?.mode === "tui" ? noticeRecorders().get(ctx.sessionManager) : void 0;
  } catch {
    return void 0;
  }
}
function display(ctx, notices) {
  const info = notices.filter(({ level }) => level === "info").map(formatNotice);
  const joined = info.length > 0 ? [{ level: "info", text: info.join("\n") }] : [];
  for (const notice of [...joined, ...notices.filter(({ level }) => level !== "info")]) {
    const text = escapeControlCharacters(formatNotice(notice));
    try {
      if (!ctx?.hasUI) throw new Error("nobody to notify");
      ctx.ui.notify(shortenPathsInTui(ctx, text), notice.level);
    } catch {
      console.error(text);
    }
  }
}
function shortenedIfRepeated(notice) {
  const shown = processState("shownInFull", () => /* @__PURE__ */ new Set());
  if (notice.again && shown.has(notice.text)) return { level: notice.level, text: notice.again };
  if (notice.again) shown.add(notice.text);
  return notice;
}

// extension/outbox/outbox.ts
var Outbox = class {
  #state = { name: "open" };
  get isClosed() {
    return this.#state.name === "closed";
  }
  /** Says whether the outbox has taken the message, so that pi must not send it. */
  intercept(ctx, message, source) {
    const state = this.#state;
    if (state.name === "open" || state.name === "returning" && source === "extension") return false;
    if (state.name === "holding") state.messages.push(message);
    if (state.name === "returning") notify(ctx, returnToEditor(ctx, [message], state.cause));
    return true;
  }
  hold() {
    if (this.#state.name !== "holding" && !this.isClosed) this.#state = { name: "holding", messages: [] };
  }
  /** Ends the holding, and returns the messages for the caller to send or to return to the editor. */
  release() {
    const state = this.#state;
    if (state.name !== "holding") return [];
    this.#state = { name: "open" };
    return state.messages;
  }
  returnUntilKey(ctx, cause) {
    const stopListening = ctx.ui.onTerminalInput(() => {
      this.stopReturning();
      stopListening();
      return void 0;
    });
    this.#state = { name: "returning", cause };
  }
  stopReturning() {
    if (this.#state.name === "returning") this.#state = { name: "open" };
  }
  close() {
    this.#state = { name: "closed" };
  }
};
function sendHeld(sender, messages, onError) {
  for (const message of messages) {
    const sending = sender.sendUserMessage(message, { deliverAs: "followUp", expandPromptTemplates: true });
    Promise.resolve(sending).catch(onError);
  }
}
function returnToEditor(ctx, messages, cause, level = "error") {
  if (messages.length === 0) return [];
  const text = messages.map(textOf).join("\n\n");
  let where = "";
  try {
    if (ctx.hasUI) {
      ctx.ui.setEditorText([ctx.ui.getEditorText(), text].filter(Boolean).join("\n\n"));
      where = ". It is back in the editor";
    }
  } catch {
  }
  return [{ level, text: `This was not sent, because ${cause}${where}:
${text}` }];
}
function textOf(message) {
  if (typeof message === "string") return message;
  return message.map((part) => part.type === "text" ? part.text : "[an image, to be attached again]").join("\n");
}

// extension/seat/phase.ts
var NEXT_PHASES = {
  idle: ["deciding", "otherSwitch", "closed"],
  otherSwitch: ["otherSwitch", "idle", "closed"],
  deciding: ["prepared", "idle", "closed"],
  prepared: ["handedOver", "arrived", "aborting", "closed"],
  handedOver: ["arrived", "closed"],
  arrived: ["idle", "closed"],
  aborting: ["idle", "closed"],
  closed: []
};
var MoveMachine = class {
  #state = { name: "idle" };
  #watchers = [];
  #awaitingEnd = [];
  get state() {
    return this.#state;
  }
  /** The move that has a record in the journal. */
  get move() {
    return "move" in this.#state ? this.#state.move : void 0;
  }
  /** A `/cwd` is under way. */
  get isBusy() {
    return this.#state.name === "deciding" || this.move !== void 0;
  }
  /** Says whether `phase` can follow the present one. If not, nothing changes. */
  enter(phase) {
    if (!NEXT_PHASES[this.#state.name].includes(phase.name)) return false;
    this.#state = { ...phase, waiting: this.#state.waiting };
    for (const watcher of this.#watchers.splice(0)) watcher();
    return true;
  }
  /** Resolves at the next change of phase. */
  changed() {
    return new Promise((resolve7) => this.#watchers.push(resolve7));
  }
  /** Resolves when the `/cwd` that is under way has ended, with the new context if it moved the session. */
  async concluded() {
    return this.isBusy ? new Promise((resolve7) => this.#awaitingEnd.push(resolve7)) : void 0;
  }
  reportEnd(fresh) {
    for (const resolve7 of this.#awaitingEnd.splice(0)) resolve7(fresh);
  }
  /** A shell that was told that its move is queued gives way to a later request. Anyone else is still waiting. */
  get acceptsRequest() {
    const { name, waiting } = this.#state;
    const isReplaceable = !waiting || waiting.by === "shell" && !waiting.owedReply;
    return isReplaceable && (name === "idle" || name === "otherSwitch");
  }
  /** Returns who was waiting before. */
  setWaiting(waiting) {
    const before = this.#state.waiting;
    this.#state = { ...this.#state, waiting };
    return before;
  }
};

// extension/seat/seat.ts
function moveStepOf({ number, machine: { state } }) {
  if (!("move" in state)) return null;
  const { prepared, oldManager } = state.move;
  return {
    seat: number,
    ticket: prepared.ticket,
    phase: state.name,
    entries: prepared.unwritten ? serializeEntries(oldManager) : []
  };
}
function serializeEntries(manager) {
  return manager.getEntries().map((entry) => JSON.stringify(entry));
}

// extension/seat/pi-process.ts
function piProcess() {
  return processState("shared", () => ({
    seats: /* @__PURE__ */ new Set(),
    lastSeat: 0,
    hasMoved: false,
    isAsking: false,
    leftManagers: /* @__PURE__ */ new WeakSet(),
    helper: newHelper({ dir: processDir(), client: `${Date.now()}-${Math.random()}` })
  }));
}
function startHelper() {
  const state = piProcess();
  if (Helper.isOutdated(state.helper)) {
    state.helper = newHelper(Helper.retire(state.helper));
    for (const seat of state.seats) [seat.machine, seat.outbox] = [new MoveMachine(), new Outbox()];
  }
  state.helper.warmUp();
}
function newHelper({ dir, client, trustedByPi = [] }) {
  const pi = {
    title: process.title,
    agentDir: getAgentDir(),
    configDir: CONFIG_DIR_NAME,
    packageDir: getPackageDir(),
    script: process.argv[1] ?? null
  };
  const owner = { onStart: reopenAll, onEvent: onHelperEvent, needsHelper: () => piProcess().seats.size > 0 };
  return new Helper(owner, { dir, pid: process.pid, client, args: process.argv.slice(2), pi, trustedByPi });
}
function reopenAll() {
  for (const seat of piProcess().seats) reopenInHelper(seat);
}
function reopenInHelper(seat) {
  const { helper } = piProcess();
  const flags = { expectsFile: false, isNew: false, canAsk: false, continues: false };
  helper.callOptionally("open", { session: seat.lease, moving: moveStepOf(seat), ...flags });
  const { state } = seat.machine;
  if (state.name === "otherSwitch") helper.callOptionally("hold", { seat: seat.number, files: [...state.heldFiles] });
}
function onHelperEvent(event) {
  const { seats, isAsking } = piProcess();
  if (event.event === "alive") return;
  if (event.event === "waiting") {
    showWait([...seats].find(({ instance: instance2 }) => instance2)?.instance?.ctx, event.text);
    return;
  }
  const instance = [...seats].find(({ number }) => number === event.seat)?.instance;
  if (event.event === "notices") notify(instance?.ctx, event.notices);
  else if (instance) instance.onShellEvent(event);
  else {
    const cause = isAsking ? "that pi is asking its user a question" : "that pi cannot take requests just now";
    replyToShell(event.name, { status: "failed", error: refusalFailure(cause) });
  }
}
function showWait(ctx, text) {
  const { helper } = piProcess();
  let canStop = false;
  try {
    if (ctx?.mode === "tui") {
      const onKey = (key) => void (isEscape(key) && helper.callOptionally("interrupt", {}));
      helper.onceDone(ctx.ui.onTerminalInput(onKey));
      canStop = true;
    }
  } catch {
  }
  notify(ctx, [{ level: "info", text: canStop ? `${text}. Press Esc to stop.` : `${text}.` }]);
}
function isEscape(key) {
  return key === "\x1B" || key === "\x1B[27u" || key.startsWith("\x1B[27;1");
}
function findSeat(ctx) {
  const marks = [ctx.sessionManager, ctx.sessionManager.getSessionFile()];
  return [...piProcess().seats].find(({ successor }) => successor && marks.includes(successor));
}
function newSeat(session) {
  const { isCli, seats } = piProcess();
  const subagent = isCli && [...seats].some(({ lease }) => !lease.subagent) ? "running" : null;
  const number = ++piProcess().lastSeat;
  return {
    number,
    machine: new MoveMachine(),
    outbox: new Outbox(),
    lease: { ...session, seat: number, subagent },
    narrowedTools: []
  };
}
function replyToShell(name, reply) {
  piProcess().helper.callOptionally("reply", { name, reply });
}
function processDir() {
  try {
    return process.cwd();
  } catch {
    return "";
  }
}

// extension/session/branch.ts
function* newestFirst({ sessionManager }) {
  let entry = sessionManager.getLeafEntry();
  for (; entry; entry = entry.parentId ? sessionManager.getEntry(entry.parentId) : void 0) yield entry;
}
function directoryInPrompt(entry) {
  const section = entry.type === "message" && entry.message.role === "system" && entry.message.sections?.cwd;
  return section ? section.replace(/^<cwd>\n|\n<\/cwd>$/g, "") : void 0;
}
function hasConversation(ctx) {
  for (const entry of newestFirst(ctx)) {
    if (entry.type === "message" && ["user", "assistant"].includes(entry.message.role)) return true;
  }
  return false;
}

// extension/environment/variables.ts
var STATE_VARIABLE = "PI_CWD_ENVIRONMENT";
var stored = () => processState("variables", () => ({}));
function environmentState() {
  return stored().state ?? null;
}
function inheritVariables() {
  const inherited = process.env[STATE_VARIABLE];
  delete process.env[STATE_VARIABLE];
  try {
    if (inherited) notify(void 0, changeVariables(JSON.parse(inherited)));
  } catch {
  }
}
function changeVariables(change) {
  if (hasOldSpawnHook()) return [errorNotice(restartError("the variables were not changed"), "warning")];
  if (needsSeparation(change)) {
    if (!canSeparateModelCalls())
      return [errorNotice(cannotSeparateError("the variables were not changed"), "warning")];
    separateModelCalls(() => environmentState()?.accounts ?? {});
  }
  if (change.isSignificant) giveBunSpawnProcessEnv();
  stored().state = change.state;
  setForCommandsOnly(change.networkChanges);
  for (const [name, value] of Object.entries(change.changes)) {
    if (typeof value === "string") process.env[name] = value;
    else delete process.env[name];
  }
  if (change.isSignificant) putBinaryOnPath();
  return [];
}
function needsSeparation({ state, networkChanges }) {
  const overrides = Object.values(state.accounts).map((account) => account?.overrides ?? {});
  return [networkChanges, ...overrides].some((values) => Object.keys(values).length > 0);
}
function cannotSeparateError(consequence) {
  return refusalError(
    `${consequence}: the model and the commands need different variables, which pi-cwd cannot give them in this version of pi`,
    "update pi-cwd; or quit, and start pi in that directory"
  );
}
function hasOldSpawnHook() {
  const { state } = processState("environment", () => ({}));
  return Object.keys(state?.commandsOnly ?? {}).length > 0;
}
function restartError(consequence) {
  return refusalError(`${consequence}: an older pi-cwd has set this pi's variables`, "restart pi");
}

// extension/environment/providers.ts
var VIRTUAL_API = "pi-virtual";
function providersInUse(ctx) {
  const { model, modelRegistry } = ctx;
  const used = new Set(model ? [model.provider] : []);
  const candidates = new Set(used);
  if (model?.api === VIRTUAL_API) {
    for (const { provider } of [...modelRegistry.getAll(), ...modelRegistry.getModelsOfType("classifier")]) {
      candidates.add(provider);
    }
    for (const entry of newestFirst(ctx)) {
      if (entry.type === "message" && entry.message.role === "assistant") used.add(entry.message.provider);
    }
  }
  const accounts = environmentState()?.accounts ?? {};
  const isKept = (name) => Object.keys(accounts[name]?.overrides ?? {}).length > 0;
  const withKey = [...candidates].filter(
    (name) => isKept(name) || modelRegistry.getProviderAuthStatus(name).configured
  );
  const absent = Object.keys(accounts).filter((name) => !candidates.has(name) && !modelRegistry.getProvider(name));
  return [...withKey, ...absent].map((name) => {
    const keySource = modelRegistry.getProviderAuthStatus(name).label ?? null;
    const config = modelRegistry.getRegisteredProviderConfig(name);
    const registration = config ? { apiKey: config.apiKey, baseUrl: config.baseUrl, headers: config.headers } : null;
    return { name, keySource, registration, isUsed: used.has(name) };
  });
}

// extension/environment/follow.ts
function followState() {
  return processState("process", () => ({ noticesOfSwitch: [] }));
}
async function followSession(ctx, from, to, chdir) {
  try {
    return applyFollowed(await piProcess().helper.callWithRetry("follow", followArguments(ctx, from, to)), to, chdir);
  } catch (error) {
    return [errorNotice(error, "warning")];
  }
}
function followArguments(ctx, from, to) {
  return {
    from,
    to,
    processDir: processDir(),
    isTerminal: ctx.mode === "tui",
    variables: process.env,
    providers: providersInUse(ctx),
    state: environmentState()
  };
}
function applyFollowed(followed, to, chdir) {
  const notices = followed.environment ? changeVariables(followed.environment) : [];
  Object.assign(followState(), { followedTo: to, pendingDir: followed.chdir ? to : void 0 });
  reportDirectoryToTerminal(followed);
  return [...followed.notices, ...notices, ...chdir === "now" ? enterPendingDirectory() : []];
}
async function ensureVariablesCanFollow(ctx, to) {
  if (hasOldSpawnHook()) throw restartError("the session was not moved");
  if (canSeparateModelCalls(ctx)) return;
  const { environment: environment2 } = await piProcess().helper.callWithRetry("follow", followArguments(ctx, ctx.cwd, to));
  if (environment2 && needsSeparation(environment2)) throw cannotSeparateError("the session was not moved");
}
function enterPendingDirectory() {
  const dir = followState().pendingDir;
  followState().pendingDir = void 0;
  if (!dir) return [];
  try {
    process.chdir(dir);
    process.env.PWD = dir;
    return [];
  } catch (error) {
    return [errorNotice(error, "warning")];
  }
}
async function followToSessionIn(ctx, dir) {
  if (dir === ctx.cwd && dir === processDir()) return;
  const chdir = isAbsolute2(ctx.sessionManager.getSessionFile() ?? "/") ? "now" : "atNextLoad";
  followState().noticesOfSwitch = await followSession(ctx, ctx.cwd, dir, chdir);
}
async function followAfterSwitch(ctx) {
  const notices = followState().noticesOfSwitch.splice(0);
  const { followedTo = processDir() } = followState();
  return followedTo === ctx.cwd ? notices : [...notices, ...await followSession(ctx, followedTo || ctx.cwd, ctx.cwd, "now")];
}

// extension/events.ts
var MOVE_EVENT = "pi-cwd:move";
var MOVED_EVENT = "pi-cwd:moved";

// extension/internals/user-bash.ts
import { AgentSession } from "@earendil-works/pi-coding-agent";

// extension/helper/timeout.ts
var DEFAULT_TIMEOUT_MS = 1500;
async function withTimeout(answer, ms = DEFAULT_TIMEOUT_MS) {
  let timer;
  const deadline = new Promise((resolve7) => {
    timer = setTimeout(() => setImmediate(resolve7, void 0), ms);
  });
  return Promise.race([answer, deadline]).finally(() => clearTimeout(timer));
}

// extension/internals/user-bash.ts
var TIME_TO_END_MS = 3e3;
function runningCommands() {
  return processState("runningCommands", () => /* @__PURE__ */ new WeakMap());
}
function trackUserBash(pi) {
  pi.on("user_bash", () => void processState("userBash", wrapExecuteBash));
}
function isUserBashRunning(ctx) {
  return commandsOf(ctx).length > 0;
}
async function waitForUserBash(ctx) {
  if (isUserBashRunning(ctx)) await withTimeout(Promise.allSettled(commandsOf(ctx)), TIME_TO_END_MS);
}
function commandsOf(ctx) {
  return [...runningCommands().get(ctx.sessionManager) ?? []];
}
function wrapExecuteBash() {
  const running = runningCommands();
  const { executeBash } = AgentSession.prototype;
  AgentSession.prototype.executeBash = function(...args) {
    const command = executeBash.apply(this, args);
    const commands = running.get(this.sessionManager) ?? /* @__PURE__ */ new Set();
    running.set(this.sessionManager, commands.add(command));
    return command.finally(() => commands.delete(command));
  };
  return true;
}

// extension/session/entries.ts
import { Text } from "@earendil-works/pi-tui";
var MOVE_ENTRY = "pi-cwd";
var PIN_ENTRY = "pi-cwd-pin";
var NOTICE_ENTRY = "pi-cwd-notice";
var NOTE_TYPE = "pi-cwd-note";
var ENTRY_VERSION = 1;
var announced = /* @__PURE__ */ new WeakMap();
function recordVisit(pi, visit) {
  const data = { version: ENTRY_VERSION, ...visit };
  announced.set(pi, data);
  pi.appendEntry(MOVE_ENTRY, data);
}
function pinLeaf(pi) {
  pi.appendEntry(PIN_ENTRY, { version: ENTRY_VERSION });
}
function visitOf(entry) {
  if (entry.type !== "custom" || entry.customType !== MOVE_ENTRY) return void 0;
  const data = entry.data;
  return typeof data?.from === "string" && typeof data.to === "string" ? data : void 0;
}
function visitsOf({ sessionManager }) {
  const visits = sessionManager.getEntries().filter(({ type }) => type === "custom");
  return visits.flatMap((entry) => visitOf(entry) ?? []);
}
function registerEntries(pi) {
  pi.on("session_start", (_event, { sessionManager }) => {
    noticeRecorders().set(
      sessionManager,
      (notices) => pi.appendEntry(NOTICE_ENTRY, {
        version: ENTRY_VERSION,
        notices: notices.map(({ level, text }) => ({ level, text }))
      })
    );
  });
  pi.registerEntryRenderer(NOTICE_ENTRY, ({ data }, _options, theme) => {
    const line = ({ level, text }) => theme.fg(level === "info" ? "dim" : level, escapeControlCharacters(abbreviateHomeDir(text)));
    return data?.notices && new Text(data.notices.map(line).join("\n"), 1, 0);
  });
  pi.registerEntryRenderer(MOVE_ENTRY, (entry, _options, theme) => {
    const visit = visitOf(entry);
    if (!visit || visit.from === visit.to || visit === announced.get(pi)) return void 0;
    const line = abbreviateHomeDir(`cwd: ${visit.from} \u2192 ${visit.to}`);
    return new Text(theme.fg("dim", escapeControlCharacters(line.replaceAll("\n", "\\n"))), 1, 0);
  });
}

// extension/prompt/join-notes.ts
import { convertToLlm } from "@earendil-works/pi-coding-agent";
function isShownCommand(message) {
  return message.role === "bashExecution" && !message.excludeFromContext;
}
function isJoinedNote(item) {
  return "customType" in item && item.customType === NOTE_TYPE && "details" in item && noteDetailsOf(item)?.version === 2;
}
function noteDetailsOf({ details }) {
  return details;
}
function joinNotes(messages) {
  const joined = [];
  const waiting = [];
  for (const message of inChronologicalOrder(messages)) {
    if (message.role === "custom" && isJoinedNote(message) && typeof message.content === "string") {
      waiting.push(message.content);
      continue;
    }
    const [sent] = waiting.length > 0 ? convertToLlm([message]) : [];
    if (!sent || sent.role === "system") joined.push(message);
    else if (sent.role === "user") joined.push(prependNotes(waiting.splice(0), sent));
    else joined.push(prependNotes(waiting.splice(0), EMPTY_MESSAGE), message);
  }
  return waiting.length > 0 ? [...joined, prependNotes(waiting, EMPTY_MESSAGE)] : joined;
}
var EMPTY_MESSAGE = { role: "user", content: [], timestamp: 0 };
function prependNotes(notes, message) {
  const { content } = message;
  const parts = typeof content === "string" ? [{ type: "text", text: content }] : [...content];
  const texts = parts[0]?.type === "text" ? [...notes, parts[0].text] : notes;
  return {
    ...message,
    content: [{ type: "text", text: texts.join("\n\n") }, ...parts.slice(texts.length - notes.length)]
  };
}
function inChronologicalOrder(messages) {
  const ordered = [];
  for (const message of messages) {
    let place = ordered.length;
    const lateBy = message.role === "custom" && isJoinedNote(message) ? noteDetailsOf(message)?.lateBy : 0;
    for (let passed = 0; passed < (lateBy ?? 0); ) {
      const before = ordered[place - 1];
      if (before?.role !== "bashExecution" && before?.role !== "custom") break;
      if (isShownCommand(before)) passed++;
      place--;
    }
    ordered.splice(place, 0, message);
  }
  return ordered;
}

// extension/prompt/cache.ts
function modelKeepsPrefix(ctx) {
  const compat = ctx.model?.compat;
  return compat?.supportsMidConvoSystemMessages === true;
}
function lastRequestTokens(ctx) {
  for (const entry of newestFirst(ctx)) {
    if (entry.type === "compaction") break;
    const usage = entry.type === "message" && entry.message.role === "assistant" ? entry.message.usage : void 0;
    const tokens = usage ? usage.input + usage.cacheRead + usage.cacheWrite : 0;
    if (tokens > 0) return Math.round(tokens);
  }
  return 0;
}
function patchesSinceCacheWasKept(ctx) {
  let patches;
  let version = 1;
  for (const entry of ctx.sessionManager.getBranch()) {
    if (entry.type === "compaction") patches = void 0;
    else if (isJoinedNote(entry)) version = 2;
    else if (visitOf(entry)?.keepCache) patches ??= /* @__PURE__ */ new Map();
    else if (entry.type === "message" && entry.message.role === "system")
      patches?.set(entry.message.timestamp, { version });
  }
  return patches;
}
function registerCache(pi) {
  pi.on("context_with_system", ({ messages }, ctx) => {
    const patches = modelKeepsPrefix(ctx) ? void 0 : patchesSinceCacheWasKept(ctx);
    return { messages: joinNotes(patches?.size ? patchesAsNotes(messages, patches) : messages) };
  });
}
function patchesAsNotes(messages, patches) {
  const leading = messages.find(({ role }) => role === "system");
  const replaced = /* @__PURE__ */ new Set();
  let hasNote = false;
  return messages.flatMap((message) => {
    if (message.role === "custom" && message.customType === NOTE_TYPE) hasNote = true;
    if (message.role === "assistant") hasNote = false;
    if (message.role !== "system" || message === leading || !patches.has(message.timestamp)) return [message];
    const sections = Object.entries(message.sections ?? {});
    if (message.sections?.cwd) for (const [name] of sections) replaced.add(name);
    const inPlace = sections.filter(([name]) => replaced.has(name));
    if (inPlace.length === 0) return [message];
    const rest = { ...message, sections: Object.fromEntries(sections.filter(([name]) => !replaced.has(name))) };
    const { timestamp } = message;
    const [content, details] = [patchNoteText(inPlace, hasNote), patches.get(timestamp)];
    return [rest, { role: "custom", customType: NOTE_TYPE, content, display: false, details, timestamp }];
  });
}
function patchNoteText(sections, hasNote) {
  const moved = !hasNote && sections.some(([name]) => name === "cwd") ? "This session has moved to another working directory. " : "";
  return [
    `${moved}The sections below replace the sections of the same name in the system prompt and in earlier notes like this one. Follow these, and disregard the old ones.`,
    ...sections.map(([name, text]) => text ?? `The section <${name}> no longer applies.`)
  ].join("\n\n");
}

// extension/move/decide.ts
function piState(ctx) {
  const history = visitsOf(ctx);
  return {
    header: JSON.stringify(ctx.sessionManager.getHeader()),
    history: JSON.stringify(history),
    canAsk: ctx.hasUI,
    isTerminal: ctx.mode === "tui",
    bashRunning: isUserBashRunning(ctx),
    keepsCache: history.some(({ keepCache }) => keepCache) && patchesSinceCacheWasKept(ctx) !== void 0,
    processDir: processDir(),
    hasMcpAdapter: [...piProcess().seats].some(({ instance }) => instance?.pi.getCommands().some(isMcpAdapterCommand))
  };
}
function isMcpAdapterCommand({ name }) {
  return /^mcp-auth(:\d+)?$/.test(name);
}
async function decide(ctx, seat, state, request, owedReply = null) {
  const decision = await piProcess().helper.callWithRetry("decide", { seat: seat.number, state, request, owedReply });
  if (decision.kind !== "ask") return decision;
  const next = await askUser(ctx, decision.title, decision.choices) ?? decision.otherwise;
  if (next) return decide(ctx, seat, state, next, owedReply);
  await abandonRequest(ctx, seat, state, decision.choices[0]?.request ?? null);
  return void 0;
}
async function askUser(ctx, title, choices) {
  const labels = choices.map(({ label }) => shortenPathsInTui(ctx, label));
  const question = shortenPathsInTui(ctx, title);
  if (choices.length === 1) return await ctx.ui.confirm(question, labels.join()) ? choices[0]?.request : void 0;
  const picked = await ctx.ui.select(
    question,
    choices.every(({ request }) => request) ? [...labels, "Cancel"] : labels
  );
  return choices.find((_, index) => labels[index] === picked)?.request;
}
async function abandonRequest(ctx, seat, state, request) {
  const call = { seat: seat.number, state, request: { abandon: request }, owedReply: null };
  const decision = await piProcess().helper.call("decide", call).catch(() => void 0);
  if (decision?.kind === "say") notify(ctx, decision.notices);
}

// extension/internals/session-manager.ts
import { SessionManager } from "@earendil-works/pi-coding-agent";
function canWatchOpening(manager) {
  const isWritable = Object.getOwnPropertyDescriptor(SessionManager, "open")?.writable === true;
  return isWritable && manager instanceof SessionManager && typeof manager.setSessionFile === "function";
}
async function watchOpening({ file, sessionDir }, onOpen, switching) {
  const { open } = SessionManager;
  let isWatching = true;
  const watcher = (path, ownDir, ...rest) => {
    const isOurs = isWatching && path === file;
    const manager = open.call(SessionManager, path, isOurs && sessionDir || ownDir, ...rest);
    if (isOurs) onOpen(manager);
    return manager;
  };
  SessionManager.open = watcher;
  try {
    return await switching();
  } finally {
    isWatching = false;
    if (SessionManager.open === watcher) SessionManager.open = open;
  }
}
function reloadSessionFile(manager, file) {
  manager.setSessionFile(file);
}

// extension/outbox/lost-model.ts
import {
  parseArgs
} from "@earendil-works/pi-coding-agent";

// extension/internals/before-sending.ts
import { AgentSession as AgentSession2 } from "@earendil-works/pi-coding-agent";
function checkBeforeSending({ sessionManager }, check) {
  const methods = AgentSession2.prototype;
  for (const name of ["prompt", "compact"]) {
    const original = methods[name];
    methods[name] = async function(...args) {
      const cause = this.sessionManager === sessionManager && await check(this);
      if (cause) throw new Error(`This was not sent, because ${cause}${name === "prompt" ? `:
${args[0]}` : "."}`);
      return original.apply(this, args);
    };
  }
}

// extension/outbox/lost-model.ts
function expectModel(memory, ctx, model, thinkingLevel) {
  memory.lostModel = void 0;
  if (!model || isSelected(ctx, model)) return;
  memory.lostModel = { provider: model.provider, id: model.id, thinkingLevel, since: ctx.sessionManager.getLeafId() };
}
function stillLostModel(memory, ctx) {
  const lost = memory.lostModel;
  const entries = lost ? ctx.sessionManager.getEntries() : [];
  const later = entries.slice(entries.findLastIndex(({ id }) => id === lost?.since) + 1);
  if (later.some(({ type }) => type === "model_change")) memory.lostModel = void 0;
  return memory.lostModel;
}
async function recoverModel(memory, ctx, selector) {
  const lost = stillLostModel(memory, ctx);
  const found = lost && ctx.modelRegistry.find(lost.provider, lost.id);
  if (found) await selector.setModel(found).catch(() => false);
  if (lost && stillLostModel(memory, ctx))
    return `the model ${lost.provider}/${lost.id} is not available here, and no other has been picked`;
  if (lost?.thinkingLevel) selector.setThinkingLevel(lost.thinkingLevel);
  return void 0;
}
async function recoverModelAtStart(memory, ctx, pi) {
  if (pi) await recoverModel(memory, ctx, pi);
  else if (memory.lostModel) checkBeforeSending(ctx, (session) => recoverModel(memory, ctx, session));
  const lost = memory.lostModel;
  if (!lost || !pi && ctx.modelRegistry.find(lost.provider, lost.id)) return [];
  const text = `The model ${lost.provider}/${lost.id} is not available here. No message is sent until you have picked one, with /model or --model.`;
  return [{ level: "warning", text }];
}
function modelLostWhileClosed(ctx) {
  const last = newestModel(ctx, ["message", "model_change"]);
  if (!last || isSelected(ctx, last) || parseArgs(process.argv.slice(2)).model) return void 0;
  const isVirtual = ctx.modelRegistry.find(last.provider, last.id) && isSelected(ctx, newestModel(ctx, ["model_change"]));
  return !isVirtual && hasMovedSinceLastAnswer(ctx) ? last : void 0;
}
function isSelected(ctx, model) {
  return model?.provider === ctx.model?.provider && model?.id === ctx.model?.id;
}
function newestModel(ctx, types) {
  for (const entry of newestFirst(ctx)) {
    const model = types.includes(entry.type) && modelOf(entry);
    if (model) return model;
  }
  return void 0;
}
function hasMovedSinceLastAnswer(ctx) {
  let hasPassedAnswer = false;
  for (const entry of newestFirst(ctx)) {
    if (!hasPassedAnswer && visitOf(entry)) return true;
    const named = directoryInPrompt(entry);
    if (named) return named !== ctx.cwd.replaceAll("\\", "/");
    hasPassedAnswer ||= entry.type === "message" && entry.message.role === "assistant";
  }
  return false;
}
function modelOf(entry) {
  if (entry.type === "model_change") return { provider: entry.provider, id: entry.modelId };
  const message = entry.type === "message" ? entry.message : void 0;
  return message?.role === "assistant" ? { provider: message.provider, id: message.model } : void 0;
}

// extension/seat/choices.ts
import { setTimeout as setTimeout2 } from "node:timers/promises";
import { parseArgs as parseArgs2 } from "@earendil-works/pi-coding-agent";
var DEFAULT_TOOLS = ["read", "bash", "edit", "write"];
var MCP_START_MS = 1e4;
var restoredChoices = /* @__PURE__ */ new WeakMap();
function captureChoices(pi, ctx, memory) {
  const [activeTools, all] = [activeToolDeclarations(pi), pi.getAllTools()];
  const knownTools = all.map(({ name }) => name);
  const disabled = all.filter(({ name, exposure }) => !activeTools.has(name) && exposure === "direct");
  const disabledTools = new Set(disabled.map(({ name }) => name));
  const earlier = restoredChoices.get(pi);
  for (const [name, declaration] of earlier?.activeTools ?? []) {
    if (isMcpTool(name) && !knownTools.includes(name)) activeTools.set(name, declaration);
  }
  for (const name of earlier?.disabledTools.filter(isMcpTool) ?? []) {
    activeTools.delete(name);
    disabledTools.add(name);
  }
  const lost = stillLostModel(memory, ctx);
  return {
    // A pi without a usable model has a placeholder.
    model: lost ?? (ctx.model?.api === "unknown" ? void 0 : ctx.model),
    thinkingLevel: lost?.thinkingLevel ?? pi.getThinkingLevel(),
    activeTools,
    disabledTools: [...disabledTools],
    knownTools,
    defaultTools: defaultTools(pi)
  };
}
async function restoreChoices(pi, ctx, before, memory) {
  const notices = restoreTools(pi, before, memory);
  restoredChoices.set(pi, before);
  pi.on("agent_start", () => void restoredChoices.delete(pi));
  expectModel(memory, ctx, before.model, before.thinkingLevel);
  await recoverModel(memory, ctx, pi);
  if (pi.getThinkingLevel() !== before.thinkingLevel) pi.setThinkingLevel(before.thinkingLevel);
  return notices;
}
function restoreTools(pi, before, memory) {
  const known = pi.getAllTools().map(({ name }) => name);
  const defaults = defaultTools(pi);
  const carried = [...before.activeTools.keys()].filter((name) => known.includes(name));
  const dropped = carried.filter((name) => before.defaultTools.includes(name) && !defaults.includes(name));
  const regained = memory.narrowedTools.filter((name) => defaults.includes(name) && !carried.includes(name));
  const refused = [.../* @__PURE__ */ new Set([...memory.refusedTools ?? [], ...before.defaultTools])].filter(
    (name) => before.knownTools.includes(name) && !before.activeTools.has(name)
  );
  const brought = pi.getActiveTools().filter((name) => !before.knownTools.includes(name));
  const settled = [...carried, ...regained, ...refused, ...brought, ...before.defaultTools];
  const added = defaults.filter((name) => known.includes(name) && !settled.includes(name) && flagsAllowAsDefault(name));
  memory.narrowedTools = [...memory.narrowedTools.filter((name) => !defaults.includes(name)), ...dropped];
  memory.refusedTools = refused;
  const tools = [...carried.filter((name) => !dropped.includes(name)), ...regained, ...added, ...brought];
  if (tools.join() !== pi.getActiveTools().join()) pi.setActiveTools(tools);
  keepMcpToolsOff(
    pi,
    before.disabledTools.filter((name) => isMcpTool(name) && !known.includes(name))
  );
  const notices = [];
  if (dropped.length > 0)
    notices.push({ level: "info", text: `This project's defaultTools turns off: ${dropped.join(", ")}.` });
  if (regained.length > 0) notices.push({ level: "info", text: `These tools are on again: ${regained.join(", ")}.` });
  if (added.length > 0)
    notices.push({ level: "info", text: `This project's defaultTools turns on: ${added.join(", ")}.` });
  return notices;
}
function flagsAllowAsDefault(name) {
  const { tools = [], noTools, noBuiltinTools } = parseArgs2(process.argv.slice(2));
  return !noTools && !noBuiltinTools && !tools.includes(`-${name}`);
}
function isMcpTool(name) {
  return name.startsWith("mcp__");
}
function keepMcpToolsOff(pi, disabled) {
  if (disabled.length === 0) return;
  const deadline = Date.now() + MCP_START_MS;
  let awaited = disabled;
  const turnOff = () => {
    const arrived = pi.getAllTools().map(({ name }) => name).filter((name) => awaited.includes(name));
    if (arrived.length > 0) pi.setActiveTools(pi.getActiveTools().filter((name) => !arrived.includes(name)));
    awaited = awaited.filter((name) => !arrived.includes(name));
  };
  pi.on("before_agent_start", async () => {
    for (turnOff(); awaited.length > 0 && Date.now() < deadline; turnOff()) await setTimeout2(10);
  });
  pi.on("turn_end", turnOff);
}
function haveToolsChanged(pi, before, which) {
  const now = activeToolDeclarations(pi);
  const names = [...now.keys(), ...before.activeTools.keys()].filter((name) => which === "all" || !isMcpTool(name));
  return names.some((name) => now.get(name) !== before.activeTools.get(name));
}
function warnIfMcpToolsDiffer(pi, before) {
  let isDue = !haveToolsChanged(pi, before, "exceptMcp");
  pi.on("agent_start", (_event, ctx) => {
    const text = "The MCP tools are different here, so the prompt cache could not be kept.";
    if (isDue && haveToolsChanged(pi, before, "all")) notify(ctx, [{ level: "warning", text }]);
    isDue = false;
  });
}
function activeToolDeclarations(pi) {
  const all = new Map(
    pi.getAllTools().map(({ name, description, parameters }) => [name, JSON.stringify([description, parameters])])
  );
  return new Map(pi.getActiveTools().map((name) => [name, all.get(name) ?? ""]));
}
function defaultTools(pi) {
  const entries = pi.getSettings().defaultTools;
  if (!Array.isArray(entries)) return DEFAULT_TOOLS;
  const names = entries.map(String);
  const plain = names.filter((entry) => !/^[+-]/.test(entry));
  const tools = new Set(plain.length > 0 || names.length === 0 ? plain : DEFAULT_TOOLS);
  for (const entry of names) {
    if (entry.startsWith("+")) tools.add(entry.slice(1));
    if (entry.startsWith("-")) tools.delete(entry.slice(1));
  }
  return [...tools];
}

// extension/move/move.ts
var MAX_LINES = 3;
var UPGRADE_HINT = "upgrade pi-cwd, or quit pi and use `pi-cwd mv`";
async function moveSession(instance, seat, ctx, { request, unwritten, state, owedReply }) {
  const { helper } = piProcess();
  const { machine } = seat;
  await ensureVariablesCanFollow(ctx, request.target);
  ensureCurrent(instance, seat);
  const { cwd: from, sessionManager: oldManager } = ctx;
  if (!canWatchOpening(oldManager))
    throw refusalError("this pi opens sessions in a way that pi-cwd does not know", UPGRADE_HINT);
  if (oldManager.getLeafId() !== (oldManager.getEntries().at(-1)?.id ?? null)) pinLeaf(instance.pi);
  const queued = instance.messages.queued(ctx);
  const entries = unwritten ? serializeEntries(oldManager) : [];
  const preparing = helper.call("prepare", { seat: seat.number, request, state, entries, owedReply });
  const choices = captureChoices(instance.pi, ctx, seat);
  const prepared = await preparing;
  const move = {
    prepared,
    oldManager,
    from,
    choices,
    keepsCache: state.keepsCache || prepared.keepCache,
    notices: []
  };
  machine.enter({ name: "prepared", move });
  const fresh = await switchTo(instance, seat, ctx, move).catch(async (failure) => {
    machine.enter({ name: "aborting", move, cause: failure });
    const [now, step2] = [machine.state, moveStepOf(seat)];
    if (now.name !== "aborting" || !step2) throw failure;
    notify(
      seat.instance?.ctx,
      await helper.callWithRetry("abort", step2).catch((error) => [errorNotice(error, "warning")])
    );
    throw now.cause;
  });
  machine.enter({ name: "arrived", move });
  move.notices.push(...enterPendingDirectory());
  if (!seat.instance) expectModel(seat, fresh, choices.model, choices.thinkingLevel);
  move.notices.push(...await recoverModelAtStart(seat, fresh, seat.instance?.pi));
  const step = moveStepOf(seat);
  const commit = step ? helper.callWithRetry("commit", { step, arrival: describeArrival(seat, move, fresh) }) : Promise.resolve([]);
  const closing = await commit.catch((error) => [errorNotice(error, "warning")]);
  const targetVanished = {
    level: "error",
    text: `${prepared.cwd} vanished during the move; pi is in ${fresh.cwd}`
  };
  const notices = [...fresh.cwd === prepared.cwd ? prepared.notices : [targetVanished], ...move.notices, ...closing];
  notices.push(...returnToEditor(fresh, queued, "it was queued before the move", "warning"));
  piProcess().hasMoved = true;
  return { fresh, notices: fitIntoLines(request.afterArrival ? MAX_LINES - 1 : MAX_LINES, notices) };
}
function ensureCurrent(instance, seat) {
  if (seat.machine.state.name === "closed") throw new Error("pi left the session before it could be moved");
  if (seat.instance !== instance)
    throw refusalError("pi reloaded its extensions, so the session was not moved", "try again");
}
async function switchTo(instance, seat, ctx, move) {
  ensureCurrent(instance, seat);
  let fresh;
  const withSession = async (replacement) => {
    fresh = replacement;
  };
  const onOpen = (manager2) => {
    if (seat.machine.state.name === "prepared") move.newManager = manager2;
  };
  await watchOpening(move.prepared, onOpen, () => ctx.switchSession(move.prepared.file, { withSession }));
  if (!fresh) throw new Error("another extension cancelled the move; nothing was changed");
  const manager = fresh.sessionManager;
  if (manager.getSessionId() !== move.oldManager.getSessionId() || manager.getSessionFile() !== move.prepared.file) {
    throw new Error("pi opened another session instead, so this one was not moved");
  }
  return fresh;
}
function describeArrival({ instance }, { choices, keepsCache }, fresh) {
  return {
    extensionLoaded: instance !== void 0,
    trusted: fresh.isProjectTrusted(),
    tokens: lastRequestTokens(fresh),
    toolsChanged: instance !== void 0 && haveToolsChanged(instance.pi, choices, "exceptMcp"),
    keepsCache: instance !== void 0 && keepsCache,
    modelKeepsPrefix: modelKeepsPrefix(fresh)
  };
}

// extension/move/other-switch.ts
import { resolve as resolve2 } from "node:path";

// extension/seat/command-name.ts
var COMMAND_DESCRIPTION = "Show or change this session's working directory";
function commandName({ pi }) {
  try {
    return pi.getCommands().find(({ description }) => description === COMMAND_DESCRIPTION)?.name ?? "cwd";
  } catch {
    return "cwd";
  }
}
function commandNames(instance) {
  return [commandName(instance), ...instance.hasAlias ? ["cd"] : []];
}

// extension/seat/waiting-move.ts
var RUN_WAITING_FLAG = "--requested";
function startWaitingMove(instance) {
  const state = instance?.seat?.machine.state;
  if (!instance || state?.name !== "idle" || !state.waiting || instance.messages.isRunning()) return;
  instance.pi.sendUserMessage(`/${commandName(instance)} ${RUN_WAITING_FLAG}`, { expandPromptTemplates: true });
}
function reportOutcome(waiting, outcome) {
  if (waiting?.by === "shell" && waiting.owedReply) replyToShell(waiting.owedReply, outcome);
  if (waiting?.by === "extension") waiting.done(outcome);
}
function dropWaitingMove(seat, cause) {
  reportOutcome(seat.machine.setWaiting(void 0), { status: "failed", error: refusalFailure(cause) });
}
function busyFailure({ machine }) {
  if (machine.state.name === "closed") return refusalFailure("pi has left the session");
  return refusalFailure(
    `a move is already under way${piProcess().isAsking ? ", and pi is asking its user a question" : ""}`
  );
}

// extension/move/other-switch.ts
var VETO_TIMEOUT_MS = 5e3;
async function beforeOtherSwitch(seat, ctx, target) {
  const { machine } = seat;
  const file = target && resolve2(processDir(), target);
  const heldBefore = machine.state.name === "otherSwitch" ? machine.state.heldFiles : [];
  const isAnotherSession = file && file !== seat.lease.file;
  const heldFiles = isAnotherSession ? [...heldBefore, file] : [...heldBefore];
  if (!machine.enter({ name: "otherSwitch", heldFiles })) {
    notify(ctx, [
      errorNotice(
        refusalError("that was cancelled, because the session is being moved", "try again when the move is over")
      )
    ]);
    return { cancel: true };
  }
  endAfterTimeout(seat);
  if (!isAnotherSession) return void 0;
  try {
    await withTimeout(piProcess().helper.callOptionally("hold", { seat: seat.number, files: heldFiles }));
    return void 0;
  } catch (error) {
    if (isHelperDown(error)) return void 0;
    notify(ctx, [errorNotice(error)]);
    endOtherSwitch(seat);
    return { cancel: true };
  }
}
function endAfterTimeout(seat) {
  let askedAt = Date.now();
  const timer = setInterval(() => {
    if (piProcess().isAsking) askedAt = Date.now();
    if (Date.now() - askedAt >= VETO_TIMEOUT_MS) endOtherSwitch(seat);
  }, VETO_TIMEOUT_MS / 20).unref();
  void seat.machine.changed().then(() => clearInterval(timer));
}
function endOtherSwitch(seat) {
  if (seat.machine.state.name !== "otherSwitch") return;
  piProcess().helper.callOptionally("hold", { seat: seat.number, files: [] });
  seat.machine.enter({ name: "idle" });
  startWaitingMove(seat.instance);
}
async function waitForOtherSwitch({ machine }) {
  const hold = setInterval(() => {
  }, VETO_TIMEOUT_MS);
  while (machine.state.name === "otherSwitch") await machine.changed();
  clearInterval(hold);
}

// extension/prompt/model-note.ts
function registerModelNote(pi) {
  pi.on("before_agent_start", (_event, ctx) => addNoteIfMoved(pi, ctx));
  pi.on("user_bash", async ({ excludeFromContext }, ctx) => {
    if (!excludeFromContext) await addNoteIfMoved(pi, ctx);
    return void 0;
  });
}
async function tellModel(pi, ctx, text) {
  await addNoteIfMoved(pi, ctx);
  const details = { version: 2, to: ctx.cwd };
  pi.sendMessage(
    { customType: NOTE_TYPE, content: `[pi-cwd] ${text}`, display: false, details },
    { triggerTurn: false }
  );
}
async function addNoteIfMoved(pi, ctx) {
  const note = noteDue(ctx);
  if (!note) return;
  const content = await piProcess().helper.call("note", note).catch(() => null);
  if (!content || noteDue(ctx)?.known !== note.known) return;
  const lateBy = commandsSinceMove(ctx);
  const details = { version: 2, from: note.known, to: note.now, ...lateBy > 0 && { lateBy } };
  pi.sendMessage({ customType: NOTE_TYPE, content, display: false, details }, { triggerTurn: false });
}
function noteDue(ctx) {
  const [known, now] = [lastKnownDirectory(ctx), ctx.cwd];
  if (!known) return void 0;
  return known === now || known === now.replaceAll("\\", "/") ? noteToRenew(ctx) : { known, now, told: null };
}
function noteToRenew(ctx) {
  let hasComeBack = false;
  for (const entry of newestFirst(ctx)) {
    const visit = visitOf(entry);
    hasComeBack ||= visit !== void 0 && visit.from !== visit.to;
    if (!hasComeBack && entry.type === "message" && entry.message.role === "assistant") return void 0;
    if (entry.type !== "custom_message" || entry.customType !== NOTE_TYPE) continue;
    const known = noteDetailsOf(entry)?.from;
    if (known) return hasComeBack ? { known, now: ctx.cwd, told: String(entry.content) } : void 0;
  }
  return void 0;
}
function lastKnownDirectory(ctx) {
  let then;
  let implied;
  let hasAnswer = false;
  for (const entry of newestFirst(ctx)) {
    if (entry.type === "custom_message" && entry.customType === NOTE_TYPE) return noteDetailsOf(entry)?.to;
    then = visitOf(entry)?.from ?? then;
    if (entry.type !== "message") continue;
    const { message } = entry;
    const named = directoryInPrompt(entry);
    if (named) return named;
    if (!hasAnswer && (message.role === "assistant" || isShownCommand(message))) implied = then;
    hasAnswer ||= message.role === "assistant";
  }
  return implied;
}
function commandsSinceMove(ctx) {
  let count = 0;
  for (const entry of newestFirst(ctx)) {
    const visit = visitOf(entry);
    if (visit && visit.from !== visit.to) return visit.to === ctx.cwd ? count : 0;
    if (entry.type !== "message") continue;
    if (entry.message.role !== "bashExecution") break;
    if (isShownCommand(entry.message)) count++;
  }
  return 0;
}

// extension/seat/close.ts
async function closeSeat(seat, next) {
  const { helper, seats } = piProcess();
  if (seat.machine.state.name === "deciding") helper.callOptionally("interrupt", {});
  const closing = helper.callOptionally("close", { seat: seat.number, next });
  seat.machine.enter({ name: "closed" });
  seats.delete(seat);
  dropWaitingMove(seat, "pi left the session first");
  return withTimeout(closing).catch(() => void 0);
}

// extension/command/continue-latest.ts
import { parseArgs as parseArgs4 } from "@earendil-works/pi-coding-agent";

// extension/command/open-session.ts
async function openSession({ outbox }, ctx, file, cause) {
  let opened;
  const withSession = async (fresh) => {
    opened = fresh;
    sendHeld(fresh, outbox.release(), (error) => notify(fresh, [errorNotice(error)]));
  };
  await ctx.switchSession(file, { withSession }).catch((error) => notify(ctx, [errorNotice(error)]));
  notify(ctx, returnToEditor(ctx, outbox.release(), cause));
  return opened;
}

// extension/command/stop-messages.ts
import { parseArgs as parseArgs3 } from "@earendil-works/pi-coding-agent";

// extension/internals/print-mode.ts
import { AgentSession as AgentSession3 } from "@earendil-works/pi-coding-agent";
function makePrintModeStoppable() {
  return processState("print mode run", () => {
    const run = { isStopped: false };
    const { prompt } = AgentSession3.prototype;
    if (typeof prompt !== "function") return run;
    AgentSession3.prototype.prompt = async function(...args) {
      if (args[1]?.source) return prompt.apply(this, args);
      if (!run.isStopped) await prompt.apply(this, args);
      if (run.isStopped) throw new Error("pi-cwd stopped this run, and nothing more was sent.");
    };
    return run;
  });
}
function stopPrintMode() {
  makePrintModeStoppable().isStopped = true;
  process.exitCode = 1;
}

// extension/command/stop-messages.ts
function isPrintMode(ctx) {
  if (ctx.hasUI) return false;
  return piProcess().isCli ?? parseArgs3(process.argv.slice(2)).messages.some((text) => text.startsWith("/c"));
}
function stopPendingMessages(seat, ctx, cause) {
  try {
    if (ctx.mode === "tui") {
      seat.outbox.returnUntilKey(ctx, cause);
    } else if (isPrintMode(ctx) && !seat.lease.subagent) {
      seat.outbox.close();
      stopPrintMode();
    }
  } catch {
  }
}

// extension/command/continue-latest.ts
var MOVED_AWAY = "the session that it was meant for has moved away";
var OPEN = "Open that session";
var STAY = "Stay in this one";
function continuesLatest(ctx) {
  const flags = parseArgs4(process.argv.slice(2));
  return ctx.mode !== "rpc" && flags.continue === true && !flags.session && !flags.fork && !flags.resume && !flags.noSession;
}
async function offerMeantSession(instance, seat, ctx, { notice, file }) {
  const [title = ""] = notice.text.split("\n");
  const answer = ctx.hasUI && file ? await ctx.ui.select(shortenPathsInTui(ctx, title), [OPEN, STAY]) : void 0;
  if (answer === STAY) return;
  if (answer !== OPEN || !file) {
    notify(ctx, [{ ...notice, level: ctx.hasUI ? "warning" : "error" }]);
    return stopPendingMessages(seat, ctx, MOVED_AWAY);
  }
  seat.outbox.hold();
  seat.meantFile = file;
  instance.pi.on("resources_discover", () => {
    const command = `/${commandName(instance)} ${RUN_WAITING_FLAG}`;
    setImmediate(() => seat.instance?.pi.sendUserMessage(command, { expandPromptTemplates: true }));
  });
}
async function openMeantSession(seat, ctx, file) {
  await openSession(seat, ctx, file, MOVED_AWAY);
}

// extension/command/command.ts
var ALIAS_DESCRIPTION = "The same as /cwd";
var NOT_MOVED = "the /cwd before it did not succeed";
function registerCommand(instance) {
  instance.pi.registerCommand("cwd", {
    description: COMMAND_DESCRIPTION,
    handler: (text, ctx) => runCommand(instance, text, ctx)
  });
  instance.pi.on("agent_settled", () => startWaitingMove(instance));
}
function registerAlias(instance) {
  const taken = instance.pi.getCommands().find(({ name }) => name === "cd" || name.startsWith("cd:"));
  if (taken) return taken.description === ALIAS_DESCRIPTION;
  instance.pi.registerCommand("cd", {
    description: ALIAS_DESCRIPTION,
    handler: (text, ctx) => runCommand(instance, text, ctx)
  });
  return true;
}
async function runCommand(instance, text, ctx) {
  const { seat } = instance;
  if (!seat) return notify(ctx, [errorNotice("/cwd needs a session that has started")]);
  const { machine, meantFile } = seat;
  if (text === RUN_WAITING_FLAG && meantFile) {
    seat.meantFile = void 0;
    return openMeantSession(seat, ctx, meantFile);
  }
  if (text === RUN_WAITING_FLAG && machine.state.waiting) {
    const waiting = machine.enter({ name: "deciding" }) && machine.setWaiting(void 0);
    if (waiting) await runWaitingMove(instance, seat, ctx, waiting);
    return;
  }
  if (!machine.isBusy && seat.outbox.intercept(ctx, `/${commandName(instance)} ${text}`, "interactive")) return;
  if (machine.state.name === "otherSwitch") await waitForOtherSwitch(seat);
  if (!machine.enter({ name: "deciding" })) return notify(ctx, [errorNotice(new PiCwdError(busyFailure(seat)))]);
  const { cwd } = ctx;
  const result = await tryRequest(instance, seat, ctx, { line: { text, by: "user", keepCache: false } });
  if (result.status === "declined") notify(ctx, [{ level: "info", text: `Stayed in ${cwd}` }]);
  finishCommand(seat, ctx, result);
  if (!hasSucceeded(result)) stopPendingMessages(seat, contextAfter(seat, ctx, result), NOT_MOVED);
  if ("toOpen" in result) await openChosenSession(seat, result.status === "moved" ? result.fresh : ctx, result.toOpen);
  startWaitingMove(seat.instance);
}
async function openChosenSession(seat, ctx, { file, notices, moveNotices }) {
  const opened = await openSession(seat, ctx, file, "the conversation could not be opened");
  notify(opened ?? ctx, opened ? [...moveNotices, ...notices] : moveNotices);
}
async function runWaitingMove(instance, seat, ctx, waiting) {
  const result = await tryRequest(instance, seat, ctx, waiting.request, waiting);
  finishCommand(seat, ctx, result);
  startWaitingMove(seat.instance);
  reportOutcome(waiting, replyFor(result));
  if (waiting.by === "agent") await continueAgentRun(instance, seat, ctx, result);
}
async function tryRequest(instance, seat, ctx, asked, waiting) {
  const owedReply = waiting?.by === "shell" ? waiting.owedReply : null;
  let state;
  let decided = null;
  seat.outbox.hold();
  try {
    if (waiting) await waitForUserBash(ctx).then(() => ctx.waitForIdle());
    const from = ctx.cwd;
    state = piState(ctx);
    const decision = await decide(ctx, seat, state, asked, owedReply);
    if (!decision) return { status: "declined" };
    if (decision.kind === "open") return { status: "unchanged", toOpen: { ...decision, moveNotices: [] } };
    if (decision.kind !== "go") {
      const repairs = decision.kind === "stay" ? await followSession(ctx, from, from, "now") : [];
      await notifyUserAndModel(seat, ctx, waiting ? repairs : [...decision.notices, ...repairs]);
      return { status: "unchanged" };
    }
    const { request } = decision;
    decided = { move: request };
    dropWaitingMove(seat, "the user moved the session first");
    if (!waiting && !ctx.isIdle()) ctx.abort();
    await ctx.waitForIdle();
    const { fresh, notices } = await moveSession(instance, seat, ctx, { ...decision, state, owedReply });
    const moved = { status: "moved", from, by: request.by, fresh };
    const next = await runAfterArrival(fresh, seat, request.afterArrival);
    if (next.kind === "open") return { ...moved, hasFailedLater: false, toOpen: { ...next, moveNotices: notices } };
    notices.push(...next.notices);
    await notifyUserAndModel(seat, fresh, notices);
    return { ...moved, hasFailedLater: notices.some(({ level }) => level === "error") };
  } catch (error) {
    if (state) await abandonRequest(seat.instance?.ctx ?? ctx, seat, state, decided);
    return { status: "failed", error: toFailure(error) };
  }
}
async function runAfterArrival(fresh, seat, request) {
  try {
    const decision = request && await decide(fresh, seat, piState(fresh), request);
    return decision && decision.kind !== "go" ? decision : { kind: "say", notices: [] };
  } catch (error) {
    return { kind: "say", notices: [errorNotice(error)] };
  }
}
async function notifyUserAndModel({ instance }, ctx, notices) {
  notify(ctx, notices);
  for (const { text, forModel } of notices) if (forModel && instance) await tellModel(instance.pi, ctx, text);
}
function finishCommand(seat, ctx, result) {
  const showError = (error) => notify(seat.instance?.ctx ?? ctx, [errorNotice(error)]);
  if (result.status === "failed") showError(new PiCwdError(result.error));
  const isOrphaned = result.status === "failed" && typeof seat.successor === "string";
  if (isOrphaned) void closeSeat(seat, null);
  else seat.machine.enter({ name: "idle" });
  const pi = seat.instance?.pi;
  if (result.status === "moved")
    pi?.events.emit(MOVED_EVENT, { from: result.from, to: seat.lease.cwd, by: result.by });
  const fresh = result.status === "moved" ? result.fresh : void 0;
  const [held, sender] = ["toOpen" in result ? [] : seat.outbox.release(), fresh ?? pi];
  if (sender && hasSucceeded(result)) {
    sendHeld(sender, held, showError);
  } else {
    const current = contextAfter(seat, ctx, result);
    notify(current, returnToEditor(current, held, NOT_MOVED));
  }
  seat.machine.reportEnd(fresh);
}
function hasSucceeded(result) {
  return result.status === "unchanged" || result.status === "moved" && !result.hasFailedLater;
}
function contextAfter(seat, ctx, result) {
  return result.status === "moved" ? result.fresh : seat.instance?.ctx ?? ctx;
}
function replyFor(result) {
  if (result.status === "moved") return { status: "moved", file: result.fresh.sessionManager.getSessionFile() ?? "" };
  if (result.status === "failed") return result;
  if (result.status === "unchanged") return { status: "unchanged" };
  return { status: "failed", error: { code: "REFUSED", message: "the user declined the move" } };
}
async function continueAgentRun(instance, seat, ctx, result) {
  if (result.status === "moved")
    return result.fresh.sendUserMessage("[pi-cwd] Continue with the task.", { deliverAs: "followUp" });
  if (seat.instance !== instance) return;
  const outcome = replyFor(result);
  const cause = outcome.status === "failed" ? `The move failed: ${outcome.error.message}. ` : "";
  const content = `${cause}You are still in ${ctx.cwd}. Continue with the task.`;
  instance.pi.sendMessage(
    { customType: "pi-cwd-stayed", content, display: false },
    { triggerTurn: true, deliverAs: "followUp" }
  );
  await ctx.waitForIdle();
}

// extension/outbox/attachment.ts
import { parseArgs as parseArgs5 } from "@earendil-works/pi-coding-agent";
function commandLineState() {
  return processState("commandLine", () => ({ hasSeenInput: false }));
}
function splitOffCommand(event, ctx, commands) {
  if (commandLineState().hasSeenInput || event.source !== "interactive" || ctx.mode === "rpc") return void 0;
  commandLineState().hasSeenInput = true;
  const [first = ""] = parseArgs5(process.argv.slice(2)).messages;
  if (!isCommand(first, commands) || !event.text.endsWith(first)) return void 0;
  commandLineState().attachment = { text: event.text.slice(0, -first.length), images: event.images ?? [] };
  return first;
}
function taskOnCommandLine(commands) {
  return parseArgs5(process.argv.slice(2)).messages.find((text) => !isCommand(text, commands));
}
function takeAttachment() {
  const { attachment } = commandLineState();
  commandLineState().attachment = void 0;
  return attachment;
}
function withAttachment(event) {
  const { text = "", images = [] } = event.source === "interactive" && takeAttachment() || {};
  const gap = text === "" || text.endsWith("\n") ? "" : "\n\n";
  return { text: text + gap + event.text, images: [...images, ...event.images ?? []] };
}
function asMessage({ text, images }) {
  return images.length > 0 ? [{ type: "text", text }, ...images] : text;
}
function isCommand(text, commands) {
  return commands.some((name) => text === `/${name}` || text.startsWith(`/${name} `));
}

// extension/command/input.ts
var ATTACHMENT_TYPE = "pi-cwd-attachment";
function registerInput(instance) {
  const { pi } = instance;
  pi.on("input", (event, ctx) => onInput(instance, event, ctx));
  pi.on("session_shutdown", () => instance.seat?.outbox.stopReturning());
  pi.on("session_before_compact", (_event, ctx) => cancelIfModelLost(instance, ctx));
  pi.on(
    "session_before_tree",
    ({ preparation }, ctx) => preparation.userWantsSummary ? cancelIfModelLost(instance, ctx) : void 0
  );
  pi.on("turn_start", async (_event, ctx) => {
    if (instance.seat?.outbox.isClosed || await cancelIfModelLost(instance, ctx)) ctx.abort();
  });
}
async function onInput(instance, event, ctx) {
  const { pi, seat } = instance;
  const command = splitOffCommand(event, ctx, commandNames(instance));
  if (command) return runWithAttachment(instance, command);
  const joined = withAttachment(event);
  const message = asMessage(joined);
  if (seat?.outbox.intercept(ctx, message, event.source)) return { action: "handled" };
  const cause = seat && await recoverModel(seat, ctx, pi);
  if (cause) {
    notify(ctx, returnToEditor(ctx, [message], cause));
    if (isPrintMode(ctx)) stopPendingMessages(seat, ctx, cause);
    return { action: "handled" };
  }
  instance.messages.noteInput(event, ctx);
  return joined.text === event.text ? { action: "continue" } : { action: "transform", ...joined };
}
async function runWithAttachment(instance, command) {
  const { pi, seat } = instance;
  const task = taskOnCommandLine(commandNames(instance));
  pi.sendUserMessage(command, { expandPromptTemplates: true });
  const fresh = await seat?.machine.concluded();
  if (task && !task.startsWith("/") && seat?.instance) return { action: "handled" };
  const attachment = takeAttachment();
  const ctx = fresh ?? seat?.instance?.ctx;
  if (!attachment || !ctx) return { action: "handled" };
  const content = asMessage(attachment);
  if (seat?.outbox.intercept(ctx, content, "interactive")) return { action: "handled" };
  if (task) {
    await (fresh ?? pi).sendMessage(
      { customType: ATTACHMENT_TYPE, content, display: false },
      { deliverAs: "nextTurn" }
    );
  } else if (fresh) {
    await fresh.sendUserMessage(content);
  } else {
    return { action: "transform", ...attachment };
  }
  return { action: "handled" };
}
async function cancelIfModelLost({ pi, seat }, ctx) {
  if (!seat || !stillLostModel(seat, ctx)) return void 0;
  const cause = await recoverModel(seat, ctx, pi) ?? "the session's model has only now become available; try again";
  notify(ctx, [errorNotice(`Nothing was sent, because ${cause}.`)]);
  return { cancel: true };
}

// extension/move/hand-over.ts
import { isAbsolute as isAbsolute3, resolve as resolve3 } from "node:path";
async function copyLateEntries(seat) {
  const step = moveStepOf(seat);
  if (step) await piProcess().helper.callWithRetry("catchUp", step);
}
async function handOver(seat, move, oldContext) {
  seat.machine.enter({ name: "handedOver", move });
  await warnOnFailure(move.notices, async () => {
    const [step, to] = [moveStepOf(seat), move.prepared.cwd];
    if (!step) return;
    const follow = oldContext ? followArguments(oldContext, move.from, to) : null;
    const { lease, followed, notices } = await piProcess().helper.callWithRetry("handOver", { step, follow });
    seat.lease = lease;
    const oldFile = move.oldManager.getSessionFile() ?? "";
    const isSafeNow = isAbsolute3(oldFile) || resolve3(to, oldFile) === move.prepared.file;
    move.notices.push(...notices, ...followed ? applyFollowed(followed, to, isSafeNow ? "now" : "atNextLoad") : []);
  });
}
async function prepareArrivals() {
  for (const seat of piProcess().seats) {
    const { state } = seat.machine;
    const manager = state.name === "handedOver" && !seat.instance && state.move.newManager;
    if (manager) await loadLateEntries(seat, state.move, manager).catch(() => {
    });
  }
}
async function loadLateEntries(seat, move, manager) {
  if (seat.machine.state.name === "prepared") await handOver(seat, move);
  const last = move.oldManager.getLeafId();
  if (!last || manager.getEntry(last)) return;
  await copyLateEntries(seat);
  reloadSessionFile(manager, move.prepared.file);
}
async function restoreOnArrival({ pi }, seat, move, ctx) {
  const { from, prepared, choices, notices } = move;
  await warnOnFailure(notices, async () => notices.push(...await restoreChoices(pi, ctx, choices, seat)));
  notices.push(...await followAfterSwitch(ctx));
  const flags = { ...prepared.keepCache && { keepCache: true }, ...prepared.followsRename && { renamed: true } };
  if (from !== ctx.cwd || prepared.keepCache) recordVisit(pi, { from, to: ctx.cwd, ...flags });
  if (move.keepsCache) warnIfMcpToolsDiffer(pi, choices);
}

// extension/lifecycle/shutdown.ts
import { resolve as resolve4 } from "node:path";
async function shutDownSession(instance, { reason, targetSessionFile }, ctx) {
  const { seat } = instance;
  if (!seat) return;
  const { machine } = seat;
  const { move } = machine;
  try {
    if (reason === "reload") {
      seat.successor = ctx.sessionManager;
    } else if (move && targetSessionFile === move.prepared.file) {
      piProcess().leftManagers.add(move.oldManager);
      seat.successor = targetSessionFile;
      await handOver(seat, move, ctx);
    } else if (machine.state.name === "prepared" && reason !== "quit") {
      seat.successor = machine.state.move.prepared.file;
    } else if (targetSessionFile && targetSessionFile === seat.lease.file) {
      seat.successor = targetSessionFile;
    } else {
      await leaveSession(seat, ctx, reason, targetSessionFile);
    }
  } finally {
    if (seat.instance === instance) seat.instance = void 0;
  }
}
async function leaveSession(seat, ctx, reason, target) {
  piProcess().leftManagers.add(ctx.sessionManager);
  const next = target ? resolve4(processDir(), target) : null;
  const closing = closeSeat(seat, next);
  if (reason === "quit") {
    const { resume, wayOut } = await closing ?? {};
    if (wayOut && process.stderr.isTTY) process.once("exit", () => console.error(wayOut));
    if (resume && piProcess().hasMoved && ctx.mode === "tui") replaceResumeHint(resume);
  } else if (reason === "resume" && next) {
    const dir = (await closing)?.nextDir;
    if (dir) await followToSessionIn(ctx, dir);
  }
}

// extension/lifecycle/start.ts
import { resolve as resolve5 } from "node:path";

// extension/command/completion.ts
function addCompletion(ctx, seat, commandNames2) {
  const argument = (lines, line, column) => {
    const before = lines[0]?.slice(0, column).trimStart() ?? "";
    const name = line === 0 ? commandNames2().find((name2) => before.startsWith(`/${name2} `)) : void 0;
    return name && before.slice(`/${name} `.length);
  };
  let listedFor;
  ctx.ui.addAutocompleteProvider((inner) => ({
    ...inner.triggerCharacters && { triggerCharacters: inner.triggerCharacters },
    async getSuggestions(lines, line, column, options) {
      const text = argument(lines, line, column);
      if (text === void 0) return inner.getSuggestions(lines, line, column, options);
      if (!options.force) return null;
      try {
        const typed = { seat: seat.number, text, history: JSON.stringify(visitsOf(ctx)) };
        const list = await piProcess().helper.callOptionally("complete", typed);
        if (!options.signal.aborted) listedFor = text;
        return list;
      } catch {
        return null;
      }
    },
    applyCompletion(lines, line, column, item, prefix) {
      const text = argument(lines, line, column);
      if (text === void 0) return inner.applyCompletion(lines, line, column, item, prefix);
      if (text !== listedFor) return { lines, cursorLine: line, cursorCol: column };
      const [first = "", ...others] = lines;
      const completed = first.slice(0, column - prefix.length) + item.value;
      return { lines: [completed + first.slice(column), ...others], cursorLine: 0, cursorCol: completed.length };
    },
    shouldTriggerFileCompletion(lines, line, column) {
      return argument(lines, line, column) !== void 0 || (inner.shouldTriggerFileCompletion?.(lines, line, column) ?? true);
    }
  }));
}

// extension/lifecycle/open-in-helper.ts
import { readFile } from "node:fs/promises";
import { join as join3 } from "node:path";
import { getAgentDir as getAgentDir2 } from "@earendil-works/pi-coding-agent";

// extension/requests/agent-tool.ts
import { Type } from "typebox";
var TOOL_NAME = "change_directory";
function guardAgentMoves(instance) {
  const { pi } = instance;
  const isLeaving = () => instance.seat?.machine.state.waiting?.by === "agent";
  let batchMoves = false;
  let stoppedByUs = false;
  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    const isOurs = () => pi.getActiveTools().includes(TOOL_NAME);
    batchMoves = message.content.some((part) => part.type === "toolCall" && part.name === TOOL_NAME) && isOurs();
  });
  pi.on("tool_call", ({ toolName }) => {
    if (!isLeaving() && (!batchMoves || toolName === TOOL_NAME)) return void 0;
    const reason = `Not run: it was batched with ${TOOL_NAME}. Call it again on its own if it is still needed.`;
    return { block: true, terminate: true, reason };
  });
  pi.on("turn_start", (_event, ctx) => {
    stoppedByUs = isLeaving();
    if (stoppedByUs) ctx.abort();
  });
  pi.on("agent_settled", ({ aborted }) => {
    if (aborted && !stoppedByUs && isLeaving()) instance.seat?.machine.setWaiting(void 0);
  });
}
function registerAgentTool(instance, seat) {
  instance.pi.registerTool({
    name: TOOL_NAME,
    label: "Change directory",
    description: "Move this session to another existing directory, such as a git worktree. All tools, project instructions and skills are then that directory's, and you continue there. Call it alone: other calls in the same batch are not run.",
    promptSnippet: "Move the session to another working directory",
    parameters: Type.Object({ path: Type.String({ description: "Absolute, or relative to the current directory" }) }),
    exposure: "model-only",
    executionMode: "sequential",
    async execute(_id, { path }, _signal, _onUpdate, ctx) {
      const line = { text: path, by: "agent", keepCache: false };
      const decision = await decide(ctx, seat, piState(ctx), { line }).catch((error) => {
        throw new Error(formatNotice(errorNotice(error)));
      });
      if (!decision) throw new Error("The user declined the move.");
      const result = (text, terminate) => ({
        content: [{ type: "text", text }],
        details: void 0,
        terminate
      });
      if (decision.kind !== "go") return result(decision.notices.map(({ text }) => text).join("\n"), false);
      dropWaitingMove(seat, "the agent asked for another move");
      seat.machine.setWaiting({ by: "agent", request: { move: decision.request } });
      return result("The session moves when this turn ends.", true);
    }
  });
}

// extension/lifecycle/open-in-helper.ts
var LONG_WAIT_MS = 6e3;
async function openInHelper(instance, seat, ctx, isNew, isStartup) {
  const { helper, seats } = piProcess();
  const session = seat.lease;
  const isCurrent = () => seat.instance === instance && seat.lease === session;
  const continues = isStartup && continuesLatest(ctx);
  const call = { session, expectsFile: isNew && hasConversation(ctx), isNew, canAsk: ctx.hasUI, continues };
  const ask = () => helper.callOptionally("open", { ...call, moving: moveStepOf(seat) }).catch((error) => {
    const wasReplaced = isHelperDown(error) && helper.isRunning;
    return wasReplaced && isCurrent() ? ask() : Promise.reject(error);
  });
  const opening = ask().then((opened2) => {
    if (!isCurrent()) return { notices: [], meant: null };
    const { lease } = opened2;
    [seat.lease, piProcess().isCli] = [lease, opened2.isCli];
    Object.assign(process.env, opened2.variables);
    if (lease.file && lease.file !== session.file) reloadSessionFile(ctx.sessionManager, lease.file);
    if (opened2.agentTool) registerAgentTool(instance, seat);
    return opened2;
  });
  seats.add(seat);
  const inTime = await withTimeout(opening);
  const needsTool = !inTime && !ctx.hasUI && await mayWantAgentTool();
  const opened = needsTool || !inTime && continues ? await withTimeout(opening, LONG_WAIT_MS) : inTime;
  if (opened?.meant) await offerMeantSession(instance, seat, ctx, opened.meant);
  if (opened) return opened.notices;
  opening.then(
    ({ notices, meant }) => notify(ctx, meant ? [...notices, meant.notice] : notices),
    (error) => notify(seat.instance?.ctx, [errorNotice(error, "warning")])
  );
  const text = "pi-cwd's helper has not answered yet, so the model has no change_directory tool for now.";
  return needsTool ? [{ level: "warning", text }] : [];
}
async function mayWantAgentTool() {
  const settings = await readFile(join3(getAgentDir2(), "pi-cwd.json"), "utf8").catch(() => "");
  return /"agentTool"\s*:\s*true/.test(settings);
}

// extension/lifecycle/start.ts
async function startSession(instance, { reason }, ctx) {
  const manager = ctx.sessionManager;
  if (reason === "reload" && piProcess().leftManagers.has(manager)) return;
  const changedDirectory = enterPendingDirectory();
  const file = manager.getSessionFile();
  const session = { id: manager.getSessionId(), file: file ? resolve5(processDir(), file) : null, cwd: ctx.cwd };
  const left = instance.seat ?? findSeat(ctx);
  const seat = left ?? newSeat({ ...session, draft: false });
  Object.assign(seat, { instance, successor: void 0 });
  Object.assign(instance, { seat, ctx });
  piProcess().isAsking = false;
  const move = reason === "reload" ? void 0 : seat.machine.move;
  const notices = move?.notices ?? [];
  notices.push(...changedDirectory);
  if (move) await warnOnFailure(notices, () => loadLateEntries(seat, move, manager));
  seat.lease = { ...seat.lease, ...session };
  instance.hasAlias = registerAlias(instance);
  if (ctx.hasUI) addCompletion(ctx, seat, () => commandNames(instance));
  const [isNew, isStartup] = [left === void 0, reason === "startup"];
  await warnOnFailure(
    notices,
    async () => notices.push(...await openInHelper(instance, seat, ctx, isNew, isStartup))
  );
  if (isPrintMode(ctx)) makePrintModeStoppable();
  if (isNew) checkStoredModel(instance, seat, ctx);
  if (move) return restoreOnArrival(instance, seat, move, ctx);
  if (reason !== "startup" && reason !== "reload") notices.push(...await followAfterSwitch(ctx));
  if (reason === "resume") notifyAfterStart(instance, ctx, notices);
  else notify(ctx, notices);
  if (left) endOtherSwitch(seat);
  startWaitingMove(instance);
}
function checkStoredModel(instance, seat, ctx) {
  expectModel(seat, ctx, modelLostWhileClosed(ctx));
  if (!seat.lostModel) return;
  instance.pi.on("resources_discover", async () => {
    const notices = await recoverModelAtStart(seat, ctx, instance.pi);
    notifyAfterStart(instance, ctx, notices);
  });
}
function notifyAfterStart(instance, ctx, notices) {
  setTimeout(() => instance.seat?.instance === instance && notify(ctx, notices), 0);
}

// extension/lifecycle/session-events.ts
function registerSessionEvents(instance) {
  const { pi } = instance;
  pi.on("session_start", (event, ctx) => startSession(instance, event, ctx));
  pi.on("session_shutdown", (event, ctx) => shutDownSession(instance, event, ctx));
  pi.on("session_before_fork", (_event, ctx) => instance.seat && beforeOtherSwitch(instance.seat, ctx));
  pi.on("session_before_switch", async ({ targetSessionFile }, ctx) => {
    const { seat } = instance;
    if (!seat) return void 0;
    const { state } = seat.machine;
    if (state.name !== "prepared" || targetSessionFile !== state.move.prepared.file)
      return beforeOtherSwitch(seat, ctx, targetSessionFile);
    try {
      await copyLateEntries(seat);
      return void 0;
    } catch (cause) {
      seat.machine.enter({ name: "aborting", move: state.move, cause });
      return { cancel: true };
    }
  });
}

// extension/lifecycle/trust.ts
import { existsSync as existsSync2, readFileSync as readFileSync2 } from "node:fs";
import { dirname as dirname2, join as join4, resolve as resolve6 } from "node:path";

// extension/internals/project-trust.ts
import { SettingsManager } from "@earendil-works/pi-coding-agent";
function distrustProject(ctx) {
  const { prototype } = SettingsManager;
  const { isProjectTrusted } = prototype;
  prototype.isProjectTrusted = function() {
    prototype.isProjectTrusted = isProjectTrusted;
    this.setProjectTrusted(false);
    return false;
  };
  try {
    ctx.isProjectTrusted();
  } finally {
    prototype.isProjectTrusted = isProjectTrusted;
  }
}

// extension/lifecycle/trust.ts
var SLOW_GIT_MS = 4e3;
var PULL_REQUEST_MARKS = ["pi-cwd-pull-request", "pi-cwd-refused"];
function registerTrust(pi) {
  const reasons = processState("reasons for distrust", () => []);
  pi.on("project_trust", async ({ cwd }, ctx) => {
    const answer = await askHelper({ dir: cwd, canAsk: ctx.hasUI, isReload: false });
    if (answer?.notice) reasons.push(answer.notice);
    if (!answer || answer.mayBeTrusted) piProcess().helper.rememberTrusted(cwd);
    if (typeof answer?.trusted === "boolean") return { trusted: answer.trusted ? "yes" : "no" };
    piProcess().isAsking = ctx.hasUI;
    return { trusted: "undecided" };
  });
  pi.on("session_shutdown", async ({ reason }, ctx) => {
    if (reason !== "reload" || !ctx.isProjectTrusted()) return;
    const answer = await askHelper({ dir: ctx.cwd, canAsk: false, isReload: true });
    if (answer?.notice) reasons.push(answer.notice);
    if (answer?.trusted === false) distrustProject(ctx);
  });
  pi.on("session_start", (_event, ctx) => notify(ctx, reasons.splice(0)));
}
async function askHelper(call) {
  const { helper } = piProcess();
  const [asked, heartbeats] = [helper.callOptionally("trust", call), helper.heartbeats];
  const distrusted = (notice) => ({ trusted: false, mayBeTrusted: false, notice });
  try {
    const answer = await withTimeout(asked);
    if (answer) return answer;
    const text = "git was too slow to tell whether this is a pull request, so its code is not trusted for this run.";
    if (helper.heartbeats > heartbeats)
      return await withTimeout(asked, SLOW_GIT_MS) ?? distrusted({ level: "warning", text });
  } catch {
  }
  return isInPullRequestWorktree(call.dir) ? distrusted(null) : void 0;
}
function isInPullRequestWorktree(dir) {
  try {
    const record = readFileSync2(join4(dir, ".git"), "utf8").replace(/^gitdir: |[\r\n]+$/g, "");
    if (PULL_REQUEST_MARKS.some((mark) => existsSync2(resolve6(dir, record, mark)))) return true;
  } catch {
  }
  return dirname2(dir) !== dir && isInPullRequestWorktree(dirname2(dir));
}

// extension/lifecycle/watchers.ts
import { existsSync as existsSync3 } from "node:fs";
function trackDialogs({ pi }) {
  const setAsking = (isAsking) => {
    piProcess().isAsking = isAsking;
    piProcess().helper.callOptionally("asking", { isAsking });
  };
  pi.on("ui_prompt_start", () => setAsking(true));
  pi.on("ui_prompt_end", () => setAsking(false));
}
function trackSubagent(instance) {
  const setState = (ctx, state) => {
    const { seat } = instance;
    if (!seat?.lease.subagent || ctx.hasUI || !piProcess().seats.has(seat)) return;
    seat.lease.subagent = state;
    reopenInHelper(seat);
  };
  instance.pi.on("agent_start", (_event, ctx) => setState(ctx, "running"));
  instance.pi.on("agent_settled", (_event, ctx) => setState(ctx, "finished"));
}
function detectDeletedDirectory(instance) {
  let wasReported = false;
  const check = async (ctx) => {
    const { seat } = instance;
    if (existsSync3(ctx.cwd)) wasReported = false;
    else if (seat?.machine.state.name === "idle" && !seat.machine.state.waiting && !wasReported) {
      wasReported = true;
      const call = { seat: seat.number, state: piState(ctx), request: "vanished", owedReply: null };
      const decision = await withTimeout(piProcess().helper.callOptionally("decide", call)).catch(() => void 0);
      if (decision?.kind === "say") notify(ctx, decision.notices);
    }
  };
  instance.pi.on("agent_settled", (_event, ctx) => check(ctx));
  instance.pi.on("user_bash", async (_event, ctx) => void await check(ctx));
}

// extension/outbox/queued.ts
function trackMessages(pi) {
  let running = false;
  let queued = [];
  pi.on("agent_start", () => {
    running = true;
  });
  pi.on("agent_settled", () => {
    running = false;
  });
  pi.on("message_start", ({ message }) => {
    if (message.role !== "user" || queued.length === 0) return;
    const [first] = typeof message.content === "string" ? [{ text: message.content }] : message.content;
    const delivered = queued.indexOf(first && "text" in first ? first.text : "");
    if (delivered >= 0) queued.splice(delivered, 1);
  });
  return {
    isRunning: () => running,
    noteInput(event, ctx) {
      if (!ctx.hasPendingMessages()) queued = [];
      if (event.streamingBehavior) queued.push(event.text);
    },
    queued: (ctx) => ctx.hasPendingMessages() ? queued : []
  };
}

// extension/prompt/edit-guard.ts
function registerEditGuard(pi) {
  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    const subject = subjectOf(toolName, input);
    if (!subject) return void 0;
    const call = { subject, cwd: ctx.cwd, ...historySinceFirstMove(ctx) };
    if (call.past.length === 0) return void 0;
    const ask = async () => withTimeout(piProcess().helper.callOptionally("guard", call));
    const reason = await ask().catch(() => null);
    return reason ? { block: true, reason } : void 0;
  });
}
function subjectOf(tool, { path, command }) {
  if ((tool === "edit" || tool === "write") && typeof path === "string") return { file: wellFormed(path) };
  if ((tool === "bash" || tool === "powershell") && typeof command === "string")
    return { command: wellFormed(command) };
  return void 0;
}
function historySinceFirstMove(ctx) {
  const past = [];
  let message = "";
  for (const entry of newestFirst(ctx)) {
    const dir = directoryLeft(entry);
    if (dir) past.push({ left: { entry: entry.id, dir } });
    if (entry.type !== "message") continue;
    if (entry.message.role === "assistant") message ||= entry.id;
    if (entry.message.role !== "user") continue;
    const { content } = entry.message;
    const texts = typeof content === "string" ? [content] : content.map((part) => "text" in part ? part.text : "");
    past.push({ userSaid: wellFormed(texts.join("\n")) });
  }
  return { message, past: past.slice(0, past.findLastIndex((happening) => "left" in happening) + 1) };
}
function wellFormed(text) {
  return Buffer.from(text).toString();
}
function directoryLeft(entry) {
  return entry.type === "custom_message" && entry.customType === NOTE_TYPE ? noteDetailsOf(entry)?.from : visitOf(entry)?.from;
}

// extension/requests/from-extension.ts
function registerMoveEvent(instance) {
  const { pi } = instance;
  let early = [];
  const queueEarlyRequests = () => {
    const requests = early ?? [];
    early = void 0;
    for (const request of requests) queueMove(instance, request);
  };
  pi.events.on(MOVE_EVENT, (request) => early ? early.push(request) : queueMove(instance, request));
  pi.on("resources_discover", queueEarlyRequests);
  pi.on("session_shutdown", queueEarlyRequests);
}
function queueMove(instance, request) {
  const { path, keepCache, done: callback } = request ?? {};
  const done = (outcome) => {
    if (outcome.status === "queued") return;
    try {
      if (typeof callback === "function") callback(outcome);
    } catch (error) {
      notify(instance.seat?.instance?.ctx, [errorNotice(error, "warning")]);
    }
  };
  const { seat } = instance;
  if (typeof path !== "string") {
    done({ status: "failed", error: { code: "INVALID_INPUT", message: `${MOVE_EVENT} needs a path` } });
  } else if (seat?.instance !== instance) {
    done({ status: "failed", error: { code: "REFUSED", message: "pi has left the session" } });
  } else if (!seat.machine.acceptsRequest) {
    done({ status: "failed", error: busyFailure(seat) });
  } else {
    seat.machine.setWaiting({
      by: "extension",
      request: { line: { text: path, by: "extension", keepCache: keepCache === true } },
      done
    });
    startWaitingMove(instance);
  }
}

// extension/requests/from-shell.ts
async function handleShellEvent(instance, event) {
  try {
    const { seat } = instance;
    if (!seat) throw new Error("that pi is still starting");
    const outcome = event.event === "cancel" ? cancelQueuedMove(seat, event.run) : await queueMove2(instance, seat, event.name, event.request);
    if (outcome) replyToShell(event.name, outcome);
  } catch (error) {
    replyToShell(event.name, { status: "failed", error: toFailure(error) });
  }
}
async function queueMove2(instance, seat, name, asked) {
  const { machine } = seat;
  await waitForOtherSwitch(seat);
  const { ctx } = instance;
  if (!ctx || !machine.acceptsRequest) throw new PiCwdError(busyFailure(seat));
  const state = { ...piState(ctx), bashRunning: false };
  const decision = await decide(ctx, seat, state, { move: asked }, name);
  if (!decision) throw new PiCwdError({ code: "CONSENT_REQUIRED", message: "the user declined the move" });
  if (!machine.acceptsRequest) throw new PiCwdError(busyFailure(seat));
  if (decision.kind !== "go") {
    machine.setWaiting(void 0);
    return { status: "unchanged" };
  }
  const request = { move: decision.request };
  const isIdle = ctx.isIdle() && !isUserBashRunning(ctx);
  const before = machine.setWaiting({ by: "shell", request, owedReply: name });
  if (!isIdle) {
    const told = piProcess().helper.call("reply", { name, reply: { status: "queued" } });
    const isQueued = await told.then(
      () => true,
      () => false
    );
    if (machine.state.waiting?.request === request)
      machine.setWaiting(isQueued ? { by: "shell", request, owedReply: null } : before);
  }
  startWaitingMove(seat.instance);
  return void 0;
}
function cancelQueuedMove(seat, run) {
  const { waiting } = seat.machine.state;
  if (waiting?.by === "shell" && waiting.request.move.run?.id === run) seat.machine.setWaiting(void 0);
  else if (seat.machine.isBusy) return { status: "failed", error: busyFailure(seat) };
  return { status: "unchanged" };
}

// extension/register.ts
async function register(pi) {
  if (!(Number.parseInt(VERSION2, 10) >= 1)) registerTooOld(pi);
  else if (!isSecondCopy(pi)) await registerAll(pi);
}
async function registerAll(pi) {
  inheritVariables();
  startHelper();
  putBinaryOnPath();
  notify(void 0, enterPendingDirectory());
  const instance = {
    pi,
    messages: trackMessages(pi),
    onShellEvent: (event) => void handleShellEvent(instance, event)
  };
  registerInput(instance);
  trackUserBash(pi);
  guardAgentMoves(instance);
  registerSessionEvents(instance);
  detectDeletedDirectory(instance);
  trackDialogs(instance);
  trackSubagent(instance);
  registerTrust(pi);
  registerCommand(instance);
  registerMoveEvent(instance);
  registerEntries(pi);
  registerModelNote(pi);
  registerEditGuard(pi);
  registerCache(pi);
  await prepareArrivals();
}
function registerTooOld(pi) {
  const cause = refusalError(`pi-cwd needs pi 1.0 or later, and this is ${VERSION2}`, "run `pi update`");
  pi.on("session_start", (_event, ctx) => notify(ctx, [errorNotice(cause, "warning")]));
  pi.registerCommand("cwd", {
    description: "Needs pi 1.0 or later",
    handler: async (_text, ctx) => notify(ctx, [errorNotice(cause)])
  });
}
function isSecondCopy(pi) {
  const answers = [];
  pi.events.emit("pi-cwd:roll-call", answers);
  if (answers.some((dir) => dir !== PACKAGE_DIR)) return true;
  pi.events.on("pi-cwd:roll-call", (list) => list.push(PACKAGE_DIR));
  return false;
}
export {
  register
};
