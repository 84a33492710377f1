//! What is kept of an ended worktree, and what goes.

use super::{REMOVED, Repo, assert_says};

const TAG: &str = "echo 'Signature: 8a477f597d28d172789f06886806bc55' >";
const LIB: &str = "git init -q ../lib; (cd ../lib; commit lib 1; commit .gitignore .env)";

/// Ends `a-topic` where nobody can be asked. Returns the files that are kept.
#[track_caller]
fn kept_by_done(repo: &Repo) -> String {
    assert_says(repo.pi_in("a").unattended().cwd("--done topic"), REMOVED);
    assert_eq!(repo.sh("", "ls -A . a/.git | grep -e topic -e ending || true"), "");
    repo.kept()
}

#[test]
fn what_only_the_worktree_had_is_kept_with_its_path_and_mode_and_the_question_does_not_name_it() {
    let repo = Repo::starting_with("printf 'data/\\n*.log\\ndist\\n' >> .gitignore");
    repo.sh("", "mkdir a/data a-topic/data a-topic/dist; echo old > a/data/old.csv; echo 1 | tee a/.env a-topic/.env");
    repo.sh(
        "a-topic",
        "echo 42 > data/results.csv; touch dist/run; chmod 750 dist/run; ln -s ../b x.log; touch ../b/outside",
    );
    let mut pi = repo.pi_in("a");
    assert_eq!(
        pi.cwd("--done topic"),
        "Remove the worktree /home/a-topic?\nThe branch topic has no commits of its own.\n\
        > Remove the worktree, and keep the branch\n> Remove the worktree, and delete the branch\n> Cancel"
    );
    assert_eq!(pi.choose("keep"), REMOVED);
    let folder = repo.sh("", "ls -d $PWD/a/.git/pi-cwd-kept/a-topic-*");
    assert_eq!(
        pi.told(),
        format!(
            "Kept what only /home/a-topic had (3 B: data, dist) in {folder}/files.\n\
            hint: `/cwd -w` lists what is kept, and can delete it"
        )
    );
    assert_eq!(repo.kept(), "data/results.csv dist/run");
    let modes =
        repo.sh("a/.git/pi-cwd-kept", "ls -ld * */files/dist/run | cut -c 1-10 | xargs; cat */files/data/*; ls *");
    assert_eq!((&*modes, repo.has("b/outside")), ("drwx------ -rwxr-x---\n42\nfiles", true));
}

#[test]
fn caches_go_without_a_word() {
    let repo = Repo::starting_with("printf 'node_modules/\\n*.pyc\\n.DS_Store\\ntarget\\n' >> .gitignore");
    repo.sh(
        "a-topic",
        &format!(
            "mkdir -p web/node_modules/p/empty src/__pycache__ target/debug .own; touch web/node_modules/p/.git .DS_Store
            for n in $(seq 70); do touch web/node_modules/p/$n; done; chmod 500 web/node_modules/p; mkfifo .env
            touch src/__pycache__/x.pyc target/debug/app; {TAG} target/CACHEDIR.TAG
            echo '*' > .own/.gitignore; touch .own/x; {TAG} .own/CACHEDIR.TAG; ln -s ../b node_modules; touch ../b/shared"
        ),
    );
    assert_eq!(repo.pi_in("a").unattended().cwd("--done topic"), REMOVED);
    assert_eq!((repo.sh("a/.git/pi-cwd-kept", "ls -A"), repo.has("b/shared")), (String::new(), true));
}

#[test]
fn of_a_virtualenv_only_what_python_made_goes_and_a_false_tag_proves_nothing() {
    let repo = Repo::starting_with("echo .venv >> .gitignore");
    repo.sh(
        "a-topic",
        &format!(
            "mkdir -p build .venv/bin .venv/lib/python3.13/site-packages/x.dist-info; touch build/CACHEDIR.TAG; cd .venv
            touch pyvenv.cfg notes bin/activate.fish bin/python3.13 bin/x bin/mine lib/python3.13/site-packages/x.py
            echo '../../../bin/x,sha256=0,0' > lib/python3.13/site-packages/x.dist-info/RECORD; {TAG} CACHEDIR.TAG"
        ),
    );
    assert_eq!(kept_by_done(&repo), ".venv/bin/mine .venv/notes build/CACHEDIR.TAG");
}

#[test]
fn a_copy_in_the_main_checkout_counts_unless_its_neighbour_is_kept() {
    let repo = Repo::new();
    repo.sh("a", "mkdir -p build/db build/same; echo 1 | tee build/db/main build/same/one build/linked build/mode");
    repo.sh("", "cp -R a/build a-topic; echo 2 > a-topic/build/db/main-wal; chmod +x a-topic/build/mode");
    repo.sh("a/build", "ln -sf ../../a-topic/build/linked linked");
    assert_eq!(kept_by_done(&repo), "build/db/main build/db/main-wal build/linked build/mode");
}

#[test]
fn a_tracked_file_goes_only_if_a_checkout_brings_it_back() {
    let repo = Repo::starting_with(
        "echo 'tr a-z n-za-m' > rot.sh; git config filter.rot.clean 'sh rot.sh'; git config filter.rot.smudge 'sh rot.sh'
        git config filter.strip.clean 'grep -v output'; git config core.fileMode false
        printf '*.nb filter=strip\\n*.rot filter=rot\\n*.bat eol=crlf\\n' > .gitattributes",
    );
    repo.sh(
        "a-topic",
        "commit run.nb 'code\\noutput'; commit fresh.nb code; commit secret.rot text; commit x.bat 'line\\r'; commit tool 1
        chmod +x tool; ln -s file link; mkdir -p tests; git init -q --bare --template= tests/fixture.git; touch tests/fixture.git/refs/x
        touch tests/fixture.git/objects/x ./:odd ./-n; git add -A; git commit -qm more; test -z \"$(git status --porcelain)\"",
    );
    assert_eq!(kept_by_done(&repo), "run.nb tool");
}

#[test]
fn an_executable_bit_that_the_main_checkout_or_every_file_has_is_no_work() {
    for chmod in ["chmod +x file ../a/file", "chmod -R +x ."] {
        let repo = Repo::new();
        repo.sh("a-topic", &format!("git config core.fileMode false; {chmod}"));
        assert_eq!(kept_by_done(&repo), "", "{chmod}");
    }
}

#[test]
fn a_repository_inside_stays_whole_or_goes_whole() {
    let repo = Repo::starting_with(&format!("echo node_modules >> .gitignore; {LIB}"));
    repo.sh(
        "a-topic",
        "for name in clean secret tagged; do git clone -q ../lib node_modules/$name; done; touch node_modules/other
        git clone -q --bare ../lib build/bare; mkdir ../a/build; cp -R build/bare ../a/build; mkdir -p build/damaged/.git
        touch node_modules/secret/.env build/damaged/.git/index; cp -R build/damaged ../a/build; cd node_modules/tagged
        commit release 1; git tag v1; git reset -q --hard HEAD~",
    );
    kept_by_done(&repo);
    let facts = "cd */files; ls -d */* | xargs; cd node_modules; git -C tagged show v1:release; git -C secret status -s --ignored";
    assert_eq!(
        repo.sh("a/.git/pi-cwd-kept", facts),
        "build/damaged node_modules/secret node_modules/tagged\n1\n!! .env"
    );
}

#[test]
fn a_submodule_that_is_kept_still_has_its_repository() {
    let repo = Repo::starting_with(&format!(
        "{LIB}; git init -q ../outer; (cd ../outer; git submodule -q add ../lib deep; git commit -qm deep)
        git submodule -q add ../outer outer; for name in clean away vendor/gone; do git submodule -q add ../lib $name; done"
    ));
    repo.sh(
        "a-topic",
        "git submodule -q update --init --recursive; touch outer/deep/.env
        (cd away; commit release 1; git tag v1; git reset -q --hard HEAD~); git submodule -q deinit away vendor/gone",
    );
    kept_by_done(&repo);
    let facts = "cd *; ls files git/modules | xargs; git --git-dir git/modules/away --work-tree . show v1:release
        git -C files/outer status -s; git -C files/outer/deep status -s --ignored";
    assert_eq!(repo.sh("a/.git/pi-cwd-kept", facts), "files: outer git/modules: away outer\n1\n!! .env");
}

#[test]
fn the_list_shows_what_is_kept_and_deleting_it_asks_with_cancel_first() {
    let repo = Repo::new();
    repo.sh(
        "a",
        "git worktree add -q ../a-two; echo 12345 > ../a-topic/.env; cd ../a-two; git switch -qd; commit work 1",
    );
    repo.pi_in("a").unattended().cwd("--done topic");
    assert_says(repo.pi_in("a-two").unattended().cwd("--done --abandon"), "Kept the commits of /home/a-two.");
    let names = repo.sh("a/.git/pi-cwd-kept", "ls");
    let (topic, two) = names.split_once('\n').unwrap();
    let lines = format!(
        "Kept: /home/a/.git/pi-cwd-kept/{topic} (6 B)\nKept: /home/a/.git/pi-cwd-kept/{two} (0 B, and commits)"
    );
    assert_says(repo.pi_in("a").unattended().cwd("-w"), &lines);

    let mut pi = repo.pi_in("a");
    assert_says(pi.cwd("-w"), "> See or delete what is kept (2 folders, 6 B)");
    assert_eq!(
        pi.choose("what is kept"),
        format!(
            "Delete what is kept? This cannot be undone.\n{lines}\n\
            > Cancel\n> Delete {topic} (6 B)\n> Delete {two} (0 B)\n> Delete all (2 folders, 6 B)"
        )
    );
    assert_eq!(pi.choose(two), format!("Deleted /home/a/.git/pi-cwd-kept/{two} (0 B)."));
    assert_eq!((repo.kept(), repo.sh("a", "git for-each-ref refs/pi-cwd")), (".env".into(), String::new()));
    pi.choose("all");
    assert_eq!(repo.sh("a/.git/pi-cwd-kept", "ls -A"), "");
    assert!(!pi.cwd("-w").contains("kept"));
}

#[test]
fn what_is_written_after_the_last_check_is_kept() {
    let repo =
        Repo::starting_with("git config filter.late.smudge 'sh ~/late.sh'; git config filter.late.clean 'tr -d x'");
    // The filter runs while the files are sorted, after `file` has been found in the commit.
    repo.0.write("late.sh", "cat; for dir in ~/a/.git/pi-cwd-kept/*/files; do [ ! -d $dir ] || echo late | tee -a $dir/file > $dir/new; done");
    repo.sh("a-topic", "echo 'hidden filter=late' > ../a/.git/info/attributes; commit hidden 1x");
    assert_eq!(kept_by_done(&repo), "file hidden new");
}

#[test]
fn changes_that_the_main_checkout_has_got_are_not_kept_as_well() {
    let repo = Repo::new();
    repo.sh("a-topic", "echo staged > file; git add file; echo edited > file; echo 1 > new");
    repo.sh("a-topic", "mkdir ../a/node_modules; touch ../a/node_modules/x; ln -s ../a/node_modules .");
    let said = repo.pi_in("a").unattended().cwd("--done topic --with-changes");
    assert_eq!(said, format!("Copied the changes in 2 files to /home/a.\n{REMOVED}"));
    assert_eq!(repo.sh("a", "git show :file; git for-each-ref refs/pi-cwd; ls .git/pi-cwd-kept"), "staged");
}

#[test]
fn if_pi_quits_before_the_sorting_ends_the_next_run_gives_the_notice() {
    let repo =
        Repo::starting_with("git config filter.slow.smudge 'sh ~/slow.sh'; git config filter.slow.clean 'tr -d x'");
    repo.0.write(
        "slow.sh",
        "cat; while [ -n \"$(find ~/.pi/agent/pi-cwd/leases -name '*.json')\" ]; do sleep 0.1; done; sleep 0.2",
    );
    repo.sh("a-topic", "echo 'hidden filter=slow' > ../a/.git/info/attributes; commit hidden 1x");
    let mut pi = repo.pi_in("a");
    pi.cwd("--done topic");
    let request = pi.question["choices"][0]["request"].clone();
    let answer = pi.helper.decide(request, crate::support::helper::pi_state(true));
    assert_says(repo.plain(&answer.to_string()), REMOVED);
    drop(pi);
    assert_eq!(repo.kept(), "hidden");
    let mut pi = repo.pi_in("a").unattended();
    pi.cwd("-w");
    assert_says(pi.told(), "Kept what only /home/a-topic had");
    pi.cwd("-w");
    assert_eq!(pi.told(), "");
}

#[cfg(target_os = "linux")]
#[test]
fn a_worktree_on_another_disk_is_sorted_there_and_the_rest_is_copied() {
    let (repo, disk) =
        (Repo::starting_with(&format!("{LIB}; git submodule -q add ../lib lib")), crate::support::on_another_disk());
    let far = disk.path().join("far").display().to_string();
    repo.sh("a", &format!("git worktree add -q {far}; cd {far}; git submodule -q update --init; touch lib/.env"));
    repo.sh(&far, "git clone -q ~/lib build/lib; echo 1 > build/lib/.env; chmod 700 build/lib/.env");
    assert_says(repo.pi_in("a").unattended().cwd("--done far"), "Kept what only");
    let facts = "cd */files; ls | xargs; ls -l build/lib/.env | cut -c 1-10; for dir in lib build/lib; do git -C $dir status -s --ignored; done";
    assert_eq!(repo.sh("a/.git/pi-cwd-kept", facts), "build lib\n-rwx------\n!! .env\n!! .env");
    assert_eq!(disk.path().read_dir().unwrap().count(), 0);
}
