//! The running processes, as far as the system lets this user see them.
//!
//! `sysinfo` reads them, except on macOS, where it needs frameworks that cannot be linked without Apple's SDK.

use std::path::PathBuf;
use std::time::SystemTime;

pub use self::system::{all, command_of};

pub struct RunningProcess {
    pub pid: u32,
    pub parent: Option<u32>,
    pub cwd: PathBuf,
    /// To the second.
    pub started: SystemTime,
}

/// How a process was started. It may have overwritten its arguments since, as Node does when it sets a title.
pub struct ProcessCommand {
    pub program: PathBuf,
    /// The first is the program's name. Empty ones are left out.
    pub args: Vec<String>,
    /// Each is `NAME=value`.
    variables: Vec<String>,
}

impl ProcessCommand {
    /// `None` for one that is unset or empty.
    pub fn variable(&self, name: &str) -> Option<&str> {
        let is_it = |own: &str| own == name || (cfg!(windows) && own.eq_ignore_ascii_case(name));
        let (_, value) = self.variables.iter().filter_map(|entry| entry.split_once('=')).find(|(own, _)| is_it(own))?;
        Some(value).filter(|value| !value.is_empty())
    }
}

#[cfg(not(target_os = "macos"))]
mod system {
    use std::ffi::OsString;
    use std::time::{Duration, UNIX_EPOCH};

    use sysinfo::UpdateKind::Always;
    use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

    use super::{ProcessCommand, RunningProcess};

    pub fn all() -> Vec<RunningProcess> {
        let running = |process: &Process| {
            let cwd = process.cwd()?.to_str()?;
            Some(RunningProcess {
                pid: process.pid().as_u32(),
                parent: process.parent().map(Pid::as_u32),
                // Linux adds this to the path of a directory that was removed.
                cwd: cwd.strip_suffix(" (deleted)").unwrap_or(cwd).into(),
                started: UNIX_EPOCH + Duration::from_secs(process.start_time()),
            })
        };
        let system = look(ProcessesToUpdate::All, ProcessRefreshKind::nothing().with_cwd(Always));
        system.processes().values().filter_map(running).collect()
    }

    pub fn command_of(pid: u32) -> Option<ProcessCommand> {
        let (pid, facts) = (Pid::from_u32(pid), ProcessRefreshKind::nothing());
        let system =
            look(ProcessesToUpdate::Some(&[pid]), facts.with_exe(Always).with_cmd(Always).with_environ(Always));
        let process = system.process(pid)?;
        let texts = |all: &[OsString]| all.iter().map(|one| one.to_string_lossy().into_owned()).collect();
        Some(ProcessCommand {
            program: process.exe()?.to_owned(),
            args: texts(process.cmd()),
            variables: texts(process.environ()),
        })
    }

    fn look(processes: ProcessesToUpdate, facts: ProcessRefreshKind) -> System {
        // It would keep a file open for each process, for a second look.
        sysinfo::set_open_files_limit(0);
        let mut system = System::new();
        system.refresh_processes_specifics(processes, false, facts.without_tasks());
        system
    }
}

#[cfg(target_os = "macos")]
mod system {
    use std::ffi::CStr;
    use std::ptr::null_mut;
    use std::time::{Duration, UNIX_EPOCH};

    use super::{ProcessCommand, RunningProcess};
    use crate::system::process::information;

    /// Process ids have five digits.
    const MAX_PROCESSES: usize = 100_000;
    /// The system's limit for the arguments and variables of a process.
    const MAX_COMMAND_BYTES: usize = 1 << 20;

    pub fn all() -> Vec<RunningProcess> {
        let mut pids = vec![0_u32; MAX_PROCESSES];
        // SAFETY: the call writes no more than the size that it is given.
        let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as i32) };
        pids.into_iter().take(count.max(0) as usize).filter_map(running).collect()
    }

    fn running(pid: u32) -> Option<RunningProcess> {
        // SAFETY: both structures are plain data.
        let (facts, dirs): (libc::proc_bsdinfo, libc::proc_vnodepathinfo) =
            unsafe { (information(pid, libc::PROC_PIDTBSDINFO)?, information(pid, libc::PROC_PIDVNODEPATHINFO)?) };
        let cwd: Vec<u8> = dirs.pvi_cdir.vip_path.as_flattened().iter().map(|&byte| byte as u8).collect();
        Some(RunningProcess {
            pid,
            parent: Some(facts.pbi_ppid),
            cwd: CStr::from_bytes_until_nul(&cwd).ok()?.to_str().ok()?.into(),
            started: UNIX_EPOCH + Duration::from_secs(facts.pbi_start_tvsec),
        })
    }

    /// The system gives the number of arguments, the program, some padding, the arguments, and the variables.
    pub fn command_of(pid: u32) -> Option<ProcessCommand> {
        let mut question = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid as i32];
        let (mut bytes, mut length) = (vec![0_u8; MAX_COMMAND_BYTES], MAX_COMMAND_BYTES);
        // SAFETY: the question has three parts, and the call writes no more than `length` bytes.
        let status =
            unsafe { libc::sysctl(question.as_mut_ptr(), 3, bytes.as_mut_ptr().cast(), &mut length, null_mut(), 0) };
        let (count, text) = bytes.get(..length).filter(|_| status == 0)?.split_first_chunk()?;
        let text = String::from_utf8_lossy(text);
        let (program, rest) = text.split_once('\0')?;
        let mut words = rest.trim_start_matches('\0').split('\0').map(str::to_owned);
        let args = words.by_ref().take(u32::from_ne_bytes(*count) as usize).filter(|arg| !arg.is_empty()).collect();
        Some(ProcessCommand { program: program.into(), args, variables: words.collect() })
    }
}
