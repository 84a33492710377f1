//! Telling whether another process still runs. Its id is not enough, because ids are used again.

/// A text that is the same for as long as the process lives, and different for any later one with its id.
/// `None` if there is no such process.
#[cfg(target_os = "linux")]
pub fn start_mark(pid: u32) -> Option<String> {
    const STATE: usize = 0;
    const START_TIME: usize = 19;
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The fields follow the program's name, which is in brackets and may hold anything.
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    if matches!(*fields.get(STATE)?, "Z" | "X") {
        return None;
    }
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    Some(format!("{}/{}", boot.trim(), fields.get(START_TIME)?))
}

#[cfg(target_os = "macos")]
pub fn start_mark(pid: u32) -> Option<String> {
    // SAFETY: the structure is plain data.
    let info: libc::proc_bsdinfo = unsafe { pid_info(pid, libc::PROC_PIDTBSDINFO)? };
    (info.pbi_status != libc::SZOMB).then(|| format!("{}.{}", info.pbi_start_tvsec, info.pbi_start_tvusec))
}

/// One of the structures that `proc_pidinfo` fills.
///
/// # Safety
/// Any bytes must be a valid `T`.
#[cfg(target_os = "macos")]
pub unsafe fn pid_info<T>(pid: u32, flavor: i32) -> Option<T> {
    let size = size_of::<T>() as i32;
    // SAFETY: the call writes no more than `size` bytes.
    unsafe {
        let mut info: T = std::mem::zeroed();
        (libc::proc_pidinfo(pid as i32, flavor, 0, (&raw mut info).cast(), size) == size).then_some(info)
    }
}

#[cfg(windows)]
pub fn start_mark(pid: u32) -> Option<String> {
    use windows_sys::Win32::Foundation::{CloseHandle, FILETIME, STILL_ACTIVE};
    use windows_sys::Win32::System::Threading::{
        GetExitCodeProcess, GetProcessTimes, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION,
    };
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    let mut status = 0;
    // SAFETY: the handle is checked before use and closed once, and each pointer is to a local variable.
    let was_read = unsafe {
        let process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid);
        if process.is_null() {
            return None;
        }
        let was_read = GetProcessTimes(process, &mut created, &mut exited, &mut kernel, &mut user) != 0
            && GetExitCodeProcess(process, &mut status) != 0;
        CloseHandle(process);
        was_read
    };
    (was_read && status == STILL_ACTIVE as u32).then(|| format!("{}.{}", created.dwHighDateTime, created.dwLowDateTime))
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
pub fn start_mark(_: u32) -> Option<String> {
    None
}

/// Whether it is certain that no process has this id.
#[cfg(unix)]
pub fn has_ended(pid: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
pub fn has_ended(pid: u32) -> bool {
    start_mark(pid).is_none()
}
