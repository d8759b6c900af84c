//! The folders that a path lies in.

/// The folder of a path, which is "" at the top.
pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// A folder, and then each that holds it. The last is "".
pub(super) fn folders_above(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| {
        (!folder.is_empty()).then(|| parent(folder))
    })
}

/// A folder, and then those that hold it, up to `levels` above it.
pub(super) fn nearest_folders(folder: &str, levels: usize) -> impl Iterator<Item = &str> {
    folders_above(folder).take(levels + 1)
}

/// The deepest folder that holds all of these.
pub(super) fn common_folder<'a>(folders: impl IntoIterator<Item = &'a str>) -> &'a str {
    let shared = |one: &'a str, other: &'a str| {
        let holds_other = |folder: &&str| folders_above(other).any(|above| above == *folder);
        folders_above(one).find(holds_other).unwrap_or_default()
    };
    folders.into_iter().reduce(shared).unwrap_or_default()
}
