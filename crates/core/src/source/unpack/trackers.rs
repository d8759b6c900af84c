//! Opens the trackers' files that hold more than one text.

use std::io::{self, Read};

use super::{Level, Outcome, Seekable, Walker};
use crate::source::Ancillary;
use crate::source::trackers::mlflow::{self, Database};
use crate::source::trackers::{WANDB_CONSOLE, wandb};

impl Walker<'_> {
    /// The listing stands at the file's own path, and the console output is a member of it.
    pub(super) fn open_wandb(&mut self, path: &str, file: &mut dyn Read, level: Level) -> Outcome {
        let console_path = format!("{path}/{WANDB_CONSOLE}");
        let mut listing = wandb::list(file);
        if self.wanted == Some(&console_path) {
            // What comes before a fault is still shown.
            _ = io::copy(&mut listing, &mut io::sink());
        } else {
            self.open(path, &mut listing, level.converted())?;
        }
        let console = listing.lister.console;
        if self.is_wanted(&console_path) && !console.trim_ascii().is_empty() {
            let level = Level {
                stated_size: console.len() as u64,
                ..level.converted()
            };
            let outcome = self.open(&console_path, &mut console.as_slice(), level);
            self.report(&console_path, outcome);
        }
        Ok(())
    }

    /// Each of MLflow's runs is a member, under its id. Any other database is only listed.
    pub(super) fn open_database(
        &mut self,
        path: &str,
        file: &mut dyn Seekable,
        head: &[u8],
        level: Level,
    ) -> Outcome {
        let is_likely = mlflow::may_be_mlflows(path, head);
        let Some(database) = Database::open(file, is_likely)? else {
            self.list(path, Ancillary::Database, level.stated_size);
            return Ok(());
        };
        for id in database.ids() {
            let member = format!("{path}/{id}");
            if self.is_wanted(&member) {
                let level = level.member(0).converted();
                let outcome = self.open(&member, &mut database.list(id), level);
                self.report(&member, outcome);
            }
        }
        Ok(())
    }
}
