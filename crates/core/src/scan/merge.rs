//! Keeps track of the shards in a job: what is there twice is left out, and what is not there is named.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use joblens_report::text::{counted, natural_order};
use joblens_report::{Finding, Settings, Tab, Tone};

use super::{Header, Shard};
use crate::Job;
use crate::read::{Digest, Part};

const MOST_NAMED: usize = 8;

/// A shard whose digests have joined those of its input.
pub(crate) struct Held {
    shard: Shard,
    /// By the path that the task saw: the positions among the input's digests.
    positions: BTreeMap<String, Vec<usize>>,
}

/// The shards of one scan by task, each with its path.
type Tasks<'a> = BTreeMap<u32, (&'a str, &'a Header)>;

/// The digests that count, and why others do not.
#[derive(Default)]
struct Merged<'a> {
    digests: Vec<(&'a str, &'a Digest)>,
    scans: BTreeMap<(&'a [String], u32, bool), Tasks<'a>>,
    doubled_shards: Vec<String>,
    doubled_files: Vec<&'a str>,
}

impl Job {
    /// Moves the digests of the part's shards among its own.
    pub(crate) fn unpack_shards(&mut self, mut part: Part) -> Part {
        self.shards.remove(&part.input);
        for mut shard in std::mem::take(&mut part.shards) {
            let mut positions = BTreeMap::<_, Vec<_>>::new();
            for mut digest in std::mem::take(&mut shard.digests) {
                positions.entry(digest.path.clone()).or_default().push(part.digests.len());
                if let Some(header) = shard.header.as_ref().ok().filter(|header| header.is_local())
                    && self.tell_apart(header, &digest.path, &mut part)
                {
                    digest.path = on_host(&digest.path, &header.task.host);
                }
                part.digests.push(digest);
            }
            self.shards.entry(part.input.clone()).or_default().push(Held { shard, positions });
        }
        part
    }

    /// Whether another node has another file at this path. If so, that one gets its node's name.
    fn tell_apart(&mut self, header: &Header, path: &str, part: &mut Part) -> bool {
        let mut held = self.shards.iter().flat_map(|(input, all)| all.iter().map(move |held| (input, held)));
        let Some((input, other, positions)) = held.find_map(|(input, held)| {
            let (other, positions) = (held.shard.header.as_ref().ok()?, held.positions.get(path)?);
            let is_elsewhere = other.is_local() && other.task.host != header.task.host;
            (is_elsewhere && other.stamp_of(path) != header.stamp_of(path)).then_some((input, other, positions))
        }) else {
            return false;
        };
        let digests = match self.inputs.get_mut(input) {
            Some(assembly) if *input != part.input => &mut assembly.digests,
            _ => &mut part.digests,
        };
        let renamed = on_host(path, &other.task.host);
        for position in positions {
            if let Some(digest) = digests.get_mut(*position).filter(|digest| digest.path == path) {
                digest.path.clone_from(&renamed);
                self.crowd.rename(input, path, &renamed);
            }
        }
        true
    }

    /// The digests that count, with their inputs.
    pub(crate) fn unordered(&self) -> Vec<(&str, &Digest)> {
        self.merged().digests
    }

    pub(crate) fn find_in_shards(&self, path: &str) -> Option<(&str, &Digest)> {
        self.unordered().into_iter().find(|(_, digest)| digest.path == path)
    }

    fn merged(&self) -> Merged<'_> {
        let (mut merged, mut stored) = (Merged::default(), Vec::new());
        for (input, assembly) in self.inputs.iter().filter(|(_, assembly)| assembly.is_whole) {
            let held = self.shards.get(input).map_or(&[][..], Vec::as_slice);
            let own = held.iter().flat_map(|held| held.positions.values().flatten()).min().copied();
            let own = assembly.digests.iter().take(own.unwrap_or(usize::MAX));
            merged.digests.extend(own.map(|digest| (input.as_str(), digest)));
            for Held { shard, positions } in held {
                let Ok(header) = &shard.header else { continue };
                let tasks = merged.scans.entry(header.scan()).or_default();
                if let Some((first, _)) = tasks.get(&header.task.number) {
                    merged.doubled_shards.push(format!("{} (as {first})", shard.path));
                    continue;
                }
                tasks.insert(header.task.number, (&shard.path, header));
                stored.extend(positions.values().map(|positions| (input.as_str(), &assembly.digests, positions)));
            }
        }
        if stored.is_empty() {
            return merged;
        }
        // An original comes before its digest, since it has the lines too.
        let mut seen: HashSet<&str> = merged.digests.iter().map(|(_, digest)| digest.path.as_str()).collect();
        for (input, digests, positions) in stored {
            // An archive may have two members of one name.
            let namesakes: Vec<_> = positions.iter().filter_map(|at| Some((input, digests.get(*at)?))).collect();
            match namesakes.first() {
                Some((_, digest)) if !seen.insert(&digest.path) => merged.doubled_files.push(&digest.path),
                _ => merged.digests.extend(namesakes),
            }
        }
        merged
    }

    /// What is wrong with the digests: `Tone::Bad` where the report may lack files because of it.
    pub(crate) fn scan_findings(&self, settings: &Settings) -> Vec<Finding> {
        if self.shards.is_empty() {
            return Vec::new();
        }
        let Merged { scans, doubled_shards, doubled_files, .. } = self.merged();
        let shards = || self.shards.values().flatten().map(|held| &held.shard);
        let mut findings = Vec::new();
        let mut tell = |tone, what: &str, mut names: Vec<String>, advice: &str| {
            names.sort_by(|a, b| natural_order(a, b));
            let more = names.len().saturating_sub(MOST_NAMED);
            names.truncate(MOST_NAMED);
            names.extend((more > 0).then(|| format!("and {more} more")));
            let finding =
                Finding::new(joblens_report::Code::UNKNOWN, tone, Tab::Files, format!("{what}: {}.", names.join(", ")))
                    .detail(advice);
            findings.extend((!names.is_empty()).then_some(finding));
        };
        let again = "The report lacks their files. Run the same scan again: it does only what is missing.";
        for ((roots, count, _), tasks) in &scans {
            let (roots, lacking) = (roots.join(" "), *count as usize - tasks.len());
            let what = format!("The scan of {roots} lacks {lacking} of {}", counted(*count, "digest"));
            let runs = gaps(tasks, *count).into_iter().map(|[first, last]| match first == last {
                true => format!("task {first}"),
                false => format!("tasks {first}-{last}"),
            });
            tell(Tone::Bad, &what, runs.collect(), again);
            let mut ways = BTreeSet::new();
            let differing = tasks.values().filter(|(_, header)| ways.insert((header.listing, &header.settings)));
            let differing: Vec<String> = differing.map(|(path, _)| (*path).into()).collect();
            if differing.len() > 1 {
                let what = format!("The tasks that scanned {roots} did not all have the same files and options");
                let advice = "The report may lack files. Run the scan again, with --local if each node has its own.";
                tell(Tone::Bad, &what, differing, advice);
            }
        }
        let torn = shards().filter(|shard| !settings.files.removed.contains(&shard.path));
        let torn = torn.filter_map(|shard| Some(format!("{} ({})", shard.path, shard.header.as_ref().err()?)));
        tell(Tone::Bad, "Digests that cannot be read", torn.collect(), again);
        let unread = shards().flat_map(|shard| shard.unread.clone()).collect();
        tell(Tone::Bad, "Files whose digests are faulty or need a later joblens", unread, "The report lacks them.");
        let once = "Only the first was used. Give each once.";
        tell(Tone::Bad, "Digests that are doubled", doubled_shards, once);
        let doubled: BTreeSet<&str> = doubled_files.into_iter().collect();
        tell(Tone::Bad, "Files that are doubled by a digest", doubled.into_iter().map(String::from).collect(), once);
        let fixed = shards().filter(|shard| shard.ignores_settings).map(|shard| shard.path.clone()).collect();
        let advice = "These apply when a file is read. Give them to joblens scan.";
        tell(Tone::Warning, "Digests made without the rules, columns or markers that are set now", fixed, advice);
        findings
    }
}

/// The first and the last of each run of tasks that are not there.
fn gaps(tasks: &Tasks, count: u32) -> Vec<[u32; 2]> {
    let starts = [0].into_iter().chain(tasks.keys().map(|task| task + 1));
    let bounds = starts.zip(tasks.keys().copied().chain([count]));
    bounds.filter(|(start, end)| start < end).map(|(start, end)| [start, end - 1]).collect()
}

/// Beside the file, where `runs::naming` looks for hosts.
fn on_host(path: &str, host: &str) -> String {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
    format!("{folder}@{host}/{name}")
}
