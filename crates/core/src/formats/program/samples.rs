//! Programs and tensors for tests: files that Paddle wrote (see `make.py` beside them), and texts
//! that are small enough to check by eye.

use crate::testing::fixture;

/// A path and the file's bytes.
pub(crate) type Sample = (String, Vec<u8>);

pub(crate) fn bytes_of(path: &str) -> Vec<u8> {
    fixture(&format!("programs/{path}"))
}

pub(crate) fn file(path: &str) -> Sample {
    (path.into(), bytes_of(path))
}

/// The files in a folder, by name.
pub(crate) fn folder(path: &str) -> Vec<Sample> {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/programs");
    let mut files: Vec<Sample> = std::fs::read_dir(format!("{root}/{path}"))
        .unwrap()
        .map(|entry| file(&format!("{path}/{}", entry.unwrap().file_name().display())))
        .collect();
    files.sort();
    files
}

/// A text program of persistable tensors, each given as a name, an element type and a length.
pub(crate) fn text_program(variables: &[(&str, &str, u8)]) -> Vec<u8> {
    let mut text = String::from("blocks { idx: 0 parent_idx: -1\n");
    for (name, element, length) in variables {
        let tensor = format!("tensor {{ data_type: {element} dims: [{length}] }}");
        let kind = format!("type {{ type: LOD_TENSOR lod_tensor {{ {tensor} }} }}");
        text += &format!("vars {{ name: '{name}' persistable: true {kind} }}\n");
    }
    (text + "}").into()
}
