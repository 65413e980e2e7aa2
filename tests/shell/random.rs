//! Seeded commands, with a full copy of what git lists as the oracle.

use std::collections::{BTreeMap, BTreeSet};

use redline::workspace::version::{Difference, Version};

use crate::project::{COMMIT_ALL, MANY_FILES, Project};

fn snapshot(project: &Project) -> BTreeMap<String, Version> {
    let listed = project.run("git ls-files --cached --others --exclude-standard");
    let is_direct = |name: &&str| {
        let folder = project.root.join(name).parent().unwrap().to_owned();
        folder.canonicalize().is_ok_and(|real| real == folder)
    };
    let read = |name: &str| Some((name.to_owned(), Version::read(&project.root.join(name))?));
    listed.lines().filter(is_direct).filter_map(read).collect()
}

fn command(random: &mut fastrand::Rng) -> String {
    let mut name =
        || *random.choice(&["a", "b", "a/b", "a/b/c", "b/a", "many/1", "many/2", "many", "a/x.log"]).unwrap();
    let (one, other, digit) = (name(), name(), random.u8(..3));
    match random.u8(..14) {
        0..=3 => format!("mkdir -p $(dirname {one}); echo {digit} > {one}"),
        4 => format!("rm -r {one}"),
        5 => format!("mv {one} {other}"),
        6 => format!("ln -s {other} {one}"),
        7 => format!("chmod 7{digit}5 {one}"),
        8 => format!("touch -c -t 200101010000 {one}"),
        9 => "git add -A".into(),
        10 => "git commit -qam step".into(),
        11 => "git stash -qu".into(),
        12 => "git stash pop -q".into(),
        _ => "git reset -q --hard".into(),
    }
}

#[test]
fn a_scan_equals_the_difference_of_two_full_copies() {
    for seed in 0..3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let project =
            Project::new(&format!("git init -q; echo '*.log' > .gitignore; {MANY_FILES}; {COMMIT_ALL}"));
        let mut before = snapshot(&project);
        for _ in 0..40 {
            let script: String =
                (0..3).map(|_| format!("{{ {}; }} || true\n", command(&mut random))).collect();
            let found = project.differences(&script);
            let after = snapshot(&project);
            let names: BTreeSet<_> = before.keys().chain(after.keys()).collect();
            let difference = |name: &String| Difference {
                name: name.clone(),
                before: before.get(name).cloned(),
                after: after.get(name).cloned(),
            };
            let expected: Vec<_> =
                names.into_iter().map(difference).filter(|it| it.before != it.after).collect();
            assert_eq!(found, expected, "seed {seed}: {script}");
            before = after;
        }
    }
}
