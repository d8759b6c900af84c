//! What scripts ask of donefiles, and add to them, in place of Paddle's `fleet_util.py`.
//!
//! An analysis goes in and an [`Answer`] comes out, as text and as JSON. To add a record, an
//! [`Addition`] and the bytes of the file go in, and the text to append comes out.

mod answers;
mod append;
mod lines;

pub use self::answers::{Answer, check_donefiles, last_saved, list_passes};
pub use self::append::{Addition, Appended, Entry, Xbox};
pub use self::lines::job_id;
pub use crate::formats::donefile::{Product, is_named_donefile};
