//! Running a program such as git or direnv, with a deadline and a limit on its output.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::io::{PipeReader, Read};
#[cfg(unix)]
use std::os::fd::OwnedFd as OutputPipe;
#[cfg(windows)]
use std::os::windows::io::OwnedHandle as OutputPipe;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, bail};

use super::error::Code;
use super::text::show;
use super::variables;
use super::waiting::Wait;

const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// Enough for git to list some 300,000 files.
const MAX_STDOUT_MIB: usize = 32;
const MAX_STDERR_BYTES: usize = 16 << 10;
/// A program that prints faster than we read is made to wait.
const CHUNKS_IN_FLIGHT: usize = 16;
/// Windows does not say whether a pipe is empty, so there a second of silence after the exit has to stand for that.
const IDLE_POLLS_ON_WINDOWS: u32 = 40;

pub struct Finished<Stdout = String> {
    pub succeeded: bool,
    pub stdout: Stdout,
    /// For people to read. Of a long text this is only the end, where programs say why they failed, after a `…`.
    pub stderr: String,
}

enum Chunk {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
}

/// Use this in place of `Command::new`, which would pass on the variables that pi had when the helper started.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let program = program.as_ref();
    // An `.envrc` may have replaced `PATH` with one that lacks the program.
    let paths = variables::get("PATH").map(OsString::from).into_iter().chain(std::env::var_os("PATH"));
    let mut command = Command::new(find(program, paths).unwrap_or_else(|| program.into()));
    variables::set_on(&mut command);
    command
}

/// The first program of this name in `paths`, which are values of `PATH`.
pub fn find(name: impl AsRef<OsStr>, paths: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Option<PathBuf> {
    // On Windows a script would run through a shell, which reads its arguments.
    find_any([name.as_ref(), std::env::consts::EXE_SUFFIX.as_ref()].into_iter().collect(), paths)
}

/// What the user's shell would run for `name`. On Windows, npm installs a command as a `.cmd` script.
pub fn find_command(name: &str) -> Option<PathBuf> {
    find_any(name.into(), std::env::var_os("PATH"))
}

fn find_any(name: OsString, paths: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Option<PathBuf> {
    // A relative entry would find a program in a directory that nobody has trusted.
    let find_in = |path: &OsStr| which::which_in_global(&name, Some(path)).ok()?.find(|file| file.is_absolute());
    paths.into_iter().find_map(|path| find_in(path.as_ref()))
}

/// Fails if the program cannot be started, has not ended by `deadline`, prints more than [`MAX_STDOUT_MIB`], or the user
/// interrupts. If it is still running then, it is ended, together with the processes that it started.
pub fn run(command: &mut Command, deadline: Duration) -> Result<Finished> {
    let (name, mut stdout) = (name_of(command), Vec::new());
    let Finished { succeeded, stderr, .. } = stream(command, deadline, |chunk| {
        if stdout.len() + chunk.len() > MAX_STDOUT_MIB << 20 {
            bail!(Code::Io.because(format!("{name} printed more than {MAX_STDOUT_MIB} MiB")));
        }
        stdout.extend_from_slice(chunk);
        Ok(())
    })?;
    Ok(Finished { succeeded, stdout: String::from_utf8_lossy(&stdout).into_owned(), stderr })
}

/// Like [`run`], for output that has no limit or is not text. `take` gets it in pieces that may end anywhere, and
/// ends the program by failing.
pub fn stream(
    command: &mut Command,
    deadline: Duration,
    take: impl FnMut(&[u8]) -> Result<()>,
) -> Result<Finished<()>> {
    stream_from(Stdio::null(), command, deadline, take)
}

/// [`stream`] for a program that reads `input`.
pub fn stream_from(
    input: Stdio,
    command: &mut Command,
    deadline: Duration,
    take: impl FnMut(&[u8]) -> Result<()>,
) -> Result<Finished<()>> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    // CREATE_NO_WINDOW: the helper has no console, so each child would open one.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(command, 0x0800_0000);
    let mut child = command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    collect(&mut child, &name_of(command), deadline, take).inspect_err(|_| terminate(&mut child))
}

fn name_of(command: &Command) -> String {
    show(Path::new(command.get_program()).file_stem().unwrap_or_default())
}

fn collect(
    child: &mut Child,
    name: &str,
    deadline: Duration,
    mut take: impl FnMut(&[u8]) -> Result<()>,
) -> Result<Finished<()>> {
    let (sender, chunks) = mpsc::sync_channel(CHUNKS_IN_FLIGHT);
    let exited = Arc::new(OnceLock::new());
    forward(child.stdout.take(), Chunk::Stdout, sender.clone(), exited.clone())?;
    forward(child.stderr.take(), Chunk::Stderr, sender, exited.clone())?;
    let (mut stderr, mut cut_mark) = (VecDeque::new(), "");
    let mut wait = Wait::start();
    let mut idle_polls = 0;
    let status = loop {
        match chunks.recv_timeout(POLL_INTERVAL) {
            Ok(Chunk::Stdout(bytes)) => take(&bytes)?,
            Ok(Chunk::Stderr(bytes)) => {
                stderr.extend(bytes);
                if stderr.len() > MAX_STDERR_BYTES {
                    stderr.drain(..stderr.len() - MAX_STDERR_BYTES);
                    cut_mark = "…";
                }
            }
            Err(RecvTimeoutError::Disconnected) => match child.try_wait()? {
                Some(status) => break status,
                None => wait.pause(|| name.to_owned())?,
            },
            // A process that it left in the background may keep the pipes open.
            Err(RecvTimeoutError::Timeout) => match exited.get() {
                Some(&status) if cfg!(windows) && idle_polls == IDLE_POLLS_ON_WINDOWS => break status,
                Some(_) => idle_polls += 1,
                None => drop(child.try_wait()?.map(|status| exited.set(status))),
            },
        }
        wait.check(|| name.to_owned())?;
        if wait.elapsed() > deadline {
            bail!(Code::Io.because(format!("{name} did not finish within {} seconds", deadline.as_secs())));
        }
    };
    let stderr = format!("{cut_mark}{}", String::from_utf8_lossy(stderr.make_contiguous()));
    Ok(Finished { succeeded: status.success(), stdout: (), stderr })
}

/// Reads until the pipe is closed, or is found empty after the program has exited. Only the reader can tell that:
/// to anyone else, one that a busy machine has kept waiting looks the same.
fn forward(
    pipe: Option<impl Into<OutputPipe>>,
    chunk: fn(Vec<u8>) -> Chunk,
    to: SyncSender<Chunk>,
    exited: Arc<OnceLock<ExitStatus>>,
) -> Result<()> {
    let Some(mut pipe) = pipe.map(|pipe| PipeReader::from(pipe.into())) else { return Ok(()) };
    std::thread::Builder::new().spawn(move || {
        let mut buffer = [0; 1 << 14];
        loop {
            let had_exited = exited.get().is_some();
            let goes_on = match poll_times_out(&pipe) {
                true => !had_exited,
                false => pipe.read(&mut buffer).is_ok_and(|n| n > 0 && to.send(chunk(buffer[..n].to_vec())).is_ok()),
            };
            if !goes_on {
                break;
            }
        }
    })?;
    Ok(())
}

#[cfg(unix)]
fn poll_times_out(pipe: &PipeReader) -> bool {
    let mut watch = libc::pollfd { fd: std::os::fd::AsRawFd::as_raw_fd(pipe), events: libc::POLLIN, revents: 0 };
    // SAFETY: the pointer is to one `pollfd`, which outlives the call.
    unsafe { libc::poll(&mut watch, 1, POLL_INTERVAL.as_millis() as i32) == 0 }
}

#[cfg(windows)]
fn poll_times_out(_: &PipeReader) -> bool {
    false
}

/// Sends SIGTERM before SIGKILL, so that git can remove its lock files and what it has half made.
fn terminate(child: &mut Child) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let group = Pid::from_child(child);
        let _ = kill_process_group(group, Signal::TERM);
        let wait = Wait::start();
        while !wait.is_long() && matches!(child.try_wait(), Ok(None)) {
            std::thread::sleep(POLL_INTERVAL);
        }
        let _ = kill_process_group(group, Signal::KILL);
    }
    let _ = child.kill();
    let _ = child.wait();
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const DEADLINE: Duration = Duration::from_secs(60);

    fn shell(script: &str) -> Command {
        let mut shell = command("sh");
        shell.args(["-c", script]);
        shell
    }

    #[test]
    fn output_past_the_limit_is_an_error_and_ends_the_program() {
        let error = run(&mut shell("yes"), DEADLINE).err().unwrap();
        assert_eq!(error.to_string(), "sh printed more than 32 MiB");
    }

    #[test]
    fn streamed_output_has_no_limit() {
        let mut length = 0;
        let count = |chunk: &[u8]| {
            length += chunk.len();
            Ok(())
        };
        assert!(stream(&mut shell("head -c 40000000 /dev/zero"), DEADLINE, count).unwrap().succeeded);
        assert_eq!(length, 40_000_000);
    }

    #[test]
    fn a_process_left_in_the_background_is_not_waited_for() {
        let (input, _kept_open) = std::io::pipe().unwrap();
        let mut printed = Vec::new();
        let take = |chunk: &[u8]| {
            printed.extend_from_slice(chunk);
            Ok(())
        };
        let mut leaves_cat = shell("exec 3<&0; cat <&3 & echo result");
        assert!(stream_from(input.into(), &mut leaves_cat, DEADLINE, take).unwrap().succeeded);
        assert_eq!(printed, b"result\n");
    }

    #[test]
    fn of_a_long_complaint_the_end_is_kept() {
        let finished = run(&mut shell("{ yes | head -c 1000000; echo why; } >&2; echo result"), DEADLINE).unwrap();
        assert_eq!(finished.stdout, "result\n");
        assert!(finished.stderr.starts_with('…') && finished.stderr.ends_with("y\nwhy\n"));
        assert_eq!(finished.stderr.len(), "…".len() + MAX_STDERR_BYTES);
    }
}
