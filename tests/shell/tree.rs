//! The differences that the tree finds round a command.

use std::fs;

use redline::workspace::tree::{Ignored, MOST_FILES, Tree, Untracked};
use redline::workspace::version::{Difference, Version};

use crate::project::{COMMIT_ALL, MANY_FILES, Project, show};

const NOTHING: [&str; 0] = [];

fn repository(script: &str) -> Project {
    Project::new(&format!("git init -q; {MANY_FILES}; {script}\n{COMMIT_ALL}"))
}

#[test]
fn every_kind_of_change_is_found_with_and_without_git() {
    let files = "echo a > a; echo b > b; mkdir d; echo e > d/e; ln -s a l";
    for project in [repository(files), Project::new(files)] {
        assert_eq!(project.changes("touch a d/e; cp b c; mv c b; mkfifo pipe; mkdir empty"), NOTHING);
        assert_eq!(project.changes("cp -p a ../a; echo x > a; touch -r ../a a"), ["a: a -> x"]);
        assert_eq!(
            project.changes("chmod 755 a; ln -sf b l"),
            ["a: x -> x (755)", "l: link to a -> link to b"]
        );
        assert_eq!(
            project.changes("rm b; mkdir -p b/c; echo n > b/c/n"),
            ["b: b -> none", "b/c/n: none -> n"]
        );
        assert_eq!(project.changes("mv d ../d; ln -s ../d d"), ["d: none -> link to ../d", "d/e: e -> none"]);
        assert_eq!(project.changes("rm -r b; echo b > b"), ["b: none -> b", "b/c/n: n -> none"]);
        assert_eq!(project.changes("echo q > 'empty/-é \"*\n'"), ["empty/-é \"*\n: none -> q"]);
    }
}

#[test]
fn writes_of_one_size_within_a_tick_of_the_clock_are_found() {
    let project = Project::new("echo 0 > a");
    project.with_tree(|tree| {
        tree.refresh().unwrap();
        for round in 1..300 {
            fs::write(project.root.join("a"), format!("{}\n", round % 10)).unwrap();
            fs::write(project.root.join(round.to_string()), "").unwrap();
            assert_eq!(tree.scan().unwrap().len(), 2);
        }
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_reported_without_its_bytes() {
    let project = Project::new("echo a > \"$(printf 'a\\377')\"");
    assert_eq!(
        project.changes("for name in a*; do echo b > \"$name\"; done"),
        ["a\\xff: unknown -> unknown"]
    );
}

#[test]
fn old_bytes_come_from_git_and_outlive_its_commands() {
    let project = repository("");
    project.run("echo staged > many/2; git add many/2; echo dirty > many/3");
    project.run("git update-index --assume-unchanged many/4; echo hidden > many/4");
    let script = "for n in 1 2 3 4; do echo new > many/$n; done; git commit -qam new; git gc -q --prune=now";
    let expected =
        ["many/1: file 1 -> new", "many/2: staged -> new", "many/3: dirty -> new", "many/4: hidden -> new"];
    assert_eq!(project.changes(script), expected);
    assert!(project.copied_bytes() < 100);
}

#[test]
fn old_bytes_are_the_disks_where_git_converts_them() {
    let project = repository(
        "git config filter.upper.clean 'tr a-z A-Z'; git config core.autocrlf true
         printf 'f filter=upper\\ni ident\\nu working-tree-encoding=ISO-8859-1\\n' > .gitattributes
         echo small > f; echo '$Id: 1 $' > i; printf 'x\\r\\ny\\n' > m; printf 'x\\r\\n' > r; printf '\\351' > u",
    );
    let before: Vec<_> = ["f", "i", "m", "r", "u"].map(|name| Version::read(&project.root.join(name))).into();
    assert_eq!(Vec::from_iter(project.differences("rm f i m r u").into_iter().map(|it| it.before)), before);

    let project = repository("git config core.autocrlf true; printf 'x\\r\\n' > r");
    project.run("git config core.autocrlf false");
    assert_eq!(project.changes("rm r"), ["r: x\r -> none"]);
}

#[test]
fn a_repository_that_is_deleted_stands_in_no_longer() {
    let project = repository("");
    assert_eq!(project.changes("rm -rf .git many/1"), ["many/1: unknown -> none"]);
    assert_eq!(project.changes("rm many/2"), ["many/2: file 2 -> none"]);
}

#[test]
fn looking_writes_nothing_to_the_repository_and_runs_none_of_its_programs() {
    let project = repository("echo '* filter=spy' > .gitattributes");
    project.run(
        "git config filter.spy.clean 'touch ../ran; cat'; git config core.fsmonitor 'touch ../ran; false'",
    );
    let listing = "touch many/*; find .git -type f -exec ls -li {} + -exec cksum {} +; ls .. | grep -v cache";
    let before = project.run(listing);
    assert_eq!(project.changes("echo x > many/1"), ["many/1: file 1 -> x"]);
    assert_eq!(project.run(listing), before);
}

#[test]
fn what_git_ignores_is_left_out_unless_it_is_tracked() {
    let project = repository(
        "printf '*.log\\n!keep.log\\nout/\\n{a,b}\\n' > .gitignore; mkdir out; echo t > out/t; echo t > t.log; git add -f out t.log
         echo excluded >> .git/info/exclude; echo personal > ../ignore; git config core.excludesFile \"$PWD/../ignore\"",
    );
    let covered = ["a", "keep.log", "out/t", "t.log"];
    let left_out =
        ["{a,b}", "x.log", "out/x", "out/keep.log", "excluded", "personal", ".redline/x", ".git/x"];
    let names = covered.iter().chain(&left_out).map(|name| format!("echo new > '{name}';"));
    let found = project.differences(&format!("mkdir .redline; {}", String::from_iter(names)));
    assert_eq!(Vec::from_iter(found.iter().map(|it| it.name.as_str())), covered);
    let ignored = Ignored::in_project(&project.root, &mut Default::default());
    assert!(left_out.iter().all(|name| ignored.has(name)));
    assert!(!covered.iter().any(|name| ignored.has(name)));
    assert_eq!(project.changes("git add -f out/x"), NOTHING);
    assert_eq!(project.changes("echo newer > out/x"), ["out/x: new -> newer"]);
}

#[test]
fn a_change_of_the_rules_creates_and_deletes_nothing() {
    let project =
        Project::new("git init -q; mkdir -p d/e; echo 1 > d/e/f; echo 2 > d/g; echo 3 > h; : > .gitignore");
    let hide = "printf 'd\\nh\\n' > .gitignore; echo edited > d/g";
    assert_eq!(project.changes(hide), [".gitignore:  -> d h", "d/g: 2 -> edited"]);
    assert_eq!(project.changes("echo 4 > d/e/f; echo 5 > h"), NOTHING);
    assert_eq!(project.changes("rm .gitignore"), [".gitignore: d h -> none"]);
    assert_eq!(project.changes("rm d/e/f h"), ["d/e/f: 4 -> none", "h: 5 -> none"]);
}

#[test]
fn a_root_below_the_top_or_in_a_linked_worktree_works_alike() {
    let mut project = repository("echo '*.log' > .gitignore");
    project.run("git worktree add -q ../linked");
    for root in [project.root.join("many"), project.root.with_file_name("linked").join("many")] {
        project.root = root;
        assert_eq!(project.changes("echo x > 1; echo x > x.log"), ["1: file 1 -> x"]);
    }
}

#[test]
fn edits_in_submodules_and_nested_clones_count_but_their_checkouts_do_not() {
    let project = repository("");
    project.run("git clone -q . ../source; cd ../source; git switch -qc other; echo other > many/1; git commit -qam other; git switch -q main");
    let arrive = "git submodule -q add ../source sub; rm .gitmodules; git clone -q ../source clone; git worktree add -q tree";
    assert_eq!(project.changes(arrive), NOTHING);
    let switch = "for top in sub clone; do git -C $top switch -q other; done; echo x >> sub/many/1; echo y > clone/many/2";
    assert_eq!(project.changes(switch), ["clone/many/2: file 2 -> y", "sub/many/1: other -> other x"]);
    let gone = project.changes("rm -rf sub clone; git worktree remove tree");
    assert_eq!(gone.len(), 750);
    assert!(!gone.iter().any(|line| line.contains("unknown")));
}

#[test]
fn a_known_change_is_what_the_next_scan_compares_with() {
    let project = Project::new("echo a > a; echo b > b; echo '*.log' > .gitignore; : > old.log");
    let text = |text: &str| Version::of_bytes(text.to_string(), Some(0o644));
    project.with_tree(|tree| {
        assert_eq!(tree.version("a"), None);
        tree.refresh().unwrap();
        assert_eq!(
            ["a", "new", "x.log"].map(|name| tree.version(name)),
            [Some(Some(text("a\n"))), Some(None), None]
        );
        for name in ["a", "d/e/f", "d/g", "x.log"] {
            tree.set(name, Some(&text("known\n")));
        }
        tree.set("b", None);
    });
    project.run("echo more > a; mkdir -p d/e; echo known > d/e/f");
    let found = project.scan().unwrap().into_iter().map(|it| format!("{}: {}", it.name, show(&it.before)));
    assert_eq!(Vec::from_iter(found), ["a: known", "b: none", "d/g: known"]);
}

#[test]
fn a_damaged_record_is_made_again_and_an_unchanged_one_is_not_written() {
    let project = Project::new("echo a > a; echo b > b");
    assert_eq!(project.scan(), Err(Untracked::NoEarlierLook));
    project.run("for copies in ../cache/copies*; do echo 'xxxx' > $copies; done; echo x > a");
    assert_eq!(show(&project.scan().unwrap()[0].before), "unknown");
    project.run("echo damage | dd of=../cache/index bs=1 seek=20 conv=notrunc");
    assert_eq!(project.scan(), Err(Untracked::NoEarlierLook));
    assert_eq!(project.changes("rm b"), ["b: b -> none"]);

    let record = || fs::read(project.cache.join("index")).unwrap();
    let is_left_alone = |_| {
        let before = record();
        project.scan().unwrap().is_empty() && before == record()
    };
    assert!((0..100).any(is_left_alone));
}

#[test]
fn a_save_that_is_cut_short_leaves_the_look_before_it() {
    let project = Project::new("echo a > a");
    assert_eq!(project.changes("echo b > a"), ["a: a -> b"]);
    let index = fs::File::options().write(true).open(project.cache.join("index")).unwrap();
    index.set_len(index.metadata().unwrap().len() - 3).unwrap();
    assert_eq!(show(&project.scan().unwrap()[0].before), "a");
    assert_eq!(project.scan(), Ok(Vec::new()));
}

#[test]
fn copies_are_bounded_and_collected() {
    let project = Project::new("echo text > text; echo kept > stays");
    let resize = |name: &str, size| fs::File::create(project.root.join(name)).unwrap().set_len(size).unwrap();
    (0..14).for_each(|index| resize(&format!("data{index}"), 15 << 20));
    resize("huge", 17 << 20);
    project.with_tree(Tree::refresh).unwrap();
    assert!(project.copied_bytes() <= 192 << 20);
    project.run("touch data*");
    let found = project.differences("rm data* huge text");
    let known = |it: &&Difference| it.before.as_ref().unwrap().bytes().is_some();
    assert_eq!((found.len(), found.iter().filter(known).count()), (16, 13));
    assert_eq!(project.copied_bytes(), 5);
    assert_eq!(project.changes("rm stays"), ["stays: kept -> none"]);
}

#[test]
fn a_large_folder_without_git_is_given_up_until_its_rules_change() {
    let project = Project::new("mkdir big; : > file");
    for index in 0..MOST_FILES {
        fs::hard_link(project.root.join("file"), project.root.join(format!("big/{index}"))).unwrap();
    }
    assert_eq!(project.with_tree(Tree::refresh), Err(Untracked::TooManyFiles));
    project.run("mv big ../big");
    assert_eq!(project.scan(), Err(Untracked::TooManyFiles));
    project.run("mv ../big big; echo big > .gitignore");
    assert_eq!(project.changes("echo x > file"), ["file:  -> x"]);
}
