//! The ways in: a file input, a drop and a paste.

use joblens_report::{Report, file};
use js_sys::{Array, Promise, Reflect};
use leptos::task::spawn_local;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    DataTransfer, File, FileList, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry,
    HtmlInputElement,
};

use crate::browser;
use crate::state::{ReportFile, State};

pub(crate) fn from_input(state: State, input: &HtmlInputElement) {
    let files = with_paths(input.files());
    // Otherwise choosing the same file again would be no change.
    input.set_value("");
    accept(state, files);
}

/// Takes what was dropped or pasted: files, folders or text.
pub(crate) fn from_transfer(state: State, transfer: &DataTransfer) {
    // The transfer is emptied when its event ends, so all of it is taken now.
    let items = transfer.items();
    let entries: Vec<FileSystemEntry> = (0..items.length())
        .filter_map(|index| items.get(index)?.webkit_get_as_entry().ok()?)
        .collect();
    let files = with_paths(transfer.files());
    if entries.iter().any(FileSystemEntry::is_directory) {
        spawn_local(accept_folders(state, entries));
    } else if !files.is_empty() {
        accept(state, files);
    } else if let Ok(text) = transfer.get_data("text/plain") {
        accept_text(state, &text);
    }
}

fn with_paths(list: Option<FileList>) -> Vec<(String, File)> {
    let Some(list) = list else {
        return Vec::new();
    };
    (0..list.length())
        .filter_map(|index| list.get(index))
        .map(|file| (path_in_folder(&file).unwrap_or_else(|| file.name()), file))
        .filter(|(path, _)| !path.contains("/.git/"))
        .collect()
}

fn path_in_folder(file: &File) -> Option<String> {
    let path = Reflect::get(file, &"webkitRelativePath".into()).ok()?;
    path.as_string().filter(|path| !path.is_empty())
}

/// Report files are opened here, since they need no parser. The others go to the workers.
fn accept(state: State, files: Vec<(String, File)>) {
    let is_report = |(path, _): &(String, File)| path.to_lowercase().ends_with(file::ENDING);
    let (report_files, others): (Vec<_>, Vec<_>) = files.into_iter().partition(is_report);
    if report_files.is_empty() {
        return state.add_files(others);
    }
    spawn_local(async move {
        let mut reports = Vec::new();
        for (_, file) in report_files {
            reports.push(ReportFile {
                name: file.name(),
                content: read_report(&file).await,
            });
        }
        if !others.is_empty() {
            state.add_files(others);
        }
        state.add_reports(reports);
    });
}

async fn read_report(stored: &File) -> Result<Report, String> {
    const UNREADABLE: &str = "the browser could not read it";
    // One byte over the limit is enough to have a file refused as too large.
    let start = stored.slice_with_f64_and_f64(0.0, file::MAX_BYTES as f64 + 1.0);
    let text = browser::read_text(&start.map_err(|_| UNREADABLE)?).await;
    file::read(&text.ok_or(UNREADABLE)?)
}

fn accept_text(state: State, text: &str) {
    if text.trim().is_empty() {
        return;
    }
    // A selection seldom includes the last line end, which must not make its last line look cut.
    let parts = Array::of2(&text.trim_end_matches('\n').into(), &"\n".into());
    match File::new_with_str_sequence(&parts, "pasted text") {
        Ok(file) => state.add_files(vec![(file.name(), file)]),
        Err(_) => state.notify("The browser has no room for that text."),
    }
}

async fn accept_folders(state: State, mut entries: Vec<FileSystemEntry>) {
    let mut files = Vec::new();
    let mut unreadable = Vec::new();
    while let Some(entry) = entries.pop() {
        let path = entry.full_path().trim_start_matches('/').to_owned();
        if entry.is_file() {
            match open_file(entry.unchecked_ref()).await {
                Ok(file) => files.push((path, file)),
                Err(_) => unreadable.push(path),
            }
        } else {
            match list_folder(entry.unchecked_ref()).await {
                Ok(children) => entries.extend(children),
                Err(_) => unreadable.push(path),
            }
        }
    }
    accept(state, files);
    if !unreadable.is_empty() {
        let paths = unreadable.join(", ");
        state.notify(format!("The browser could not open {paths}."));
    }
}

async fn open_file(entry: &FileSystemFileEntry) -> Result<File, JsValue> {
    let file = Promise::new(&mut |resolve, reject| {
        entry.file_with_callback_and_callback(&resolve, &reject);
    });
    Ok(JsFuture::from(file).await?.unchecked_into())
}

/// The entries of a folder, except for `.git`.
async fn list_folder(folder: &FileSystemDirectoryEntry) -> Result<Vec<FileSystemEntry>, JsValue> {
    let reader = folder.create_reader();
    let mut children = Vec::new();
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
        let entries = batch.iter().map(JsCast::unchecked_into::<FileSystemEntry>);
        children.extend(entries.filter(|entry| entry.name() != ".git"));
    }
}
