//! Running an outside program, such as git or direnv, which may take for ever.

use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use anyhow::{Result, bail};

use super::error::Code;
use super::text::show;
use super::waiting::Wait;

const LOOK_EVERY: Duration = Duration::from_millis(25);

pub(crate) struct Finished {
    pub(crate) succeeded: bool,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// Fails if the program cannot be started, has not ended by `deadline`, or the user interrupts.
/// In the last two cases it is ended, together with the processes that it started.
pub(crate) fn run(command: &mut Command, deadline: Duration) -> Result<Finished> {
    let name = show(Path::new(command.get_program()).file_stem().unwrap_or_default());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    // CREATE_NO_WINDOW: the helper has no console, so each child would open one.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(command, 0x0800_0000);
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let result = collect(&mut child, &name, deadline);
    if result.is_err() {
        end(&mut child);
    }
    result
}

fn collect(child: &mut Child, name: &str, deadline: Duration) -> Result<Finished> {
    let (sender, chunks) = mpsc::channel();
    forward(child.stdout.take(), 0, sender.clone())?;
    forward(child.stderr.take(), 1, sender)?;
    let mut outputs = [Vec::new(), Vec::new()];
    let mut wait = Wait::start();
    let mut exited = None;
    let status = loop {
        match chunks.recv_timeout(LOOK_EVERY) {
            Ok((stream, chunk)) => outputs[stream].extend(chunk),
            Err(RecvTimeoutError::Disconnected) => match child.try_wait()? {
                Some(status) => break status,
                None => wait.pause(|| name.to_owned())?,
            },
            // A process that it left in the background may keep the pipes open.
            Err(RecvTimeoutError::Timeout) => match exited {
                Some(status) => break status,
                None => exited = child.try_wait()?,
            },
        }
        wait.check(|| name.to_owned())?;
        if wait.elapsed() > deadline {
            bail!(Code::Io.because(format!("{name} did not finish within {} seconds", deadline.as_secs())));
        }
    };
    let [stdout, stderr] = outputs.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Finished { succeeded: status.success(), stdout, stderr })
}

fn forward(pipe: Option<impl Read + Send + 'static>, stream: usize, to: Sender<(usize, Vec<u8>)>) -> Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    std::thread::Builder::new().spawn(move || {
        let mut buffer = [0; 1 << 14];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            if to.send((stream, buffer[..length].to_vec())).is_err() {
                break;
            }
        }
    })?;
    Ok(())
}

/// Asks first, so that git can remove its lock files and what it has half made.
fn end(child: &mut Child) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let group = Pid::from_child(child);
        let _ = kill_process_group(group, Signal::TERM);
        let wait = Wait::start();
        while !wait.is_long() && matches!(child.try_wait(), Ok(None)) {
            std::thread::sleep(LOOK_EVERY);
        }
        let _ = kill_process_group(group, Signal::KILL);
    }
    let _ = child.kill();
    let _ = child.wait();
}
