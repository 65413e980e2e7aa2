//! A hook's dealings with the stores of unreviewed changes. A store is made only where there is something to put in it.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::event::{Event, Moment};
use super::pending::Pending;
use super::project::Project;
use super::words;
use super::written::{Change, Whose};
use crate::present;
use crate::workspace::guard;
use crate::workspace::unreviewed::{
    Author, Certainty, Conversation, Folder, Mode, Process, Reported, Store, TurnPoint,
};
use crate::workspace::version::Difference;

/// How long to wait for a store that another process holds. That one may be suspended.
const PATIENCE: Duration = Duration::from_secs(5);
/// A change that is not recorded now never will be.
const PATIENCE_WITH_CHANGES: Duration = Duration::from_secs(20);

/// Does `work` in the store of `root` and saves it. With no store it does nothing, unless it `makes` one.
fn in_store<T>(
    root: &Path,
    makes: bool,
    patience: Duration,
    work: impl FnOnce(&mut Store) -> T,
) -> io::Result<Option<T>> {
    if !makes && !Folder::of(root).is_ok_and(|folder| folder.has_state()) {
        return Ok(None);
    }
    let done = Store::open_within(root, patience).and_then(|mut store| {
        let done = work(&mut store);
        store.save().map(|()| Some(done))
    });
    done.inspect_err(|error| tracing::warn!(%error, "cannot use the store of unreviewed changes"))
}

fn hear_from(store: &mut Store, event: &Event, point: TurnPoint) {
    store.hear_from(&Conversation { id: &event.conversation, process: Process::caller }, point);
}

/// The mode for this conversation: `After` too for the rest of a turn that the person has let through.
pub fn mode(event: &Event, root: &Path) -> Mode {
    let is_let_through = |store: &mut Store| store.lets_through(&event.conversation);
    match Mode::of(root) {
        Mode::Before if matches!(in_store(root, false, PATIENCE, is_let_through), Ok(Some(true))) => {
            Mode::After
        }
        mode => mode,
    }
}

/// Keeps the agent's coming write of `paths` from being taken for the person's.
pub fn expect_write(project: &Project, paths: &[&PathBuf]) {
    for root in &project.stores {
        let own = paths.iter().filter(|path| project.store_of(path) == Some(root));
        let names: Vec<_> = own.map(|path| guard::name_in(root, path)).collect();
        let _ = in_store(root, false, PATIENCE, |store| store.expect_edit(names.iter().map(String::as_str)));
    }
}

/// From now until the tool's second hook, whatever changes in the project is this call's.
pub fn begin_command(event: &Event, project: &Project) {
    for root in project.stores.iter().filter(|root| Mode::of(root) != Mode::Off) {
        let begin = |store: &mut Store| {
            hear_from(store, event, TurnPoint::Tool);
            store.begin_command(&event.conversation, &event.call);
        };
        if let Err(error) = in_store(root, true, PATIENCE, begin) {
            Pending::Untold(words::not_recorded(&error)).leave(event);
        }
    }
}

fn end_command(store: &mut Store, event: &Event, project: &Project) {
    if let Moment::AfterTool { goes_on } = event.moment {
        let editors = project.editors().iter().filter(|editor| editor.holds(store.root()));
        let reported =
            editors.map(|editor| if editor.hides_files { Reported::KnownKinds } else { Reported::All }).min();
        store.end_command(&event.conversation, &event.call, reported.unwrap_or(Reported::None), goes_on);
    }
}

pub fn end_command_in(roots: &[PathBuf], event: &Event, project: &Project) {
    for root in roots {
        let _ = in_store(root, false, PATIENCE, |store| end_command(store, event, project));
    }
}

fn record(store: &mut Store, event: &Event, changes: &[&Change]) {
    let agent = |certainty| Author::Agent { conversation: event.conversation.clone(), certainty };
    let authors = [
        (Whose::Accepted, Author::Accepted),
        (Whose::Agents, agent(Certainty::Sure)),
        (Whose::Unsure, agent(Certainty::Unsure)),
    ];
    for (whose, author) in authors {
        let difference = |Change { before, after, .. }: &&Change| Difference {
            name: guard::name_in(store.root(), &before.path),
            before: before.version(),
            after: after.version(),
        };
        let differences: Vec<_> =
            changes.iter().filter(|change| change.whose == whose).map(difference).collect();
        if !differences.is_empty() {
            store.record(differences, &author);
        }
    }
}

/// Tells the stores of this moment and of `changes`. Returns what they have for the model. The person's feedback is
/// among that only if the reply `is_heard`, and otherwise waits in its store.
pub fn visit(event: &Event, project: &Project, changes: &[Change], is_heard: bool) -> Vec<String> {
    let point = match event.moment {
        Moment::TurnStart => TurnPoint::TurnStart,
        Moment::TurnEnd { .. } | Moment::Idle => TurnPoint::TurnEnd,
        Moment::ConversationEnd => TurnPoint::End,
        _ => TurnPoint::Tool,
    };
    let mut news = Vec::new();
    for root in &project.stores {
        let changes: Vec<_> =
            changes.iter().filter(|change| project.store_of(&change.before.path) == Some(root)).collect();
        let has_unreviewed = changes.iter().any(|change| change.whose != Whose::Accepted);
        let work = |store: &mut Store| {
            let was_let_through = store.lets_through(&event.conversation);
            record(store, event, &changes);
            end_command(store, event, project);
            hear_from(store, event, point);
            let feedback = if is_heard { store.take_feedback(&event.conversation) } else { Vec::new() };
            if point == TurnPoint::TurnEnd && !feedback.is_empty() {
                hear_from(store, event, TurnPoint::Tool);
                was_let_through.then(|| store.let_through(&event.conversation));
            }
            feedback
        };
        let patience = if changes.is_empty() { PATIENCE } else { PATIENCE_WITH_CHANGES };
        match in_store(root, has_unreviewed, patience, work) {
            Ok(feedback) => news.extend(present::unreviewed::feedback(&feedback.unwrap_or_default())),
            Err(error) if has_unreviewed => news.push(words::not_recorded(&error)),
            Err(_) => {}
        }
    }
    news
}
