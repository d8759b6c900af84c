//! The second stage: from one unpacked file to what it holds.
//!
//! A [`Member`](crate::source::Member) goes in. [`plan`] asks each row of the table below whether
//! the file is its own, and the [`Plan`] of the surest one reads the file, or one range of it, into
//! a [`ParsedFile`]. Each file is read alone, and nothing is judged here.
//!
//! To add a kind of file, implement [`Format`] in a module of its own and add a row to the table.
//! `tests.rs` then asks for a sample, and records its snapshot.

pub(crate) mod accounting;
pub(crate) mod bucket_arrays;
pub(crate) mod counter;
pub(crate) mod dcgm;
mod detect;
mod dispatch;
pub(crate) mod donefile;
mod fingerprint;
pub(crate) mod flight_recorder;
mod format;
mod glance;
mod in_memory;
pub(crate) mod log;
pub(crate) mod net;
mod npy;
mod parsed;
pub(crate) mod pass_metrics;
mod pickle;
pub(crate) mod prediction_arrays;
pub(crate) mod predictions;
pub(crate) mod program;
pub(crate) mod stacks;
pub(crate) mod state;
#[cfg(test)]
mod tests;
pub(crate) mod trace;

pub(crate) use self::detect::{Refusal, SCAN_MAGIC, opener, plan};
pub(crate) use self::fingerprint::{Fingerprint, Measured};
pub(crate) use self::format::{Confidence, Detection, Format, Head, Limits, Source, setting_line};
pub(crate) use self::glance::Glance;
pub(crate) use self::parsed::{File, ParsedFile, files_of};

// Of formats that are equally sure of a file, the one in the higher row gets it.
dispatch::table_of_formats! {
    Tensors => program::TensorsFormat,
    Program => program::ProgramFormat,
    FlightRecorder => flight_recorder::FlightRecorderFormat,
    Stacks => stacks::StacksFormat,
    Accounting => accounting::AccountingFormat,
    Net => net::NetFormat,
    Trace => trace::TraceFormat,
    Dcgm => dcgm::DcgmFormat,
    Donefile => donefile::DonefileFormat,
    State => state::StateFormat,
    Log => log::LogFormat,
    PredictionArrays => prediction_arrays::ArraysFormat,
    Buckets => bucket_arrays::BucketsFormat,
    Predictions => predictions::PredictionsFormat,
}
