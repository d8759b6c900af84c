//! Paddle's donefiles: which models, bases and patches were published.

mod audit;
mod present;
mod records;
#[cfg(test)]
mod tests;

pub(crate) use self::audit::Ledger;
pub(crate) use self::present::present;
pub(crate) use self::records::{Donefile, Product, Reader, is_named_donefile, is_record};
