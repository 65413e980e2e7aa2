//! Unreviewed changes keep their author where git or an editor tells of its work late.

use crate::patch_with_git::{git, repository};
use crate::support::agent::Agent;
use crate::support::*;

#[test]
fn a_stash_that_is_seen_before_it_has_cleared_the_files_is_no_rewrite() {
    let project = repository(&[("a", "one\n")]);
    project.run(&["mode", "after"], "").succeeds();
    let mut agent = Agent::start(&project, &[]);
    assert_ends(&agent.tool(&search("a", "one", "two")), "applied");
    git(&project, &format!("stash store {}", git(&project, "stash create").trim()));
    assert_says(project.run(&["changes"], "").succeeds(), "+two");
    git(&project, "checkout-index --force a");
    assert_eq!(project.run(&["changes"], "").succeeds(), "");
    git(&project, "stash pop");
    assert_says(project.run(&["changes"], "").succeeds(), "+two");
}
