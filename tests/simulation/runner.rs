//! Runs the worlds of a simulation, and reports their faults.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::oracle::text::Mark;
use crate::oracle::{Checked, Fault, Kind, ensure};
use crate::support::{PATIENCE, Ran, finish};

const STEPS_PER_WORLD: u64 = 100;

/// What has happened in one world.
#[derive(Default)]
pub struct Journal {
    counts: BTreeMap<String, usize>,
    lines: Vec<String>,
    last_mark: u32,
}

/// With its weight. One that is not possible just now logs nothing, and is not counted as a step.
pub type Action<World> = (u32, fn(&mut World) -> Checked);

pub trait Simulation: Sized {
    /// The folder of its traces.
    const NAME: &str;

    fn new(seed: u64) -> Self;

    fn step(&mut self) -> Checked;

    /// The checks after the last step.
    fn end(&mut self) -> Checked {
        Ok(())
    }

    /// The files as they are, for the end of a trace.
    fn state(&self) -> Vec<String>;

    fn serve_editors(&mut self) -> Checked;

    fn random(&mut self) -> &mut Rng;

    fn journal(&mut self) -> &mut Journal;

    fn pick<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        self.random().choice(choices.into_iter().collect::<Vec<_>>())
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.random().u32(..times) == 0
    }

    fn new_mark(&mut self, letter: char) -> Mark {
        self.journal().last_mark += 1;
        Mark(letter, self.journal().last_mark)
    }

    fn log(&mut self, line: String) {
        let Journal { counts, lines, .. } = self.journal();
        lines.push(format!("{:>3} {line}", counts.get("steps").unwrap_or(&0) + 1));
    }

    /// Logs what follows from the step's action.
    fn note(&mut self, line: String) {
        self.journal().lines.push(format!("      {line}"));
    }

    fn count(&mut self, event: &str) {
        *self.journal().counts.entry(event.into()).or_default() += 1;
    }

    fn take_one_of(&mut self, actions: &[Action<Self>]) -> Checked {
        let told = self.journal().lines.len();
        while self.journal().lines.len() == told {
            let weighted = actions.iter().flat_map(|(weight, action)| (0..*weight).map(move |_| *action));
            self.pick(weighted).unwrap()(self)?;
        }
        Ok(())
    }

    /// Serves the editors until `found` gives something.
    fn wait<T>(&mut self, what: &str, mut found: impl FnMut(&mut Self) -> Option<T>) -> Checked<T> {
        let started = Instant::now();
        loop {
            self.serve_editors()?;
            if let Some(found) = found(self) {
                return Ok(found);
            }
            ensure!(started.elapsed() < PATIENCE, Hang, "never came: {what}");
            std::thread::park_timeout(Duration::from_millis(20));
        }
    }

    /// As `wait`, where finding out takes a request, whose answer would end the next pause at once.
    fn poll<T>(&mut self, what: &str, mut found: impl FnMut(&mut Self) -> Checked<Option<T>>) -> Checked<T> {
        self.wait(what, |world| {
            std::thread::sleep(Duration::from_millis(10));
            found(world).transpose()
        })?
    }

    /// Serves the editors until `child` has ended.
    fn wait_for_exit(&mut self, child: std::process::Child) -> Checked<Ran> {
        let ((sender, ended), owner) = (std::sync::mpsc::channel(), std::thread::current());
        std::thread::spawn(move || sender.send(finish(child)).map(|()| owner.unpark()));
        self.wait("the end of a command", |_| ended.try_recv().ok())
    }
}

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

fn run_world<World: Simulation>(seed: u64, traces: &str, results: &Mutex<Results>) {
    let mut world = World::new(seed);
    let ran = catch_unwind(AssertUnwindSafe(|| {
        (0..STEPS_PER_WORLD).try_for_each(|_| world.step().map(|()| world.count("steps")))?;
        world.end()
    }));
    let ran = ran.unwrap_or_else(|panic| {
        Err(Kind::Protocol
            .because(panic.downcast_ref::<String>().map_or("a scripted client panicked", String::as_str)))
    });
    let Journal { counts, lines, .. } = std::mem::take(world.journal());
    let mut results = results.lock().unwrap();
    counts.into_iter().for_each(|(event, count)| *results.counts.entry(event).or_default() += count);
    if let Err(fault) = ran {
        let state = world.state().into_iter().map(|line| format!("End: {line}"));
        let trace: String = lines.into_iter().chain(state).map(|line| line + "\n").collect();
        // At once, so that a long run can be looked into while it goes on.
        std::fs::create_dir_all(traces).unwrap();
        std::fs::write(format!("{traces}/{seed}.txt"), format!("{trace}{}\n", summary(seed, &fault)))
            .unwrap();
        results.faults.insert(seed, (fault, trace));
    }
}

fn summary(seed: u64, fault: &Fault) -> String {
    format!("Seed {seed}: {:?}: {}", fault.kind, fault.detail)
}

/// Only the first fault's trace is printed, and all are saved.
pub fn run<World: Simulation>(quick_steps: u64) {
    let traces = format!("{}/simulation/{}", env!("CARGO_TARGET_TMPDIR"), World::NAME);
    let first = setting("SIMULATION_SEED", 1);
    let worlds = setting("SIMULATION_STEPS", quick_steps).div_ceil(STEPS_PER_WORLD);
    let (seeds, results) = (Mutex::new(first..first + worlds), Mutex::default());
    let next_seed = || seeds.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..setting("SIMULATION_THREADS", 16) {
            let run = |seed| run_world::<World>(seed, &traces, &results);
            scope.spawn(move || std::iter::from_fn(next_seed).for_each(run));
        }
    });

    let Results { counts, faults } = results.into_inner().unwrap();
    if let Some((seed, (_, trace))) = faults.first_key_value() {
        println!("The trace of seed {seed}:\n{trace}");
    }
    counts.iter().for_each(|(event, count)| println!("{count:>8} {event}"));
    faults.iter().for_each(|(seed, (fault, _))| println!("{}", summary(*seed, fault)));
    assert!(
        faults.is_empty(),
        "{} of {worlds} worlds met a fault; their traces are in {traces}. Run one alone with SIMULATION_STEPS={STEPS_PER_WORLD} SIMULATION_SEED=N.",
        faults.len()
    );
}
