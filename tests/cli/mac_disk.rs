//! Ordinary work on a disk that ignores case and Unicode form.

use std::fs;

use crate::support::{World, body, body_of, header_of};

/// `é` as Finder writes it, in two characters.
const CAFE: &str = "cafe\u{301}";

fn cwd_of(world: &World, id: &str) -> String {
    let [file] = &world.files_of(id)[..] else { panic!("{:?}", world.files_of(id)) };
    assert_eq!(body_of(file), body(id));
    header_of(file)["cwd"].as_str().unwrap().replace(world.home.to_str().unwrap(), "")
}

#[test]
fn a_session_gets_the_spelling_that_its_directory_has_on_the_disk() {
    let world = World::new().on_mac_disk();
    world.mkdir(format!("{CAFE}/Src"));
    world.session("a", "s");
    world.json(&["mv", "s", "CAFÉ/src"]);
    assert_eq!(cwd_of(&world, "s"), format!("/{CAFE}/Src"));
    assert_eq!(world.json(&["ls", "café/SRC"]).to_string().matches("_s.jsonl").count(), 1);
}

#[test]
fn a_project_whose_name_changed_only_in_case_keeps_its_sessions_and_their_folders() {
    let world = World::new().on_mac_disk();
    world.mkdir("App/web");
    let sidecar = world.write(world.session("App", "s").with_extension("").join("notes"), "mine");
    world.session("App/web", "t");
    fs::rename(world.path("App"), world.path("app")).unwrap();
    world.json(&["mv", "--from", "App", "app"]);
    assert_eq!([cwd_of(&world, "s"), cwd_of(&world, "t")], ["/app", "/app/web"]);
    assert_eq!(fs::read_to_string(&sidecar).unwrap(), "mine");
    world.json(&["undo"]);
    assert_eq!([cwd_of(&world, "s"), cwd_of(&world, "t")], ["/App", "/App/web"]);
    assert!(sidecar.exists());
}

#[test]
fn a_session_that_is_reached_by_another_spelling_is_no_copy_of_itself() {
    let world = World::new().on_mac_disk();
    let file = world.session("a", "s");
    let shouted = file.with_file_name("2026_S.jsonl");
    world.json(&["mv", shouted.to_str().unwrap(), "A"]);
    assert_eq!(cwd_of(&world, "s"), "/a");
    world.json(&["mv", shouted.to_str().unwrap(), "b"]);
    assert_eq!(cwd_of(&world, "s"), "/b");
}

#[test]
fn a_worktree_of_a_project_that_finder_named() {
    let mut world = World::with_repository().on_mac_disk();
    fs::rename(world.path("a"), world.path(CAFE)).unwrap();
    world.play(&format!(
        "{CAFE}> /cwd -w fix
        {CAFE}> /cwd -w fix
        cat café-fix/file; rm -r café-fix
        {CAFE}> /cwd -w fix
        {CAFE}> /cwd -w {CAFE}
        {CAFE}> /cwd -w {CAFE}
        cat café-fix/file café-café/file; git -C café worktree list | grep -c ."
    ));
    insta::assert_snapshot!(world.transcript);
}

#[test]
fn a_new_branch_shares_no_folder_or_file_with_one_that_is_spelled_differently() {
    let mut world = World::with_repository().on_mac_disk();
    world.play(
        "git -C a branch Fix/old; git -C a branch Été
        a> /cwd -w fix/new
        git -C a pack-refs --all
        a> /cwd -w fix/new
        a> /cwd -w fix
        a> /cwd -w été
        a> /cwd -w été/late
        a> /cwd -w Fix/new
        git -C a branch --format='%(refname:short)'",
    );
    insta::assert_snapshot!(world.transcript);
}
