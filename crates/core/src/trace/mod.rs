//! Per-trainer network traffic: reading it, showing it on one clock, and exporting it.

mod export;
mod net;
mod paddle;
mod present;

pub(crate) use self::export::write_chrome_trace;
pub(crate) use self::net::{NetReader, NetSamples, is_net_record, trainers};
pub use self::paddle::{PaddleGroup, write_paddle_trace};
pub(crate) use self::present::present;
