use super::Project;

/// `a` has the submodules `lib`, with `deep` in it, and `unused`, which is not checked out. Their remotes are gone.
fn with_submodules() -> Project {
    let project = Project::new(
        "for name in deep lib unused; do git init -q ../$name; (cd ../$name; echo 1 > file; git add .; git commit -qm $name); done
        (cd ../lib; git submodule -q add ../deep; git commit -qm deep)
        git submodule -q add --name named/lib ../lib 'the lib'; git submodule -q add ../unused
        git submodule -q update --init --recursive",
    );
    project.sh("a", "git submodule -q deinit unused; git -C 'the lib' remote add fork https://example.invalid/fork");
    project.sh("", "rm -rf deep lib unused; git config --global --unset protocol.file.allow");
    project
}

const LOOK: &str = "git status --short; git submodule status --recursive | cut -d'(' -f1
    git submodule -q foreach --recursive 'git remote -v; git for-each-ref'";

#[test]
fn those_that_are_checked_out_come_from_the_local_copies() {
    let project = with_submodules();
    let settings =
        "for repo in . modules/named/lib modules/named/lib/modules/deep; do git config -lf .git/$repo/config; done |
        grep -v ^branch.new.picwd";
    let before = project.sh("a", settings);
    assert_eq!(project.cwd("a", "-w new"), "");
    assert_eq!(project.files("a-new"), project.files("a"));
    assert_eq!(project.sh("a-new", LOOK), project.sh("a", LOOK));
    assert_eq!(project.sh("a", settings), before);
    assert_eq!(project.cwd("a-new", "-w third"), "");
    assert_eq!(project.sh("a-third", LOOK), project.sh("a", LOOK));

    project.sh("a-new/the lib", "echo staged > file; git add file; rm -rf ../../a-new");
    project.cwd("a", "-w new");
    assert_eq!(project.sh("a-new/the lib", "git status --short; cat file deep/file"), "M  file\nstaged\n1\n");
}

#[test]
fn the_branch_has_no_say_in_where_they_come_from_or_go() {
    let project = with_submodules();
    project.sh(
        "a",
        r#"git switch -qc theirs; printf '[submodule "../../../../b/x"]\npath = the lib\nurl = /nowhere\n' > .gitmodules
        git commit -qam theirs; git switch -qc ahead main
        git update-index --cacheinfo "160000,$(git rev-parse HEAD),the lib"; git commit -qm ahead; git switch -q main"#,
    );
    assert_eq!(project.cwd("a", "-w theirs"), "");
    assert_eq!((project.sh("a-theirs", "cat 'the lib/deep/file'"), project.names("b")), ("1\n".into(), String::new()));
    assert_eq!(
        project.cwd("a", "-w ahead"),
        "The submodule the lib is not checked out: its local copy lacks the commit that this branch needs\n\
         hint: to get it from its remote, run `git -C /home/a-ahead submodule update --init -- 'the lib'`"
    );
}

#[test]
fn changes_in_them_come_along() {
    let project = with_submodules();
    project.cwd("a", "-w old");
    project.sh(
        "a/the lib",
        "git switch -q --detach; echo 2 > file; git commit -qam second; echo 3 > file; git add file; echo 1 > deep/new
        cd ..; git -c protocol.file.allow=always submodule -q add \"$PWD/the lib/deep\" added; git rm -q unused",
    );
    for branch in ["new", "old"] {
        project.assert_changes_arrive(branch);
        let inside =
            "git submodule -q foreach --recursive 'git status --porcelain=v2; git diff --cached; git rev-parse HEAD'";
        assert_eq!(project.sh(&format!("a-{branch}"), inside), project.sh("a", inside));
    }
}

#[test]
fn a_shallow_one_at_a_commit_on_no_branch() {
    let project = Project::new(
        "git init -q ../lib; (cd ../lib; for n in 1 2; do echo $n > file; git add .; git commit -qm $n; done)
        git submodule -q add --depth 1 \"file://$HOME/lib\"; cd lib; git switch -q --detach
        for n in 3 4; do echo $n > file; git commit -qam $n; done; cd ..",
    );
    project.sh("a", "git -C lib switch -q main; rm -rf ../lib");
    project.cwd("a", "-w new");
    assert_eq!(project.sh("a-new", "git status --short; cat lib/file"), "4\n");
}

#[test]
fn large_files_come_from_the_local_copy() {
    let project = with_submodules();
    // Like git-lfs, this filter takes the content from the repository's folder.
    project.sh(
        "a/the lib",
        r#"store=$(git rev-parse --git-dir)/lfs/objects; mkdir -p $store/ab; echo large > $store/ab/cd
        echo 'file filter=lfs' > .gitattributes; git add .; git commit -qm lfs; git -C .. commit -qam lib
        git config filter.lfs.smudge 'cat "$(git rev-parse --git-dir)/lfs/objects/ab/cd"'; git config filter.lfs.clean 'echo 1'"#,
    );
    assert_eq!(project.cwd("a", "-w new"), "");
    assert_eq!(project.sh("a-new", "cat 'the lib/file'"), "large\n");

    project.sh("a/the lib", "git config filter.lfs.required true; rm -r $(git rev-parse --git-dir)/lfs");
    let said = project.cwd("a", "-w without");
    assert!(said.starts_with("The submodule the lib is not checked out: ") && said.contains("filter lfs"), "{said}");
}

#[test]
fn a_mirror_that_release_0_3_left_is_cloned_again() {
    let project = with_submodules();
    project.sh(
        "a",
        "git worktree add -qb new ../a-new; cd .git; touch worktrees/a-new/pi-cwd-unfinished
        git clone -q --mirror modules/named/lib worktrees/a-new/modules/named/lib",
    );
    project.cwd("a", "-w new");
    assert_eq!(project.sh("a-new", LOOK), project.sh("a", LOOK));
}
