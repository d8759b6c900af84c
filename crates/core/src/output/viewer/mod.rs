//! The log viewer and the search. Lines stay in their files, so a question takes two steps: the
//! analysis says where to read, and whoever has the file reads there.

mod excerpt;
mod locate;
mod preview;
mod search;

pub use self::excerpt::{excerpt, timed_excerpt};
pub use self::locate::{locate, logs, map_of, merge};
pub use self::preview::preview;
pub use self::search::{Matcher, search};
pub use crate::source::NO_LINES;
