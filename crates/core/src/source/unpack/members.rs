//! What zip and tar archives share: their members' paths, folders that are left out, and links.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;

use encoding_rs::UTF_8;
use joblens_report::text::{file_name, is_within};

use super::{Level, Outcome, Unopened, Walker};
use crate::source::ancillary::{self, Ancillary, Headers};
use crate::source::limits::TOO_EXPANDED;
use crate::source::{Problem, encoding};

const MAX_MEMBERS: u64 = 200_000;

/// What has been met in one archive so far.
pub(super) struct Contents<'a> {
    archive: &'a str,
    /// Each name, with the number of the first of the joined archives that has it.
    names: BTreeMap<String, u32>,
    /// Which of the archives that were joined into this one is being read, from 1.
    number: u32,
    skipped_folders: HashSet<String>,
    /// The path of each link, and the name that it leads to unless that lies outside.
    links: Vec<(String, Option<String>)>,
}

impl<'a> Contents<'a> {
    pub(super) fn new(archive: &'a str) -> Self {
        Self {
            archive,
            names: BTreeMap::new(),
            number: 1,
            skipped_folders: HashSet::new(),
            links: Vec::new(),
        }
    }

    pub(super) fn begin_next_archive(&mut self) {
        self.number = self.number.saturating_add(1);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Whether the archive that is being read has had a member of this name.
    pub(super) fn has_had(&self, name: &str) -> bool {
        self.names.get(relative(name)) == Some(&self.number)
    }

    /// Notes a symbolic link at `path`, whose member has this `name`.
    pub(super) fn add_link(&mut self, path: String, name: &str, target: &str) {
        self.links.push((path, resolved(relative(name), target)));
    }

    /// Archives of several nodes may have the same names, so the later ones get a folder `(2)`.
    fn path_for(&mut self, name: &str) -> String {
        let first = *self.names.entry(name.into()).or_insert(self.number);
        if first == self.number {
            format!("{}/{name}", self.archive)
        } else {
            format!("{}/({})/{name}", self.archive, self.number)
        }
    }

    fn holds(&self, target: &str) -> bool {
        let folder = format!("{target}/");
        let first_inside = self.names.range(folder.clone()..).next();
        self.names.contains_key(target)
            || first_inside.is_some_and(|(name, _)| name.starts_with(&folder))
    }
}

impl Walker<'_> {
    /// Counts a member against the limits, and gives its path if it is to be opened.
    pub(super) fn admit(
        &mut self,
        contents: &mut Contents,
        name: &str,
    ) -> Result<Option<String>, Problem> {
        if self.budget.is_spent() {
            return Err(Problem::over_limit(format!(
                "the rest was not read, as {TOO_EXPANDED}"
            )));
        }
        let name = relative(name);
        if name.is_empty() || name.ends_with('/') || is_macos_clutter(name) {
            return Ok(None);
        }
        let skipped = ancillary::ancillary_folder_in(name, |_| false);
        if skipped.is_some_and(|(folder, _)| contents.skipped_folders.contains(folder)) {
            return Ok(None);
        }
        self.members += 1;
        if self.members > MAX_MEMBERS {
            return Err(Problem::over_limit(
                "the rest was not read, as it has over 200,000 members",
            ));
        }
        if let Some((folder, kind)) = skipped {
            contents.skipped_folders.insert(folder.into());
            self.list(&contents.path_for(folder), kind, 0);
            return Ok(None);
        }
        let path = contents.path_for(name);
        Ok(self.is_wanted(&path).then_some(path))
    }

    /// Lists the links. One is a problem only if it may lead to an input that was not packed.
    pub(super) fn close(&mut self, contents: &Contents, advice: &str) -> Outcome {
        for (path, target) in &contents.links {
            let is_inside = target.as_ref().is_some_and(|name| contents.holds(name));
            if is_inside || ancillary::by_name(path).is_some() {
                self.list(path, Ancillary::Link, 0);
            } else {
                let message = format!("it is a link to what is not in the archive; {advice}");
                self.report(path, Err(Problem::unsupported(message)));
            }
        }
        if contents.is_empty() {
            return Err(Problem::unsupported("the archive holds no files"));
        }
        Ok(())
    }

    /// Gives out a file or a folder that is listed and not read.
    pub(super) fn list(&mut self, path: &str, kind: Ancillary, bytes: u64) {
        self.list_with(path, kind, bytes, None);
    }

    /// The same, with what was seen of it if it is a checkpoint.
    pub(super) fn list_with(
        &mut self,
        path: &str,
        kind: Ancillary,
        bytes: u64,
        headers: Option<Headers>,
    ) {
        if self.is_wanted(path) {
            (self.visit)(Err(Unopened {
                path,
                bytes,
                problem: kind.refusal(),
                ancillary: Some(kind),
                headers,
            }));
        }
    }

    pub(super) fn is_wanted(&self, member: &str) -> bool {
        self.wanted.is_none_or(|wanted| is_within(wanted, member))
    }
}

/// A name that is UTF-8 stays so, since the encoding was chosen for the files' contents.
pub(super) fn member_name(bytes: &[u8], level: Level) -> String {
    if level.encoding == UTF_8 || str::from_utf8(bytes).is_ok() {
        return encoding::escaped_name(bytes);
    }
    let (name, _) = level.encoding.decode_without_bom_handling(bytes);
    name.into()
}

pub(super) fn damaged(format: &str, error: impl Display) -> Problem {
    Problem::damaged(format!(
        "the {format} archive is cut short or damaged ({error})"
    ))
}

fn relative(name: &str) -> &str {
    name.trim_start_matches("./").trim_start_matches('/')
}

/// The name that a link leads to, or `None` if that is above the archive's root.
fn resolved(link: &str, target: &str) -> Option<String> {
    let mut parts: Vec<&str> = link.split('/').collect();
    parts.pop();
    if target.starts_with('/') {
        parts.clear();
    }
    for part in target.split('/') {
        match part {
            "" | "." => {}
            ".." => parts.truncate(parts.len().checked_sub(1)?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

fn is_macos_clutter(name: &str) -> bool {
    name.starts_with("__MACOSX/") || file_name(name).starts_with("._")
}
