//! Picks the editor for a path.

use std::path::PathBuf;
use std::time::Duration;

use super::wire::{Ask, OpenFile, Probe, Reply};
use super::{Card, Connection};
use crate::control::Control;
use crate::failure::Result;
use crate::text::Digest;

/// An editor on another project must not hold up this one for long.
const STRANGER_PATIENCE: Duration = Duration::from_millis(500);

pub struct Route {
    pub card: Card,
    pub unsaved_elsewhere: Vec<PathBuf>,
}

/// Every editor is asked, as one may have a file open from outside its workspace.
async fn probe_all(cards: Vec<Card>, paths: &[PathBuf], key: Option<Digest>) -> Result<Vec<(Card, Probe)>> {
    let probe = async |card: Card| {
        let is_concerned = paths.iter().any(|path| card.overlaps(path));
        let probed = async {
            let Some(connection) = Connection::open(&card).await? else { return Ok(None) };
            let mut connection =
                if is_concerned { connection } else { connection.with_patience(STRANGER_PATIENCE) };
            match connection.ask(&Ask::Probe { paths: paths.into(), key }, &Control::default()).await? {
                Reply::Probed(probe) => Ok(Some(probe)),
                _ => Err(connection.unexpected()),
            }
        };
        match probed.await {
            Err(failure) if is_concerned && card.is_running() => Err(failure),
            probed => Ok(probed.ok().flatten().map(|probe| (card, probe))),
        }
    };
    futures_util::future::join_all(cards.into_iter().map(probe))
        .await
        .into_iter()
        .filter_map(Result::transpose)
        .collect()
}

/// The editor that has the call with `key` already, else one of the resolved `paths` open, else the last
/// used of those whose workspace holds them.
pub async fn route(paths: &[PathBuf], key: Option<Digest>) -> Result<Option<Route>> {
    let holds = |card: &Card| paths.iter().any(|path| card.holds(path));
    let mut cards = Card::all()?;
    if matches!(&cards[..], [only] if holds(only)) {
        return Ok(cards.pop().map(|card| Route { card, unsaved_elsewhere: Vec::new() }));
    }
    let mut probed = probe_all(cards, paths, key).await?;
    probed.retain(|(card, probe)| probe.knows_call || !probe.open.is_empty() || holds(card));
    probed.sort_by_key(|(_, probe)| {
        (
            probe.knows_call,
            probe.open.iter().any(|file| file.is_unsaved),
            !probe.open.is_empty(),
            probe.last_used,
        )
    });
    let Some((card, _)) = probed.pop() else { return Ok(None) };
    let elsewhere = probed.into_iter().flat_map(|(_, probe)| probe.open);
    Ok(Some(Route {
        card,
        unsaved_elsewhere: elsewhere.filter(|file| file.is_unsaved).map(|file| file.path).collect(),
    }))
}

/// Those of the resolved `paths` that some editor has open.
pub async fn open_files(paths: &[PathBuf]) -> Result<Vec<OpenFile>> {
    Ok(probe_all(Card::all()?, paths, None).await?.into_iter().flat_map(|(_, probe)| probe.open).collect())
}
