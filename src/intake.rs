//! The ways in: a file input, a drop and a paste.

use joblens_report::file;
use js_sys::{Array, Promise, Reflect};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    DataTransfer, File, FileList, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry,
    HtmlInputElement,
};

use crate::state::State;

fn listed(list: Option<FileList>) -> Vec<(String, File)> {
    let with_path = |file: File| {
        let in_folder = Reflect::get(&file, &"webkitRelativePath".into())
            .ok()
            .and_then(|path| path.as_string());
        (
            in_folder
                .filter(|path| !path.is_empty())
                .unwrap_or_else(|| file.name()),
            file,
        )
    };
    let files = list
        .iter()
        .flat_map(|list| (0..list.length()).filter_map(|index| list.get(index)));
    files
        .map(with_path)
        .filter(|(path, _)| !path.contains("/.git/"))
        .collect()
}

/// Report files are opened here, since they need no parser.
fn take(state: State, files: Vec<(String, File)>) {
    let is_named = |(path, _): &(String, File)| path.to_lowercase().ends_with(file::ENDING);
    if !files.iter().any(is_named) {
        return state.add_files(files);
    }
    let (stored, others): (Vec<_>, Vec<_>) = files.into_iter().partition(is_named);
    spawn_local(async move {
        let mut reports = Vec::new();
        for (_, stored) in stored {
            let text = match stored.slice_with_f64_and_f64(0.0, file::MAX_BYTES as f64 + 1.0) {
                Ok(start) => JsFuture::from(start.text())
                    .await
                    .ok()
                    .and_then(|text| text.as_string()),
                Err(_) => None,
            };
            reports.push((
                stored.name(),
                text.map_or(Err("the browser could not read it".into()), |text| {
                    file::read(&text)
                }),
            ));
        }
        if !others.is_empty() {
            state.add_files(others);
        }
        state.add_reports(reports);
    });
}

pub(crate) fn from_input(state: State, input: &HtmlInputElement) {
    let files = listed(input.files());
    // Otherwise choosing the same file again would be no change.
    input.set_value("");
    take(state, files);
}

/// What was dropped or pasted: files, folders or text.
pub(crate) fn from_transfer(state: State, transfer: &DataTransfer) {
    // The transfer is emptied when its event ends, so all of it is taken now.
    let items = transfer.items();
    let entries: Vec<FileSystemEntry> = (0..items.length())
        .filter_map(|index| items.get(index)?.webkit_get_as_entry().ok()?)
        .collect();
    let files = listed(transfer.files());
    if entries.iter().any(FileSystemEntry::is_directory) {
        spawn_local(async move {
            let (files, unreadable) = walk(entries).await;
            take(state, files);
            if !unreadable.is_empty() {
                state.notice.set(Some(format!(
                    "The browser could not open {}.",
                    unreadable.join(", ")
                )));
            }
        });
    } else if !files.is_empty() {
        take(state, files);
    } else if let Some(text) = transfer
        .get_data("text/plain")
        .ok()
        .filter(|text| !text.trim().is_empty())
    {
        // A selection seldom takes the last line end along, and is not cut for that.
        let file = File::new_with_str_sequence(
            &Array::of2(&text.trim_end_matches('\n').into(), &"\n".into()),
            "pasted text",
        );
        state.add_files(file.into_iter().map(|file| (file.name(), file)).collect());
    }
}

/// The files below the entries, and the paths that could not be opened.
async fn walk(mut entries: Vec<FileSystemEntry>) -> (Vec<(String, File)>, Vec<String>) {
    let (mut files, mut unreadable) = (Vec::new(), Vec::new());
    while let Some(entry) = entries.pop() {
        let path = entry.full_path().trim_start_matches('/').to_owned();
        let outcome = if entry.is_file() {
            let entry: &FileSystemFileEntry = entry.unchecked_ref();
            let file = JsFuture::from(Promise::new(&mut |resolve, reject| {
                entry.file_with_callback_and_callback(&resolve, &reject)
            }));
            file.await
                .map(|file| files.push((path.clone(), file.unchecked_into())))
        } else {
            children(entry.unchecked_ref()).await.map(|children| {
                entries.extend(children.into_iter().filter(|child| child.name() != ".git"))
            })
        };
        unreadable.extend(outcome.is_err().then_some(path));
    }
    (files, unreadable)
}

async fn children(folder: &FileSystemDirectoryEntry) -> Result<Vec<FileSystemEntry>, JsValue> {
    let (reader, mut children) = (folder.create_reader(), Vec::new());
    // Chromium gives a hundred at a time.
    loop {
        let batch = Promise::new(&mut |resolve, reject| {
            if let Err(error) = reader.read_entries_with_callback_and_callback(&resolve, &reject) {
                let _ = reject.call1(&JsValue::NULL, &error);
            }
        });
        let batch: Array = JsFuture::from(batch).await?.unchecked_into();
        if batch.length() == 0 {
            return Ok(children);
        }
        children.extend(batch.iter().map(JsCast::unchecked_into));
    }
}
