//! `/cwd -w` without a branch, and Tab.

use serde_json::json;

use super::{Repo, assert_says};

#[test]
fn each_checkout_is_listed_with_how_far_it_has_come() {
    let repo = Repo::starting_with("mkdir src; touch src/code");
    repo.sh("a", "for name in idle merged squashed gone; do git worktree add -q ../$name; done; rm -r ../gone");
    repo.sh("merged", "commit one 1; git -C ../a merge -q merged");
    repo.sh("squashed", "commit two 1; commit two 2; cd ../a; git merge -q --squash squashed; git commit -qm squashed");
    repo.sh("a-topic", "commit work 1; touch new; git worktree add -q --detach ../a/inside");
    // A link to a shared `node_modules` is no work, here as for `--done`.
    repo.sh("idle", "ln -s ../a/node_modules .");
    crate::support::age(&repo.0.session("a-topic", "older"), 60);
    repo.0.session("a-topic/src", "newer");
    let _other = repo.pi_with(repo.0.helper(), "a/inside", "other");
    let lines = [
        "main         you are here         question of own    /home/a",
        "(no branch)  1 ahead, another pi  question of other  /home/a/inside",
        "topic        1 change, 1 ahead    question of newer  /home/a-topic",
        "gone         missing                                 /home/gone",
        "idle                                                 /home/idle",
        "merged       merged                                  /home/merged",
        "squashed     merged                                  /home/squashed",
    ];
    assert_says(repo.pi_in("a/src").unattended().cwd("-w"), &lines.join("\n"));
    let mut pi = repo.pi_in("a/src");
    assert_eq!(pi.cwd("--worktree"), format!("Go to which worktree?\n> {}", lines.join("\n> ")));
    assert_eq!(pi.choose("idle"), "Moved to /home/idle/src");
}

#[test]
fn after_a_rename_of_the_repository_the_list_names_the_repair() {
    let repo = Repo::new();
    repo.sh("", "git -C a worktree add -q .trees/inside; mv a c");
    let repair = "git -C /home/c worktree repair /home/c/.trees/inside /home/a-topic";
    assert_says(repo.pi_in("c").unattended().cwd("-w"), repair);
    let mut pi = repo.pi_in("c");
    let said = pi.cwd("-w");
    assert_says(&said, repair);
    assert_eq!([said.matches("needs repair").count(), said.matches("missing").count()], [2, 0], "{said}");
    assert_says(pi.choose("topic"), "has lost its repository, which was renamed");
    repo.sh("", &repair.replace("/home", repo.0.home.to_str().unwrap()));
    assert!(!pi.cwd("-w").contains("repair"));
}

#[test]
fn tab_offers_the_branches_that_have_a_worktree_and_the_options_that_fit() {
    let repo = Repo::new();
    repo.sh("a", "git branch top");
    let mut pi = repo.pi_in("a");
    let mut offered = |text: &str| {
        let answer = pi.helper.call("complete", json!({ "seat": 1, "text": text, "history": "[]" })).unwrap();
        Vec::from_iter(answer["items"].as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap())).join(" ")
    };
    for (text, labels) in [
        ("--d", "--done"),
        ("--done", "--done"),
        ("--done ", "topic"),
        ("--done to", "topic"),
        ("--done --", "--with-changes --abandon --merged"),
        ("--done topic ", "--with-changes --abandon --merged"),
        ("--done one two to", "topic"),
        ("--done --abandon --", ""),
        ("-w fix --m", "--move-changes"),
        ("-w fix --d", ""),
    ] {
        assert_eq!(offered(text), labels, "{text}");
    }
}
