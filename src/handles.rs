//! File handles, by which Chromium lets a page see a folder again.

use futures::future::join_all;
use js_sys::{Array, AsyncIterator, IteratorNext, Promise, Reflect};
use leptos::prelude::window;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    DataTransferItem, FileSystemDirectoryHandle, FileSystemFileHandle, FileSystemHandle,
    FileSystemHandleKind,
};

use crate::browser;
use crate::dropped::Snapshot;

/// So many files are asked for together. More would keep the page's thread busy for too long.
const FILES_AT_ONCE: usize = 128;

#[wasm_bindgen]
extern "C" {
    type ItemWithHandle;

    #[wasm_bindgen(method, catch, js_name = getAsFileSystemHandle)]
    fn handle(this: &ItemWithHandle) -> Result<Promise, JsValue>;

    #[wasm_bindgen(js_name = showDirectoryPicker)]
    fn show_directory_picker() -> Promise;
}

/// The files under a handle.
#[derive(Default)]
pub(crate) struct Listing {
    pub files: Vec<(String, FileSystemFileHandle)>,
    /// The paths of the folders that could not be listed.
    pub unreadable: Vec<String>,
}

/// What came of asking for files as they are now.
#[derive(Default)]
pub(crate) struct Snapshots {
    pub files: Vec<(String, Snapshot)>,
    pub gone: Vec<String>,
    pub unreadable: Vec<String>,
}

pub(crate) fn has_folder_picker() -> bool {
    browser::has(&window(), "showDirectoryPicker")
}

/// Gives `None` if the user chose nothing, and an error if the browser would not ask.
pub(crate) async fn pick_folder() -> Result<Option<FileSystemHandle>, JsValue> {
    match JsFuture::from(show_directory_picker()).await {
        Ok(folder) => Ok(Some(folder.unchecked_into())),
        Err(error) if is_named(&error, "AbortError") => Ok(None),
        Err(error) => Err(error),
    }
}

/// Asks at once, since an item is emptied when its event ends.
pub(crate) fn of_item(
    item: &DataTransferItem,
) -> impl Future<Output = Option<FileSystemHandle>> + use<> {
    let promise = item.unchecked_ref::<ItemWithHandle>().handle();
    async move { JsFuture::from(promise.ok()?).await.ok()?.dyn_into().ok() }
}

pub(crate) async fn are_same(a: &FileSystemHandle, b: &FileSystemHandle) -> bool {
    let answer = JsFuture::from(a.is_same_entry(b)).await;
    answer.is_ok_and(|is_same| is_same.is_truthy())
}

/// Whether `outer` is a folder that holds `inner` at any depth.
pub(crate) async fn holds(outer: &FileSystemHandle, inner: &FileSystemHandle) -> bool {
    if outer.kind() != FileSystemHandleKind::Directory {
        return false;
    }
    let folder: &FileSystemDirectoryHandle = outer.unchecked_ref();
    let names = JsFuture::from(folder.resolve(inner)).await;
    names.is_ok_and(|names| names.dyn_ref().is_some_and(|own: &Array| own.length() > 0))
}

/// Lists the file or the folder that is known as `path`, without `.git`.
pub(crate) async fn list(path: &str, root: &FileSystemHandle) -> Listing {
    let mut listing = Listing::default();
    let mut left = vec![(path.to_owned(), root.clone())];
    while let Some((path, handle)) = left.pop() {
        if handle.kind() == FileSystemHandleKind::File {
            listing.files.push((path, handle.unchecked_into()));
            continue;
        }
        let entries = handle.unchecked_ref::<FileSystemDirectoryHandle>().values();
        let Ok(children) = all_of(entries).await else {
            listing.unreadable.push(path);
            continue;
        };
        let children = children.into_iter().filter(|child| child.name() != ".git");
        left.extend(children.map(|child| (format!("{path}/{}", child.name()), child)));
    }
    listing
}

async fn all_of(entries: AsyncIterator) -> Result<Vec<FileSystemHandle>, JsValue> {
    let mut handles = Vec::new();
    loop {
        let next: IteratorNext = JsFuture::from(entries.next()?).await?.unchecked_into();
        if next.done() {
            return Ok(handles);
        }
        handles.push(next.value().unchecked_into());
    }
}

pub(crate) async fn snapshots(files: Vec<(String, FileSystemFileHandle)>) -> Snapshots {
    let mut found = Snapshots::default();
    for batch in files.chunks(FILES_AT_ONCE) {
        let asked = batch.iter().map(|(_, own)| JsFuture::from(own.get_file()));
        for (answer, (path, handle)) in join_all(asked).await.into_iter().zip(batch) {
            let path = path.clone();
            match answer {
                Ok(file) => {
                    let file = file.unchecked_into();
                    let handle = Some(handle.clone());
                    found.files.push((path, Snapshot { file, handle }));
                }
                Err(error) if is_named(&error, "NotFoundError") => found.gone.push(path),
                Err(_) => found.unreadable.push(path),
            }
        }
    }
    found
}

fn is_named(error: &JsValue, name: &str) -> bool {
    Reflect::get(error, &"name".into()).is_ok_and(|own| own == name)
}
