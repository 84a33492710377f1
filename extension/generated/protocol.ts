// Generated from src/helper/protocol/ by `make generated`. Do not edit.

export const VERSION = "0.5.0";

/** For each call, its arguments and its result. */
export interface Calls {
  open: [Open, Opened];
  close: [Close, Closed];
  hold: [Hold, null];
  asking: [Asking, null];
  trust: [Trust, TrustAnswer];
  complete: [Typed, Completion];
  decide: [Decide, Decision];
  prepare: [Prepare, PreparedMove];
  catchUp: [MoveStep, null];
  handOver: [HandOver, HandedOverMove];
  commit: [Commit, Array<Notice>];
  abort: [MoveStep, Array<Notice>];
  follow: [Follow, Followed];
  note: [Note, string | null];
  guard: [ToolCall, string | null];
  reply: [ReplyTo, null];
  interrupt: [Nothing, null];
}

export type Account = {
/**
 * What the provider's calls see in place of the process's variables.
 */
overrides: { [key in string]: string | null },
/**
 * The key, address and headers to use in place of those that an extension registers.
 */
registration: object | null,
/**
 * The checkouts whose own variables gave this account, each as its repository's git folder and its top.
 */
sources: Array<[string, string]>, };

/**
 * `/cwd --adopt`, while the user is asked about its guesses.
 */
export type AdoptRequest = { dir: string, guessesLeft: Array<Guess>,
/**
 * The old directory and the new one of each guess that the user has confirmed.
 */
accepted: Array<[string, string]>, };

/**
 * What the extension found after the switch.
 */
export type Arrival = { extensionLoaded: boolean, trusted: boolean, tokens: number, toolsChanged: boolean, keepsCache: boolean, modelKeepsPrefix: boolean, };

export type Asker = "user" | "agent" | "shell" | "extension";

export type Asking = { isAsking: boolean, };

/**
 * As the model gave it.
 */
export type CallSubject = { "file": string } | { "command": string };

export type Candidate = {
/**
 * Replaces all of the prefix.
 */
value: string, label: string, description?: string, };

/**
 * One entry of a list such as `PATH`, whose other entries may change meanwhile.
 */
export type ChangedEntry = { name: string, index: number, was: string, now: string | null, };

export type ChangedValue = { name: string, was: string | null, now: string | null, };

/**
 * The top of the checkout whose changes have been copied to the session's.
 */
export type ChangesLeft = { source: string, };

export type Choice = { label: string,
/**
 * `None` cancels. Without such a choice, the extension adds one at the end.
 */
request: Request | null, };

export type Close = { seat: number,
/**
 * The file that pi is going to open.
 */
next: string | null, };

export type Closed = {
/**
 * The command that resumes the session, if it has a file.
 */
resume: string | null,
/**
 * What to tell a user whose shell is in a directory that is gone.
 */
wayOut: string | null,
/**
 * The directory of the session that pi is going to open.
 */
nextDir: string | null, };

/**
 * The `code` of a JSON error. Scripts match on these: add to them, never rename one.
 */
export type Code = "USAGE" | "INVALID_INPUT" | "NOT_FOUND" | "AMBIGUOUS" | "NOT_A_SESSION" | "NOT_A_DIRECTORY" | "NAME_TOO_LONG" | "CONFLICT" | "SESSION_OPEN" | "REFUSED" | "INTERRUPTED" | "INCOMPLETE" | "PERMISSION_DENIED" | "OUTSIDE_ROOT" | "DENY_LISTED" | "CONSENT_REQUIRED" | "IO";

export type Commit = { step: MoveStep, arrival: Arrival, };

export type Completion = {
/**
 * The end of the line, which a candidate replaces.
 */
prefix: string, items: Array<Candidate>, };

export type Decide = { seat: number, request: Request, state: PiState,
/**
 * The name of the shell's request, while the shell waits for the reply.
 */
owedReply: string | null, };

export type Decision = { "kind": "say", notices: Array<Notice>, } | { "kind": "stay", notices: Array<Notice>, } | { "kind": "ask", title: string, choices: Array<Choice>,
/**
 * What follows if the user chooses none. `None` ends the command.
 */
otherwise: Request | null, } | { "kind": "open", file: string, notices: Array<Notice>, } | { "kind": "go", request: MoveRequest, unwritten: boolean, };

export type EnvironmentChange = { changes: { [key in string]: string | null },
/**
 * Changes to proxy and TLS settings, which commands get and pi's own connections do not.
 */
networkChanges: { [key in string]: string | null },
/**
 * More changes than the bookkeeping of direnv and mise.
 */
isSignificant: boolean, state: EnvironmentState, };

/**
 * What one move has to know of the earlier ones. pi holds it, in memory only, so that it outlives a helper.
 */
export type EnvironmentMemory = { setAside: Array<SetAside>, named: Array<[string, string]>, };

/**
 * What pi holds from one move to the next, in memory only.
 */
export type EnvironmentState = { accounts: { [key in string]: Account },
/**
 * The directory's own values of the variables in whose place the process has the model's.
 */
underShared: { [key in string]: string | null }, memory: EnvironmentMemory, };

/**
 * What the helper says without being asked.
 */
export type Event = { "event": "alive" } | { "event": "waiting", text: string, } | { "event": "notices", seat: number, notices: Array<Notice>, } | { "event": "request", seat: number, name: string, request: MoveRequest, } | { "event": "cancel", seat: number, name: string, run: string, };

export type Failure = { code: Code, message: string, hint?: string, };

/**
 * The session is in `to`, or about to be, and pi's process may have to follow it.
 */
export type Follow = { from: string, to: string, processDir: string, isTerminal: boolean, variables: { [key in string]: string },
/**
 * The providers that the next request could go to, if they have a key.
 */
providers: Array<KeyProvider>,
/**
 * As the last answer had it.
 */
state: EnvironmentState | null, };

export type Followed = { chdir: boolean, environment: EnvironmentChange | null,
/**
 * The sequence that tells the terminal the directory, and the one that tells it the shell's again.
 */
terminal: [string, string] | null,
/**
 * The command by which a terminal restores pi would mean something else here.
 */
withholdRestore: boolean, notices: Array<Notice>, };

/**
 * A question about sessions that may have been left behind by one of `locations`.
 */
export type Guess = { title: string, locations: Array<LikelyLocation>, };

/**
 * pi has left the old file for good, so its process can follow.
 */
export type HandOver = { step: MoveStep, follow: Follow | null, };

export type HandedOverMove = { lease: OpenSession, followed: Followed | null, notices: Array<Notice>, };

export type Happening = { "left": { entry: string, dir: string, } } | { "userSaid": string };

/**
 * The session's visits, as the JSON text of a list. It can be long and few calls need it, so it is read on demand.
 */
export type History = string;

/**
 * Protects the sessions that pi may open in place of this seat's, and releases any others that were held for it.
 */
export type Hold = { seat: number, files: Array<string>, };

/**
 * What is to become of a worktree's unfinished work.
 */
export type IfChanged = "Refuse" | "Copy" | "Abandon";

export type KeptDeletion = { commonDir: string,
/**
 * The kept folders that the user was shown.
 */
names: Array<string>, isAgreed: boolean, };

/**
 * A provider that the model in use has, or that a virtual model could ask or route to.
 */
export type KeyProvider = { name: string,
/**
 * How pi describes where its key comes from, which may be a variable's name.
 */
keySource: string | null,
/**
 * The key, address and headers that an extension has registered for it.
 */
registration: object | null,
/**
 * It is the model's own, or has answered in this conversation.
 */
isUsed: boolean, };

export type Level = "info" | "warning" | "error";

export type LikelyLocation = { label: string,
/**
 * The old directory and the new one.
 */
pair: [string, string], };

/**
 * The session that `pi -c` would have continued, had it not moved away.
 */
export type MeantSession = {
/**
 * Says where it is, and how to resume it.
 */
notice: Notice,
/**
 * `None` if it cannot be opened here: another pi has it, or its directory is gone.
 */
file: string | null, };

export type MoveRequest = { target: string, by: Asker, keepCache: boolean, agreed: Array<Question>, run: Run | null,
/**
 * The worktree that has to be made before `target` exists.
 */
worktree: WorktreeStage | null,
/**
 * What the user may have meant, and was not asked about.
 */
nearMatch: string | null,
/**
 * What is to be decided once the session has arrived.
 */
afterArrival: Request | null, };

/**
 * Names a move, and says where it is.
 */
export type MoveStep = { seat: number, ticket: string, phase: StepPhase,
/**
 * All the entries of a session that pi has not written.
 */
entries: Array<string>, };

export type Note = {
/**
 * The directory that the model knew last.
 */
known: string, now: string,
/**
 * The note that the model has about this same move, if the session has been away and come back since.
 */
told: string | null, };

export type Nothing = Record<symbol, never>;

export type Notice = { level: Level, text: string,
/**
 * What is said in its place if this pi has shown the same text before.
 */
again?: string | null,
/**
 * A sentence that a move adds to the text once for each repository.
 */
advice?: string | null,
/**
 * The model is told as well as the user.
 */
forModel?: boolean,
/**
 * The user needs it in order to get something back, so the terminal keeps it in view.
 */
lasting?: boolean, };

export type Open = { session: OpenSession,
/**
 * Something has been said in the session, so pi read it from its file.
 */
expectsFile: boolean,
/**
 * The move that is under way, which a new helper has to take up.
 */
moving: MoveStep | null,
/**
 * The session is starting. Otherwise it goes on, after a move, a reload or the death of a helper.
 */
isNew: boolean, canAsk: boolean,
/**
 * pi has just started, and was told to continue the latest session of its directory. An RPC client
 * decides for itself what to do about that.
 */
continues: boolean, };

export type OpenSession = {
/**
 * Tells apart the sessions of one process.
 */
seat: number, id: string,
/**
 * `None` under `--no-session`.
 */
file: string | null,
/**
 * Where the session runs, which its header may not say.
 */
cwd: string,
/**
 * The file exists only because the session was moved before its first message.
 */
draft: boolean,
/**
 * For a session that an extension runs inside pi's process, beside pi's own.
 */
subagent: Subagent | null, };

export type Opened = {
/**
 * Its file is another than pi's if the session was moved while pi was starting.
 */
lease: OpenSession, agentTool: boolean,
/**
 * This is pi's own program, and not one that embeds it.
 */
isCli: boolean, meant: MeantSession | null,
/**
 * The variables that pi is to set.
 */
variables: { [key in string]: string }, notices: Array<Notice>, };

export type PiProgram = { title: string, agentDir: string, configDir: string, packageDir: string,
/**
 * The script that Node was started with.
 */
script: string | null, };

/**
 * What only pi knows about a session.
 */
export type PiState = { header: string, history: History, canAsk: boolean,
/**
 * pi shows its terminal interface.
 */
isTerminal: boolean, bashRunning: boolean, keepsCache: boolean,
/**
 * The process's directory, which need not be the session's.
 */
processDir: string, hasMcpAdapter: boolean, };

export type Prepare = { seat: number, request: MoveRequest, state: PiState,
/**
 * All the entries of a session that pi has not written.
 */
entries: Array<string>, owedReply: string | null, };

export type PreparedMove = { ticket: string, file: string, cwd: string,
/**
 * Where a pi that was started in `cwd` would keep new sessions. A program that embeds pi has its own rule.
 */
sessionDir: string | null, unwritten: boolean, keepCache: boolean,
/**
 * The target is the session's own directory, under a new name.
 */
followsRename: boolean,
/**
 * To be shown if the move succeeds.
 */
notices: Array<Notice>, };

export type Question = "Consent" | "Storage" | "Trust" | "Bash" | "Update" | "Servers";

/**
 * A worktree that was found or made, and is ready for the session.
 */
export type ReachedWorktree = { dir: string, isNew: boolean, withChanges: boolean,
/**
 * What was done, to be said once the session is there.
 */
notices: Array<Notice>, };

export type Reply = { "status": "moved", file: string, } | { "status": "unchanged" } | { "status": "queued" } | { "status": "failed", error: Failure, };

export type ReplyTo = { name: string, reply: Reply, };

/**
 * Something to decide about. It holds all the answers so far, so that any helper can take it up.
 */
export type Request = { "line": TypedLine } | { "move": MoveRequest } | { "adopt": AdoptRequest } | { "leave": TaskEnd } | { "remove": TaskEnd } | { "deleteKept": KeptDeletion } | { "stash": ChangesLeft } | { "open": string } | { "abandon": Request | null } | "vanished";

/**
 * One shell command.
 */
export type Run = {
/**
 * Sorts after the ids of earlier commands.
 */
id: string,
/**
 * OLD and NEW of `mv --from`.
 */
project: [string, string] | null, };

/**
 * One thing that was changed on leaving a directory, such as a virtualenv. It is put back whole, or not at all.
 */
export type SetAside = { dir: string, project: string, values: Array<ChangedValue>, entries: Array<ChangedEntry>, };

/**
 * The first line of input. It is not passed as arguments, which anyone can list: pi's may hold an API key.
 */
export type Start = { dir: string, pid: number,
/**
 * The same for every helper that this extension starts, and for no other.
 */
client: string,
/**
 * The process's arguments, which are pi's only if `title` says that this is pi's own program.
 */
args: Array<string>, pi: PiProgram,
/**
 * The directories that pi may have come to trust under earlier helpers.
 */
trustedByPi: Array<string>, };

/**
 * The phases in which a move has a record in the journal.
 */
export type StepPhase = "prepared" | "handedOver" | "arrived" | "aborting";

export type Subagent = "running" | "finished";

/**
 * What the user was shown about one task or several, and has agreed to.
 */
export type TaskEnd = {
/**
 * The top of the checkout that stays.
 */
mainCheckout: string, ifChanged: IfChanged, worktrees: Array<WorktreeEnd>, };

/**
 * The model is about to edit or write a file, or to run a command.
 */
export type ToolCall = { subject: CallSubject, cwd: string,
/**
 * The entry of the model's message that has the call.
 */
message: string,
/**
 * From the first move on this branch of the conversation, the newest first.
 */
past: Array<Happening>, };

export type Trust = { dir: string, canAsk: boolean,
/**
 * pi trusts the directory already, and is about to load what it has now.
 */
isReload: boolean, };

export type TrustAnswer = {
/**
 * `None` leaves the decision to pi.
 */
trusted: boolean | null,
/**
 * The next helper has to be told of this directory.
 */
mayBeTrusted: boolean,
/**
 * Why it is not trusted, where nothing else would say so.
 */
notice: Notice | null, };

export type Typed = { seat: number, text: string, history: History, };

/**
 * A line typed after `/cwd`, or the path that the agent or an extension gave.
 */
export type TypedLine = { text: string, by: Asker, keepCache: boolean, };

export type Visit = { from: string, to: string,
/**
 * The two are one directory, which was renamed.
 */
renamed?: boolean, };

/**
 * `--worktree`, and the options that go with it.
 */
export type WantedWorktree = { branch: string, base: string | null, withChanges: boolean, };

export type WorktreeEnd = { dir: string,
/**
 * Its name and its tip. If either changes, the worktree stays.
 */
branch: [string, string] | null, deletesBranch: boolean,
/**
 * How many files have uncommitted changes to be copied.
 */
changes: number,
/**
 * The session files inside it, which have to be moved out first.
 */
sessions: Array<string>, };

export type WorktreeStage = { "toMake": WantedWorktree } | { "toRestore": string } | { "there": ReachedWorktree };
