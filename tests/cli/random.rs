//! Random lives of one session: moves from the shell and from pi, appends, vetoes, and crashes.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::support::helper::Helper;
use crate::support::*;

/// The last two share a session folder.
const DIRS: [&str; 4] = ["a", "b", "my-app", "my/app"];

#[derive(Clone, Debug)]
enum Event {
    Say,
    Mv(usize),
    Undo,
    Doctor,
    /// pi opens one of the session's files, takes `steps` steps of a move, and comes to an `end`.
    Live {
        to: usize,
        newest: bool,
        steps: usize,
        end: End,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Finish,
    Quit,
    Crash,
}

fn event() -> impl Strategy<Value = Event> {
    let end = prop::sample::select(vec![End::Finish, End::Quit, End::Crash, End::Crash]);
    prop_oneof![
        1 => Just(Event::Say),
        2 => (0..DIRS.len()).prop_map(Event::Mv),
        1 => Just(Event::Undo),
        1 => Just(Event::Doctor),
        6 => (0..DIRS.len(), any::<bool>(), 0..4usize, end).prop_map(|(to, newest, steps, end)| Event::Live { to, newest, steps, end }),
    ]
}

struct Life {
    world: World,
    said: String,
}

impl Life {
    fn say(&mut self, file: &std::path::Path) {
        let line = entry(&format!("e{}", self.said.len()), None, "said");
        append(file, &line);
        self.said += &line;
    }

    /// Opens the session as pi would after a crash: by a file that has all of it.
    fn open(&self, newest: bool) -> (Helper, std::path::PathBuf) {
        let mut files: Vec<_> =
            self.world.files_of("s").into_iter().filter(|file| body_of(file) == self.said).collect();
        files.sort();
        let file = if newest { files.pop().unwrap() } else { files.remove(0) };
        let mut pi = self.world.helper();
        pi.open("s", &file, header_of(&file)["cwd"].as_str().unwrap().as_ref()).unwrap();
        assert_eq!(self.world.files_of("s"), std::slice::from_ref(&file));
        (pi, file)
    }

    /// It succeeds, or there is nothing that it could undo.
    fn undo(&self) {
        let output = self.world.run(&["undo", "--json"]);
        let result: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let error = if result["failed"][0].is_null() { &result["error"] } else { &result["failed"][0]["error"] };
        assert!(error.is_null() || error["code"] == "NOT_FOUND", "{result}");
        assert_eq!(output.status.code(), Some(if error.is_null() { 0 } else { 1 }));
    }

    fn doctor(&self) {
        assert_eq!(self.world.json(&["doctor", "--fix"])["problems"], json!([]));
    }

    fn live(&mut self, to: &str, newest: bool, steps: usize, end: End) {
        let (mut pi, old) = self.open(newest);
        let new = pi.prepare(&self.world.mkdir(to)).unwrap();
        for (op, appended_to) in [("catchUp", &old), ("handOver", &old), ("catchUp", &new)].into_iter().take(steps) {
            self.say(&old);
            pi.step(op).unwrap();
            self.say(appended_to);
        }
        match end {
            // Before the hand-over, the way to finish is a veto.
            End::Finish => drop(pi.step(if steps < 2 { "abort" } else { "commit" }).unwrap()),
            End::Quit => {}
            End::Crash => return pi.kill(),
        }
        drop(pi);
        assert_eq!(self.world.files_of("s"), [if steps < 2 { old } else { new }]);
    }
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_said_is_ever_lost(events in prop::collection::vec(event(), 1..10)) {
        let mut life = Life { world: World::new(), said: body("s") };
        life.world.session("a", "s");
        life.world.write(".pi/agent/extensions/copy/package.json", json!({ "name": "pi-cwd", "version": env!("CARGO_PKG_VERSION") }).to_string());
        for event in events {
            match event {
                Event::Say => {
                    let (_pi, file) = life.open(true);
                    life.say(&file);
                }
                Event::Mv(to) => prop_assert_eq!(&life.world.json(&["mv", "s", DIRS[to]])["path"], &json!(life.world.file(DIRS[to], "s"))),
                Event::Undo => life.undo(),
                Event::Doctor => life.doctor(),
                Event::Live { to, newest, steps, end } => life.live(DIRS[to], newest, steps, end),
            }
            prop_assert!(life.world.files_of("s").iter().any(|file| body_of(file) == life.said));
        }
        life.doctor();
        let files = life.world.files_of("s");
        prop_assert_eq!(&files, &[life.world.file(header_of(&files[0])["cwd"].as_str().unwrap(), "s")]);
        prop_assert_eq!((body_of(&files[0]), life.world.litter()), (life.said, vec![]));
    }
}
