//! Each scenario is traced once, and then repeated with a fault at every system call that changes
//! a file: once a kill, once a full disk. The binary has no hooks for this; strace injects them.

mod open_file;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::support::helper::{Helper, Trouble};
use crate::support::*;

const CALLS: &str = "openat,write,copy_file_range,sendfile,ftruncate,fsync,syncfs,fchmod,chmod,fchmodat,fchown,utimensat,\
    rename,renameat,renameat2,link,linkat,symlink,symlinkat,unlink,unlinkat,mkdir,mkdirat,rmdir";
pub(crate) const KILL: &str = "signal=KILL";
pub(crate) const FULL: &str = "error=ENOSPC";

pub(crate) fn traced(world: &World, injections: &[String]) -> Command {
    let mut strace = world.program("strace");
    // `?` lets it pass over a call that this processor does not have.
    strace.args(["-f", "-y", "-o", "trace", "-e", &format!("trace=?{}", CALLS.replace(',', ",?"))]);
    strace.args(injections.iter().flat_map(|injection| ["-e".to_owned(), format!("inject={injection}")])).arg(BINARY);
    strace
}

pub(crate) fn trace_of(world: &World) -> Vec<String> {
    let trace = fs::read_to_string(world.path("trace")).expect("strace is installed");
    trace.lines().map(|line| line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').to_owned()).collect()
}

/// Each file-changing call of the trace, as its name and how many of that name its thread has made.
pub(crate) fn fault_points(world: &World) -> BTreeSet<(String, usize)> {
    let mut counts = HashMap::new();
    let mut threads = BTreeSet::new();
    let trace = fs::read_to_string(world.path("trace")).unwrap();
    let point = |line: &str| {
        let (thread, name) = line.split_once('(').filter(|_| !line.contains("resumed>"))?.0.split_once(' ')?;
        // For a thread that ends with the process, strace may print a call that it cannot name.
        let name = CALLS.split(',').find(|call| *call == name.trim())?.to_owned();
        let count = *counts.entry((thread.to_owned(), name.clone())).and_modify(|count| *count += 1).or_insert(1);
        let is_harmless = (name == "openat" && line.contains("O_RDONLY")) || (name == "write" && !line.contains("</"));
        threads.extend((!is_harmless).then(|| thread.to_owned()));
        (!is_harmless).then_some((name, count))
    };
    let points = trace.lines().filter_map(point).collect();
    // strace counts for each thread, so a call on a second one could not be singled out.
    assert_eq!(threads.len(), 1, "files were changed on several threads:\n{trace}");
    points
}

/// A kill and a full disk at each of `points`, as strace takes them.
pub(crate) fn faults_at(points: impl IntoIterator<Item = (String, usize)>) -> impl Iterator<Item = String> {
    swept(points.into_iter().flat_map(|(name, count)| [KILL, FULL].map(|fault| format!("{name}:{fault}:when={count}"))))
}

/// A session `s` on its way to `target`, and what must be true of it whatever happens.
struct Case {
    world: World,
    target: PathBuf,
    body: String,
    sidecars: Vec<&'static str>,
    fork: Option<PathBuf>,
    far: Option<tempfile::TempDir>,
}

impl Case {
    fn ordinary() -> Self {
        let world = World::new();
        world.session("a", "s");
        Self { target: world.path("new/deep"), world, body: body("s"), sidecars: Vec::new(), fork: None, far: None }
    }

    fn in_place() -> Self {
        let case = Self::ordinary();
        fs::rename(case.world.file("a", "s"), case.world.path("a/my_s.jsonl")).unwrap();
        case
    }

    fn with_company() -> Self {
        let case = Self { sidecars: vec!["2026_s/run/log", "2026_s/state", "artifacts/s/plan"], ..Self::ordinary() };
        let file = case.world.file("a", "s");
        case.sidecars.iter().for_each(|name| drop(case.world.write(file.with_file_name(name), name)));
        Self { fork: Some(case.world.fork("b", "f", &file)), ..case }
    }

    /// The target's session dir is on a second file system.
    fn across_file_systems() -> Self {
        let (case, far) = (Self::with_company(), on_another_disk());
        case.world.write("b/.pi/settings.json", json!({ "sessionDir": far.path() }).to_string());
        Self { target: case.world.path("b"), far: Some(far), ..case }
    }

    fn files(&self) -> Vec<PathBuf> {
        let far = self.far.iter().map(|far| far.path().join("2026_s.jsonl")).filter(|file| file.exists());
        self.world.files_of("s").into_iter().chain(far).collect()
    }

    fn mv(&self, injections: &[String]) -> Option<i32> {
        finished(traced(&self.world, injections).arg("mv").arg(&self.files()[0]).arg(&self.target)).status.code()
    }

    fn assert_whole(&self, fault: &str) {
        assert!(
            self.files().iter().any(|file| body_of(file) == self.body),
            "{fault}: no file has the whole conversation"
        );
    }

    /// Returns whether the session ended up in the target.
    fn assert_settles(&self, fault: &str) -> bool {
        self.assert_whole(fault);
        // Any command that changes something, even about another session.
        let other = self.world.write("other.jsonl", header("other", "/"));
        self.world.json(&["mv", other.to_str().unwrap(), "a"]);

        let [file] = &self.files()[..] else { panic!("{fault}: {:?}", self.files()) };
        assert_eq!((body_of(file), self.world.litter()), (self.body.clone(), vec![]), "{fault}");
        for name in &self.sidecars {
            assert_eq!(fs::read_to_string(file.with_file_name(name)).ok().as_deref(), Some(*name), "{fault}");
        }
        if let Some(fork) = &self.fork {
            assert_eq!((&header_of(fork)["parentSession"], body_of(fork)), (&json!(file), body("f")), "{fault}");
        }
        let moved = header_of(file)["cwd"] == json!(self.target);
        match &self.far {
            Some(far) => assert_eq!(fs::read_dir(far.path()).unwrap().count(), if moved { 3 } else { 0 }, "{fault}"),
            None => assert_eq!(self.world.path("new").exists(), moved, "{fault}"),
        }
        moved
    }

    /// A move as pi makes it, with an entry appended at every step. A pi whose helper dies is killed too.
    /// Returns what the helper's answers amount to, as an exit status: 0 if it says that the session moved.
    fn live(&mut self, injections: &[String], veto: bool) -> Option<i32> {
        let (old, mut pi) = (self.files().remove(0), Helper::start(&self.world, traced(&self.world, injections)));
        let (cwd, target, body) = (self.world.path("a"), self.target.clone(), &mut self.body);
        let mut say = |file: &Path, text| {
            append(file, &entry(text, None, text));
            *body += &entry(text, None, text);
        };
        let survives = |result| if result == Err(Trouble::Died) { Err(Trouble::Died) } else { Ok(()) };
        let answered = (|| {
            pi.open("s", &old, &cwd)?;
            let new = pi.prepare(&target)?;
            say(&old, "before-switch");
            let refused = pi.step("catchUp");
            if veto || refused == Err(Trouble::Refused) {
                return pi.step("abort").map(|warnings| (false, warnings));
            }
            refused?;
            say(&old, "shutdown");
            survives(pi.step("handOver"))?;
            say(&old, "late");
            survives(pi.step("catchUp"))?;
            say(&new, "start");
            pi.step("commit").map(|notices| (true, notices))
        })();
        // The helper closes a move after its answer. If pi quit meanwhile, the calls would come in another order,
        // and a fault that is given by its number would hit another call, or none.
        until(|| match self.world.litter() {
            left if left.is_empty() || has_struck(&self.world) => Ok(()),
            left => Err(format!("{left:?}")),
        });
        match answered {
            Ok((true, _)) => Some(0),
            // A rollback that warns has said that it left something.
            Ok((false, warnings)) if warnings != json!([]) => None,
            Ok((false, _)) | Err(Trouble::Refused) => Some(1),
            Err(Trouble::Died) => None,
        }
    }
}

/// Whether [`KILL`] or [`FULL`] has hit a call.
pub(crate) fn has_struck(world: &World) -> bool {
    let is_fault =
        |line: &String| (line.contains("ENOSPC") && line.contains("INJECTED")) || line.contains("killed by SIGKILL");
    trace_of(world).iter().any(is_fault)
}

pub(crate) fn assert_struck(world: &World, fault: &str) {
    assert!(has_struck(world), "{fault} did not strike");
}

/// Runs `act` on a fresh case for every fault at every point, and checks the outcome.
fn at_every_point(case: impl Fn() -> Case, act: impl Fn(&mut Case, &[String]) -> Option<i32>) {
    let mut clean = case();
    act(&mut clean, &[]);
    let points = fault_points(&clean.world);
    assert!(points.len() >= 4, "the trace is too short to be real: {points:?}");
    clean.assert_settles("no fault");

    for fault in faults_at(points) {
        let mut case = case();
        let exit = act(&mut case, std::slice::from_ref(&fault));
        assert_struck(&case.world, &fault);
        let tidy = case.world.litter().is_empty();
        let moved = case.assert_settles(&fault);
        // An exit status, where there is one, tells the truth, and a failure cleans up after itself.
        assert!(
            exit.is_none_or(|exit| (exit == 0) == moved && (moved || tidy)),
            "{fault}: exit {exit:?}, moved: {moved}, tidy: {tidy}"
        );
    }
}

#[test]
fn an_ordinary_move() {
    at_every_point(Case::ordinary, |case, faults| case.mv(faults));
}

#[test]
fn a_move_in_place() {
    at_every_point(Case::in_place, |case, faults| case.mv(faults));
}

#[test]
fn a_move_with_sidecars_and_a_fork() {
    at_every_point(Case::with_company, |case, faults| case.mv(faults));
}

#[test]
fn a_move_across_file_systems() {
    at_every_point(Case::across_file_systems, |case, faults| case.mv(faults));
}

#[test]
fn a_live_move_and_a_veto() {
    for (case, veto) in [
        (Case::with_company as fn() -> Case, false),
        (Case::in_place, false),
        (Case::ordinary, true),
        (Case::in_place, true),
    ] {
        at_every_point(case, |case, faults| case.live(faults, veto));
    }
}

#[test]
fn a_pi_that_quits_right_after_a_move_still_has_the_forks_repointed() {
    let case = Case::with_company();
    let (world, mut pi) = (&case.world, case.world.helper());
    pi.open("s", &world.file("a", "s"), &world.path("a")).unwrap();
    let new = pi.prepare(&case.target).unwrap();
    // While another command has the store, the move cannot be closed.
    let lock = fs::File::create(world.path(".pi/agent/pi-cwd/lock")).unwrap();
    lock.lock().unwrap();
    ["handOver", "commit"].into_iter().for_each(|step| drop(pi.step(step).unwrap()));
    pi.wait_until_idle().unwrap();
    assert_ne!(world.litter(), Vec::<PathBuf>::new());
    lock.unlock().unwrap();
    drop(pi);
    assert_eq!((&header_of(&world.file("b", "f"))["parentSession"], world.litter()), (&json!(new), vec![]));
}

#[test]
fn recovery_itself() {
    for call in ["copy_file_range", "unlink,?unlinkat", "rename,?renameat"] {
        let crashed = || {
            let case = Case::with_company();
            assert_eq!(case.mv(&[format!("?{call}:{KILL}:when=1")]), None);
            case
        };
        at_every_point(crashed, |case, faults| {
            finished(traced(&case.world, faults).args(["doctor", "--fix"]));
            None
        });
    }
}

#[test]
fn an_entry_that_raced_the_hand_over_outlasts_a_crash() {
    for mut case in [Case::ordinary(), Case::in_place()] {
        let (file, mut pi) = (case.files().remove(0), case.world.helper());
        let mut opened_before = fs::File::options().append(true).open(&file).unwrap();
        pi.open("s", &file, &case.world.path("a")).unwrap();
        pi.prepare(&case.target).unwrap();
        pi.step("handOver").unwrap();
        let raced = entry("e3", Some("e2"), "written to the displaced file");
        std::io::Write::write_all(&mut opened_before, raced.as_bytes()).unwrap();
        pi.kill();

        case.world.run(&["doctor", "--fix"]);
        case.body += &raced;
        assert!(case.assert_settles("race"));
    }
}

#[test]
fn copies_that_both_grew_both_stay() {
    let case = Case::ordinary();
    case.mv(&[format!("?unlink,?unlinkat:{KILL}")]);
    case.files().iter().zip(["x", "y"]).for_each(|(file, text)| append(file, &entry(text, None, text)));
    let before: Vec<_> = case.files().iter().map(|file| body_of(file)).collect();
    assert!(String::from_utf8_lossy(&case.world.run(&["doctor", "--fix"]).stderr).contains("both stay"));
    assert_eq!((case.files().iter().map(|file| body_of(file)).collect::<Vec<_>>(), before.len()), (before, 2));
}

#[test]
fn a_name_that_gained_an_entry_of_its_own_outlasts_both_a_veto_and_a_commit() {
    for veto in [true, false] {
        let case = Case::ordinary();
        let (old, mut pi) = (case.files().remove(0), case.world.helper());
        pi.open("s", &old, &case.world.path("a")).unwrap();
        let new = pi.prepare(&case.target).unwrap();
        let (doomed, survivor) = if veto { (&new, &old) } else { (&old, &new) };
        if !veto {
            pi.step("handOver").unwrap();
            // As an editor saves it: the old name is a file of its own again.
            fs::rename(case.world.write("saved", fs::read(&old).unwrap()), &old).unwrap();
        }
        let own = entry("e3", Some("e2"), "nowhere else");
        append(doomed, &own);

        let notices = pi.step(if veto { "abort" } else { "commit" }).unwrap();
        assert!(notices.to_string().contains("both stay"), "{notices}");
        assert_eq!((body_of(doomed), body_of(survivor)), (body("s") + &own, body("s")));
    }
}

#[test]
fn ctrl_c_cleans_up_after_itself() {
    for call in ["fchmod", "copy_file_range"] {
        let case = Case::ordinary();
        assert_eq!(case.mv(&[format!("{call}:signal=INT:when=1")]), Some(1));
        assert_eq!((case.world.litter(), case.world.path("new").exists()), (vec![], false));
        assert!(!case.assert_settles(call));
    }
}

#[test]
fn ctrl_c_after_the_point_of_no_return_finishes_the_move() {
    let case = Case::across_file_systems();
    assert_eq!(case.mv(&["?unlink,?unlinkat:signal=INT:when=1".into()]), Some(0));
    assert_eq!(case.world.litter(), Vec::<PathBuf>::new());
    assert!(case.assert_settles("late interrupt"));
}

#[test]
fn without_hard_links_or_an_exclusive_rename() {
    let case = Case::with_company();
    assert_eq!(case.mv(&["?link,linkat:error=EPERM".into(), "renameat2:error=EINVAL:when=1".into()]), Some(0));
    assert!(case.assert_settles("no links"));
}

/// Rust has no kind of error for `ENOTTY` here, just as it has none for `ENOTSUP` on macOS.
#[test]
fn an_exclusive_rename_that_the_volume_does_not_support() {
    for answer in ["EOPNOTSUPP", "ENOTTY"] {
        let case = Case::with_company();
        assert_eq!(case.mv(&[format!("renameat2:error={answer}")]), Some(0), "{answer}");
        assert!(trace_of(&case.world).iter().any(|call| call.contains("RENAME_NOREPLACE") && call.contains(answer)));
        assert!(case.assert_settles(answer));
    }
}

#[test]
fn an_interrupted_project_move_finishes_when_run_again_and_is_undone_as_one() {
    let project = || {
        let world = World::new();
        // Two batches: nine small sessions and one large fill the first.
        let files: Vec<_> = (0..12)
            .map(|index| {
                world.fork("a", &format!("s{index:02}"), world.file("a", if index == 0 { "s11" } else { "none" }))
            })
            .collect();
        append(&files[9], &"x".repeat(1 << 20));
        world
    };
    let args = ["mv", "--from", "a", "b"];
    let clean = project();
    finished(traced(&clean, &[]).args(args));
    let is_swept = |name: &str| ["sync", "rename", "unlink", "mkdir"].iter().any(|part| name.contains(part));
    for (name, count) in swept(fault_points(&clean).into_iter().filter(|(name, _)| is_swept(name))) {
        let world = project();
        let sessions = |world: &World| {
            world
                .tree()
                .into_iter()
                .filter(|(path, _)| path.extension().is_some_and(|end| end == "jsonl"))
                .collect::<Vec<_>>()
        };
        let before = sessions(&world);
        finished(traced(&world, &[format!("{name}:{KILL}:when={count}")]).args(args));
        world.json(&args);
        assert!(
            sessions(&world).iter().all(|(file, _)| header_of(file)["cwd"] == json!(world.path("b"))),
            "{name} {count}"
        );
        assert_eq!(
            header_of(&world.file("b", "s00"))["parentSession"],
            json!(world.file("b", "s11")),
            "{name} {count}"
        );
        world.json(&["undo"]);
        assert!(sessions(&world) == before && world.litter().is_empty(), "{name} {count}");
    }
}

/// Asserts that the trace has lines with these parts in this order, and the last nowhere earlier.
fn assert_order(world: &World, steps: &[&[&str]]) {
    let trace = trace_of(world);
    let is = |step: &[&str], line: &String| step.iter().all(|part| line.contains(part)) && !line.contains("= -1");
    let mut at = 0;
    for step in steps {
        at += 1 + trace[at..]
            .iter()
            .position(|line| is(step, line))
            .unwrap_or_else(|| panic!("no {step:?} after line {at} of {trace:#?}"));
    }
    assert_eq!(trace.iter().position(|line| is(steps[steps.len() - 1], line)), Some(at - 1), "{trace:#?}");
}

#[test]
fn the_old_name_goes_only_after_the_new_file_and_its_folders_are_synced() {
    let published: [&[&str]; 6] = [
        &["fsync(", "/journal/"],
        &["fsync(", "/journal>"],
        &["fsync(", "-deep--/.pi-cwd-"],
        &["rename", "-deep--/2026_s.jsonl"],
        &["fsync(", "/sessions>"],
        &["fsync(", "-deep-->"],
    ];
    let case = Case::ordinary();
    case.mv(&[]);
    assert_order(&case.world, &[&published[..], &[&["unlink", "-a--/2026_s.jsonl"]]].concat());

    let mut case = Case::ordinary();
    case.live(&[], false);
    let carried: [&[&str]; 3] =
        [&["write(", "-deep--/2026_s.jsonl"], &["fsync(", "-deep--/2026_s.jsonl"], &["rename", "-a--/2026_s.jsonl"]];
    assert_order(&case.world, &[&published[..], &carried].concat());

    let case = Case::in_place();
    case.mv(&[]);
    assert_order(&case.world, &[&["fsync(", "/journal/"], &["fsync(", "/a/.pi-cwd-"], &["rename", "my_s.jsonl"]]);

    let world = World::new();
    (0..10).for_each(|index| drop(world.session("a", &format!("s{index}"))));
    finished(traced(&world, &[]).args(["mv", "--from", "a", "b"]));
    assert_order(
        &world,
        &[
            &["copy_file_range(", "_s9.jsonl"],
            &["syncfs("],
            &["rename", "_s0.jsonl"],
            &["rename", "_s9.jsonl"],
            &["syncfs("],
            &["unlink", ".jsonl"],
        ],
    );
}
