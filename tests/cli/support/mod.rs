pub mod helper;
pub mod repository;
pub mod terminal;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};
use tempfile::TempDir;
use walkdir::WalkDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_pi-cwd");
const GIT_SETTINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gitconfig");

/// A scratch home with the directories `a` and `b`, and a transcript of what was run in it.
pub struct World {
    _dir: TempDir,
    pub home: PathBuf,
    pub env: Vec<(&'static str, String)>,
    pub transcript: String,
}

impl World {
    pub fn new() -> Self {
        Self::inside(&std::env::temp_dir())
    }

    pub fn inside(folder: &Path) -> Self {
        let dir = tempfile::Builder::new().prefix("picwd").tempdir_in(folder).unwrap();
        let world =
            Self { home: dir.path().canonicalize().unwrap(), _dir: dir, env: Vec::new(), transcript: String::new() };
        world.mkdir("a");
        world.mkdir("b");
        world
    }

    /// The programs that run from now on see a disk that ignores case and Unicode form. A Mac has that already.
    pub fn on_mac_disk(mut self) -> Self {
        static STAND_IN: LazyLock<String> = LazyLock::new(|| {
            let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/mac-disk.sh");
            let printed = finished(Command::new(script).args(["printenv", "LD_PRELOAD"]));
            assert!(printed.status.success(), "{}", String::from_utf8_lossy(&printed.stderr));
            String::from_utf8(printed.stdout).unwrap().trim_end().to_owned()
        });
        self.env.extend(cfg!(target_os = "linux").then(|| ("LD_PRELOAD", STAND_IN.clone())));
        self
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.home.join(path)
    }

    pub fn mkdir(&self, path: impl AsRef<Path>) -> PathBuf {
        fs::create_dir_all(self.path(&path)).unwrap();
        self.path(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        self.mkdir(path.parent().unwrap());
        fs::write(&path, content).unwrap();
        path
    }

    pub fn link(&self, original: impl AsRef<Path>, link: impl AsRef<Path>) {
        std::os::unix::fs::symlink(self.path(original), self.path(link)).unwrap();
    }

    /// The file of session `id` in the default folder of `dir`.
    pub fn file(&self, dir: &str, id: &str) -> PathBuf {
        let name = self.path(dir).to_str().unwrap()[1..].replace(['/', '\\', ':'], "-");
        self.path(format!(".pi/agent/sessions/--{name}--/2026_{id}.jsonl"))
    }

    pub fn session(&self, dir: &str, id: &str) -> PathBuf {
        self.write(self.file(dir, id), header(id, self.path(dir)) + &body(id))
    }

    pub fn fork(&self, dir: &str, id: &str, parent: impl AsRef<Path>) -> PathBuf {
        self.write(self.file(dir, id), fork_header(id, self.path(dir), parent) + &body(id))
    }

    /// `program`, with nothing of the real user's environment but `PATH` and the stand-in for a Mac's disk.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        command.env_clear().env("PATH", path).env("HOME", &self.home).env("LANG", "C.UTF-8").current_dir(&self.home);
        command.env("GIT_CONFIG_SYSTEM", GIT_SETTINGS).envs(self.env.iter().cloned());
        command.envs(std::env::var_os("LD_PRELOAD").map(|stand_in| ("LD_PRELOAD", stand_in)));
        command
    }

    pub fn helper(&self) -> helper::Helper {
        helper::Helper::start(self, self.program(BINARY))
    }

    pub fn run(&self, args: &[&str]) -> Output {
        finished(self.program(BINARY).args(args))
    }

    /// Runs a command that has to succeed, and returns its JSON.
    pub fn json(&self, args: &[&str]) -> Value {
        let done = assert_cmd::Command::from_std(self.program(BINARY)).arg("--json").args(args).assert().success();
        serde_json::from_slice(&done.get_output().stdout).unwrap()
    }

    /// Runs shell lines, and adds them and their output to the transcript. `!` marks standard error.
    pub fn sh(&mut self, script: &str) -> &mut Self {
        for line in script.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let output = finished(self.program("sh").args(["-c", line]));
            let mut text = format!("$ {line}\n");
            text.extend(String::from_utf8_lossy(&output.stdout).lines().map(|line| format!("{line}\n")));
            text.extend(String::from_utf8_lossy(&output.stderr).lines().map(|line| format!("! {line}\n")));
            if !output.status.success() {
                text += &format!("[exit {}]\n", output.status.code().unwrap());
            }
            let home = self.home.to_str().unwrap();
            self.transcript += &text.replace(home, "/home").replace(&home[1..].replace('/', "-"), "home");
        }
        self
    }

    /// Every file and directory, with the files' bytes, apart from our own state.
    pub fn tree(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let paths = self.paths().filter(|path| !path.starts_with(self.path(".pi/agent/pi-cwd")));
        paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
    }

    /// The files, anywhere, that are named for session `id`.
    pub fn files_of(&self, id: &str) -> Vec<PathBuf> {
        self.paths().filter(|path| path.to_string_lossy().ends_with(&format!("_{id}.jsonl"))).collect()
    }

    /// Temporary files and open journal records.
    pub fn litter(&self) -> Vec<PathBuf> {
        self.paths()
            .filter(|path| ["/.pi-cwd-", "/pi-cwd/journal/"].iter().any(|mark| path.to_string_lossy().contains(mark)))
            .collect()
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        WalkDir::new(&self.home).into_iter().flatten().map(|entry| entry.into_path())
    }
}

/// A folder on another file system than a world's, which may be in memory.
#[cfg(target_os = "linux")]
pub fn on_another_disk() -> TempDir {
    tempfile::tempdir_in(if std::env::temp_dir().starts_with("/dev/shm") { "/var/tmp" } else { "/dev/shm" }).unwrap()
}

/// The faults that a sweep tries: all under `FULL_SWEEPS`, and otherwise a sample from its whole length.
pub fn swept<T>(faults: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    // The step is odd, so that it meets both of two kinds that take turns.
    faults.into_iter().step_by(if has_full_sweeps() { 1 } else { 9 })
}

pub fn has_full_sweeps() -> bool {
    std::env::var_os("FULL_SWEEPS").is_some()
}

/// Runs a command to its end. A panic fails the test, whatever else it checks, and also inside a pipeline.
pub fn finished(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() != Some(101) && !stderr.contains("panicked at"), "{command:?}: {stderr}");
    output
}

pub fn header(id: &str, cwd: impl AsRef<Path>) -> String {
    format!(
        r#"{{"type":"session","version":3,"id":"{id}","timestamp":"2026-01-01T00:00:00.000Z","cwd":{}}}"#,
        json!(cwd.as_ref())
    ) + "\n"
}

pub fn fork_header(id: &str, cwd: impl AsRef<Path>, parent: impl AsRef<Path>) -> String {
    header(id, cwd).replace("}\n", &format!(",\"parentSession\":{}}}\n", json!(parent.as_ref())))
}

pub fn entry(id: &str, parent: Option<&str>, text: &str) -> String {
    json!({ "type": "message", "id": id, "parentId": parent, "message": { "role": "user", "content": [{ "type": "text", "text": text }] } }).to_string() + "\n"
}

pub fn body(id: &str) -> String {
    entry("e1", None, &format!("question of {id}")) + &entry("e2", Some("e1"), "more")
}

pub fn header_of(file: &Path) -> Value {
    serde_json::from_slice(fs::read(file).unwrap().split(|&byte| byte == b'\n').next().unwrap()).unwrap()
}

pub fn body_of(file: &Path) -> String {
    fs::read_to_string(file).unwrap().split_once('\n').unwrap().1.to_owned()
}

/// Appends by path, as pi does.
pub fn append(file: &Path, text: &str) {
    std::io::Write::write_all(&mut fs::File::options().append(true).create(true).open(file).unwrap(), text.as_bytes())
        .unwrap();
}

pub fn age(file: &Path, seconds: u64) {
    fs::File::open(file).unwrap().set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
}

/// Waits for `condition`, which until then says what it sees.
pub fn until<T>(mut condition: impl FnMut() -> Result<T, String>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        match condition() {
            Ok(value) => return value,
            Err(seen) => assert!(Instant::now() < deadline, "timed out: {seen}"),
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}
