// Generated from the files in extension/ by `make generated`. Do not edit.
// @ts-nocheck

// extension/register.ts
import { VERSION as VERSION3 } from "@earendil-works/pi-coding-agent";

// extension/agent-tool.ts
import { Type } from "typebox";

// extension/history.ts
import { Text } from "@earendil-works/pi-tui";

// extension/notify.ts
import { homedir } from "node:os";
import { sep } from "node:path";

// extension/common/binary.ts
import { existsSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

// extension/common/kept.ts
var KEY = /* @__PURE__ */ Symbol.for("pi-cwd");
function kept(name, make) {
  const scope = globalThis;
  scope[KEY] ??= /* @__PURE__ */ new Map();
  const values = scope[KEY];
  if (!values.has(name)) values.set(name, make());
  return values.get(name);
}

// extension/common/binary.ts
var PACKAGE_DIR = resolve(fileURLToPath(import.meta.url), "../../..");
var NAME = process.platform === "win32" ? "pi-cwd.exe" : "pi-cwd";
var SYSTEM = `${process.platform}-${process.arch}`;
var SHIPPED = [join(PACKAGE_DIR, "bin", SYSTEM, NAME), join(PACKAGE_DIR, "bin", NAME)];
var BUILT = join(PACKAGE_DIR, "target", "release", NAME);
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
  return [...SHIPPED, BUILT].find(existsSync) ?? NAME;
}
function putBinaryOnPath() {
  const onPath = kept("onPath", () => ({}));
  const binary = onPath.binary && existsSync(onPath.binary) ? onPath.binary : findBinary();
  if (!isAbsolute(binary) || basename(binary) !== NAME) return;
  onPath.binary = binary;
  const folder = dirname(binary);
  const folders = process.env.PATH ? process.env.PATH.split(delimiter) : [];
  if (folders.length === 0 || folders.includes(folder) || folder.includes(delimiter)) return;
  const goesLast = process.env.PI_CWD_BIN || existsSync(join(folder, "..", "installed.json"));
  process.env.PATH = (goesLast ? [...folders, folder] : [folder, ...folders]).join(delimiter);
}
function unusable(binary, cause) {
  const isUnsupported = !process.env.PI_CWD_BIN && binary === NAME && existsSync(join(PACKAGE_DIR, "bin"));
  const reason = isUnsupported ? ` (this package has no binary for ${SYSTEM})` : "";
  const message = `pi-cwd's helper (${binary}) ${cause}${reason}`;
  return new PiCwdError({ code: "HELPER", message, hint: repairHint(binary) });
}
function repairHint(binary) {
  if (process.env.PI_CWD_BIN) return "point PI_CWD_BIN at the pi-cwd that came with this extension, or unset it";
  if (binary === SHIPPED[0]) return "run `pi remove npm:pi-cwd`, then `pi install npm:pi-cwd`";
  if (SHIPPED.includes(binary) || !existsSync(join(PACKAGE_DIR, "Cargo.toml"))) {
    return "run `pi-cwd install`, or reinstall the pi-cwd package";
  }
  const quoted = `'${PACKAGE_DIR.replaceAll("'", process.platform === "win32" ? "''" : "'\\''")}'`;
  return `run: cargo install --locked --path ${quoted}`;
}

// extension/notify.ts
function refusal(message) {
  return { code: "REFUSED", message };
}
function refused(message, hint) {
  return new PiCwdError({ ...refusal(message), hint });
}
function describe(error) {
  if (!(error instanceof Error)) return refusal(String(error));
  if (error.name !== PiCwdError.name) return refusal(error.message);
  const { code, message, hint } = error;
  return { code: code === "HELPER" ? "REFUSED" : code, message, ...hint && { hint } };
}
function complaint(error, level = "error") {
  const { message, hint } = describe(error);
  return { level, text: message, hint: hint ?? void 0 };
}
function render({ text, hint }) {
  return hint ? [text, `hint: ${hint}`].join("\n") : text;
}
function printable(text) {
  return text.replace(/[^\P{Cc}\n]/gu, (control) => `\\u{${control.charCodeAt(0).toString(16)}}`);
}
function forReader(ctx, text) {
  return ctx.mode === "tui" ? withTilde(text) : text;
}
function withTilde(text) {
  const literal = (part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const home = new RegExp(`(?<=^|[\\s(\`])${literal(homedir())}(?=${literal(sep)}|[.,;:?)\`]*(\\s|$))`, "g");
  return homedir().length > sep.length ? text.replace(home, "~") : text;
}
function inLines(lines, notices) {
  const isPlain = ({ level, text, again, forModel, lasting }) => level === "info" && !(again || forModel || lasting || text.includes("\n"));
  const [last, ...more] = notices.filter(isPlain).slice(lines - 1);
  const joined = (notice) => ({ ...notice, text: [notice, ...more].map(({ text }) => text).join(" ") });
  return notices.filter((notice) => !more.includes(notice)).map((notice) => notice === last ? joined(notice) : notice);
}
function recorders() {
  return kept("noticeRecorders", () => /* @__PURE__ */ new WeakMap());
}
function tell(ctx, said) {
  const notices = said.map(shortenedIfRepeated);
  const isLasting = ({ lasting }) => lasting === true;
  const record = notices.some(isLasting) && recorderOf(ctx);
  notify(ctx, record ? notices.filter((notice) => !isLasting(notice)) : notices);
  try {
    if (record) record(notices.filter(isLasting));
  } catch {
    notify(ctx, notices.filter(isLasting));
  }
}
function recorderOf(ctx) {
  try {
    return ctx?.mode === "tui" ? recorders().get(ctx.sessionManager) : void 0;
  } catch {
    return void 0;
  }
}
function notify(ctx, notices) {
  const info = notices.filter(({ level }) => level === "info").map(render);
  const joined = info.length > 0 ? [{ level: "info", text: info.join("\n") }] : [];
  for (const notice of [...joined, ...notices.filter(({ level }) => level !== "info")]) {
    const text = printable(render(notice));
    try {
      if (!ctx?.hasUI) throw new Error("nobody to notify");
      ctx.ui.notify(forReader(ctx, text), notice.level);
    } catch {
      console.error(text);
    }
  }
}
function shortenedIfRepeated(notice) {
  const shown = kept("shownInFull", () => /* @__PURE__ */ new Set());
  if (notice.again && shown.has(notice.text)) return { level: notice.level, text: notice.again };
  if (notice.again) shown.add(notice.text);
  return notice;
}

// extension/history.ts
var MOVE_ENTRY = "pi-cwd";
var PIN_ENTRY = "pi-cwd-pin";
var NOTICE_ENTRY = "pi-cwd-notice";
var NOTE = "pi-cwd-note";
var VERSION = 1;
var announced = /* @__PURE__ */ new WeakMap();
function recordVisit(pi, visit) {
  const data = { version: VERSION, ...visit };
  announced.set(pi, data);
  pi.appendEntry(MOVE_ENTRY, data);
}
function pinLeaf(pi) {
  pi.appendEntry(PIN_ENTRY, { version: VERSION });
}
function visitOf(entry) {
  if (entry.type !== "custom" || entry.customType !== MOVE_ENTRY) return void 0;
  const data = entry.data;
  return typeof data?.from === "string" && typeof data.to === "string" ? data : void 0;
}
function directoryInPrompt(entry) {
  const section = entry.type === "message" && entry.message.role === "system" && entry.message.sections?.cwd;
  return section ? section.replace(/^<cwd>\n|\n<\/cwd>$/g, "") : void 0;
}
function* newestFirst({ sessionManager }) {
  let entry = sessionManager.getLeafEntry();
  for (; entry; entry = entry.parentId ? sessionManager.getEntry(entry.parentId) : void 0) yield entry;
}
function visitsOf({ sessionManager }) {
  const visits = sessionManager.getEntries().filter(({ type }) => type === "custom");
  return visits.flatMap((entry) => visitOf(entry) ?? []);
}
function registerHistory(pi) {
  pi.on("session_start", (_event, { sessionManager }) => {
    recorders().set(
      sessionManager,
      (notices) => pi.appendEntry(NOTICE_ENTRY, { version: VERSION, notices: notices.map(({ level, text }) => ({ level, text })) })
    );
  });
  pi.registerEntryRenderer(NOTICE_ENTRY, ({ data }, _options, theme) => {
    const line = ({ level, text }) => theme.fg(level === "info" ? "dim" : level, printable(withTilde(text)));
    return data?.notices && new Text(data.notices.map(line).join("\n"), 1, 0);
  });
  pi.registerEntryRenderer(MOVE_ENTRY, (entry, _options, theme) => {
    const visit = visitOf(entry);
    if (!visit || visit.from === visit.to || visit === announced.get(pi)) return void 0;
    const line = withTilde(`cwd: ${visit.from} \u2192 ${visit.to}`);
    return new Text(theme.fg("dim", printable(line.replaceAll("\n", "\\n"))), 1, 0);
  });
}

// extension/join-notes.ts
import { convertToLlm } from "@earendil-works/pi-coding-agent";
function isShownCommand(message) {
  return message.role === "bashExecution" && !message.excludeFromContext;
}
function isJoinedNote(item) {
  return "customType" in item && item.customType === NOTE && "details" in item && detailsOf(item)?.version === 2;
}
function detailsOf({ details }) {
  return details;
}
function joinNotes(messages) {
  const joined = [];
  const waiting = [];
  for (const message of inOrderOfEvents(messages)) {
    if (message.role === "custom" && isJoinedNote(message) && typeof message.content === "string") {
      waiting.push(message.content);
      continue;
    }
    const [sent] = waiting.length > 0 ? convertToLlm([message]) : [];
    if (!sent || sent.role === "system") joined.push(message);
    else if (sent.role === "user") joined.push(startedWith(waiting.splice(0), sent));
    else joined.push(startedWith(waiting.splice(0), EMPTY), message);
  }
  return waiting.length > 0 ? [...joined, startedWith(waiting, EMPTY)] : joined;
}
var EMPTY = { role: "user", content: [], timestamp: 0 };
function startedWith(notes, message) {
  const { content } = message;
  const parts = typeof content === "string" ? [{ type: "text", text: content }] : [...content];
  const texts = parts[0]?.type === "text" ? [...notes, parts[0].text] : notes;
  return {
    ...message,
    content: [{ type: "text", text: texts.join("\n\n") }, ...parts.slice(texts.length - notes.length)]
  };
}
function inOrderOfEvents(messages) {
  const ordered = [];
  for (const message of messages) {
    let place = ordered.length;
    const lateBy = message.role === "custom" && isJoinedNote(message) ? detailsOf(message)?.lateBy : 0;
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

// extension/cache.ts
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
function keptPatches(ctx) {
  let kept2;
  let version = 1;
  for (const entry of ctx.sessionManager.getBranch()) {
    if (entry.type === "compaction") kept2 = void 0;
    else if (isJoinedNote(entry)) version = 2;
    else if (visitOf(entry)?.keepCache) kept2 ??= /* @__PURE__ */ new Map();
    else if (entry.type === "message" && entry.message.role === "system")
      kept2?.set(entry.message.timestamp, { version });
  }
  return kept2;
}
function registerCache(pi) {
  pi.on("context_with_system", ({ messages }, ctx) => {
    const kept2 = modelKeepsPrefix(ctx) ? void 0 : keptPatches(ctx);
    return { messages: joinNotes(kept2?.size ? leaveInPlace(messages, kept2) : messages) };
  });
}
function leaveInPlace(messages, kept2) {
  const leading = messages.find(({ role }) => role === "system");
  const replaced = /* @__PURE__ */ new Set();
  let hasNote = false;
  return messages.flatMap((message) => {
    if (message.role === "custom" && message.customType === NOTE) hasNote = true;
    if (message.role === "assistant") hasNote = false;
    if (message.role !== "system" || message === leading || !kept2.has(message.timestamp)) return [message];
    const sections = Object.entries(message.sections ?? {});
    if (message.sections?.cwd) for (const [name] of sections) replaced.add(name);
    const inPlace = sections.filter(([name]) => replaced.has(name));
    if (inPlace.length === 0) return [message];
    const rest = { ...message, sections: Object.fromEntries(sections.filter(([name]) => !replaced.has(name))) };
    const { timestamp } = message;
    const [content, details] = [announce(inPlace, hasNote), kept2.get(timestamp)];
    return [rest, { role: "custom", customType: NOTE, content, display: false, details, timestamp }];
  });
}
function announce(sections, hasNote) {
  const moved = !hasNote && sections.some(([name]) => name === "cwd") ? "This session has moved to another working directory. " : "";
  return [
    `${moved}The sections below replace the sections of the same name in the system prompt and in earlier notes like this one. Follow these, and disregard the old ones.`,
    ...sections.map(([name, text]) => text ?? `The section <${name}> no longer applies.`)
  ].join("\n\n");
}

// extension/internals/user-bash.ts
import { AgentSession } from "@earendil-works/pi-coding-agent";

// extension/helper.ts
import { spawn } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join as join2 } from "node:path";

// extension/generated/protocol.ts
var VERSION2 = "0.4.0";

// extension/helper.ts
var BRIEF_MS = 1500;
var WATCHDOG_TICK_MS = 500;
var SILENT_TICKS_ALLOWED = 10;
var SLOW_STARTS_ALLOWED = 2;
var Helper = class _Helper {
  version = VERSION2;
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
  constructor(owner, start2) {
    this.owner = owner;
    this.start = start2;
  }
  /** Whether `/reload` has found another extension or binary on the disk than `old` is. */
  static isOutdated(old) {
    return !(old instanceof _Helper) && (old.version !== VERSION2 || old.build !== buildOnDisk());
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
      if (error instanceof PiCwdError && error.code === "HELPER") return this.call(op, args);
      throw error;
    }
  }
  /** For calls that must not keep pi from exiting. The caller waits with {@link briefly}, or not at all. */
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
    return new Promise((resolve5, reject) => {
      const child = this.child ?? this.spawn();
      const id = ++this.lastId;
      this.pending.set(id, { resolve: resolve5, reject, isOptional });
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
    for (const handle2 of [child, child.stdin, child.stdout, child.stderr])
      handle2?.unref?.();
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
    const line = parse(text);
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
    } else if (line?.version !== VERSION2) {
      this.discard(child, otherVersion(child.spawnfile, line?.version));
    }
  }
  discard(child, cause, startsAnother = this.hasWorked) {
    if (this.child !== child) return;
    this.child = void 0;
    if (child.pid) child.kill("SIGKILL");
    const error = typeof cause === "string" ? unusable(child.spawnfile, cause) : cause;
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
async function briefly(answer, ms = BRIEF_MS) {
  let timer;
  const deadline = new Promise((resolve5) => {
    timer = setTimeout(() => setImmediate(resolve5, void 0), ms);
  });
  return Promise.race([answer, deadline]).finally(() => clearTimeout(timer));
}
function otherVersion(binary, found) {
  let installed;
  try {
    installed = JSON.parse(readFileSync(join2(PACKAGE_DIR, "package.json"), "utf8")).version;
  } catch {
  }
  if (installed === VERSION2) return unusable(binary, "is not the version that this extension needs");
  const message = `pi-cwd has changed on the disk, and this pi still runs version ${VERSION2}${found ? `, not ${found}` : ""}`;
  return new PiCwdError({ code: "HELPER", message, hint: "run /reload, or restart pi if this notice comes again" });
}
function buildOnDisk() {
  const binary = findBinary();
  const file = statSync(binary, { throwIfNoEntry: false });
  return `${binary} ${file?.size} ${file?.mtimeMs}`;
}
function parse(text) {
  try {
    const line = JSON.parse(text);
    return line instanceof Object ? line : void 0;
  } catch {
    return void 0;
  }
}

// extension/internals/user-bash.ts
var TIME_TO_END_MS = 3e3;
function watchUserBash(pi) {
  pi.on("user_bash", () => void kept("userBash", observe));
}
function isBashRunning(ctx) {
  return commandsOf(ctx).length > 0;
}
async function letBashEnd(ctx) {
  if (isBashRunning(ctx)) await briefly(Promise.allSettled(commandsOf(ctx)), TIME_TO_END_MS);
}
function commandsOf(ctx) {
  return [...kept("runningCommands", () => /* @__PURE__ */ new WeakMap()).get(ctx.sessionManager) ?? []];
}
function observe() {
  const running = kept("runningCommands", () => /* @__PURE__ */ new WeakMap());
  const { executeBash } = AgentSession.prototype;
  AgentSession.prototype.executeBash = function(...args) {
    const command = executeBash.apply(this, args);
    const commands = running.get(this.sessionManager) ?? /* @__PURE__ */ new Set();
    running.set(this.sessionManager, commands.add(command));
    return command.finally(() => commands.delete(command));
  };
  return true;
}

// extension/seat.ts
import {
  CONFIG_DIR_NAME,
  getAgentDir,
  getPackageDir
} from "@earendil-works/pi-coding-agent";

// extension/outbox/outbox.ts
var Outbox = class {
  #state = { name: "open" };
  get isClosed() {
    return this.#state.name === "closed";
  }
  /** Says whether the outbox has taken the message, so that pi must not send it. */
  intercept(ctx, message, source) {
    const state2 = this.#state;
    if (state2.name === "open" || state2.name === "returning" && source === "extension") return false;
    if (state2.name === "holding") state2.messages.push(message);
    if (state2.name === "returning") tell(ctx, returnToEditor(ctx, [message], state2.cause));
    return true;
  }
  hold() {
    if (this.#state.name !== "holding" && !this.isClosed) this.#state = { name: "holding", messages: [] };
  }
  /** Ends the holding, and returns the messages for the caller to send or to return to the editor. */
  release() {
    const state2 = this.#state;
    if (state2.name !== "holding") return [];
    this.#state = { name: "open" };
    return state2.messages;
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

// extension/phase.ts
var NEXT = {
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
    if (!NEXT[this.#state.name].includes(phase.name)) return false;
    this.#state = { ...phase, waiting: this.#state.waiting };
    for (const watcher of this.#watchers.splice(0)) watcher();
    return true;
  }
  /** Resolves at the next change of phase. */
  changed() {
    return new Promise((resolve5) => this.#watchers.push(resolve5));
  }
  /** Resolves when the `/cwd` that is under way has ended, with the new context if it moved the session. */
  async concluded() {
    return this.isBusy ? new Promise((resolve5) => this.#awaitingEnd.push(resolve5)) : void 0;
  }
  reportEnd(fresh) {
    for (const resolve5 of this.#awaitingEnd.splice(0)) resolve5(fresh);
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

// extension/seat.ts
function shared() {
  return kept("shared", () => ({
    seats: /* @__PURE__ */ new Set(),
    lastSeat: 0,
    hasMoved: false,
    isAsking: false,
    leftManagers: /* @__PURE__ */ new WeakSet(),
    helper: newHelper({ dir: processDir(), client: `${Date.now()}-${Math.random()}` })
  }));
}
function startHelper() {
  const state2 = shared();
  if (Helper.isOutdated(state2.helper)) {
    state2.helper = newHelper(Helper.retire(state2.helper));
    for (const seat of state2.seats) [seat.machine, seat.outbox] = [new MoveMachine(), new Outbox()];
  }
  state2.helper.warmUp();
}
function newHelper({ dir, client, trustedByPi = [] }) {
  const pi = {
    title: process.title,
    agentDir: getAgentDir(),
    configDir: CONFIG_DIR_NAME,
    packageDir: getPackageDir(),
    script: process.argv[1] ?? null
  };
  const owner = { onStart: reopenAll, onEvent, needsHelper: () => shared().seats.size > 0 };
  return new Helper(owner, { dir, pid: process.pid, client, args: process.argv.slice(2), pi, trustedByPi });
}
function reopenAll() {
  for (const seat of shared().seats) reopen(seat);
}
function reopen(seat) {
  const { helper } = shared();
  const flags = { expectsFile: false, isNew: false, canAsk: false, continues: false };
  helper.callOptionally("open", { session: seat.lease, moving: stepOf(seat), ...flags });
  const { state: state2 } = seat.machine;
  if (state2.name === "otherSwitch") helper.callOptionally("hold", { seat: seat.number, files: [...state2.heldFiles] });
}
function onEvent(event) {
  const { seats, isAsking } = shared();
  if (event.event === "alive") return;
  if (event.event === "waiting") {
    showWait([...seats].find(({ instance: instance2 }) => instance2)?.instance?.ctx, event.text);
    return;
  }
  const instance = [...seats].find(({ number }) => number === event.seat)?.instance;
  if (event.event === "notices") tell(instance?.ctx, event.notices);
  else if (instance) instance.onShellEvent(event);
  else {
    const cause = isAsking ? "that pi is asking its user a question" : "that pi cannot take requests just now";
    reply(event.name, { status: "failed", error: refusal(cause) });
  }
}
function showWait(ctx, text) {
  const { helper } = shared();
  let canStop = false;
  try {
    if (ctx?.mode === "tui") {
      const onKey = (key) => void (isEscape(key) && helper.callOptionally("interrupt", {}));
      helper.onceDone(ctx.ui.onTerminalInput(onKey));
      canStop = true;
    }
  } catch {
  }
  tell(ctx, [{ level: "info", text: canStop ? `${text}. Press Esc to stop.` : `${text}.` }]);
}
function isEscape(key) {
  return key === "\x1B" || key === "\x1B[27u" || key.startsWith("\x1B[27;1");
}
function findSeat(ctx) {
  const marks = [ctx.sessionManager, ctx.sessionManager.getSessionFile()];
  return [...shared().seats].find(({ successor }) => successor && marks.includes(successor));
}
function newSeat(session) {
  const { isCli, seats } = shared();
  const subagent = isCli && [...seats].some(({ lease }) => !lease.subagent) ? "running" : null;
  const number = ++shared().lastSeat;
  return {
    number,
    machine: new MoveMachine(),
    outbox: new Outbox(),
    lease: { ...session, seat: number, subagent },
    narrowedTools: []
  };
}
function stepOf({ number, machine: { state: state2 } }) {
  if (!("move" in state2)) return null;
  const { prepared, oldManager } = state2.move;
  return {
    seat: number,
    ticket: prepared.ticket,
    phase: state2.name,
    entries: prepared.unwritten ? serialize(oldManager) : []
  };
}
function serialize(manager) {
  return manager.getEntries().map((entry) => JSON.stringify(entry));
}
function reply(name, reply2) {
  shared().helper.callOptionally("reply", { name, reply: reply2 });
}
function processDir() {
  try {
    return process.cwd();
  } catch {
    return "";
  }
}

// extension/decide.ts
function piState(ctx) {
  const history = visitsOf(ctx);
  return {
    header: JSON.stringify(ctx.sessionManager.getHeader()),
    history: JSON.stringify(history),
    canAsk: ctx.hasUI,
    isTerminal: ctx.mode === "tui",
    bashRunning: isBashRunning(ctx),
    keepsCache: history.some(({ keepCache }) => keepCache) && keptPatches(ctx) !== void 0,
    processDir: processDir(),
    hasMcpAdapter: [...shared().seats].some(({ instance }) => instance?.pi.getCommands().some(isOfMcpAdapter))
  };
}
function isOfMcpAdapter({ name }) {
  return /^mcp-auth(:\d+)?$/.test(name);
}
async function decide(ctx, seat, state2, request, owedReply = null) {
  const decision = await shared().helper.callWithRetry("decide", { seat: seat.number, state: state2, request, owedReply });
  if (decision.kind !== "ask") return decision;
  const next = await choose(ctx, decision.title, decision.choices) ?? decision.otherwise;
  if (next) return decide(ctx, seat, state2, next, owedReply);
  await abandon(ctx, seat, state2, decision.choices[0]?.request ?? null);
  return void 0;
}
async function choose(ctx, title, choices) {
  const labels = choices.map(({ label }) => forReader(ctx, label));
  const question = forReader(ctx, title);
  if (choices.length === 1) return await ctx.ui.confirm(question, labels.join()) ? choices[0]?.request : void 0;
  const picked = await ctx.ui.select(
    question,
    choices.every(({ request }) => request) ? [...labels, "Cancel"] : labels
  );
  return choices.find((_, index) => labels[index] === picked)?.request;
}
async function abandon(ctx, seat, state2, request) {
  const call = { seat: seat.number, state: state2, request: { abandon: request }, owedReply: null };
  const decision = await shared().helper.call("decide", call).catch(() => void 0);
  if (decision?.kind === "say") tell(ctx, decision.notices);
}

// extension/waiting.ts
var DESCRIPTION = "Show or change this session's working directory";
var RUN_WAITING = "--requested";
function commandName({ pi }) {
  try {
    return pi.getCommands().find(({ description }) => description === DESCRIPTION)?.name ?? "cwd";
  } catch {
    return "cwd";
  }
}
function commandNames(instance) {
  return [commandName(instance), ...instance.hasAlias ? ["cd"] : []];
}
function startWaitingMove(instance) {
  const state2 = instance?.seat?.machine.state;
  if (!instance || state2?.name !== "idle" || !state2.waiting || instance.messages.isRunning()) return;
  instance.pi.sendUserMessage(`/${commandName(instance)} ${RUN_WAITING}`, { expandPromptTemplates: true });
}
function report(waiting, outcome) {
  if (waiting?.by === "shell" && waiting.owedReply) reply(waiting.owedReply, outcome);
  if (waiting?.by === "extension") waiting.done(outcome);
}
function dropWaiting(seat, cause) {
  report(seat.machine.setWaiting(void 0), { status: "failed", error: refusal(cause) });
}
function busy({ machine }) {
  if (machine.state.name === "closed") return refusal("pi has left the session");
  return refusal(`a move is already under way${shared().isAsking ? ", and pi is asking its user a question" : ""}`);
}

// extension/agent-tool.ts
var NAME2 = "change_directory";
function guardAgentMoves(instance) {
  const { pi } = instance;
  const isLeaving = () => instance.seat?.machine.state.waiting?.by === "agent";
  let batchMoves = false;
  let stoppedByUs = false;
  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    const isOurs = () => pi.getActiveTools().includes(NAME2);
    batchMoves = message.content.some((part) => part.type === "toolCall" && part.name === NAME2) && isOurs();
  });
  pi.on("tool_call", ({ toolName }) => {
    if (!isLeaving() && (!batchMoves || toolName === NAME2)) return void 0;
    const reason = `Not run: it was batched with ${NAME2}. Call it again on its own if it is still needed.`;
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
    name: NAME2,
    label: "Change directory",
    description: "Move this session to another existing directory, such as a git worktree. All tools, project instructions and skills are then that directory's, and you continue there. Call it alone: other calls in the same batch are not run.",
    promptSnippet: "Move the session to another working directory",
    parameters: Type.Object({ path: Type.String({ description: "Absolute, or relative to the current directory" }) }),
    exposure: "model-only",
    executionMode: "sequential",
    async execute(_id, { path }, _signal, _onUpdate, ctx) {
      const line = { text: path, by: "agent", keepCache: false };
      const decision = await decide(ctx, seat, piState(ctx), { line }).catch((error) => {
        throw new Error(render(complaint(error)));
      });
      if (!decision) throw new Error("The user declined the move.");
      const result = (text, terminate) => ({
        content: [{ type: "text", text }],
        details: void 0,
        terminate
      });
      if (decision.kind !== "go") return result(decision.notices.map(({ text }) => text).join("\n"), false);
      dropWaiting(seat, "the agent asked for another move");
      seat.machine.setWaiting({ by: "agent", request: { move: decision.request } });
      return result("The session moves when this turn ends.", true);
    }
  });
}

// extension/events.ts
var MOVE_EVENT = "pi-cwd:move";
var MOVED_EVENT = "pi-cwd:moved";

// extension/follow.ts
import { isAbsolute as isAbsolute2 } from "node:path";

// extension/internals/model-calls.ts
import { createModels } from "@earendil-works/pi-ai";
import { ModelRuntime } from "@earendil-works/pi-coding-agent";

// extension/internals/process-env.ts
import { AsyncLocalStorage } from "node:async_hooks";
var DISPATCHERS = [1, 2].map((version) => /* @__PURE__ */ Symbol.for(`undici.globalDispatcher.${version}`));
var globals = globalThis;
function environment() {
  return kept("process.env", () => {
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
  kept("Bun.spawn", () => {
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
  kept("model calls", () => {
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
var PARTING_WORDS = "To resume this session:";
function tellTerminal({ terminal, withholdRestore }) {
  if (!terminal) return;
  const [now, onExit] = terminal;
  kept("terminal", () => watch({ onExit, withholdRestore })).withholdRestore = withholdRestore;
  process.stdout.write(now);
}
function watch(state2) {
  process.once("exit", () => process.stdout.write(state2.onExit));
  withhold((text) => state2.withholdRestore && text.startsWith(RESTORE_REPORT) && text.includes(":argv="));
  return state2;
}
function printPartingHint(resume) {
  withhold((text) => stripVTControlCharacters(text).startsWith(PARTING_WORDS) && !text.includes(resume));
  process.once("exit", () => process.stdout.write(`${PARTING_WORDS}
${resume}
`));
}
function withhold(isUnwanted) {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = (chunk, ...rest) => write(typeof chunk === "string" && isUnwanted(chunk) ? "" : chunk, ...rest);
}

// extension/variables.ts
var STATE_VARIABLE = "PI_CWD_ENVIRONMENT";
var held = () => kept("variables", () => ({}));
function environmentState() {
  return held().state ?? null;
}
function inheritVariables() {
  const inherited = process.env[STATE_VARIABLE];
  delete process.env[STATE_VARIABLE];
  try {
    if (inherited) tell(void 0, changeVariables(JSON.parse(inherited)));
  } catch {
  }
}
function changeVariables(change) {
  if (needsSeparation(change)) {
    if (!canSeparateModelCalls()) return [complaint(oneSetOnly("the variables were not changed"), "warning")];
    separateModelCalls(() => environmentState()?.accounts ?? {});
  }
  if (change.isSignificant) giveBunSpawnProcessEnv();
  held().state = change.state;
  setForCommandsOnly(change.networkChanges);
  for (const [name, value] of Object.entries(change.changes)) {
    if (typeof value === "string") process.env[name] = value;
    else delete process.env[name];
  }
  if (change.isSignificant) putBinaryOnPath();
  return [];
}
function needsSeparation({ state: state2, networkChanges }) {
  const overrides = Object.values(state2.accounts).map((account) => account?.overrides ?? {});
  return [networkChanges, ...overrides].some((values) => Object.keys(values).length > 0);
}
function oneSetOnly(consequence) {
  return refused(
    `${consequence}: the model and the commands need different variables, which pi-cwd cannot give them in this version of pi`,
    "update pi-cwd; or quit, and start pi in that directory"
  );
}

// extension/providers.ts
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

// extension/follow.ts
function state() {
  return kept("process", () => ({ noticesOfSwitch: [] }));
}
async function follow(ctx, from, to, chdir) {
  try {
    return applyFollowed(await shared().helper.callWithRetry("follow", followCall(ctx, from, to)), to, chdir);
  } catch (error) {
    return [complaint(error, "warning")];
  }
}
function followCall(ctx, from, to) {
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
  Object.assign(state(), { followedTo: to, pendingDir: followed.chdir ? to : void 0 });
  tellTerminal(followed);
  return [...followed.notices, ...notices, ...chdir === "now" ? enterPendingDirectory() : []];
}
async function ensureModelKeepsVariables(ctx, to) {
  if (canSeparateModelCalls(ctx)) return;
  const { environment: environment2 } = await shared().helper.callWithRetry("follow", followCall(ctx, ctx.cwd, to));
  if (environment2 && needsSeparation(environment2)) throw oneSetOnly("the session was not moved");
}
function enterPendingDirectory() {
  const dir = state().pendingDir;
  state().pendingDir = void 0;
  if (!dir) return [];
  try {
    process.chdir(dir);
    process.env.PWD = dir;
    return [];
  } catch (error) {
    return [complaint(error, "warning")];
  }
}
async function followToSessionIn(ctx, dir) {
  if (dir === ctx.cwd && dir === processDir()) return;
  const chdir = isAbsolute2(ctx.sessionManager.getSessionFile() ?? "/") ? "now" : "atNextLoad";
  state().noticesOfSwitch = await follow(ctx, ctx.cwd, dir, chdir);
}
async function followAfterSwitch(ctx) {
  const notices = state().noticesOfSwitch.splice(0);
  const { followedTo = processDir() } = state();
  return followedTo === ctx.cwd ? notices : [...notices, ...await follow(ctx, followedTo || ctx.cwd, ctx.cwd, "now")];
}

// extension/leave.ts
async function closeSeat(seat, next) {
  const { helper, seats } = shared();
  if (seat.machine.state.name === "deciding") helper.callOptionally("interrupt", {});
  const closing = helper.callOptionally("close", { seat: seat.number, next });
  seat.machine.enter({ name: "closed" });
  seats.delete(seat);
  dropWaiting(seat, "pi left the session first");
  return briefly(closing).catch(() => void 0);
}

// extension/model-note.ts
function registerModelNote(pi) {
  pi.on("before_agent_start", (_event, ctx) => noteAnyMove(pi, ctx));
  pi.on("user_bash", async ({ excludeFromContext }, ctx) => {
    if (!excludeFromContext) await noteAnyMove(pi, ctx);
    return void 0;
  });
}
async function tellModel(pi, ctx, text) {
  await noteAnyMove(pi, ctx);
  const details = { version: 2, to: ctx.cwd };
  pi.sendMessage({ customType: NOTE, content: `[pi-cwd] ${text}`, display: false, details }, { triggerTurn: false });
}
async function noteAnyMove(pi, ctx) {
  const note = noteDue(ctx);
  if (!note) return;
  const content = await shared().helper.call("note", note).catch(() => null);
  if (!content || noteDue(ctx)?.known !== note.known) return;
  const lateBy = commandsSinceMove(ctx);
  const details = { version: 2, from: note.known, to: note.now, ...lateBy > 0 && { lateBy } };
  pi.sendMessage({ customType: NOTE, content, display: false, details }, { triggerTurn: false });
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
    if (entry.type !== "custom_message" || entry.customType !== NOTE) continue;
    const known = detailsOf(entry)?.from;
    if (known) return hasComeBack ? { known, now: ctx.cwd, told: String(entry.content) } : void 0;
  }
  return void 0;
}
function lastKnownDirectory(ctx) {
  let then;
  let implied;
  let hasAnswer = false;
  for (const entry of newestFirst(ctx)) {
    if (entry.type === "custom_message" && entry.customType === NOTE) return detailsOf(entry)?.to;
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

// extension/carry.ts
import { setTimeout as setTimeout2 } from "node:timers/promises";
import { parseArgs as parseArgs2 } from "@earendil-works/pi-coding-agent";

// extension/outbox/lost-model.ts
import {
  parseArgs
} from "@earendil-works/pi-coding-agent";

// extension/internals/hold-back.ts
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
function stillLost(memory, ctx) {
  const lost = memory.lostModel;
  const entries = lost ? ctx.sessionManager.getEntries() : [];
  const later = entries.slice(entries.findLastIndex(({ id }) => id === lost?.since) + 1);
  if (later.some(({ type }) => type === "model_change")) memory.lostModel = void 0;
  return memory.lostModel;
}
async function recoverModel(memory, ctx, selector) {
  const lost = stillLost(memory, ctx);
  const found = lost && ctx.modelRegistry.find(lost.provider, lost.id);
  if (found) await selector.setModel(found).catch(() => false);
  if (lost && stillLost(memory, ctx))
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
function lostWhileClosed(ctx) {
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

// extension/carry.ts
var DEFAULT_TOOLS = ["read", "bash", "edit", "write"];
var LATE_TOOLS_MS = 1e4;
var takenOver = /* @__PURE__ */ new WeakMap();
function capture(pi, ctx, memory) {
  const [activeTools, all] = [declarations(pi), pi.getAllTools()];
  const knownTools = all.map(({ name }) => name);
  const disabled = all.filter(({ name, exposure }) => !activeTools.has(name) && exposure === "direct");
  const disabledTools = new Set(disabled.map(({ name }) => name));
  const earlier = takenOver.get(pi);
  for (const [name, declaration] of earlier?.activeTools ?? []) {
    if (isLate(name) && !knownTools.includes(name)) activeTools.set(name, declaration);
  }
  for (const name of earlier?.disabledTools.filter(isLate) ?? []) {
    activeTools.delete(name);
    disabledTools.add(name);
  }
  const lost = stillLost(memory, ctx);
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
async function restore(pi, ctx, before, memory) {
  const notices = restoreTools(pi, before, memory);
  takenOver.set(pi, before);
  pi.on("agent_start", () => void takenOver.delete(pi));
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
  const refused2 = [.../* @__PURE__ */ new Set([...memory.refusedTools ?? [], ...before.defaultTools])].filter(
    (name) => before.knownTools.includes(name) && !before.activeTools.has(name)
  );
  const brought = pi.getActiveTools().filter((name) => !before.knownTools.includes(name));
  const settled = [...carried, ...regained, ...refused2, ...brought, ...before.defaultTools];
  const added = defaults.filter((name) => known.includes(name) && !settled.includes(name) && flagsAllowAsDefault(name));
  memory.narrowedTools = [...memory.narrowedTools.filter((name) => !defaults.includes(name)), ...dropped];
  memory.refusedTools = refused2;
  const tools = [...carried.filter((name) => !dropped.includes(name)), ...regained, ...added, ...brought];
  if (tools.join() !== pi.getActiveTools().join()) pi.setActiveTools(tools);
  keepLateToolsOff(
    pi,
    before.disabledTools.filter((name) => isLate(name) && !known.includes(name))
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
function isLate(name) {
  return name.startsWith("mcp__");
}
function keepLateToolsOff(pi, disabled) {
  if (disabled.length === 0) return;
  const deadline = Date.now() + LATE_TOOLS_MS;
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
  const now = declarations(pi);
  const names = [...now.keys(), ...before.activeTools.keys()].filter((name) => which === "all" || !isLate(name));
  return names.some((name) => now.get(name) !== before.activeTools.get(name));
}
function warnIfLateToolsDiffer(pi, before) {
  let isDue = !haveToolsChanged(pi, before, "exceptLate");
  pi.on("agent_start", (_event, ctx) => {
    const text = "The MCP tools are different here, so the prompt cache could not be kept.";
    if (isDue && haveToolsChanged(pi, before, "all")) tell(ctx, [{ level: "warning", text }]);
    isDue = false;
  });
}
function declarations(pi) {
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

// extension/internals/session-manager.ts
import { SessionManager } from "@earendil-works/pi-coding-agent";
function canWatchOpening(manager) {
  const isWritable = Object.getOwnPropertyDescriptor(SessionManager, "open")?.writable === true;
  return isWritable && manager instanceof SessionManager && typeof manager.setSessionFile === "function";
}
async function watchOpening({ file, sessionDir }, onOpen, switching) {
  const { open: open2 } = SessionManager;
  let isWatching = true;
  const watcher = (path, ownDir, ...rest) => {
    const isOurs = isWatching && path === file;
    const manager = open2.call(SessionManager, path, isOurs && sessionDir || ownDir, ...rest);
    if (isOurs) onOpen(manager);
    return manager;
  };
  SessionManager.open = watcher;
  try {
    return await switching();
  } finally {
    isWatching = false;
    if (SessionManager.open === watcher) SessionManager.open = open2;
  }
}
function readAgain(manager, file) {
  manager.setSessionFile(file);
}

// extension/move.ts
var MAX_LINES = 3;
var UPGRADE = "upgrade pi-cwd, or quit pi and use `pi-cwd mv`";
async function move(instance, seat, ctx, { request, unwritten, state: state2, owedReply }) {
  const { helper } = shared();
  const { machine } = seat;
  await ensureModelKeepsVariables(ctx, request.target);
  ensureCurrent(instance, seat);
  const { cwd: from, sessionManager: oldManager } = ctx;
  if (!canWatchOpening(oldManager)) throw refused("this pi opens sessions in a way that pi-cwd does not know", UPGRADE);
  if (oldManager.getLeafId() !== (oldManager.getEntries().at(-1)?.id ?? null)) pinLeaf(instance.pi);
  const queued = instance.messages.queued(ctx);
  const entries = unwritten ? serialize(oldManager) : [];
  const preparing = helper.call("prepare", { seat: seat.number, request, state: state2, entries, owedReply });
  const choices = capture(instance.pi, ctx, seat);
  const prepared = await preparing;
  const move2 = {
    prepared,
    oldManager,
    from,
    choices,
    keepsCache: state2.keepsCache || prepared.keepCache,
    notices: []
  };
  machine.enter({ name: "prepared", move: move2 });
  const fresh = await switchTo(instance, seat, ctx, move2).catch(async (failure) => {
    machine.enter({ name: "aborting", move: move2, cause: failure });
    const [now, step2] = [machine.state, stepOf(seat)];
    if (now.name !== "aborting" || !step2) throw failure;
    tell(seat.instance?.ctx, await helper.callWithRetry("abort", step2).catch((error) => [complaint(error, "warning")]));
    throw now.cause;
  });
  machine.enter({ name: "arrived", move: move2 });
  move2.notices.push(...enterPendingDirectory());
  if (!seat.instance) expectModel(seat, fresh, choices.model, choices.thinkingLevel);
  move2.notices.push(...await recoverModelAtStart(seat, fresh, seat.instance?.pi));
  const step = stepOf(seat);
  const commit = step ? helper.callWithRetry("commit", { step, arrival: arrival(seat, move2, fresh) }) : Promise.resolve([]);
  const closing = await commit.catch((error) => [complaint(error, "warning")]);
  const astray = { level: "error", text: `${prepared.cwd} vanished during the move; pi is in ${fresh.cwd}` };
  const notices = [...fresh.cwd === prepared.cwd ? prepared.notices : [astray], ...move2.notices, ...closing];
  notices.push(...returnToEditor(fresh, queued, "it was queued before the move", "warning"));
  shared().hasMoved = true;
  return { fresh, notices: inLines(request.afterArrival ? MAX_LINES - 1 : MAX_LINES, notices) };
}
function ensureCurrent(instance, seat) {
  if (seat.machine.state.name === "closed") throw new Error("pi left the session before it could be moved");
  if (seat.instance !== instance)
    throw refused("pi reloaded its extensions, so the session was not moved", "try again");
}
async function switchTo(instance, seat, ctx, move2) {
  ensureCurrent(instance, seat);
  let fresh;
  const withSession = async (replacement) => {
    fresh = replacement;
  };
  const onOpen = (manager2) => {
    if (seat.machine.state.name === "prepared") move2.newManager = manager2;
  };
  await watchOpening(move2.prepared, onOpen, () => ctx.switchSession(move2.prepared.file, { withSession }));
  if (!fresh) throw new Error("another extension cancelled the move; nothing was changed");
  const manager = fresh.sessionManager;
  if (manager.getSessionId() !== move2.oldManager.getSessionId() || manager.getSessionFile() !== move2.prepared.file) {
    throw new Error("pi opened another session instead, so this one was not moved");
  }
  return fresh;
}
function arrival({ instance }, { choices, keepsCache }, fresh) {
  return {
    extensionLoaded: instance !== void 0,
    trusted: fresh.isProjectTrusted(),
    tokens: lastRequestTokens(fresh),
    toolsChanged: instance !== void 0 && haveToolsChanged(instance.pi, choices, "exceptLate"),
    keepsCache: instance !== void 0 && keepsCache,
    modelKeepsPrefix: modelKeepsPrefix(fresh)
  };
}

// extension/moved-away.ts
import { parseArgs as parseArgs4 } from "@earendil-works/pi-coding-agent";

// extension/open-session.ts
async function openSession({ outbox }, ctx, file, cause) {
  let opened;
  const withSession = async (fresh) => {
    opened = fresh;
    for (const message of outbox.release()) {
      const sending = fresh.sendUserMessage(message, { deliverAs: "followUp", expandPromptTemplates: true });
      sending.catch((error) => tell(fresh, [complaint(error)]));
    }
  };
  await ctx.switchSession(file, { withSession }).catch((error) => tell(ctx, [complaint(error)]));
  tell(ctx, returnToEditor(ctx, outbox.release(), cause));
  return opened;
}

// extension/outbox/stop.ts
import { parseArgs as parseArgs3 } from "@earendil-works/pi-coding-agent";

// extension/internals/print-mode.ts
import { AgentSession as AgentSession3 } from "@earendil-works/pi-coding-agent";
function makePrintModeStoppable() {
  return kept("printMode", () => {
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

// extension/outbox/stop.ts
function isPrintMode(ctx) {
  if (ctx.hasUI) return false;
  return shared().isCli ?? parseArgs3(process.argv.slice(2)).messages.some((text) => text.startsWith("/c"));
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

// extension/moved-away.ts
var CAUSE = "the session that it was meant for has moved away";
var OPEN = "Open that session";
var STAY = "Stay in this one";
function continuesLatest(ctx) {
  const flags = parseArgs4(process.argv.slice(2));
  return ctx.mode !== "rpc" && flags.continue === true && !flags.session && !flags.fork && !flags.resume && !flags.noSession;
}
async function offerMeantSession(instance, seat, ctx, { notice, file }) {
  const [title = ""] = notice.text.split("\n");
  const answer = ctx.hasUI && file ? await ctx.ui.select(forReader(ctx, title), [OPEN, STAY]) : void 0;
  if (answer === STAY) return;
  if (answer !== OPEN || !file) {
    tell(ctx, [{ ...notice, level: ctx.hasUI ? "warning" : "error" }]);
    return stopPendingMessages(seat, ctx, CAUSE);
  }
  seat.outbox.hold();
  seat.meantFile = file;
  instance.pi.on("resources_discover", () => {
    const command = `/${commandName(instance)} ${RUN_WAITING}`;
    setImmediate(() => seat.instance?.pi.sendUserMessage(command, { expandPromptTemplates: true }));
  });
}
async function openMeantSession(seat, ctx, file) {
  await openSession(seat, ctx, file, CAUSE);
}

// extension/other-switch.ts
import { resolve as resolve2 } from "node:path";
var GIVE_UP_AFTER_MS = 5e3;
async function beforeOtherSwitch(seat, ctx, target) {
  const { machine } = seat;
  const file = target && resolve2(processDir(), target);
  const heldBefore = machine.state.name === "otherSwitch" ? machine.state.heldFiles : [];
  const isAnotherSession = file && file !== seat.lease.file;
  const heldFiles = isAnotherSession ? [...heldBefore, file] : [...heldBefore];
  if (!machine.enter({ name: "otherSwitch", heldFiles })) {
    tell(ctx, [
      complaint(refused("that was cancelled, because the session is being moved", "try again when the move is over"))
    ]);
    return { cancel: true };
  }
  giveUpLater(seat);
  if (!isAnotherSession) return void 0;
  try {
    await briefly(shared().helper.callOptionally("hold", { seat: seat.number, files: heldFiles }));
    return void 0;
  } catch (error) {
    if (error instanceof Error && error.code === "HELPER") return void 0;
    tell(ctx, [complaint(error)]);
    giveUp(seat);
    return { cancel: true };
  }
}
function giveUpLater(seat) {
  let askedAt = Date.now();
  const timer = setInterval(() => {
    if (shared().isAsking) askedAt = Date.now();
    if (Date.now() - askedAt >= GIVE_UP_AFTER_MS) giveUp(seat);
  }, GIVE_UP_AFTER_MS / 20).unref();
  void seat.machine.changed().then(() => clearInterval(timer));
}
function giveUp(seat) {
  if (seat.machine.state.name !== "otherSwitch") return;
  shared().helper.callOptionally("hold", { seat: seat.number, files: [] });
  seat.machine.enter({ name: "idle" });
  startWaitingMove(seat.instance);
}
async function otherSwitchOver({ machine }) {
  const hold = setInterval(() => {
  }, GIVE_UP_AFTER_MS);
  while (machine.state.name === "otherSwitch") await machine.changed();
  clearInterval(hold);
}

// extension/command.ts
var ALIAS_DESCRIPTION = "The same as /cwd";
var NOT_MOVED = "the /cwd before it did not succeed";
function registerCommand(instance) {
  instance.pi.registerCommand("cwd", { description: DESCRIPTION, handler: (text, ctx) => handle(instance, text, ctx) });
  instance.pi.on("agent_settled", () => startWaitingMove(instance));
}
function registerAlias(instance) {
  const taken = instance.pi.getCommands().find(({ name }) => name === "cd" || name.startsWith("cd:"));
  if (taken) return taken.description === ALIAS_DESCRIPTION;
  instance.pi.registerCommand("cd", {
    description: ALIAS_DESCRIPTION,
    handler: (text, ctx) => handle(instance, text, ctx)
  });
  return true;
}
async function handle(instance, text, ctx) {
  const { seat } = instance;
  if (!seat) return tell(ctx, [complaint("/cwd needs a session that has started")]);
  const { machine } = seat;
  const { meantFile } = seat;
  if (text === RUN_WAITING && meantFile) {
    seat.meantFile = void 0;
    return openMeantSession(seat, ctx, meantFile);
  }
  if (text === RUN_WAITING && machine.state.waiting) {
    const waiting = machine.enter({ name: "deciding" }) && machine.setWaiting(void 0);
    if (waiting) await runWaiting(instance, seat, ctx, waiting);
    return;
  }
  if (!machine.isBusy && seat.outbox.intercept(ctx, `/${commandName(instance)} ${text}`, "interactive")) return;
  if (machine.state.name === "otherSwitch") await otherSwitchOver(seat);
  if (!machine.enter({ name: "deciding" })) return tell(ctx, [complaint(new PiCwdError(busy(seat)))]);
  const { cwd } = ctx;
  const ending = await attempt(instance, seat, ctx, { line: { text, by: "user", keepCache: false } });
  if (ending.status === "declined") tell(ctx, [{ level: "info", text: `Stayed in ${cwd}` }]);
  conclude(seat, ctx, ending);
  if (!hasSucceeded(ending)) stopPendingMessages(seat, contextAfter(seat, ctx, ending), NOT_MOVED);
  if ("toOpen" in ending) await openChosen(seat, ending.status === "moved" ? ending.fresh : ctx, ending.toOpen);
  startWaitingMove(seat.instance);
}
async function openChosen(seat, ctx, { file, notices, ofMove }) {
  const opened = await openSession(seat, ctx, file, "the conversation could not be opened");
  tell(opened ?? ctx, opened ? [...ofMove, ...notices] : ofMove);
}
async function runWaiting(instance, seat, ctx, waiting) {
  const ending = await attempt(instance, seat, ctx, waiting.request, waiting);
  conclude(seat, ctx, ending);
  startWaitingMove(seat.instance);
  report(waiting, outcomeOf(ending));
  if (waiting.by === "agent") await carryOn(instance, seat, ctx, ending);
}
async function attempt(instance, seat, ctx, asked, waiting) {
  const owedReply = waiting?.by === "shell" ? waiting.owedReply : null;
  let state2;
  let decided = null;
  seat.outbox.hold();
  try {
    if (waiting) await letBashEnd(ctx).then(() => ctx.waitForIdle());
    const from = ctx.cwd;
    state2 = piState(ctx);
    const decision = await decide(ctx, seat, state2, asked, owedReply);
    if (!decision) return { status: "declined" };
    if (decision.kind === "open") return { status: "unchanged", toOpen: { ...decision, ofMove: [] } };
    if (decision.kind !== "go") {
      const repairs = decision.kind === "stay" ? await follow(ctx, from, from, "now") : [];
      await announce2(seat, ctx, waiting ? repairs : [...decision.notices, ...repairs]);
      return { status: "unchanged" };
    }
    const { request } = decision;
    decided = { move: request };
    dropWaiting(seat, "the user moved the session first");
    if (!waiting && !ctx.isIdle()) ctx.abort();
    await ctx.waitForIdle();
    const { fresh, notices } = await move(instance, seat, ctx, { ...decision, state: state2, owedReply });
    const moved = { status: "moved", from, by: request.by, fresh };
    const next = await afterArrival(fresh, seat, request.afterArrival);
    if (next.kind === "open") return { ...moved, hasFailedLater: false, toOpen: { ...next, ofMove: notices } };
    notices.push(...next.notices);
    await announce2(seat, fresh, notices);
    return { ...moved, hasFailedLater: notices.some(({ level }) => level === "error") };
  } catch (error) {
    if (state2) await abandon(seat.instance?.ctx ?? ctx, seat, state2, decided);
    return { status: "failed", error: describe(error) };
  }
}
async function afterArrival(fresh, seat, request) {
  try {
    const decision = request && await decide(fresh, seat, piState(fresh), request);
    return decision && decision.kind !== "go" ? decision : { kind: "say", notices: [] };
  } catch (error) {
    return { kind: "say", notices: [complaint(error)] };
  }
}
async function announce2({ instance }, ctx, notices) {
  tell(ctx, notices);
  for (const { text, forModel } of notices) if (forModel && instance) await tellModel(instance.pi, ctx, text);
}
function conclude(seat, ctx, ending) {
  const complain = (error) => tell(seat.instance?.ctx ?? ctx, [complaint(error)]);
  if (ending.status === "failed") complain(new PiCwdError(ending.error));
  const isOrphaned = ending.status === "failed" && typeof seat.successor === "string";
  if (isOrphaned) void closeSeat(seat, null);
  else seat.machine.enter({ name: "idle" });
  const pi = seat.instance?.pi;
  if (ending.status === "moved")
    pi?.events.emit(MOVED_EVENT, { from: ending.from, to: seat.lease.cwd, by: ending.by });
  const fresh = ending.status === "moved" ? ending.fresh : void 0;
  const [held2, sender] = ["toOpen" in ending ? [] : seat.outbox.release(), fresh ?? pi];
  if (sender && hasSucceeded(ending)) {
    for (const message of held2)
      sender.sendUserMessage(message, { deliverAs: "followUp", expandPromptTemplates: true })?.catch(complain);
  } else {
    const current = contextAfter(seat, ctx, ending);
    tell(current, returnToEditor(current, held2, NOT_MOVED));
  }
  seat.machine.reportEnd(fresh);
}
function hasSucceeded(ending) {
  return ending.status === "unchanged" || ending.status === "moved" && !ending.hasFailedLater;
}
function contextAfter(seat, ctx, ending) {
  return ending.status === "moved" ? ending.fresh : seat.instance?.ctx ?? ctx;
}
function outcomeOf(ending) {
  if (ending.status === "moved") return { status: "moved", file: ending.fresh.sessionManager.getSessionFile() ?? "" };
  if (ending.status === "failed") return ending;
  if (ending.status === "unchanged") return { status: "unchanged" };
  return { status: "failed", error: { code: "REFUSED", message: "the user declined the move" } };
}
async function carryOn(instance, seat, ctx, ending) {
  if (ending.status === "moved")
    return ending.fresh.sendUserMessage("[pi-cwd] Continue with the task.", { deliverAs: "followUp" });
  if (seat.instance !== instance) return;
  const outcome = outcomeOf(ending);
  const cause = outcome.status === "failed" ? `The move failed: ${outcome.error.message}. ` : "";
  const content = `${cause}You are still in ${ctx.cwd}. Continue with the task.`;
  instance.pi.sendMessage(
    { customType: "pi-cwd-stayed", content, display: false },
    { triggerTurn: true, deliverAs: "followUp" }
  );
  await ctx.waitForIdle();
}

// extension/edit-guard.ts
function guardEdits(pi) {
  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    const subject = subjectOf(toolName, input);
    if (!subject) return void 0;
    const call = { subject, cwd: ctx.cwd, ...lookBack(ctx) };
    if (call.past.length === 0) return void 0;
    const ask2 = async () => briefly(shared().helper.callOptionally("guard", call));
    const reason = await ask2().catch(() => null);
    return reason ? { block: true, reason } : void 0;
  });
}
function subjectOf(tool, { path, command }) {
  if ((tool === "edit" || tool === "write") && typeof path === "string") return { file: wellFormed(path) };
  if ((tool === "bash" || tool === "powershell") && typeof command === "string")
    return { command: wellFormed(command) };
  return void 0;
}
function lookBack(ctx) {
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
  return entry.type === "custom_message" && entry.customType === NOTE ? detailsOf(entry)?.from : visitOf(entry)?.from;
}

// extension/event-requests.ts
function takeEventRequests(instance) {
  const { pi } = instance;
  let early = [];
  const takeEarly = () => {
    const requests = early ?? [];
    early = void 0;
    for (const request of requests) take(instance, request);
  };
  pi.events.on(MOVE_EVENT, (request) => early ? early.push(request) : take(instance, request));
  pi.on("resources_discover", takeEarly);
  pi.on("session_shutdown", takeEarly);
}
function take(instance, request) {
  const { path, keepCache, done: callback } = request ?? {};
  const done = (outcome) => {
    if (outcome.status === "queued") return;
    try {
      if (typeof callback === "function") callback(outcome);
    } catch (error) {
      tell(instance.seat?.instance?.ctx, [complaint(error, "warning")]);
    }
  };
  const { seat } = instance;
  if (typeof path !== "string") {
    done({ status: "failed", error: { code: "INVALID_INPUT", message: `${MOVE_EVENT} needs a path` } });
  } else if (seat?.instance !== instance) {
    done({ status: "failed", error: { code: "REFUSED", message: "pi has left the session" } });
  } else if (!seat.machine.acceptsRequest) {
    done({ status: "failed", error: busy(seat) });
  } else {
    seat.machine.setWaiting({
      by: "extension",
      request: { line: { text: path, by: "extension", keepCache: keepCache === true } },
      done
    });
    startWaitingMove(instance);
  }
}

// extension/lifecycle.ts
import { isAbsolute as isAbsolute3, resolve as resolve3 } from "node:path";

// extension/complete.ts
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
        const list = await shared().helper.callOptionally("complete", typed);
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

// extension/opening.ts
import { readFile } from "node:fs/promises";
import { join as join3 } from "node:path";
import { getAgentDir as getAgentDir2 } from "@earendil-works/pi-coding-agent";
var LONG_WAIT_MS = 6e3;
async function open(instance, seat, ctx, isNew, isStartup) {
  const { helper, seats } = shared();
  const session = seat.lease;
  const isCurrent = () => seat.instance === instance && seat.lease === session;
  const continues = isStartup && continuesLatest(ctx);
  const call = { session, expectsFile: isNew && hasConversation(ctx), isNew, canAsk: ctx.hasUI, continues };
  const ask2 = () => helper.callOptionally("open", { ...call, moving: stepOf(seat) }).catch((error) => {
    const wasReplaced = error.code === "HELPER" && helper.isRunning;
    return wasReplaced && isCurrent() ? ask2() : Promise.reject(error);
  });
  const opening = ask2().then((opened2) => {
    if (!isCurrent()) return { notices: [], meant: null };
    const { lease } = opened2;
    [seat.lease, shared().isCli] = [lease, opened2.isCli];
    Object.assign(process.env, opened2.variables);
    if (lease.file && lease.file !== session.file) readAgain(ctx.sessionManager, lease.file);
    if (opened2.agentTool) registerAgentTool(instance, seat);
    return opened2;
  });
  seats.add(seat);
  const inTime = await briefly(opening);
  const needsTool = !inTime && !ctx.hasUI && await mayWantAgentTool();
  const opened = needsTool || !inTime && continues ? await briefly(opening, LONG_WAIT_MS) : inTime;
  if (opened?.meant) await offerMeantSession(instance, seat, ctx, opened.meant);
  if (opened) return opened.notices;
  opening.then(
    ({ notices, meant }) => tell(ctx, meant ? [...notices, meant.notice] : notices),
    (error) => tell(seat.instance?.ctx, [complaint(error, "warning")])
  );
  const text = "pi-cwd's helper has not answered yet, so the model has no change_directory tool for now.";
  return needsTool ? [{ level: "warning", text }] : [];
}
async function mayWantAgentTool() {
  const settings = await readFile(join3(getAgentDir2(), "pi-cwd.json"), "utf8").catch(() => "");
  return /"agentTool"\s*:\s*true/.test(settings);
}
function hasConversation({ sessionManager }) {
  let entry = sessionManager.getLeafEntry();
  while (entry && !(entry.type === "message" && ["user", "assistant"].includes(entry.message.role))) {
    entry = entry.parentId ? sessionManager.getEntry(entry.parentId) : void 0;
  }
  return entry !== void 0;
}

// extension/lifecycle.ts
function registerLifecycle(instance) {
  const { pi } = instance;
  pi.on("session_start", (event, ctx) => start(instance, event, ctx));
  pi.on("session_shutdown", (event, ctx) => shutDown(instance, event, ctx));
  pi.on("session_before_fork", (_event, ctx) => instance.seat && beforeOtherSwitch(instance.seat, ctx));
  pi.on("session_before_switch", async ({ targetSessionFile }, ctx) => {
    const { seat } = instance;
    if (!seat) return void 0;
    const { state: state2 } = seat.machine;
    if (state2.name !== "prepared" || targetSessionFile !== state2.move.prepared.file)
      return beforeOtherSwitch(seat, ctx, targetSessionFile);
    try {
      await catchUp(seat);
      return void 0;
    } catch (cause) {
      seat.machine.enter({ name: "aborting", move: state2.move, cause });
      return { cancel: true };
    }
  });
}
async function catchUp(seat) {
  const step = stepOf(seat);
  if (step) await shared().helper.callWithRetry("catchUp", step);
}
async function attempt2(notices, act) {
  await act().catch((error) => notices.push(complaint(error, "warning")));
}
async function start(instance, { reason }, ctx) {
  const manager = ctx.sessionManager;
  if (reason === "reload" && shared().leftManagers.has(manager)) return;
  const changedDirectory = enterPendingDirectory();
  const file = manager.getSessionFile();
  const session = { id: manager.getSessionId(), file: file ? resolve3(processDir(), file) : null, cwd: ctx.cwd };
  const left = instance.seat ?? findSeat(ctx);
  const seat = left ?? newSeat({ ...session, draft: false });
  Object.assign(seat, { instance, successor: void 0 });
  Object.assign(instance, { seat, ctx });
  shared().isAsking = false;
  const move2 = reason === "reload" ? void 0 : seat.machine.move;
  const notices = move2?.notices ?? [];
  notices.push(...changedDirectory);
  if (move2) await attempt2(notices, () => takeInLateEntries(seat, move2, manager));
  seat.lease = { ...seat.lease, ...session };
  instance.hasAlias = registerAlias(instance);
  if (ctx.hasUI) addCompletion(ctx, seat, () => commandNames(instance));
  const [isNew, isStartup] = [left === void 0, reason === "startup"];
  await attempt2(notices, async () => notices.push(...await open(instance, seat, ctx, isNew, isStartup)));
  if (isPrintMode(ctx)) makePrintModeStoppable();
  if (isNew) checkStoredModel(instance, seat, ctx);
  if (move2) return arrive(instance, seat, move2, ctx);
  if (reason !== "startup" && reason !== "reload") notices.push(...await followAfterSwitch(ctx));
  if (reason === "resume") setTimeout(() => seat.instance === instance && tell(ctx, notices), 0);
  else tell(ctx, notices);
  if (left) giveUp(seat);
  startWaitingMove(instance);
}
function checkStoredModel(instance, seat, ctx) {
  expectModel(seat, ctx, lostWhileClosed(ctx));
  if (!seat.lostModel) return;
  instance.pi.on("resources_discover", async () => {
    const notices = await recoverModelAtStart(seat, ctx, instance.pi);
    setTimeout(() => seat.instance === instance && tell(ctx, notices), 0);
  });
}
async function prepareArrivals() {
  for (const seat of shared().seats) {
    const { state: state2 } = seat.machine;
    const manager = state2.name === "handedOver" && !seat.instance && state2.move.newManager;
    if (manager) await takeInLateEntries(seat, state2.move, manager).catch(() => {
    });
  }
}
async function takeInLateEntries(seat, move2, manager) {
  if (seat.machine.state.name === "prepared") await handOver(seat, move2);
  const last = move2.oldManager.getLeafId();
  if (!last || manager.getEntry(last)) return;
  await catchUp(seat);
  readAgain(manager, move2.prepared.file);
}
async function arrive({ pi }, seat, move2, ctx) {
  const { from, prepared, choices, notices } = move2;
  await attempt2(notices, async () => notices.push(...await restore(pi, ctx, choices, seat)));
  notices.push(...await followAfterSwitch(ctx));
  const flags = { ...prepared.keepCache && { keepCache: true }, ...prepared.followsRename && { renamed: true } };
  if (from !== ctx.cwd || prepared.keepCache) recordVisit(pi, { from, to: ctx.cwd, ...flags });
  if (move2.keepsCache) warnIfLateToolsDiffer(pi, choices);
}
async function shutDown(instance, { reason, targetSessionFile }, ctx) {
  const { seat } = instance;
  if (!seat) return;
  const { machine } = seat;
  const { move: move2 } = machine;
  try {
    if (reason === "reload") {
      seat.successor = ctx.sessionManager;
    } else if (move2 && targetSessionFile === move2.prepared.file) {
      shared().leftManagers.add(move2.oldManager);
      seat.successor = targetSessionFile;
      await handOver(seat, move2, ctx);
    } else if (machine.state.name === "prepared" && reason !== "quit") {
      seat.successor = machine.state.move.prepared.file;
    } else if (targetSessionFile && targetSessionFile === seat.lease.file) {
      seat.successor = targetSessionFile;
    } else {
      await leave(seat, ctx, reason, targetSessionFile);
    }
  } finally {
    if (seat.instance === instance) seat.instance = void 0;
  }
}
async function handOver(seat, move2, oldContext) {
  seat.machine.enter({ name: "handedOver", move: move2 });
  await attempt2(move2.notices, async () => {
    const [step, to] = [stepOf(seat), move2.prepared.cwd];
    if (!step) return;
    const follow2 = oldContext ? followCall(oldContext, move2.from, to) : null;
    const { lease, followed, notices } = await shared().helper.callWithRetry("handOver", { step, follow: follow2 });
    seat.lease = lease;
    const oldFile = move2.oldManager.getSessionFile() ?? "";
    const isSafeNow = isAbsolute3(oldFile) || resolve3(to, oldFile) === move2.prepared.file;
    move2.notices.push(...notices, ...followed ? applyFollowed(followed, to, isSafeNow ? "now" : "atNextLoad") : []);
  });
}
async function leave(seat, ctx, reason, target) {
  shared().leftManagers.add(ctx.sessionManager);
  const next = target ? resolve3(processDir(), target) : null;
  const closing = closeSeat(seat, next);
  if (reason === "quit") {
    const { resume, wayOut } = await closing ?? {};
    if (wayOut && process.stderr.isTTY) process.once("exit", () => console.error(wayOut));
    if (resume && shared().hasMoved && ctx.mode === "tui") printPartingHint(resume);
  } else if (reason === "resume" && next) {
    const dir = (await closing)?.nextDir;
    if (dir) await followToSessionIn(ctx, dir);
  }
}

// extension/outbox/attachment.ts
import { parseArgs as parseArgs5 } from "@earendil-works/pi-coding-agent";
function progress() {
  return kept("commandLine", () => ({ hasSeenInput: false }));
}
function takeCommand(event, ctx, commands) {
  if (progress().hasSeenInput || event.source !== "interactive" || ctx.mode === "rpc") return void 0;
  progress().hasSeenInput = true;
  const [first = ""] = parseArgs5(process.argv.slice(2)).messages;
  if (!isCommand(first, commands) || !event.text.endsWith(first)) return void 0;
  progress().attachment = { text: event.text.slice(0, -first.length), images: event.images ?? [] };
  return first;
}
function taskOnCommandLine(commands) {
  return parseArgs5(process.argv.slice(2)).messages.find((text) => !isCommand(text, commands));
}
function takeAttachment() {
  const { attachment } = progress();
  progress().attachment = void 0;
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

// extension/outbox/input.ts
var ATTACHMENT = "pi-cwd-attachment";
function registerOutbox(instance) {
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
  const command = takeCommand(event, ctx, commandNames(instance));
  if (command) return runWithAttachment(instance, command);
  const joined = withAttachment(event);
  const message = asMessage(joined);
  if (seat?.outbox.intercept(ctx, message, event.source)) return { action: "handled" };
  const cause = seat && await recoverModel(seat, ctx, pi);
  if (cause) {
    tell(ctx, returnToEditor(ctx, [message], cause));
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
    await (fresh ?? pi).sendMessage({ customType: ATTACHMENT, content, display: false }, { deliverAs: "nextTurn" });
  } else if (fresh) {
    await fresh.sendUserMessage(content);
  } else {
    return { action: "transform", ...attachment };
  }
  return { action: "handled" };
}
async function cancelIfModelLost({ pi, seat }, ctx) {
  if (!seat || !stillLost(seat, ctx)) return void 0;
  const cause = await recoverModel(seat, ctx, pi) ?? "the session's model has only now become available; try again";
  tell(ctx, [complaint(`Nothing was sent, because ${cause}.`)]);
  return { cancel: true };
}

// extension/outbox/queued.ts
function watchMessages(pi) {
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

// extension/requests.ts
async function takeShellEvent(instance, event) {
  try {
    const { seat } = instance;
    if (!seat) throw new Error("that pi is still starting");
    const outcome = event.event === "cancel" ? cancel(seat, event.run) : await take2(instance, seat, event.name, event.request);
    if (outcome) reply(event.name, outcome);
  } catch (error) {
    reply(event.name, { status: "failed", error: describe(error) });
  }
}
async function take2(instance, seat, name, asked) {
  const { machine } = seat;
  await otherSwitchOver(seat);
  const { ctx } = instance;
  if (!ctx || !machine.acceptsRequest) throw new PiCwdError(busy(seat));
  const state2 = { ...piState(ctx), bashRunning: false };
  const decision = await decide(ctx, seat, state2, { move: asked }, name);
  if (!decision) throw new PiCwdError({ code: "CONSENT_REQUIRED", message: "the user declined the move" });
  if (!machine.acceptsRequest) throw new PiCwdError(busy(seat));
  if (decision.kind !== "go") {
    machine.setWaiting(void 0);
    return { status: "unchanged" };
  }
  const request = { move: decision.request };
  const isIdle = ctx.isIdle() && !isBashRunning(ctx);
  const before = machine.setWaiting({ by: "shell", request, owedReply: name });
  if (!isIdle) {
    const told = shared().helper.call("reply", { name, reply: { status: "queued" } });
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
function cancel(seat, run) {
  const { waiting } = seat.machine.state;
  if (waiting?.by === "shell" && waiting.request.move.run?.id === run) seat.machine.setWaiting(void 0);
  else if (seat.machine.isBusy) return { status: "failed", error: busy(seat) };
  return { status: "unchanged" };
}

// extension/trust.ts
import { existsSync as existsSync2, readFileSync as readFileSync2 } from "node:fs";
import { dirname as dirname2, join as join4, resolve as resolve4 } from "node:path";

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

// extension/trust.ts
var SLOW_GIT_MS = 4e3;
var MARKS = ["pi-cwd-pull-request", "pi-cwd-refused"];
function answerTrust(pi) {
  const reasons = kept("reasons for distrust", () => []);
  pi.on("project_trust", async ({ cwd }, ctx) => {
    const answer = await ask({ dir: cwd, canAsk: ctx.hasUI, isReload: false });
    if (answer?.notice) reasons.push(answer.notice);
    if (!answer || answer.mayBeTrusted) shared().helper.rememberTrusted(cwd);
    if (typeof answer?.trusted === "boolean") return { trusted: answer.trusted ? "yes" : "no" };
    shared().isAsking = ctx.hasUI;
    return { trusted: "undecided" };
  });
  pi.on("session_shutdown", async ({ reason }, ctx) => {
    if (reason !== "reload" || !ctx.isProjectTrusted()) return;
    const answer = await ask({ dir: ctx.cwd, canAsk: false, isReload: true });
    if (answer?.notice) reasons.push(answer.notice);
    if (answer?.trusted === false) distrustProject(ctx);
  });
  pi.on("session_start", (_event, ctx) => tell(ctx, reasons.splice(0)));
}
async function ask(call) {
  const { helper } = shared();
  const [asked, heartbeats] = [helper.callOptionally("trust", call), helper.heartbeats];
  const refusal2 = (notice) => ({ trusted: false, mayBeTrusted: false, notice });
  try {
    const answer = await briefly(asked);
    if (answer) return answer;
    const text = "git was too slow to tell whether this is a pull request, so its code is not trusted for this run.";
    if (helper.heartbeats > heartbeats)
      return await briefly(asked, SLOW_GIT_MS) ?? refusal2({ level: "warning", text });
  } catch {
  }
  return isMarked(call.dir) ? refusal2(null) : void 0;
}
function isMarked(dir) {
  try {
    const record = readFileSync2(join4(dir, ".git"), "utf8").replace(/^gitdir: |[\r\n]+$/g, "");
    if (MARKS.some((mark) => existsSync2(resolve4(dir, record, mark)))) return true;
  } catch {
  }
  return dirname2(dir) !== dir && isMarked(dirname2(dir));
}

// extension/watch.ts
import { existsSync as existsSync3 } from "node:fs";
function watchQuestions({ pi }) {
  const setAsking = (isAsking) => {
    shared().isAsking = isAsking;
    shared().helper.callOptionally("asking", { isAsking });
  };
  pi.on("ui_prompt_start", () => setAsking(true));
  pi.on("ui_prompt_end", () => setAsking(false));
}
function watchSubagent(instance) {
  const report2 = (ctx, state2) => {
    const { seat } = instance;
    if (!seat?.lease.subagent || ctx.hasUI || !shared().seats.has(seat)) return;
    seat.lease.subagent = state2;
    reopen(seat);
  };
  instance.pi.on("agent_start", (_event, ctx) => report2(ctx, "running"));
  instance.pi.on("agent_settled", (_event, ctx) => report2(ctx, "finished"));
}
function watchDirectory(instance) {
  let wasSaid = false;
  const look = async (ctx) => {
    const { seat } = instance;
    if (existsSync3(ctx.cwd)) wasSaid = false;
    else if (seat?.machine.state.name === "idle" && !seat.machine.state.waiting && !wasSaid) {
      wasSaid = true;
      const call = { seat: seat.number, state: piState(ctx), request: "vanished", owedReply: null };
      const decision = await briefly(shared().helper.callOptionally("decide", call)).catch(() => void 0);
      if (decision?.kind === "say") tell(ctx, decision.notices);
    }
  };
  instance.pi.on("agent_settled", (_event, ctx) => look(ctx));
  instance.pi.on("user_bash", async (_event, ctx) => void await look(ctx));
}

// extension/register.ts
async function register(pi) {
  if (!(Number.parseInt(VERSION3, 10) >= 1)) registerTooOld(pi);
  else if (!isSecondCopy(pi)) await registerAll(pi);
}
async function registerAll(pi) {
  inheritVariables();
  startHelper();
  putBinaryOnPath();
  tell(void 0, enterPendingDirectory());
  const instance = {
    pi,
    messages: watchMessages(pi),
    onShellEvent: (event) => void takeShellEvent(instance, event)
  };
  registerOutbox(instance);
  watchUserBash(pi);
  guardAgentMoves(instance);
  registerLifecycle(instance);
  watchDirectory(instance);
  watchQuestions(instance);
  watchSubagent(instance);
  answerTrust(pi);
  registerCommand(instance);
  takeEventRequests(instance);
  registerHistory(pi);
  registerModelNote(pi);
  guardEdits(pi);
  registerCache(pi);
  await prepareArrivals();
}
function registerTooOld(pi) {
  const cause = refused(`pi-cwd needs pi 1.0 or later, and this is ${VERSION3}`, "run `pi update`");
  pi.on("session_start", (_event, ctx) => tell(ctx, [complaint(cause, "warning")]));
  pi.registerCommand("cwd", {
    description: "Needs pi 1.0 or later",
    handler: async (_text, ctx) => tell(ctx, [complaint(cause)])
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
