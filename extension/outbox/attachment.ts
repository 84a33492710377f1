/**
 * Handles a command line such as `pi @spec.md "/cwd ../b" "task"`. pi puts files and piped input in front of its first
 * message, which then is no command. So the two are taken apart, and the attachment goes in front of the task.
 */

import { type ExtensionContext, type InputEvent, parseArgs } from "@earendil-works/pi-coding-agent";
import { processState } from "../common/process-state.ts";
import type { Message } from "./outbox.ts";

export interface Attachment {
  text: string;
  images: NonNullable<InputEvent["images"]>;
}

interface CommandLineState {
  hasSeenInput: boolean;
  /** Waits for the task. */
  attachment?: Attachment | undefined;
}

function commandLineState(): CommandLineState {
  return processState<CommandLineState>("commandLine", () => ({ hasSeenInput: false }));
}

/** If this is pi's first message and ends in one of our `commands`, returns that command and keeps the rest. */
export function splitOffCommand(event: InputEvent, ctx: ExtensionContext, commands: string[]): string | undefined {
  if (commandLineState().hasSeenInput || event.source !== "interactive" || ctx.mode === "rpc") return undefined;
  commandLineState().hasSeenInput = true;
  const [first = ""] = parseArgs(process.argv.slice(2)).messages;
  if (!isCommand(first, commands) || !event.text.endsWith(first)) return undefined;
  commandLineState().attachment = { text: event.text.slice(0, -first.length), images: event.images ?? [] };
  return first;
}

/** The first message of the command line that is not one of our `commands`. */
export function taskOnCommandLine(commands: string[]): string | undefined {
  return parseArgs(process.argv.slice(2)).messages.find((text) => !isCommand(text, commands));
}

export function takeAttachment(): Attachment | undefined {
  const { attachment } = commandLineState();
  commandLineState().attachment = undefined;
  return attachment;
}

/** `event` with the attachment in front, if one is waiting for it. */
export function withAttachment(event: InputEvent): Attachment {
  const { text = "", images = [] } = (event.source === "interactive" && takeAttachment()) || {};
  const gap = text === "" || text.endsWith("\n") ? "" : "\n\n";
  return { text: text + gap + event.text, images: [...images, ...(event.images ?? [])] };
}

export function asMessage({ text, images }: Attachment): Message {
  return images.length > 0 ? [{ type: "text", text }, ...images] : text;
}

function isCommand(text: string, commands: string[]): boolean {
  return commands.some((name) => text === `/${name}` || text.startsWith(`/${name} `));
}
