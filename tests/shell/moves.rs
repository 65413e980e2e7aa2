//! Which of a command's changes are git's.

use redline::workspace::git::{Cause, Moves, Position};

use crate::project::{Project, show};

/// `other` changes the first line of `a`, adds `n` and deletes `d`. `clash` changes that line in another way.
const BRANCHES: &str = "seq 7 > a; echo b > b; echo d > d; git add .; git commit -qm base
    git switch -qc other; edit a 1 other; echo n > n; git rm -q d; git add .; git commit -qm other
    git switch -qc clash main; edit a 1 clash; git commit -qam clash; git switch -q main";
const OTHER: &str = "a git, d git, n git";

/// What to do first, the command, and the cause of each difference.
const CASES: &[(&str, &str, &str)] = &[
    ("", "edit a 1 x; git commit -qam x", "a edit"),
    ("", "edit a 1 x; git commit -qa --amend -m x", "a edit"),
    ("", "git switch -qc new; edit a 1 x; git commit -qam x; git switch -q main; git merge -q new", "a edit"),
    ("", "edit a 7 x; git commit -qam x; git reset -q --soft HEAD~", "a edit"),
    ("", "git switch -q other", OTHER),
    ("", "git pull -q . other", OTHER),
    ("", "git merge -q --no-ff other", OTHER),
    ("", "git merge -q --no-ff --no-commit other", OTHER),
    ("", "git merge -q --squash other", OTHER),
    ("", "git cherry-pick other", OTHER),
    ("", "git reset -q --hard other", OTHER),
    ("", "git switch -q other; edit b b x", "a git, b edit, d git, n git"),
    ("", "git switch -q other; edit a 7 x; rm n", "a after other 2 3 4 5 6 7, d git"),
    ("", "git switch -q clash; edit a 7 x; git commit -qam x", "a after clash 2 3 4 5 6 7"),
    ("", "git switch -q clash; chmod +x a", "a after clash 2 3 4 5 6 7"),
    ("", "git switch -q clash; edit a '$' \"$(printf '\\r')\"", "a unclear"),
    ("", "edit b b x; git commit -qam x; git pull -q --rebase . other", "a git, b edit, d git, n git"),
    ("", "edit a 7 x; git commit -qam x; git rebase -q clash", "a after clash 2 3 4 5 6 7"),
    ("", "git checkout -q clash -- a", "a edit"),
    ("git switch -q clash", "git revert --no-edit HEAD", "a edit"),
    ("git switch -q clash", "git reset -q HEAD~; edit a 7 x", "a edit"),
    ("git switch -q clash", "git reset -q --hard HEAD~; edit a 7 x", "a after 1 2 3 4 5 6 7"),
    ("git switch -q clash", "! git merge other", OTHER),
    ("git switch -q clash", "! git rebase other", OTHER),
    ("git switch -q clash", "! git merge other; echo x > a; git commit -qam x", "a unclear, d git, n git"),
    ("git switch -q clash; ! git merge other", "git merge --abort", OTHER),
    ("git switch -q clash; ! git rebase other", "git rebase --abort", OTHER),
    ("git switch -q clash; ! git merge other", "echo x > a; git commit -qam x", "a edit"),
    ("git switch -q clash; ! git rebase other", "echo x > a; git add a; git rebase --continue", "a edit"),
    ("git switch -q clash; edit b b x", "! git rebase --autostash other", "a git, b git, d git, n git"),
    (
        "git switch -q clash; edit b b x; ! git rebase --autostash other",
        "git rebase --abort",
        "a git, b git, d git, n git",
    ),
    ("edit a 7 x; echo u > u", "git stash -qu", "a git, u git"),
    ("edit a 7 x; echo u > u; git stash -qu", "git stash pop -q", "a git, u git"),
    ("edit a 7 x; echo u > u; git stash -qu", "git stash apply -q", "a git, u git"),
    ("edit a 7 x; git stash -q", "git stash pop -q; git commit -qam x", "a git"),
    ("edit a 7 x; git stash -q", "git stash pop -q; edit a 1 y", "a after 1 2 3 4 5 6 x"),
    ("edit a 7 x; git stash -q", "edit a 7 x; git commit -qam x", "a edit"),
    ("edit a 7 x; git stash -q", "edit a 1 y; git add a", "a edit"),
    ("rm d; git stash -q", "git rm -q d", "d edit"),
    ("edit a 7 x; git stash -q; git stash apply -q; git restore a", "git stash apply -q", "a git"),
    ("edit a 7 x; git stash -q; git switch -q clash", "git stash pop -q", "a git"),
    ("edit a 1 x; git stash -q; git switch -q clash", "! git stash pop", "a git"),
    ("edit a 7 x", "git stash -q; git stash pop -q", ""),
    ("edit a 7 x", "edit a 1 y; git stash -q; git stash pop -q", "a edit"),
    ("edit a 7 x", "edit a 1 y; git stash -q; git stash apply -q", "a edit"),
    ("edit a 7 x", "git stash -q; edit a 1 y", "a after 1 2 3 4 5 6 7"),
    ("edit a 7 x", "git stash -q; git pull -q . other; git stash pop -q", OTHER),
    ("edit a 1 x", "git stash -q; git pull -q . other; ! git stash pop", OTHER),
    ("edit a 7 x", "git stash -q; git stash drop -q", "a edit"),
    ("edit a 7 x", "git checkout -q -- a", "a edit"),
    ("edit a 7 x", "git restore a", "a edit"),
    ("edit a 7 x", "git reset -q --hard", "a edit"),
    ("edit a 7 x", "git reset -q --hard other", "a edit, d git, n git"),
    ("edit a 7 x", "git checkout -qf other", "a edit, d git, n git"),
    ("echo u > u", "git clean -qf", "u edit"),
];

fn project(options: &str, first: &str) -> Project {
    Project::new(&format!("git init -q {options}\n{BRANCHES}\n{first}"))
}

fn moves<T>(project: &Project, work: impl FnOnce() -> T) -> (T, Option<Moves>) {
    let stored = serde_json::to_string(&Position::of(&project.root, None).unwrap()).unwrap();
    let earlier = serde_json::from_str(&stored).unwrap();
    let result = work();
    (result, Moves::between(&project.root, &earlier, &Position::of(&project.root, Some(&earlier)).unwrap()))
}

fn causes(project: &Project, command: &str) -> String {
    let (differences, moves) = moves(project, || project.differences(command));
    let words =
        differences.iter().map(|it| match moves.as_ref().map_or(Cause::Edit, |moves| moves.cause(it)) {
            Cause::Edit => format!("{} edit", it.name),
            Cause::Git => format!("{} git", it.name),
            Cause::EditAfterGit(left) => format!("{} after {}", it.name, show(&left)),
            Cause::Unclear => format!("{} unclear", it.name),
        });
    Vec::from_iter(words).join(", ")
}

fn check(options: &str, cases: impl Iterator<Item = &'static (&'static str, &'static str, &'static str)>) {
    let template = project(options, "");
    let wrong = cases.filter_map(|(first, command, expected)| {
        let project =
            Project::new(&format!("cp -R '{}/.' .; git status -s; {first}", template.root.display()));
        let found = causes(&project, command);
        (found != *expected).then(|| format!("{first} | {command}: {found}, not {expected}"))
    });
    assert_eq!(Vec::from_iter(wrong), [""; 0]);
}

#[test]
fn gits_changes_are_told_from_edits() {
    check("", CASES.iter());
}

#[test]
fn sha256_works_alike() {
    check("--object-format=sha256", CASES.iter().step_by(3));
}

#[test]
#[ignore = "it needs git 2.45 or later"]
fn reftable_works_alike() {
    check("--ref-format=reftable", CASES.iter().step_by(3));
}

#[test]
fn without_a_reflog_a_move_is_unclear() {
    let project = project("", "git config core.logAllRefUpdates false; rm -r .git/logs");
    assert_eq!(causes(&project, "git switch -q clash; edit b b x"), "a unclear, b edit");
    assert_eq!(causes(&project, "edit a 7 x; git commit -qm x a"), "a unclear");
}

#[test]
fn converted_files_follow_a_switch() {
    let crlf = project("", "git config core.autocrlf true; rm a; git restore a");
    assert_eq!(causes(&crlf, "git switch -q other"), OTHER);
    assert_eq!(
        causes(&crlf, "git switch -q clash; edit a 7 x"),
        "a after clash\r 2\r 3\r 4\r 5\r 6\r 7\r, d git, n git"
    );

    let filter = "git config filter.f.smudge 'tr 2 _'; git config filter.f.clean 'tr _ 2'";
    let filtered =
        project("", &format!("{filter}; echo 'a filter=f' > .git/info/attributes; rm a; git restore a"));
    assert_eq!(causes(&filtered, "git switch -q clash"), "a git");
    assert_eq!(causes(&filtered, "git switch -q main; edit a 7 xx"), "a unclear");
}

#[test]
fn a_root_below_the_top_of_a_linked_worktree_has_its_own_names() {
    let mut project =
        project("", "mkdir s; echo 1 > s/f; git add s; git commit -qm 1; git worktree add -q ../w");
    project.run("echo 2 > s/f; git commit -qam 2");
    project.root = project.root.with_file_name("w").join("s");
    assert_eq!(causes(&project, "git merge -q main"), "f git");
}

#[test]
fn a_commit_tells_what_it_holds() {
    let project = Project::new("git init -q; echo 1 > a; echo 1 > b; echo 1 > c");
    let committed = |command: &str| {
        let (_, moves) = moves(&project, || project.run(command));
        moves.map(|moves| {
            ["a", "b", "c"].map(|name| moves.committed(name).map_or("-".into(), |it| show(&it))).join(" ")
        })
    };
    assert_eq!(committed("git add a b; git commit -qm first").unwrap(), "1 1 -");
    assert_eq!(
        committed(
            "echo 2 > a; git rm -q b; git commit -qam 2; echo 3 > a; git commit -qa --amend -m 3; echo 4 > a"
        )
        .unwrap(),
        "3 none -"
    );
    assert_eq!(committed("git reset -q --hard HEAD~").unwrap(), "- - -");
    assert_eq!(committed("git status; git add c; git branch other; git gc -q"), None);
}
