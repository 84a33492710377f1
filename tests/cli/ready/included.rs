use super::Project;

#[test]
fn files_keep_their_modes_times_and_odd_names() {
    let project = Project::new(r"printf '.env\ndeps/\n*.log\n' > .gitignore");
    project.sh(
        "a",
        r#"printf '\357\273\277.env\r\ndeps\r\n!deps/x' > .worktreeinclude; git add .; git commit -qm list
        echo key > .env; chmod 600 .env; touch -t 200101010000 .env; mkdir -p deps/bin deps/locked sub; echo 1 > sub/.env
        cd deps; echo 1 > bin/run; chmod 775 bin/run; chmod 700 bin; ln -s bin link; ln -s /nowhere dangling
        echo 1 > locked/in; chmod 555 locked; echo 1 > ':(x)*'; echo 1 > "$(printf 'line\nbreak')"
        if [ "$(uname)" = Linux ]; then echo 1 > "$(printf 'caf\351')"; else echo 1 > cafe; fi
        mkfifo ../pipe.log"#,
    );
    assert_eq!(project.cwd("a", "-w new"), "Copied 9 files that .worktreeinclude names.");
    project.sh("a", "rm pipe.log");
    assert_eq!(project.files("a-new"), project.files("a"));
    let look = "ls -ld deps/bin deps/locked | cut -c1-10; ls -l .env; chmod 755 deps/locked; git status --short";
    assert_eq!(project.sh("a-new", look), project.sh("a", look));
}

#[test]
fn a_copy_only_adds_what_both_checkouts_ignore() {
    let project = Project::new(r"printf '*.key\nlinked/\nfile/\n' > .gitignore; echo '*' > .worktreeinclude");
    project.sh(
        "a",
        r"git switch -qc theirs; printf '*.key\n!open.key\nlinked/\nfile/\n' > .gitignore
        ln -s ../b linked; ln -s ../b/stolen link.key; echo theirs | tee file > own.key
        git add -f .; git commit -qm theirs; git switch -q main
        mkdir linked file; for name in linked/x file/x link.key own.key open.key good.key plain; do echo mine > $name; done",
    );
    assert_eq!(
        project.cwd("a", "-w theirs"),
        "Copied 1 file that .worktreeinclude names.\n\
         Skipped plain: not ignored by git in the checkout that you left.\n\
         Skipped open.key: not ignored by git on this branch.\n\
         Skipped file/x, link.key, linked/x and 1 more: this worktree has a file or link of its own there.\n\
         Your uncommitted changes stay in /home/a. To copy them, go back and add --with-changes."
    );
    assert_eq!(project.names("b"), "");
    assert_eq!(project.sh("a-theirs", "git status --short --ignored"), "!! good.key\n");
}

#[test]
fn repositories_are_copied_and_other_worktrees_never() {
    let project = Project::new(r"printf 'trees/\nvendor/\n' > .gitignore; echo '*' > .worktreeinclude");
    project.0.write(".pi/agent/pi-cwd.json", r#"{ "worktreeDir": "trees/{branch}" }"#);
    project.sh(
        "a",
        "git worktree add -q trees/other; mkdir trees/broken; echo 'gitdir: /nowhere' > trees/broken/.git; : > trees/broken/x
        git init -q vendor/lib; cd vendor/lib; : > code; git add .; git commit -qm lib; git worktree add -q inner",
    );
    let said = project.cwd("a", "-w new");
    assert!(said.ends_with("\nSkipped trees/other, vendor/lib/inner, trees/broken/x: another worktree."), "{said}");
    assert_eq!(project.names("a/trees/new"), ".gitignore .worktreeinclude vendor/lib/code");
    assert_eq!(
        project.sh("a/trees/new/vendor/lib", "git log --format=%s; git worktree list | wc -l | xargs"),
        "lib\n1\n"
    );
}

#[test]
fn a_virtualenv_is_named_and_not_copied() {
    let project = Project::new("");
    // As Windows PowerShell writes it.
    let list: Vec<u8> = "\u{feff}.venv\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    project.0.write("a/.worktreeinclude", list);
    project.sh(
        "a",
        r"git add .; git commit -qm list; mkdir .venv; printf '# uv\n*' > .venv/.gitignore; : > .venv/pyvenv.cfg",
    );
    assert_eq!(
        project.cwd("a", "-w new"),
        "The Python virtualenv .venv is not copied, because it would run the old checkout's code.\n\
         hint: make it afresh here"
    );
    assert_eq!(project.names("a-new"), ".worktreeinclude");

    project.sh("a", "rm -r .venv; mkdir -p env/bin; touch env/pyvenv.cfg env/bin/python new.py");
    let said = project.cwd("a", "-w other --with-changes");
    assert!(said.starts_with("The Python virtualenv env is not copied") && said.ends_with("to 1 file."), "{said}");
    assert_eq!(project.names("a-other"), ".worktreeinclude new.py");
}

#[test]
fn a_link_leads_where_it_should_from_its_new_place() {
    let project = Project::new("mkdir lib; echo 1 > lib/code; echo deps | tee .gitignore > .worktreeinclude");
    project.0.write(".pi/agent/pi-cwd.json", r#"{ "worktreeDir": "~/trees/{branch}" }"#);
    project.sh(
        "a",
        "ln -s a ../alias; mkdir deps; cd deps; ln -s ../lib relative; ln -s ~/a/lib absolute; ln -s ~/alias/lib by-alias
        ln -s ../../a/lib out-and-in; ln -s ../../b out; ln -s ~/b far; ln -s ~/a top",
    );
    project.cwd("a", "-w new");
    assert_eq!(
        project.sh("trees/new/deps", "for link in *; do echo $link $(readlink $link); done"),
        "absolute /home/trees/new/lib\nby-alias /home/trees/new/lib\nfar /home/b\nout /home/b\n\
         out-and-in /home/trees/new/lib\nrelative ../lib\ntop /home/trees/new\n"
    );
}

#[test]
fn a_pipe_that_the_list_names_is_named() {
    let project = Project::new(r"printf '.env\ndeps\n' | tee .gitignore > .worktreeinclude");
    project.sh("a", "mkdir -p deps/run; mkfifo .env deps/run/pipe other");
    assert_eq!(project.cwd("a", "-w new"), "Skipped .env, deps/run/pipe: a pipe, a socket or a device.");
}

#[test]
fn no_copy_is_more_readable_than_its_source() {
    let project =
        Project::new("mkdir keys; seq 9 | tee text > keys/README; echo .env | tee .gitignore > .worktreeinclude");
    project.sh(
        "a",
        "git switch -qc other; seq 0 9 > text; git commit -qam other; git switch -q main; seq 10 > text; chmod 600 text
        touch .env keys/.env; chmod 644 .env keys/.env; chmod 700 keys; chmod 755 ~ .",
    );
    let modes = |dir: &str, files: &str| project.sh(dir, &format!("ls -ld {files} | cut -c2-10 | xargs"));
    project.cwd("a", "-w other --with-changes");
    assert_eq!(modes("a-other", ".env keys text"), "rw-r--r-- rwx------ rw-------\n");
    // What git checks out is a copy too, in a new worktree and in a restored one.
    project.sh("a", "chmod 640 .gitignore");
    for _ in ["new", "restored"] {
        project.cwd("a", "-w tracked");
        assert_eq!(modes("a-tracked", ". .gitignore keys"), "rwxr-xr-x rw-r----- rwx------\n");
        project.sh("a", "rm -r ../a-tracked");
    }

    project.sh("a", "chmod 700 .; rm -r ../a-other; touch new; chmod 644 new; git worktree add -qb old ../a-old");
    for (branch, file, mode) in [("new", ".", "rwx"), ("other", ".", "rwx"), ("old --with-changes", "new", "rw-")] {
        project.cwd("a", &format!("-w {branch}"));
        let dir = format!("a-{}", branch.split(' ').next().unwrap());
        assert_eq!(modes(&dir, file), format!("{mode}------\n"), "{branch}");
    }
}

#[test]
fn files_come_from_the_main_checkout_or_the_default_branch_and_never_from_a_pull_request() {
    let project = Project::new(r"printf '.env\ndeps\n.worktreeinclude\n' > .gitignore");
    project.sh("", "git -C a update-ref refs/pull/12/head $(git -C a commit-tree -p HEAD -m theirs HEAD^{tree})");
    project.sh("", "git clone -q a c; git clone -q --bare a bare.git; git -C bare.git worktree add -q ../trunk main");
    for dir in ["c", "trunk"] {
        project.sh(dir, r"printf '.env\ndeps\n' > .worktreeinclude; echo mine > .env");
    }
    project.cwd("c", "-w #12");
    project.sh("c-pr-12", "cp ../c/.worktreeinclude .; mkdir deps; echo theirs | tee .env > deps/code");
    for (from, line, new, source) in [
        ("c-pr-12", "-w mine --base main", "c-mine", "c"),
        ("c-mine", "-w second", "c-second", "c"),
        ("bare.git", "-w topic", "bare-topic", "trunk"),
    ] {
        assert_eq!(project.cwd(from, line), format!("Copied 1 file that .worktreeinclude names, from /home/{source}."));
        assert_eq!((project.names(new), project.sh(new, "cat .env")), (".env .gitignore".into(), "mine\n".into()));
    }
}

#[test]
fn the_hooks_of_husky_come_along_but_not_into_a_pull_request() {
    let project = Project::new("");
    project.sh(
        "",
        "git -C a update-ref refs/pull/12/head $(git -C a commit-tree -p HEAD -m theirs HEAD^{tree}); git clone -q a c",
    );
    project.sh(
        "c",
        r"mkdir -p .husky/_; git config core.hooksPath .husky/_; cd .husky/_; echo '*' > .gitignore
        printf '#!/bin/sh\nexit 1\n' > pre-commit; printf '#!/bin/sh\npwd >> ~/set-up\n' > post-checkout; chmod +x p*",
    );
    assert_eq!(project.cwd("c", "-w new"), "Copied git's hooks in .husky/_.");
    assert_eq!(project.sh("c-new", "git status --short; git commit --allow-empty -m x || echo checked"), "checked\n");
    project.cwd("c", "-w #12");
    assert_eq!((project.names("c-pr-12"), project.sh("", "cat set-up")), (String::new(), "/home/c-new\n".into()));
}

#[test]
fn without_a_list_nothing_is_copied_and_a_few_are_named() {
    let project = Project::new(r"printf '.env\n*.log\ndeps/\n' > .gitignore");
    project.sh("a", "mkdir deps; touch deps/x a.log b.log c.log; echo secret > .env");
    let line = "Ignored files stay behind: .env, a.log, b.log and 2 more. New worktrees get those that you list in .worktreeinclude.";
    assert_eq!(project.cwd("a", "-w new"), line);
    assert_eq!(project.names("a-new"), ".gitignore");
    assert_eq!(project.cwd("a", "-w new"), "");
    // What is missing is always said, and the advice once for each repository.
    assert_eq!(project.cwd("a", "-w second"), "Ignored files stay behind: .env, a.log, b.log and 2 more.");
    project.sh("", "git clone -q a c; cp -R a/.env a/*.log a/deps c");
    assert_eq!(project.cwd("c", "-w new"), line);
}

#[test]
fn a_copy_that_release_0_3_left_unfinished_is_taken_up_again() {
    let project = Project::new("echo '*.key' | tee .gitignore > .worktreeinclude");
    project.sh("a", "touch one.key two.key; seq 9999 > large.key");
    project.cwd("a", "-w new");
    project.sh("a-new", "rm two.key");
    assert_eq!(project.cwd("a", "-w new"), "");
    project.sh("a", "touch .git/worktrees/a-new/pi-cwd-unfinished");
    project.sh("a-new", "head -c 8192 ../a/large.key > large.key; chmod 600 large.key");
    assert_eq!(
        project.cwd("a", "-w new"),
        "Finished the worktree, which had been left half made.\nCopied 2 files that .worktreeinclude names."
    );
    assert_eq!(project.files("a-new"), project.files("a"));
}
