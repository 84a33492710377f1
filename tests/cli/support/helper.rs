//! Speaks to the helper as the extension does, so that a test can stop between any two steps.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::World;

pub struct Helper {
    child: Child,
    /// Stands in for pi's process, for whose life the lease counts.
    pi: Child,
    lines: Lines<BufReader<ChildStdout>>,
    ticket: Value,
    phase: &'static str,
    /// The notices that came outside of an answer.
    pub told: Vec<Value>,
}

#[derive(Debug, PartialEq)]
pub enum Trouble {
    Refused,
    Died,
}

/// The request for `/cwd LINE`.
pub fn user_line(line: &str) -> Value {
    json!({ "line": { "text": line, "by": "user", "keepCache": false } })
}

pub fn pi_state(can_ask: bool) -> Value {
    json!({ "header": "", "history": "[]", "canAsk": can_ask, "isTerminal": false, "bashRunning": false, "keepsCache": false, "processDir": "/" })
}

impl Helper {
    /// `command` is the binary, perhaps under strace.
    pub fn start(world: &World, mut command: Command) -> Self {
        let pi = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let program =
            json!({ "title": "pi", "agentDir": world.path(".pi/agent"), "configDir": ".pi", "packageDir": "/" });
        let mut child = command.arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let _ = writeln!(
            child.stdin.as_ref().unwrap(),
            "{}",
            json!({ "dir": world.home, "pid": pi.id(), "client": pi.id().to_string(), "args": [], "pi": program, "trustedByPi": [] })
        );
        Self {
            lines: BufReader::new(child.stdout.take().unwrap()).lines(),
            child,
            pi,
            ticket: Value::Null,
            phase: "prepared",
            told: Vec::new(),
        }
    }

    pub fn call(&mut self, op: &str, args: Value) -> Result<Value, Trouble> {
        self.answer(op, args)?.get("ok").cloned().ok_or(Trouble::Refused)
    }

    /// The whole answer, with its `ok` or its `error`.
    pub fn answer(&mut self, op: &str, mut args: Value) -> Result<Value, Trouble> {
        (args["op"], args["id"]) = (op.into(), 1.into());
        let usual = json!({ "expectsFile": false, "isNew": false, "canAsk": false, "continues": false, "routes": [] });
        for (name, value) in usual.as_object().unwrap() {
            args.as_object_mut().unwrap().entry(name).or_insert(value.clone());
        }
        writeln!(self.child.stdin.as_ref().unwrap(), "{args}").map_err(|_| Trouble::Died)?;
        let messages = self.lines.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let mut messages =
            messages.inspect(|message| self.told.extend(message["notices"].as_array().into_iter().flatten().cloned()));
        messages.find(|message| message["id"] == 1).ok_or(Trouble::Died)
    }

    pub fn open(&mut self, id: &str, file: &Path, cwd: &Path) -> Result<(), Trouble> {
        self.call(
            "open",
            json!({ "session": { "seat": 1, "id": id, "file": file, "cwd": cwd, "draft": false }, "isNew": true }),
        )?;
        self.wait_until_idle()
    }

    /// As pi does before it switches to `file`. The lease gives a file up only after the answer, so this waits for that.
    pub fn hold(&mut self, file: &Path) -> Result<(), Trouble> {
        let held = self.call("hold", json!({ "seat": 1, "files": [file] }));
        self.wait_until_idle().and(held).map(drop)
    }

    /// Returns the new file.
    pub fn prepare(&mut self, target: &Path) -> Result<PathBuf, Trouble> {
        let request = json!({ "target": target, "by": "user", "keepCache": false, "agreed": [] });
        let state = pi_state(false);
        let prepared = self.prepare_with(json!({ "seat": 1, "request": request, "state": state, "entries": [] }))?;
        Ok(prepared["file"].as_str().unwrap().into())
    }

    /// Returns the whole answer to `call`.
    pub fn prepare_with(&mut self, call: Value) -> Result<Value, Trouble> {
        let prepared = self.call("prepare", call)?;
        (self.ticket, self.phase) = (prepared["ticket"].clone(), "prepared");
        Ok(prepared)
    }

    /// `catchUp`, `handOver`, `commit` or `abort`.
    pub fn step(&mut self, op: &str) -> Result<Value, Trouble> {
        self.phase = match op {
            "handOver" => "handedOver",
            "commit" => "arrived",
            "abort" => "aborting",
            _ => self.phase,
        };
        let step = json!({ "seat": 1, "ticket": self.ticket, "phase": self.phase, "entries": [] });
        let arrival = json!({ "extensionLoaded": true, "trusted": true, "sessionDir": "/", "tokens": 0, "toolsChanged": false, "keepsCache": false, "modelKeepsPrefix": false });
        let is_wrapped = op == "commit" || op == "handOver";
        self.call(op, if is_wrapped { json!({ "step": step, "arrival": arrival }) } else { step })
    }

    /// Returns once the work that follows the earlier answers is done.
    pub fn wait_until_idle(&mut self) -> Result<(), Trouble> {
        self.call("asking", json!({ "isAsking": false })).map(drop)
    }

    /// `/cwd LINE`, up to the decision. The whole answer has `ok` or `error`.
    pub fn read(&mut self, line: &str) -> Value {
        self.decide(user_line(line), pi_state(true))
    }

    /// The whole answer to a request, such as that of a choice.
    pub fn decide(&mut self, request: Value, state: Value) -> Value {
        self.answer("decide", json!({ "seat": 1, "request": request, "state": state })).unwrap()
    }

    /// Kills the helper and its pi.
    pub fn kill(mut self) {
        self.kill_helper_only();
    }

    pub fn kill_helper_only(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

/// Ends its input, as pi does by exiting.
impl Drop for Helper {
    fn drop(&mut self) {
        self.pi.wait().unwrap();
        let status = self.child.wait().unwrap();
        assert!(status.code() != Some(101) || std::thread::panicking(), "the helper panicked");
    }
}
