//! A file system that refuses to rename over an open file, as exFAT does on Windows.

use std::process::Stdio;
use std::time::{Duration, Instant};

use super::*;

const NO_LINKS: &str = "?link,linkat:error=EPERM";

/// Refuses the first rename over a session's file that `act` makes, and the `more` renames after it.
fn refusal(case: impl Fn() -> Case, act: impl Fn(&mut Case, &[String]) -> Option<i32>, more: usize) -> String {
    let mut case = case();
    act(&mut case, &[]);
    let trace = trace_of(&case.world);
    let calls: Vec<_> = trace.iter().filter_map(|line| line.split_once('(')).collect();
    let is_it = |(name, args): &(&str, &str)| matches!(*name, "rename" | "renameat") && args.contains("_s.jsonl");
    let index = calls.iter().position(is_it).unwrap();
    // strace counts the calls of each name apart.
    let name = calls[index].0;
    let first = calls[..=index].iter().filter(|(other, _)| *other == name).count();
    format!("{name}:error=EACCES:when={first}..{}", first + more)
}

/// [`at_every_point`] on top of the `standing` faults. strace takes one fault for each call, so theirs are left out.
fn at_every_other_point(
    case: impl Fn() -> Case,
    act: impl Fn(&mut Case, &[String]) -> Option<i32>,
    standing: &[String],
    spare_name: &str,
) {
    let mut clean = case();
    let exit = act(&mut clean, standing);
    let trace = trace_of(&clean.world).join("\n");
    assert!(trace.contains("EACCES") && trace.contains(&format!("{spare_name}\") = 0")), "{trace}");
    assert_eq!((exit, clean.world.litter()), (Some(0), vec![]));
    let points = fault_points(&clean.world);
    assert!(clean.assert_settles("no fault"));

    let is_standing = |name: &str| standing.iter().any(|fault| fault.split(['?', ',', ':']).any(|call| call == name));
    for fault in faults_at(points.into_iter().filter(|(name, _)| !is_standing(name))) {
        let mut case = case();
        let exit = act(&mut case, &[standing, std::slice::from_ref(&fault)].concat());
        assert_struck(&case.world, &fault);
        if spare_name == ".aside" {
            // Until then, the conversation may be under its spare name only.
            case.world.run(&["doctor", "--fix"]);
        }
        let moved = case.assert_settles(&fault);
        assert!(exit.is_none_or(|exit| (exit == 0) == moved), "{fault}: exit {exit:?}, moved: {moved}");
    }
}

fn shell(case: &mut Case, faults: &[String]) -> Option<i32> {
    case.mv(faults)
}

fn live(case: &mut Case, faults: &[String]) -> Option<i32> {
    case.live(faults, false)
}

#[test]
fn a_hard_link_holds_the_old_file() {
    at_every_other_point(Case::in_place, shell, &[refusal(Case::in_place, shell, 0)], ".old");
    at_every_other_point(Case::ordinary, live, &[refusal(Case::ordinary, live, 0)], ".old");
}

#[test]
fn without_hard_links_the_old_file_is_set_aside() {
    for act in [shell, live] {
        at_every_other_point(Case::in_place, act, &[refusal(Case::in_place, act, 0), NO_LINKS.into()], ".aside");
    }
}

#[test]
fn a_file_that_another_program_has_open_is_set_aside() {
    at_every_other_point(Case::in_place, shell, &[refusal(Case::in_place, shell, 1)], ".aside");
}

#[test]
fn a_file_that_cannot_be_renamed_at_all_stays_as_it_is() {
    let case = Case::in_place();
    assert_eq!(case.mv(&[refusal(Case::in_place, shell, 2)]), Some(1));
    assert_eq!(case.world.litter(), Vec::<PathBuf>::new());
    assert!(!case.assert_settles("refused"));
}

/// Appends by path, as pi does, so that a missing file is made.
fn say(case: &mut Case, text: &str) {
    let line = entry(text, None, text);
    let mut file = fs::File::options().append(true).create(true).open(case.world.path("a/my_s.jsonl")).unwrap();
    std::io::Write::write_all(&mut file, line.as_bytes()).unwrap();
    case.body += &line;
}

#[test]
fn an_entry_that_arrives_while_the_file_is_closed_or_set_aside_is_kept() {
    let refused = refusal(Case::in_place, shell, 0);
    let after_the_link = vec![refused.clone(), "?link,linkat:signal=STOP:when=1".into()];
    // The answer that is injected here is the true one by the time that the move goes on.
    let with_the_name_free = vec![refused, NO_LINKS.into(), "renameat2:error=EEXIST:signal=STOP:when=1".into()];
    for (faults, has_name) in [(after_the_link, true), (with_the_name_free, false)] {
        let mut case = Case::in_place();
        let mut command = traced(&case.world, &faults);
        let mut mv = command.args(["mv", "a/my_s.jsonl"]).arg(&case.target).stdout(Stdio::null()).spawn().unwrap();
        let pid = stopped_process(&case.world);
        let had_name = case.world.path("a/my_s.jsonl").exists();
        say(&mut case, "raced");
        assert!(Command::new("sh").args(["-c", "kill -CONT $0", &pid]).status().unwrap().success());
        assert!(mv.wait().unwrap().success());
        assert_eq!((had_name, case.world.litter()), (has_name, vec![]));
        assert!(case.assert_settles("race"));
    }
}

fn stopped_process(world: &World) -> String {
    let start = Instant::now();
    loop {
        let trace = fs::read_to_string(world.path("trace")).unwrap_or_default();
        if let Some(line) = trace.lines().find(|line| line.contains("stopped by SIGSTOP")) {
            return line.split(' ').next().unwrap().to_owned();
        }
        assert!(start.elapsed() < Duration::from_secs(60), "it did not stop: {trace}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn entries_that_follow_a_crash_with_the_name_free_are_kept_even_if_recovery_is_killed() {
    let faults = [refusal(Case::in_place, shell, 0), NO_LINKS.into(), format!("renameat2:{KILL}:when=1")];
    let crashed = || {
        let mut case = Case::in_place();
        assert_eq!(case.mv(&faults), None);
        assert!(!case.world.path("a/my_s.jsonl").exists());
        say(&mut case, "after");
        case
    };
    at_every_point(crashed, |case, faults| {
        finished(traced(&case.world, faults).args(["doctor", "--fix"]));
        case.world.run(&["doctor", "--fix"]);
        None
    });
}
