//! What trackers call their runs.

use rustc_hash::FxHashMap;

use super::{Homes, Layout, paths};
use crate::runs::chain::ChainedJob;
use crate::runs::parent;

/// This much of an id tells two runs of one name apart.
const SHORT_ID_LENGTH: usize = 8;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::runs) enum Title {
    /// It is shown as it is.
    Name(String),
    /// It is shortened as any path is.
    Folder(String),
}

/// The title of each job that has one to itself.
pub(in crate::runs) fn titles(jobs: &[ChainedJob], homes: &Homes) -> Vec<Option<Title>> {
    let choices: Vec<Vec<Title>> = jobs.iter().map(|job| choices(job, homes)).collect();
    let mut uses: FxHashMap<(Option<&str>, &Title), usize> = FxHashMap::default();
    for (job, titles) in jobs.iter().zip(&choices) {
        for title in titles {
            *uses.entry((job.side, title)).or_default() += 1;
        }
    }
    let chosen = |(job, titles): (&ChainedJob, &Vec<Title>)| {
        let is_unique = |title: &&Title| uses[&(job.side, *title)] == 1;
        titles.iter().find(is_unique).cloned()
    };
    jobs.iter().zip(&choices).map(chosen).collect()
}

/// The titles that a job may have, the best first.
fn choices(job: &ChainedJob, homes: &Homes) -> Vec<Title> {
    let home_with = |layout| homes.of_all(&job.logs).find(|home| home.layout == layout);
    let service = home_with(Layout::Wandb).or(home_with(Layout::Mlflow));
    let tracked = || job.logs.iter().filter_map(|log| log.log.tracked.as_deref());
    let name = tracked().find_map(|tracked| tracked.name.as_ref());
    let name = name.or(service.and_then(|home| homes.names.get(&home.folder)));
    let id = tracked().find_map(|tracked| tracked.id.as_deref());
    let id = id.or(service.and_then(|home| paths::wandb_id(&home.folder)));
    let short_id = id.map(|id| &id[..id.floor_char_boundary(SHORT_ID_LENGTH)]);

    let mut titles = Vec::from_iter(name.cloned().map(Title::Name));
    if let Some((name, id)) = name.zip(short_id) {
        titles.push(Title::Name(format!("{name} ({id})")));
    }
    // A console log has a better name than a folder such as `tensorboard`.
    let has_console = job.logs.iter().any(|log| homes.of(log).is_none());
    let events = home_with(Layout::Events).or(home_with(Layout::Table));
    let events = events.filter(|home| !has_console || paths::is_lightning_version(&home.folder));
    let output = home_with(Layout::Trainer).or(events);
    let mut folders = Vec::from_iter(output.map(|home| home.folder.as_str()));
    // The Trainer gives each start a folder of its own for its events.
    let logs = job.logs.iter().filter(|log| homes.of(log) == output);
    let timed = logs.filter(|log| output.is_some() && log.identity.span.is_some());
    folders.extend(timed.map(|log| parent(&log.path)).take(1));
    folders.dedup();
    folders.retain(|folder| !folder.is_empty());
    titles.extend(
        folders
            .into_iter()
            .map(|folder| Title::Folder(folder.into())),
    );
    if name.is_none() {
        titles.extend(short_id.map(|id| Title::Name(id.into())));
    }
    if let Some(home) = service
        && !home.folder.is_empty()
        && !has_console
    {
        titles.push(Title::Folder(home.folder.clone()));
    }
    titles
}
