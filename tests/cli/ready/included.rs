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
fn a_virtualenv_that_ignores_itself_comes_with_a_warning() {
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
        "Copied 2 files that .worktreeinclude names.\n\
         The Python virtualenv .venv was copied, and still names its old path.\n\
         hint: make it afresh here, and take it out of .worktreeinclude"
    );
    assert_eq!(project.sh("a-new", "git status --short"), "");
}

#[test]
fn without_a_list_nothing_is_copied_and_a_few_are_named() {
    let project = Project::new(r"printf '.env\n*.log\ndeps/\n' > .gitignore");
    project.sh("a", "mkdir deps; touch deps/x a.log b.log c.log; echo secret > .env");
    let line = "Ignored files stay behind: .env, a.log, b.log and 2 more. New worktrees get those that you list in .worktreeinclude.";
    assert_eq!(project.cwd("a", "-w new"), line);
    assert_eq!(project.names("a-new"), ".gitignore");
    assert_eq!(project.cwd("a", "-w new"), "");
}

#[test]
fn only_a_copy_that_was_cut_short_is_taken_up_again() {
    let project = Project::new("echo '*.key' | tee .gitignore > .worktreeinclude");
    project.sh("a", "touch one.key two.key");
    project.cwd("a", "-w new");
    project.sh("a-new", "rm two.key");
    assert_eq!(project.cwd("a", "-w new"), "");
    project.sh("a", "touch .git/worktrees/a-new/pi-cwd-unfinished");
    assert_eq!(project.cwd("a", "-w new"), "Copied 1 file that .worktreeinclude names.");
    assert_eq!(project.files("a-new"), project.files("a"));
}
