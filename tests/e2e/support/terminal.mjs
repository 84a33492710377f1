// pi's TUI, in a tmux server of its own.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname } from "node:path";
import { until } from "./wait.mjs";

export class Terminal {
  #tmux;

  constructor(socket, command, { cwd, env }) {
    const tmuxIn =
      (cwd) =>
      (...args) =>
        execFileSync("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...args], { cwd, env, encoding: "utf8" });
    // A test may remove the directory in which pi began.
    this.#tmux = tmuxIn(dirname(socket));
    // The shell stays after pi has quit, so that what pi printed last can be read.
    tmuxIn(cwd)(
      "new-session",
      "-d",
      "-x",
      "200",
      "-y",
      "60",
      "sh",
      "-c",
      '"$@"; echo "[exit $?]"; exec cat',
      "sh",
      ...command,
    );
  }

  screen() {
    return this.#tmux("capture-pane", "-p", "-J");
  }

  /** Waits for the screen to match, and returns it. */
  sees(pattern) {
    const matches = (screen) =>
      (typeof pattern === "string" ? screen.includes(pattern) : pattern.test(screen)) && screen;
    return until(
      () => matches(this.screen()),
      () => `${pattern} in\n${this.screen()}`,
    );
  }

  /** Waits for the editor to hold exactly `text`. */
  edits(text) {
    const editor = () => this.screen().split(/^─.*$/m).at(-2)?.replace(/ +$/gm, "").trim();
    return until(
      () => editor() === text,
      () => `"${text}" in the editor of\n${this.screen()}`,
    );
  }

  /** Types into an empty editor, and waits for the text to show there. */
  type(text) {
    this.#tmux("send-keys", "-l", "--", text);
    return this.edits(text.trim());
  }

  press(...keys) {
    this.#tmux("send-keys", ...keys);
  }

  async submit(text) {
    await this.type(text);
    this.press("Enter");
  }

  /** Starts to copy all that pi prints into `file`, escape sequences included. Returns a function that reads it. */
  record(file) {
    fs.writeFileSync(file, "");
    this.#tmux("pipe-pane", `cat >> '${file}'`);
    return () => fs.readFileSync(file, "utf8");
  }

  /** pi's process id. */
  pid() {
    const shell = this.#tmux("display", "-p", "#{pane_pid}").trim();
    return Number(execFileSync("pgrep", ["-P", shell], { encoding: "utf8" }));
  }

  close() {
    this.#tmux("kill-server");
  }
}
