//! Stand-ins for five older scripts: the same questions in, the same answers out, faults and all.
//!
//! They take files or an [`Analysis`](crate::Analysis), and give the text that the script would
//! print or write. No other stage imports this one.
//!
//! | Script | Module |
//! |---|---|
//! | Paddle's `analysis.py` | [`paddle_analysis`] |
//! | Paddle's `NetFileReader.py` | [`net_file_reader`] |
//! | Paddle's `fleet_util.py` | [`donefile`] and [`program_files`] |
//! | smpl's `session.py` | [`session`] |
//!
//! The fifth, PatrickStar's `process_logs.py`, is a method of the sweep, which the page offers too.

pub mod donefile;
pub mod net_file_reader;
pub mod paddle_analysis;
pub mod program_files;
mod python_json;
pub mod session;
