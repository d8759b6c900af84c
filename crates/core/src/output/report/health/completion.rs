//! The completion check's finding and table.

use joblens_report::TableId;

pub const COMPLETION: TableId = TableId::new("completion");

/// The paths of the logs that do not begin as a worker's must.
pub fn invalid_logs(analysis: &crate::Analysis) -> Vec<String> {
    analysis
        .health
        .completion
        .invalid
        .iter()
        .map(|log| log.path.to_string())
        .collect()
}
