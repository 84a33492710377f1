use super::Project;

const STATUS: &str = "git -c core.quotePath=true status --porcelain=v2 --untracked-files=all --ignore-submodules=none";

impl Project {
    /// Copies the changes of `a`, and checks that the worktree reads the same, and that `a` is untouched.
    pub(super) fn assert_changes_arrive(&self, branch: &str) {
        let index = || std::fs::read(self.0.path("a/.git/index")).unwrap();
        let before = (self.sh("a", STATUS), self.files("a"), index());
        assert_ne!(before.0, "");
        let said = self.cwd("a", &format!("-w {branch} --with-changes"));
        assert!(said.starts_with("Copied your uncommitted changes") && !said.contains('\n'), "{said}");
        let worktree = format!("a-{branch}");
        assert_eq!(self.sh(&worktree, STATUS), before.0);
        assert_eq!(self.files(&worktree), before.1);
        assert_eq!(
            self.sh(&worktree, "git diff-index --cached --raw HEAD"),
            self.sh("a", "git diff-index --cached --raw HEAD")
        );
        assert!((self.sh("a", STATUS), self.files("a"), index()) == before);
        assert_eq!(self.sh("a", "git stash list"), "");
    }

    fn assert_refused(&self, line: &str, cause: &str) {
        let state = || self.0.tree().into_iter().filter(|(path, _)| !path.starts_with(self.0.path(".pi")));
        let before: Vec<_> = state().collect();
        assert_eq!(self.cwd("a", line), format!("error: your changes cannot be copied: {cause}"));
        assert!(state().eq(before));
    }
}

const FILES: &str = r"
    for name in edited staged both gone removed uncached renamed mode file link readded touched; do seq 9 > $name; echo $name >> $name; done
    mkdir -p dir linked/deep; echo 1 > dir/in; echo 2 > linked/deep/in; printf '\0\1' > binary; ln -s edited pointer";
const EVERY_CHANGE: &str = r#"
    echo x >> edited; echo x >> staged; echo x >> both; git add staged both; echo 'y  ' >> both
    rm gone; git rm -q removed; git rm -q --cached uncached; git mv renamed moved; chmod +x mode
    rm file; mkdir file; echo 1 > file/in; rm -r dir; echo 1 > dir; git add dir
    rm link; ln -s /nowhere link; rm -r linked; ln -s new linked; rm pointer; echo 1 > pointer
    printf '\0\2' > binary; git add binary; printf '\0\3' > binary
    echo 1 > 'intent*'; echo 1 > intent-gone; git --literal-pathspecs add -N 'intent*' intent-gone; rm intent-gone
    git rm -q --cached readded; git add -N readded; echo 1 > added-gone; git add added-gone; rm added-gone
    mkdir -p new/deep; : > new/deep/empty; echo 1 > ':(top) -x'; echo 1 > "$(printf 'line\nbreak')"; git add line*
    if [ "$(uname)" = Linux ]; then echo 1 > "$(printf 'caf\351')"; fi
    touch -t 200101010000 touched"#;

#[test]
fn every_kind_of_change_arrives_whatever_the_settings() {
    let settings = "diff.noprefix=true diff.external=false diff.renames=copies diff.ignoreSubmodules=all color.ui=always \
        apply.whitespace=error status.showUntrackedFiles=no status.branch=true status.short=true core.splitIndex=true \
        core.untrackedCache=true core.quotePath=false index.version=4 core.autocrlf=input core.safecrlf=true";
    for settings in ["", settings] {
        let project = Project::new(FILES);
        project.sh("a", &format!("for s in {settings}; do git config ${{s%=*}} ${{s#*=}}; done"));
        project.sh("a", EVERY_CHANGE);
        project.assert_changes_arrive("new");
        project.sh("a", "git worktree add -q ../a-old");
        project.sh("a", "git -C ../a-old branch -m old");
        project.assert_changes_arrive("old");
        assert_eq!(project.note("a", "a-new"), "its uncommitted changes are here too, so go on with the files here.");
    }
}

#[test]
fn line_endings_filters_and_a_repository_inside() {
    let project = Project::new(
        r"git config filter.up.clean 'tr a-z A-Z'; git config filter.up.smudge 'tr A-Z a-z'
        printf '*.txt text eol=crlf\n*.up filter=up\n' > .gitattributes; printf 'a\r\n' | tee one.txt > two.txt; echo a > f.up",
    );
    project.sh("a", r"printf 'b\n' >> one.txt; printf 'a\n' > two.txt; echo b >> f.up; git add f.up; echo c >> f.up");
    project.sh("a", "git init -q inner; cd inner; echo 1 > file; git add file; git commit -qm inner");
    project.assert_changes_arrive("new");
    assert_eq!(project.sh("a-new/inner", "git log --format=%s"), "inner\n");
}

#[test]
fn a_merge_with_conflicts_goes_on_in_the_worktree() {
    let project = Project::new("echo 1 | tee both > deleted");
    project
        .sh("a", "git switch -qc other; echo 2 | tee both > added; git rm -q deleted; git add .; git commit -qm other");
    project.sh(
        "a",
        "git switch -q main; echo 3 | tee both deleted > added; git add .; git commit -qm main; ! git merge other",
    );
    project.assert_refused("-w other --with-changes", "they are part of a merge, and that branch is at another commit");
    project.assert_changes_arrive("new");
    assert_eq!(project.sh("a-new", "git commit -qam merged; git log -1 --format=%p | wc -w").trim(), "2");
}

#[test]
fn a_sparse_checkout() {
    let project = Project::new("mkdir in out; echo 1 | tee in/a out/a > out/b");
    project.sh(
        "a",
        "echo 2 >> out/a; git add out; git sparse-checkout init --cone --sparse-index; git sparse-checkout set in",
    );
    project.sh("a", "echo 2 >> in/a; echo 1 > in/b; git add -N in/b");
    project.cwd("a", "-w new --with-changes");
    assert_eq!(project.sh("a-new", "git status --short"), " M in/a\n A in/b\nM  out/a\n");
    assert_eq!(project.sh("a-new", "cat out/a"), "1\n2\n");
}

#[test]
fn on_another_commit_edits_are_merged_or_refused() {
    let project = Project::new(
        "seq 20 | tee text > mode; echo 1 > dropped; echo '*.crlf text eol=crlf' > .gitattributes; seq 20 > f.crlf",
    );
    project.sh(
        "a",
        "git switch -qc other; seq 0 20 | tee text > f.crlf; chmod +x mode; git rm -q dropped; mkdir folder; ln -s .. link
        echo 1 | tee theirs > folder/in; git add .; git commit -qm other; git switch -q main",
    );
    for (change, path) in [
        ("seq 2 20 > text", "text"),
        ("rm text", "text"),
        ("echo 2 > dropped", "dropped"),
        ("echo 2 > theirs", "theirs"),
        ("echo 2 > folder", "folder"),
        ("mkdir link; echo 2 > link/out", "link/out"),
    ] {
        project.sh("a", change);
        project
            .assert_refused("-w other --with-changes", &format!("they conflict with what that branch has in {path}"));
        project.sh("a", "git reset -q --hard; git clean -qfd");
    }
    project.sh("a", r"seq 21 > text; git add text; seq 22 > text; seq 21 > mode; printf '21\r\n' >> f.crlf");
    assert_eq!(project.cwd("a", "-w other --with-changes"), "Copied your uncommitted changes to 3 files.");
    assert_eq!(project.sh("a-other", "git status --short"), " M f.crlf\n M mode\nMM text\n");
    let expected = project.sh("a", r"seq 0 21; seq 0 22; seq 21; printf '%s\r\n' $(seq 0 21)");
    assert_eq!(project.sh("a-other", "test -x mode; git show :text; cat text mode f.crlf"), expected);
    assert_eq!(project.note("a", "a-other"), "its uncommitted changes are here too, so go on with the files here.");
}

#[test]
fn a_worktree_that_exists_loses_nothing() {
    let project = Project::new("echo 1 > file");
    project.sh("a", "git worktree add -q -b old ../a-old; git config status.showUntrackedFiles no; echo 2 > file");
    for own in ["echo 3 > file", "rm file", "echo 3 > file; git add file; echo 2 > file"] {
        project.sh("a-old", own);
        project.assert_refused("-w old --with-changes", "they would replace file in /home/a-old");
        project.sh("a-old", "git reset -q --hard");
    }
    project.sh("a-old", "git update-index --assume-unchanged file; echo 3 > file");
    project.assert_refused("-w old --with-changes", "they would replace file in /home/a-old");
    project
        .sh("a-old", "git update-index --no-assume-unchanged file; git checkout -q file; mkdir out; echo mine > out/x");
    project.sh("a", "echo out/ >> .git/info/exclude; mkdir out; echo 1 > out/x; git add -f out/x");
    project.assert_refused("-w old --with-changes", "they would replace out/x in /home/a-old");
    project.sh("a-old", "mv out/x out/y");
    assert_eq!(project.cwd("a", "-w old --with-changes"), "Copied your uncommitted changes to 2 files.");
    assert_eq!(project.sh("a-old", "cat file out/x out/y"), "2\n1\nmine\n");
}

#[test]
fn a_checkout_that_exists_need_only_be_clean_in_the_files_that_change() {
    let project = Project::new("for name in one two gone other; do echo 1 > $name; done");
    project.sh("a", "git worktree add -q -b task ../a-task; echo own | tee other > untracked; git add other");
    project.sh("a-task", "for name in one two new committed; do echo 2 > $name; done; rm gone; git add two");
    project.sh(
        "a",
        "for name in two new committed; do echo 2 > $name; done; git add committed; git commit -qm same committed",
    );
    for _ in 0..2 {
        assert_eq!(project.cwd("a-task", "-w main --with-changes"), "Copied your uncommitted changes to 4 files.");
        assert_eq!(project.sh("a", "git status --short"), " D gone\n M one\nM  other\nM  two\n?? new\n?? untracked\n");
    }
}

#[test]
fn edits_that_are_hidden_from_git_come_and_stay_hidden() {
    let project = Project::new("for name in skipped assumed gone untouched; do echo 1 > $name; done");
    project.sh(
        "a",
        "git update-index --skip-worktree skipped untouched; git update-index --assume-unchanged assumed gone
        echo 2 | tee skipped > assumed; rm gone",
    );
    assert_eq!(project.cwd("a", "-w new --with-changes"), "Copied your uncommitted changes to 3 files.");
    assert_eq!(project.files("a-new"), project.files("a"));
    assert_eq!(
        project.sh("a-new", "git status --short; git ls-files -v"),
        "h assumed\nh gone\nS skipped\nH untouched\n"
    );
}

#[test]
fn a_partial_clone_fetches_what_the_merge_needs() {
    let project = Project::new(
        "seq 9 > text; git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true",
    );
    project.sh("a", "git switch -qc other; seq 0 9 > text; git commit -qam other; git switch -q main");
    // git takes `ext` for a protocol of the network.
    project.sh(
        "",
        r#"git config --global protocol.ext.allow always
        git clone -q --filter=blob:none "ext::git %s $HOME/a" c; seq 10 > c/text"#,
    );
    assert_eq!(project.cwd("c", "-w other --with-changes"), "Copied your uncommitted changes to 1 file.");
    assert_eq!(project.sh("c-other", "cat text"), project.sh("", "seq 0 10"));
}

#[test]
fn the_user_and_the_model_are_told_where_the_changes_are() {
    let project = Project::new("echo 1 | tee one > two");
    project.sh("a", "git worktree add -q -b inner trees/inner");
    assert_eq!(project.cwd("a", "-w clean --with-changes"), "There were no uncommitted changes to copy.");
    assert_eq!(project.note("a", "a-clean"), "changes made there are not here, unless they were committed.");
    project.sh("a", "git commit -q --allow-empty -m second; echo 2 | tee one > two");
    let stay = "Your uncommitted changes stay in /home/a. To copy them, go back and add --with-changes.";
    assert_eq!(project.cwd("a", "-w clean"), stay);
    assert_eq!(project.note("a", "a-clean"), "changes made there are not here.");
    project.cwd("a", "-w new --with-changes");
    assert_eq!(project.names("a-new"), "one two");
    project.sh("a", "echo 3 > two");
    assert_eq!(project.note("a", "a-new"), "its uncommitted changes are here too, except in two.");
}

#[test]
fn between_the_worktrees_of_a_bare_repository_and_into_a_restored_one() {
    let project = Project::new("echo 1 > file; echo .env > .gitignore; echo .env > .worktreeinclude");
    project.sh("", "git clone -q --bare a api.git");
    assert_eq!(project.cwd("api.git", "-w main --with-changes"), "There were no uncommitted changes to copy.");
    project
        .sh("api-main", "git worktree add -q -b lost ../api-lost; rm -r ../api-lost; echo 2 > file; echo key > .env");
    for branch in ["new", "lost"] {
        let said = project.cwd("api-main", &format!("-w {branch} --with-changes"));
        assert!(said.ends_with("changes to 1 file.\nCopied 1 file that .worktreeinclude names."), "{said}");
        assert_eq!(project.files(&format!("api-{branch}")), project.files("api-main"));
    }
}
