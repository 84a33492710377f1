/** The messages between the extension and its helper. `src/host/protocol.rs` is the other side. */

export interface Notice {
  level: "info" | "warning" | "error";
  text: string;
}

export interface ErrorReport {
  code: string;
  message: string;
  hint?: string;
}

export interface OpenSession {
  seat: number;
  id: string;
  file: string | null;
  cwd: string;
  draft: boolean;
}

export interface Visit {
  from: string;
  to: string;
  keepCache?: boolean;
}

export interface Situation {
  header: string;
  history: Visit[];
  canAsk: boolean;
  bashRunning: boolean;
  processDir: string;
}

/** A wish to move. The helper wrote it, and is the one to read it. */
export interface Order {
  readonly target: string;
}

export type Verdict =
  | { kind: "say"; notices: Notice[] }
  | { kind: "ask"; title: string; choices: { label: string; order: Order }[] }
  | { kind: "go"; order: Order; unwritten: boolean };

export interface Prepared {
  ticket: string;
  file: string;
  cwd: string;
  unwritten: boolean;
  keepCache: boolean;
  chdir: boolean;
  notices: Notice[];
}

export interface Step {
  seat: number;
  ticket: string;
  entries: string[];
}

export interface Arrival {
  extensionLoaded: boolean;
  trusted: boolean;
  sessionDir: string;
  tokens: number;
  toolsChanged: boolean;
  keepsCache: boolean;
  modelKeepsPrefix: boolean;
}

export type Reply =
  { status: "moved"; file: string } | { status: "unchanged" | "queued" } | { status: "failed"; error: ErrorReport };

/** `pi-cwd mv` asks for a move. */
export interface Request {
  name: string;
  order: Order;
}

/** What the helper says without being asked. */
export interface Event {
  seat: number;
  request?: Request;
  notices?: Notice[];
}

/** For each call, its arguments and its result. */
export interface Calls {
  open: [{ session: OpenSession; recover: boolean }, { agentTool: boolean; notices: Notice[] }];
  close: [{ seat: number }, string | null];
  complete: [
    { seat: number; text: string },
    { prefix: string; items: { value: string; label: string; description?: string }[] },
  ];
  read: [{ seat: number; text: string; by: "user" | "agent"; situation: Situation }, Verdict];
  check: [{ seat: number; order: Order; situation: Situation }, Verdict];
  prepare: [{ seat: number; order: Order; situation: Situation; entries: string[] }, Prepared];
  catchUp: [Step, null];
  handOver: [Step, null];
  commit: [{ step: Step; arrival: Arrival }, Notice[]];
  abort: [Step, Notice[]];
  reply: [{ name: string; reply: Reply }, null];
}
