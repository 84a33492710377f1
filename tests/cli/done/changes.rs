//! `--done --with-changes`, and `--move-changes`.

mod random;
mod replacing;

use super::{REMOVED, Repo, assert_says};

const STATUS: &str = "git status --porcelain -uall";
/// As nbstripout does, a filter keeps the lines of output in `notebook` out of git.
const NOTEBOOK: &str =
    "git config filter.strip.clean 'sed /^output/d'; echo 'notebook filter=strip' > .gitattributes; seq 9 > notebook";

#[test]
fn late_changes_come_home_beside_those_that_are_there() {
    let repo = Repo::starting_with("touch other hidden");
    repo.sh("a", "echo mine > other; echo same > same");
    repo.sh(
        "a-topic",
        "echo staged > file; git add file; echo late > file; echo same > same; mkdir new; echo 1 > new/file",
    );
    repo.sh("a-topic", "git update-index --assume-unchanged hidden; echo secret > hidden");
    let mut pi = repo.pi_in("a-topic/new");
    assert_says(pi.cwd("--done"), "or add --with-changes to copy them to /home/a");
    assert_says(pi.cwd("--done --with-changes"), "The uncommitted changes in 4 files will be copied to /home/a first.");
    assert!(!repo.has("a/new"));
    assert_eq!(
        pi.choose("keep"),
        format!("Moved to /home/a/new\nCopied the changes in 4 files to /home/a.\n{REMOVED}")
    );
    assert_eq!(
        repo.sh("a", "git show :file; cat file hidden new/file other same"),
        "staged\nlate\nsecret\n1\nmine\nsame"
    );
}

#[test]
fn changes_that_are_not_at_home_keep_the_worktree() {
    let repo = Repo::new();
    repo.sh("", "echo mine > a/file; echo late > a-topic/file");
    let mut pi = repo.pi_in("a");
    assert_says(pi.cwd("--done topic --with-changes"), "! your changes cannot be copied");
    repo.sh("a", "git checkout -q file");

    // Between the copy and the removal, the file is edited once more.
    pi.cwd("--done topic --with-changes");
    let agreed = pi.question["choices"][0]["request"]["leave"].clone();
    repo.sh("", "echo late > a/file; echo later > a-topic/file");
    assert_says(pi.decide(serde_json::json!({ "remove": agreed })), "! nothing was removed");
    assert_eq!(repo.sh("a-topic", "cat file"), "later");
}

#[test]
fn moved_changes_leave_a_clean_checkout_and_a_stash() {
    let repo = Repo::new();
    repo.sh("a", "echo 1 > staged; git add staged; echo x >> file; touch new .env; echo '*.log' >> .gitignore");
    let before = repo.sh("a", STATUS);
    assert_says(
        repo.cwd("a", "-w fix --move-changes"),
        "/home/a is clean now. Its changes are also in the stash \"moved to fix\".",
    );
    assert_eq!([repo.sh("a", STATUS), repo.sh("a-fix", STATUS)], ["", &before]);
    assert_says(repo.sh("a", "ls .env; git stash list"), "On main: moved to fix");
    assert_eq!(repo.sh("a", &format!("git stash pop -q --index; {STATUS}")), before);
}

#[test]
fn changes_stay_where_a_stash_would_do_harm() {
    let repo = Repo::starting_with("echo 1 > settings; echo '*.key' > .git/info/exclude");
    let (replace, cannot) = ("would overwrite what git has no copy of", "git cannot stash these");
    for (number, (script, why)) in [
        (r#"echo '{"type":"session","id":"x"}' > 2026_x.jsonl"#, "take sessions away"),
        ("git init -q inner; (cd inner; commit file 1)", cannot),
        ("git update-index --assume-unchanged file; echo hidden > file; touch new", cannot),
        ("rm file; mkdir file; echo secret > file/.env", replace),
        ("git rm -q --cached settings; echo settings >> .git/info/exclude; echo secret > settings", replace),
        ("echo local >> .gitignore; mkdir build; touch local .env build/out a.key", "would no longer ignore local"),
    ]
    .into_iter()
    .enumerate()
    {
        repo.sh("a", script);
        let files = || {
            repo.sh(
                "a",
                &format!("{STATUS}; git stash list; find . -name .git -prune -o -type f -print | sort | xargs cat"),
            )
        };
        let before = files();
        let said = repo.cwd("a", &format!("-w fix-{number} --move-changes"));
        assert!(said.contains("Your changes also stay in /home/a: ") && said.contains(why), "{script}:\n{said}");
        assert!(!said.contains("local, "), "{said}");
        assert_eq!(files(), before, "{script}");
        repo.sh("a", "git update-index --no-assume-unchanged file; git reset -q --hard; git clean -qffdx");
    }
}

#[test]
fn changes_stay_if_they_have_changed_or_another_pi_works_there() {
    let repo = Repo::new();
    repo.sh("a", "echo 1 > new");
    let other = repo.pi_with(repo.0.helper(), "a", "other");
    let mut pi = repo.pi_in("a");
    assert_says(pi.cwd("-w topic --move-changes"), "Your changes also stay in /home/a: it is in use by pi");
    drop(other);
    repo.sh("a", "echo 2 > new");
    let stash = serde_json::json!({ "stash": { "source": repo.0.path("a") } });
    assert_says(pi.decide(stash), "they are no longer the same in /home/a-topic");
    assert_eq!(repo.sh("a", "cat new; git stash list"), "2");
}

#[test]
fn the_stash_holds_every_kind_of_change() {
    let repo =
        Repo::starting_with("mkdir dir; for name in both gone removed undone swapped dir/in; do seq 9 > $name; done");
    let look = "git diff --cached; find . -name .git -prune -o -type f -print -exec cat {} + | sort";
    let clean = repo.sh("a", look);
    repo.sh(
        "a",
        "echo 1 | tee -a both undone; git add both undone; echo 2 >> both; seq 9 > undone; rm gone; git rm -q removed
        git mv file moved; chmod +x moved; mkdir -p new/deep; echo 1 > new/deep/file; git config --global --remove-section user",
    );
    let changed = repo.sh("a", look);
    assert_says(repo.cwd("a", "-w one --move-changes"), "is clean now");
    assert_eq!(repo.sh("a", &format!("test ! -e new; {STATUS}; {look}")), clean);
    assert_eq!(repo.sh("a", &format!("git stash pop -q --index; test -x moved; {look}")), changed);

    repo.sh(
        "a",
        "rm -r dir swapped; ln -s new dir; mkdir swapped; echo 1 | tee swapped/in > intent; git add -N intent",
    );
    assert_says(repo.cwd("a", "-w two --move-changes"), "is clean now");
    assert_eq!(repo.sh("a", &format!("{STATUS}; {look}")), clean);
    assert_eq!(repo.sh("a", "git show stash:intent stash^3:swapped/in stash^3:dir"), "1\n1\nnew");
    assert!(repo.kept().is_empty());
}

#[test]
fn changes_are_not_moved_while_git_is_in_the_middle_of_something() {
    let repo = Repo::new();
    repo.sh("", "(cd a-topic; commit file theirs); cd a; commit file ours");
    for command in ["rebase", "cherry-pick", "merge"] {
        repo.sh("a", &format!("! git {command} topic; echo resolved > file; git add file"));
        assert_says(repo.cwd("a", "-w fix --move-changes"), &format!("! a git {command} is unfinished in /home/a"));
        assert_eq!(repo.sh("a", &format!("test ! -e ../a-fix; git show :file; git {command} --abort")), "resolved");
    }
}

#[test]
fn in_the_worktree_already_the_command_that_works_is_given() {
    let repo = Repo::new();
    let mut pi = repo.pi_in("a-topic");
    assert_eq!(pi.cwd("-w topic --with-changes"), "Already in /home/a-topic");
    assert_says(pi.cwd("-w topic --move-changes"), "! you are in /home/a-topic already");
    repo.sh("a", "echo 1 > new");
    for line in ["-w topic --with-changes", "-w topic --move-changes"] {
        let hint = format!("! hint: run `/cwd /home/a`, and then `/cwd {line}`");
        assert_eq!(pi.cwd(line), format!("! you are in /home/a-topic already, and the changes are in /home/a\n{hint}"));
    }
    pi.cwd(repo.0.path("a").to_str().unwrap());
    assert_says(pi.cwd("-w topic --move-changes"), "is clean now");
}

#[test]
fn a_task_ends_whose_changes_the_main_checkout_has_committed() {
    for script in [
        "echo 1 > new; ln -s new link",
        "echo 1 >> file; echo 1 > new; git add new",
        "git mv file moved",
        "rm file; ln -s x file",
    ] {
        let repo = Repo::new();
        repo.sh("a-topic", &format!("{script}; cd ../a; {script}; git add -A; git commit -qm same"));
        assert_says(repo.pi_in("a").unattended().cwd("--done topic --with-changes"), REMOVED);
        assert_eq!(repo.sh("a", STATUS), "");
    }
}

#[test]
fn a_file_that_is_only_taken_out_of_git_stays_in_the_main_checkout() {
    for (script, expected) in [("", "key"), ("echo main > a/.env", "main"), ("echo topic > a-topic/.env", "topic")] {
        let repo = Repo::starting_with("echo key > .env; git add -f .env");
        repo.sh("", &format!("git -C a-topic rm -q --cached .env; {script}"));
        assert_says(repo.pi_in("a").unattended().cwd("--done topic --with-changes"), REMOVED);
        assert_eq!(repo.sh("a", &format!("{STATUS}; cat .env")), format!("D  .env\n{expected}"));
    }
}
