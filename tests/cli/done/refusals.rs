//! Every way in which work can exist only in a worktree.

use super::{REMOVED, Repo, assert_says};

/// Each case is a script that makes such work in `a-topic`, a part of the refusal, and a script that undoes it.
/// The worktree must go once all are undone, so no case passes for the wrong reason.
fn assert_refused(repo: &Repo, cases: &[(&str, &str, &str)]) {
    let mut pi = repo.pi_in("a").unattended();
    for (make, refusal, undo) in cases {
        repo.sh("a-topic", make);
        let before = repo.0.tree();
        let said = pi.cwd("--done topic");
        assert!(said.starts_with('!') && said.contains(refusal), "{make}:\n{said}");
        let after = repo.0.tree();
        let changed: Vec<_> =
            before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)).collect();
        assert!(changed.is_empty(), "{make} changed {changed:?}");
        repo.sh("a-topic", undo);
    }
    assert_says(pi.cwd("--done topic"), REMOVED);
    assert!(!repo.has("a-topic") && !repo.has("a/.git/worktrees/a-topic"));
}

#[test]
fn uncommitted_changes_however_they_are_hidden() {
    let file = "has uncommitted changes: file";
    let same_size_and_time = "git config core.trustctime false; git config core.checkStat minimal; \
        touch -t 202001010000 file; git status; sleep 1; sed s/20/xx/ file > ../new; cat ../new > file; touch -t 202001010000 file";
    let repo = Repo::new();
    // Where the disk ignores case too, `FILE` cannot be a second file.
    let twin = if repo.has("a-topic/FILE") { "OTHER" } else { "FILE" };
    let make_twin = format!("git update-index --no-skip-worktree file; git config core.ignoreCase true; touch {twin}");
    assert_refused(
        &repo,
        &[
            ("echo x >> file", file, "git checkout file"),
            ("echo x >> file; git add file; git show HEAD:file > file", file, "git reset --hard"),
            ("rm file", file, "git checkout file"),
            ("git config status.showUntrackedFiles no; mkdir d; touch d/new", "changes: d/new", "rm -r d"),
            (
                "git update-index --assume-unchanged file; echo x >> file",
                file,
                "git update-index --no-assume-unchanged file; git checkout file",
            ),
            ("git update-index --skip-worktree file; echo x >> file", file, "git show HEAD:file > file"),
            (&make_twin, twin, &format!("rm {twin}")),
            (r#"echo '{"type":"session","id":"x"}' > 2026_x.jsonl"#, "have git ignore its folder", "rm 2026_x.jsonl"),
            ("mkdir -p d/.git; echo notes > d/.git/notes", "git does not see: d/.git/notes", "rm -r d"),
            // git looks at the time of the last change only to the second.
            (same_size_and_time, file, "rm file; git checkout file"),
        ],
    );
}

#[test]
fn commits_that_no_shared_ref_holds() {
    let (refusal, keep) = ("which is on no branch", "git branch -f kept-$(git rev-parse --short $1) $1");
    let keep = |commit: &str| format!("set -- {commit}; {keep}");
    assert_refused(
        &Repo::new(),
        &[
            ("git switch -q --detach; commit left 1; git switch -q topic", refusal, &keep("HEAD@{1}")),
            (
                "git update-ref refs/worktree/mine $(git commit-tree -m mine HEAD^{tree})",
                refusal,
                &keep("refs/worktree/mine"),
            ),
        ],
    );

    let repo = Repo::new();
    repo.sh("a-topic", "git switch -q --detach; commit work 1");
    let said = repo.cwd("a-topic", "--done");
    assert_says(&said, refusal);
    repo.sh("a-topic", said.split('`').nth(1).unwrap());
    assert_says(repo.pi_in("a-topic").unattended().cwd("--done"), REMOVED);
}

#[test]
fn what_was_amended_rebased_or_left_out_by_a_sparse_checkout_is_no_work() {
    let repo = Repo::new();
    repo.sh(
        "a-topic",
        "commit work 1; git commit -q --amend -m better; git switch -q --detach HEAD@{1}; git switch -q topic",
    );
    repo.sh("a", "mkdir far; commit far/other 1; cd ../a-topic; git rebase -q main");
    repo.sh("a-topic", "git sparse-checkout init --cone; test ! -e far");
    assert_eq!(repo.pi_in("a").unattended().cwd("--done topic"), REMOVED);
}

#[test]
fn what_git_has_not_finished_and_locks() {
    let repo = Repo::new();
    repo.sh("a", "commit file ours; git branch idle; cd ../a-topic; commit file theirs");
    assert_refused(
        &repo,
        &[
            ("! git rebase main", "git rebase is unfinished", "git rebase --abort"),
            ("git merge -s ours --no-commit main", "git merge is unfinished", "git merge --abort"),
            ("git bisect start", "git bisect is unfinished", "git bisect reset"),
            (
                "touch $(git rev-parse --git-dir)/index.lock",
                "a git command is at work",
                "rm $(git rev-parse --git-dir)/index.lock",
            ),
            ("git worktree lock .", "is locked", "git worktree unlock ."),
        ],
    );
}

#[test]
fn other_checkouts_inside() {
    let repo = Repo::starting_with("mkdir src; touch src/kept; git init -q ../lib; (cd ../lib; commit lib 1)");
    repo.sh("", "mkdir a/build; git clone -q lib a-topic/build/deep/lib; mkdir a-topic/build/cache; touch a-topic/build/cache/.git");
    let (inner, only_here) = (|script: &str| format!("cd build/deep/lib; {script}"), "which exists nowhere else");
    assert_refused(
        &repo,
        &[
            (&inner("touch new"), "lib has uncommitted changes: new", &inner("rm new")),
            (
                &inner("git switch -qc side; commit new 1; git switch -q main"),
                only_here,
                &inner("git push -q origin side"),
            ),
            (&inner("echo 2 > lib; git stash -q"), only_here, &inner("git stash drop")),
            (
                &inner("git worktree add -q --detach ~/far"),
                "/home/far needs the repository",
                &inner("git worktree remove ~/far"),
            ),
            (
                "git worktree add -q build/inner",
                "another worktree, /home/a-topic/build/inner",
                "git worktree remove build/inner",
            ),
            ("git init -q --bare build/bare; git push -q build/bare topic", only_here, "cp -a build/bare ../a/build"),
            ("cd src; git init -q; git add kept; git commit -qm inner", only_here, "rm -rf src/.git"),
            (
                "mkdir build/lost; echo 'gitdir: /nowhere' > build/lost/.git",
                "has lost its repository",
                "rm -r build/lost",
            ),
        ],
    );
}

#[test]
fn submodules_at_any_depth() {
    let repo = Repo::starting_with(
        "git init -q ../deep; (cd ../deep; commit deep 1; commit .gitignore .env)
        git init -q ../lib; (cd ../lib; commit lib 1; git submodule -q add ../deep deep; git commit -qm deep)
        git submodule -q add ../lib lib; git submodule -q update --init --recursive; git config submodule.lib.ignore all",
    );
    let (deep, only_here) = (|script: &str| format!("cd lib/deep; {script}"), "which exists nowhere else");
    let on_a_branch = |name: &str| format!("git switch -qc {name}; commit {name} 1; git switch -q --detach HEAD~");
    assert_refused(
        &repo,
        &[
            (
                "touch lib/stray",
                "git does not see: lib/stray",
                "rm lib/stray; git submodule -q update --init --recursive",
            ),
            (&deep("touch new"), "deep has uncommitted changes: new", &deep("rm new")),
            (&deep("git update-index --assume-unchanged deep; echo 2 > deep"), "changes: deep", &deep("echo 1 > deep")),
            (
                &deep(&on_a_branch("side")),
                only_here,
                "git -C ../a/lib/deep fetch -q ../../../a-topic/lib/deep side:side",
            ),
            (
                &format!("({}); git submodule -q deinit -f lib", deep(&on_a_branch("hidden"))),
                only_here,
                "git submodule -q update --init --recursive; git -C lib/deep push -q origin hidden",
            ),
        ],
    );
}

#[test]
fn a_worktree_that_was_deleted_by_hand_may_still_hold_staged_changes() {
    let repo = Repo::new();
    repo.sh("a-topic", "echo x > new; git add new; mv ../a-topic ../elsewhere");
    assert_says(repo.cwd("a", "--done topic"), "is now in /home/elsewhere");
    repo.sh("a", "rm -r ../elsewhere");
    assert_says(repo.cwd("a", "--done topic"), "changes that were staged in /home/a-topic");
    repo.sh("a", "git --git-dir .git/worktrees/a-topic read-tree HEAD");
    repo.0.session("a-topic", "closed");
    assert_eq!(
        repo.pi_in("a").unattended().cwd("--done topic"),
        format!("Moved 1 closed session to /home/a.\n{REMOVED}")
    );
    assert_eq!(repo.sh("a", "git worktree list | wc -l").trim(), "1");
}

#[test]
fn the_main_checkout_and_one_that_another_pi_works_in() {
    let repo = Repo::new();
    for line in ["--done", "--done main"] {
        assert_says(repo.cwd("a", line), "! /home/a is the main checkout");
    }
    assert_says(repo.cwd("a", "--done nothing"), "! the branch nothing has no worktree");
    assert_says(repo.cwd("b", "--done"), "! /home/b is not in a git repository");
    for line in ["--done topic -w x", "--done topic --move-changes", "-w --move-changes"] {
        assert!(repo.cwd("a-topic", line).starts_with("! -"), "{line}");
    }
    repo.0.mkdir("a-topic/below");
    let other = repo.pi_with(repo.0.helper(), "a-topic/below", "other");
    assert_says(repo.cwd("a-topic", "--done"), "! /home/a-topic is in use by pi (process");
    drop(other);
    assert_says(repo.cwd("a-topic", "--done"), "Remove the worktree /home/a-topic?");
}
