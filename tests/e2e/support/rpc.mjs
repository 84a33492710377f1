// One `pi --mode rpc`.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { until } from "./wait.mjs";

export class Rpc {
  records = [];
  stderr = "";
  /** Functions that answer dialogs, in order. A dialog with none left is recorded and left open. */
  answers = [];
  #waiting = new Map();
  #lastId = 0;

  constructor(command, args, options) {
    this.child = spawn(command, args, options);
    this.exited = once(this.child, "close");
    this.child.stdin.on("error", () => {});
    this.child.stderr.on("data", (text) => {
      this.stderr += text;
    });
    createInterface({ input: this.child.stdout }).on("line", (line) => this.#receive(JSON.parse(line)));
  }

  #receive(record) {
    this.records.push(record);
    if (record.type === "response") this.#waiting.get(record.id)?.(record);
    if (isDialog(record) && this.answers.length) this.respond(record, this.answers.shift()(record));
  }

  respond(dialog, answer) {
    this.child.stdin.write(`${JSON.stringify({ type: "extension_ui_response", id: dialog.id, ...answer })}\n`);
  }

  async send(type, fields) {
    const id = String(++this.#lastId);
    this.child.stdin.write(`${JSON.stringify({ id, type, ...fields })}\n`);
    const died = this.exited.then(() => ({ error: `pi exited: ${this.stderr}` }));
    const response = await Promise.race([new Promise((resolve) => this.#waiting.set(id, resolve)), died]);
    assert.ok(response.success, response.error);
    return response.data;
  }

  state() {
    return this.send("get_state");
  }

  async file() {
    return (await this.state()).sessionFile;
  }

  /** Sends a message and waits for the run to settle. */
  async say(message) {
    const before = this.count("agent_settled");
    await this.send("prompt", { message });
    await this.settled(before + 1);
  }

  /** Sends a message and waits until some of the answer has arrived. */
  async startRun(message) {
    const before = this.count("message_update");
    await this.send("prompt", { message });
    await until(() =>
      this.records
        .filter(({ type }) => type === "message_update")
        .slice(before)
        .some((record) => record.assistantMessageEvent.type === "text_delta"),
    );
  }

  settled(runs) {
    return until(
      () => this.count("agent_settled") >= runs,
      () => `run ${runs}: ${this.notices()} ${this.stderr}`,
    );
  }

  /** Runs a slash command and returns its notices, a "level: text" line each. */
  async command(message) {
    const from = this.records.length;
    await this.send("prompt", { message });
    assert.deepEqual(
      this.records.filter(({ type }) => type === "extension_error"),
      [],
    );
    return this.notices(from);
  }

  /** `/cwd DIR`, which has to succeed. */
  async moveTo(dir) {
    const said = await this.command(`/cwd ${dir}`);
    assert.match(said, /^info: Moved to /m);
    return said;
  }

  /** What the probe extension sees. */
  async probe() {
    return JSON.parse((await this.command("/probe")).replace("info: ", ""));
  }

  async bash(command) {
    return (await this.send("bash", { command })).output.trim();
  }

  notices(from = 0) {
    const notices = this.records.slice(from).filter(({ method }) => method === "notify");
    return notices.map(({ notifyType, message }) => `${notifyType}: ${message}`).join("\n");
  }

  dialogs() {
    return this.records.filter(isDialog);
  }

  count(type) {
    return this.records.filter((record) => record.type === type).length;
  }

  /** The process id of this pi's helper, once it has one. */
  helper(other) {
    const children = () =>
      execFileSync("ps", ["-A", "-o", "pid=,ppid=,command="], { encoding: "utf8" })
        .split("\n")
        .map((line) => line.trim().split(/\s+/));
    const isHelper = ([pid, parent, ...command]) =>
      Number(parent) === this.child.pid && command.at(-1) === "serve" && Number(pid) !== other;
    return until(() => Number(children().find(isHelper)?.[0]));
  }

  async quit() {
    this.child.stdin.end();
    await this.exited;
  }

  async kill() {
    this.child.kill("SIGKILL");
    await this.exited;
  }
}

function isDialog({ method }) {
  return ["select", "confirm", "input"].includes(method);
}

export const yes = () => ({ confirmed: true });
export const no = () => ({ confirmed: false });
export const pick = (start) => (dialog) => ({ value: dialog.options.find((option) => option.startsWith(start)) });
