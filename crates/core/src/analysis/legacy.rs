//! TEMPORARY: lends files for ever, until each subject owns its result.

use std::sync::Arc;

use crate::formats::{InTable, ParsedFile, files_of};

pub(crate) fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

pub(crate) fn leaked<F: InTable>(
    files: &[Arc<ParsedFile>],
) -> &'static [(&'static str, &'static F::Content)] {
    let files = leak(files_of::<F>(files));
    leak(
        files
            .iter()
            .map(|file| (&*file.path, &*file.content))
            .collect::<Vec<_>>(),
    )
}
