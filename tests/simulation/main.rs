//! A seeded simulation: a person, a shell, two editors and two agents work on the same files at random,
//! and an oracle checks each change and each report that redline makes.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `SIMULATION_STEPS` | how many steps to run in all |
//! | `SIMULATION_SEED` | the first world's seed; each further world takes the next |
//! | `SIMULATION_THREADS` | how many worlds run at once. They mostly wait, so use more than there are cores |
//! | `REDLINE_BINARY` | another build to drive |

#[allow(dead_code, reason = "the frontend tests use the rest")]
#[path = "../frontends/support/mod.rs"]
mod support;

mod actors;
#[cfg_attr(not(unix), allow(dead_code, reason = "the task uses the rest"))]
mod oracle;
mod runner;
mod shell_commands;
#[cfg(unix)]
mod task;
mod world;

#[test]
fn no_text_is_lost_nothing_unaccepted_lands_and_every_report_is_true() {
    runner::run::<world::World>(3200);
}

#[cfg(unix)]
#[test]
fn what_agents_change_is_listed_until_it_is_kept_and_a_revert_leaves_the_persons_work() {
    runner::run::<task::Task>(200);
}
