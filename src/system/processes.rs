//! The running processes, as far as the system lets this user see them.
//!
//! `sysinfo` reads them, except on macOS, where it needs frameworks that cannot be linked without Apple's SDK.

use std::path::PathBuf;
use std::time::SystemTime;

pub use self::system::{all, children_of, command_of, parent_of};

pub struct RunningProcess {
    pub pid: u32,
    pub cwd: PathBuf,
}

/// How a process was started. It may have overwritten its arguments since, as Node does when it sets a title.
pub struct ProcessCommand {
    pub program: PathBuf,
    /// To the second.
    pub started: SystemTime,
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
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

    use super::{ProcessCommand, RunningProcess};

    /// Every move asks this, and `sysinfo` would read several files for each process.
    #[cfg(target_os = "linux")]
    pub fn all() -> Vec<RunningProcess> {
        let running = |entry: std::fs::DirEntry| {
            let pid = entry.file_name().to_str()?.parse().ok()?;
            let cwd = entry.path().join("cwd").read_link().ok()?;
            // Linux adds this to the path of a directory that was removed.
            Some(RunningProcess { pid, cwd: cwd.to_str()?.trim_end_matches(" (deleted)").into() })
        };
        crate::system::paths::entries("/proc".as_ref()).filter_map(running).collect()
    }

    #[cfg(not(target_os = "linux"))]
    pub fn all() -> Vec<RunningProcess> {
        let system = snapshot(ProcessesToUpdate::All, ProcessRefreshKind::nothing().with_cwd(Always));
        let processes = system.processes().iter();
        processes.filter_map(|(pid, own)| Some(RunningProcess { pid: pid.as_u32(), cwd: own.cwd()?.into() })).collect()
    }

    pub fn children_of(parent: u32) -> Vec<u32> {
        let system = snapshot(ProcessesToUpdate::All, ProcessRefreshKind::nothing());
        let children = system.processes().values().filter(|process| process.parent() == Some(Pid::from_u32(parent)));
        children.map(|child| child.pid().as_u32()).collect()
    }

    pub fn parent_of(pid: u32) -> Option<u32> {
        let pid = Pid::from_u32(pid);
        Some(snapshot(ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::nothing()).process(pid)?.parent()?.as_u32())
    }

    pub fn command_of(pid: u32) -> Option<ProcessCommand> {
        let (pid, facts) = (Pid::from_u32(pid), ProcessRefreshKind::nothing());
        let system =
            snapshot(ProcessesToUpdate::Some(&[pid]), facts.with_exe(Always).with_cmd(Always).with_environ(Always));
        let process = system.process(pid)?;
        let texts = |all: &[OsString]| all.iter().map(|one| one.to_string_lossy().into_owned()).collect();
        Some(ProcessCommand {
            program: process.exe()?.to_owned(),
            started: UNIX_EPOCH + Duration::from_secs(process.start_time()),
            args: texts(process.cmd()),
            variables: texts(process.environ()),
        })
    }

    fn snapshot(processes: ProcessesToUpdate, facts: ProcessRefreshKind) -> System {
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
    use std::path::PathBuf;
    use std::ptr::null_mut;
    use std::time::{Duration, UNIX_EPOCH};

    use super::{ProcessCommand, RunningProcess};
    use crate::system::process::pid_info;

    /// Process ids have five digits.
    const MAX_PROCESSES: usize = 100_000;
    /// The system's limit for the arguments and variables of a process.
    const MAX_COMMAND_BYTES: usize = 1 << 20;

    pub fn all() -> Vec<RunningProcess> {
        pids().filter_map(running).collect()
    }

    pub fn children_of(parent: u32) -> Vec<u32> {
        pids().filter(|&pid| bsd_info(pid).is_some_and(|facts| facts.pbi_ppid == parent)).collect()
    }

    pub fn parent_of(pid: u32) -> Option<u32> {
        Some(bsd_info(pid)?.pbi_ppid)
    }

    fn pids() -> impl Iterator<Item = u32> {
        let mut pids = vec![0_u32; MAX_PROCESSES];
        // SAFETY: the call writes no more than the size that it is given.
        let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as i32) };
        pids.into_iter().take(count.max(0) as usize)
    }

    fn bsd_info(pid: u32) -> Option<libc::proc_bsdinfo> {
        // SAFETY: the structure is plain data.
        unsafe { pid_info(pid, libc::PROC_PIDTBSDINFO) }
    }

    fn running(pid: u32) -> Option<RunningProcess> {
        // SAFETY: the structure is plain data.
        let dirs: libc::proc_vnodepathinfo = unsafe { pid_info(pid, libc::PROC_PIDVNODEPATHINFO)? };
        let cwd: Vec<u8> = dirs.pvi_cdir.vip_path.as_flattened().iter().map(|&byte| byte as u8).collect();
        Some(RunningProcess { pid, cwd: CStr::from_bytes_until_nul(&cwd).ok()?.to_str().ok()?.into() })
    }

    /// The file that runs, also if it was started through a link.
    fn program_of(pid: u32) -> Option<PathBuf> {
        let mut path = [0_u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
        // SAFETY: the call writes no more than the size that it is given.
        let length = unsafe { libc::proc_pidpath(pid as i32, path.as_mut_ptr().cast(), path.len() as u32) };
        Some(str::from_utf8(&path[..usize::try_from(length).ok().filter(|length| *length > 0)?]).ok()?.into())
    }

    /// The system gives the number of arguments, the program as it was typed, some padding, the arguments, and the
    /// variables.
    pub fn command_of(pid: u32) -> Option<ProcessCommand> {
        let mut question = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid as i32];
        let (mut bytes, mut length) = (vec![0_u8; MAX_COMMAND_BYTES], MAX_COMMAND_BYTES);
        // SAFETY: the question has three parts, and the call writes no more than `length` bytes.
        let status =
            unsafe { libc::sysctl(question.as_mut_ptr(), 3, bytes.as_mut_ptr().cast(), &mut length, null_mut(), 0) };
        let (count, text) = bytes.get(..length).filter(|_| status == 0)?.split_first_chunk()?;
        let text = String::from_utf8_lossy(text);
        let (typed, rest) = text.split_once('\0')?;
        let mut words = rest.trim_start_matches('\0').split('\0').map(str::to_owned);
        let args = words.by_ref().take(u32::from_ne_bytes(*count) as usize).filter(|arg| !arg.is_empty()).collect();
        let started = UNIX_EPOCH + Duration::from_secs(bsd_info(pid)?.pbi_start_tvsec);
        // A program that an update has replaced has no path any more.
        let program = program_of(pid).unwrap_or_else(|| typed.into());
        Some(ProcessCommand { program, started, args, variables: words.collect() })
    }
}
