//! Lists MLflow's runs: the `meta.yaml` of one in a file store, and all in an SQLite database.
//!
//! A file store's metrics and parameters are texts of their own, which need no listing.

mod database;

pub(in crate::source) use self::database::{Database, may_be_mlflows};
use super::listing::{Fate, Listing, Record, Tracker};
use crate::common::pattern::pattern;
use crate::source::settings::in_yaml;
use crate::source::{lossy, plain_name};

/// Experiments and models have a `meta.yaml` too, without a place for artifacts of this name.
pub(in crate::source) fn is_meta_of_run(path: &str, head: &[u8]) -> bool {
    plain_name(path) == "meta.yaml"
        && pattern!(r"(?m)^artifact_uri:").is_match(head)
        && pattern!(r"(?m)^run_(?:uu)?id:").is_match(head)
}

pub(in crate::source) fn list_meta(head: &[u8]) -> Listing {
    let (fields, _) = in_yaml(&lossy(head));
    let field = |name: &str| {
        let found = fields.iter().find(|field| field.name == name);
        found.map_or("", |field| &field.value)
    };
    let mut listing = Listing::new(Tracker::Mlflow);
    let id = [field("run_id"), field("run_uuid")].into_iter().max();
    listing.add(Record::Id(id.unwrap_or_default()));
    listing.add(Record::Name(field("run_name")));
    if field("lifecycle_stage") == "deleted" {
        listing.add(Record::Deleted);
    }
    // The evidence for a failure is then at the line that the file itself has it on.
    let status = fields.iter().find(|field| field.name == "status");
    listing.skip_to_line(status.map_or(0, |field| field.line));
    list_status(field("status"), &mut listing);
    listing
}

/// A file store has a number for the status, and a database a word.
fn list_status(status: &str, listing: &mut Listing) {
    let (fate, words) = match status {
        "3" | "FINISHED" => (Fate::Finished, "MLflow recorded the status FINISHED"),
        "4" | "FAILED" => (Fate::Failed, "MLflow recorded the status FAILED"),
        "5" | "KILLED" => (Fate::Interrupted, "MLflow recorded the status KILLED"),
        _ => return,
    };
    listing.add(Record::End { fate, words });
}
