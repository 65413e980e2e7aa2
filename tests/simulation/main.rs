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
mod oracle;
mod world;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use oracle::{Fault, Kind};
use world::World;

const STEPS_PER_WORLD: u64 = 100;
/// Only the first fault's trace is printed, and all are saved here.
const TRACES: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/simulation");

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name)
        .map_or(default, |value| value.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

#[derive(Default)]
struct Results {
    counts: BTreeMap<String, usize>,
    /// By seed, with the trace that led to it.
    faults: BTreeMap<u64, (Fault, String)>,
}

fn run_world(seed: u64, results: &Mutex<Results>) {
    let mut world = World::new(seed);
    let ran = catch_unwind(AssertUnwindSafe(|| (0..STEPS_PER_WORLD).try_for_each(|_| world.step())));
    let ran = ran.unwrap_or_else(|panic| {
        Err(Kind::Protocol
            .because(panic.downcast_ref::<String>().map_or("a scripted client panicked", String::as_str)))
    });
    let mut results = results.lock().unwrap();
    for (event, count) in &world.counts {
        *results.counts.entry(event.clone()).or_default() += count;
    }
    if let Err(fault) = ran {
        results.faults.insert(seed, (fault, world.trace()));
    }
}

#[test]
fn no_text_is_lost_nothing_unaccepted_lands_and_every_report_is_true() {
    let first = setting("SIMULATION_SEED", 1);
    let worlds = setting("SIMULATION_STEPS", 3200).div_ceil(STEPS_PER_WORLD);
    let (seeds, results) = (Mutex::new(first..first + worlds), Mutex::default());
    let next_seed = || seeds.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..setting("SIMULATION_THREADS", 16) {
            scope.spawn(|| std::iter::from_fn(next_seed).for_each(|seed| run_world(seed, &results)));
        }
    });

    let Results { counts, faults } = results.into_inner().unwrap();
    if let Some((seed, (_, trace))) = faults.first_key_value() {
        println!("The trace of seed {seed}:\n{trace}");
    }
    counts.iter().for_each(|(event, count)| println!("{count:>8} {event}"));
    for (seed, (fault, trace)) in &faults {
        let line = format!("Seed {seed}: {:?}: {}", fault.kind, fault.detail);
        println!("{line}");
        std::fs::create_dir_all(TRACES).unwrap();
        std::fs::write(format!("{TRACES}/{seed}.txt"), format!("{trace}{line}\n")).unwrap();
    }
    assert!(
        faults.is_empty(),
        "{} of {worlds} worlds met a fault; their traces are in {TRACES}. Run one alone with SIMULATION_STEPS={STEPS_PER_WORLD} SIMULATION_SEED=N.",
        faults.len()
    );
}
