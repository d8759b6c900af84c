//! Saves the files that the engine makes on request.

use joblens_report::protocol::engine::{MakeDownload, MakeJson};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::State;
use crate::download;

const JSON_NAME: &str = "joblens.json";

impl State {
    /// A report of few files has its JSON with it. For the others, the engine makes it.
    pub(crate) fn download_json(self) {
        let report = self.report.get_untracked();
        if let Some(json) = report.as_ref().and_then(|report| report.json.as_ref()) {
            return download::save(JSON_NAME, json.into());
        }
        let Some(session) = self.session() else {
            return;
        };
        spawn_local(async move {
            match session.ask_for_bytes(MakeJson).await {
                Ok(json) => download::save(JSON_NAME, json),
                Err(reason) => self.notify(format!("The JSON could not be made: {reason}.")),
            }
        });
    }

    /// Saves the file `name`, which is made from the file at `path`.
    pub(crate) fn download(self, path: String, name: String) {
        let Some(session) = self.session() else {
            return;
        };
        spawn_local(async move {
            let request = MakeDownload {
                path,
                name: name.clone(),
            };
            match session.ask_for_bytes(request).await {
                Ok(content) => download::save(&name, content),
                Err(reason) => self.notify(format!("{name} could not be made: {reason}.")),
            }
        });
    }
}
