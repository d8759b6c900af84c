//! Gives each dropped file or folder its path in the report.
//!
//! What is dropped again takes the place of its earlier state. Anything else of the same name gets
//! a number, since two jobs may each have a folder `logs`. A followed folder and a part of it count
//! once.

use std::collections::BTreeSet;
use std::rc::Rc;

use joblens_report::text::is_within;
use joblens_scheduler::Event;
use leptos::task::spawn_local;
use web_sys::{File, FileSystemHandle};

use super::{Change, Session};
use crate::dropped::{Item, Snapshot};
use crate::{browser, handles};

/// Two files are compared in this many bytes before the end of the earlier one.
const COMPARED_BYTES: f64 = 4096.0;

impl Session {
    pub(crate) fn add_files(self: &Rc<Self>, items: Vec<Item>) {
        let mut names = BTreeSet::new();
        let is_new = |item: &Item| {
            names.insert(item.name.clone()) && !self.roots.borrow().contains_key(&item.name)
        };
        let may_overlap = self.roots.borrow().values().any(Option::is_some);
        if !may_overlap && items.iter().all(is_new) {
            return self.add_under_prefixes(items.into_iter().map(|item| (String::new(), item)));
        }
        // The comparing takes a while, in which the report must not pass for the new one.
        (self.on_change)(Change::ReadingStarted);
        spawn_local(self.clone().add_namesakes(items));
    }

    async fn add_namesakes(self: Rc<Self>, items: Vec<Item>) {
        let mut taken = BTreeSet::new();
        let mut placed = Vec::new();
        let mut gone = Vec::new();
        for item in items {
            if let Some(handle) = &item.handle {
                if self.is_in_a_root(handle).await {
                    continue;
                }
                gone.extend(self.give_up_roots_in(handle).await);
            }
            let mut prefix = String::new();
            for number in 2.. {
                let root = format!("{prefix}{}", item.name);
                if !taken.contains(&root) && self.may_replace(&prefix, &item).await {
                    taken.insert(root);
                    break;
                }
                prefix = format!("({number})/");
            }
            gone.extend(self.vanished(&prefix, &item).await);
            placed.push((prefix, item));
        }
        self.handle(Event::FilesGone(gone));
        self.add_under_prefixes(placed.into_iter());
    }

    fn add_under_prefixes(self: &Rc<Self>, items: impl Iterator<Item = (String, Item)>) {
        let mut files = Vec::new();
        for (prefix, item) in items {
            let root = format!("{prefix}{}", item.name);
            self.roots.borrow_mut().insert(root, item.handle);
            let own = item.files.into_iter();
            files.extend(own.map(|(path, file)| (format!("{prefix}{path}"), file)));
        }
        self.handle(Event::FilesDropped(files));
    }

    /// The paths and handles of the files and folders that can be followed.
    pub(super) fn followed_roots(&self) -> Vec<(String, FileSystemHandle)> {
        let roots = self.roots.borrow().clone().into_iter();
        roots.filter_map(|(path, own)| Some((path, own?))).collect()
    }

    async fn is_in_a_root(&self, handle: &FileSystemHandle) -> bool {
        for (_, root) in self.followed_roots() {
            if handles::holds(&root, handle).await {
                return true;
            }
        }
        false
    }

    /// Forgets what was dropped before and lies in this folder, and gives its inputs.
    async fn give_up_roots_in(&self, folder: &FileSystemHandle) -> Vec<String> {
        let mut inputs = Vec::new();
        for (root, handle) in self.followed_roots() {
            if handles::holds(folder, &handle).await {
                self.roots.borrow_mut().remove(&root);
                let scheduler = self.scheduler.borrow();
                let paths = scheduler.files().map(|(path, _)| path.to_owned());
                inputs.extend(paths.filter(|path| is_within(path, &root)));
            }
        }
        inputs
    }

    /// Whether all that the report has under the prefix and the item's name is an earlier state of
    /// the item.
    async fn may_replace(&self, prefix: &str, item: &Item) -> bool {
        let root = format!("{prefix}{}", item.name);
        let known = self.roots.borrow().get(&root).cloned().flatten();
        if let Some((known, own)) = known.as_ref().zip(item.handle.as_ref()) {
            return handles::are_same(known, own).await;
        }
        for (path, later) in &item.files {
            if let Some(earlier) = self.file(&format!("{prefix}{path}"))
                && !is_earlier_state(&earlier.file, &later.file).await
            {
                return false;
            }
        }
        true
    }

    /// The inputs of a folder that it lacks now, and that cannot be read any more.
    async fn vanished(&self, prefix: &str, item: &Item) -> Vec<String> {
        let folder = format!("{prefix}{}/", item.name);
        let present: BTreeSet<&str> = item.files.iter().map(|(path, _)| path.as_str()).collect();
        let missing: Vec<(String, Snapshot)> = (self.scheduler.borrow().files())
            .filter(|(path, _)| path.starts_with(&folder))
            .filter(|(path, _)| !present.contains(&path[prefix.len()..]))
            .map(|(path, snapshot)| (path.into(), snapshot.clone()))
            .collect();
        let mut vanished = Vec::new();
        for (path, snapshot) in missing {
            if browser::read_bytes(&snapshot.file, 0.0..1.0)
                .await
                .is_none()
            {
                vanished.push(path);
            }
        }
        vanished
    }
}

/// Whether `later` is the same file as `earlier`, perhaps grown. A file that cannot be read any
/// more has changed on the disk, and the other is taken to be what it became.
async fn is_earlier_state(earlier: &File, later: &File) -> bool {
    let stretch = (earlier.size() - COMPARED_BYTES).max(0.0)..earlier.size();
    let Some(before) = browser::read_bytes(earlier, stretch.clone()).await else {
        return true;
    };
    let after = browser::read_bytes(later, stretch).await;
    after.is_none_or(|after| after == before)
}
