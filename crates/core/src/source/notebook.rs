//! Turns a Jupyter notebook into the text that its cells printed. Their code is left out.

use std::io::{BufReader, Read};

use serde::Deserialize;

use super::Problem;
use crate::common::pattern::pattern;

#[derive(Deserialize)]
struct Notebook {
    cells: Vec<Cell>,
}

#[derive(Deserialize)]
struct Cell {
    #[serde(default)]
    outputs: Vec<Output>,
}

#[derive(Deserialize)]
struct Output {
    /// What a stream printed.
    text: Option<Lines>,
    data: Option<Data>,
    #[serde(default)]
    traceback: Vec<String>,
}

#[derive(Deserialize)]
struct Data {
    #[serde(rename = "text/plain")]
    plain: Option<Lines>,
}

/// The format allows a text as one string or as a list of its lines.
#[derive(Deserialize)]
#[serde(untagged)]
enum Lines {
    Whole(String),
    Parts(Vec<String>),
}

/// Jupyter sorts a notebook's keys, Colab begins with the version, and Kaggle with the kernel.
pub(super) fn is_notebook(head: &[u8]) -> bool {
    let opening = pattern!(concat!(
        r#"^\s*\{\s*"(?:cells"\s*:\s*\[\s*\{|nbformat(?:_minor)?"\s*:\s*\d"#,
        r#"|metadata"\s*:\s*\{\s*"(?:kernelspec|colab|language_info|kaggle)")"#,
    ));
    head.trim_ascii_start().starts_with(b"{") && opening.is_match(head)
}

pub(super) fn outputs(stream: impl Read) -> Result<Vec<u8>, Problem> {
    let notebook: Notebook = serde_json::from_reader(BufReader::new(stream))
        .map_err(|error| Problem::damaged(format!("it is a damaged notebook: {error}")))?;
    let mut text = String::new();
    for output in notebook.cells.into_iter().flat_map(|cell| cell.outputs) {
        // A stream may go on in the next output, even inside a line.
        let is_stream = output.text.is_some();
        match output.text.or(output.data.and_then(|data| data.plain)) {
            Some(Lines::Whole(whole)) => text += &whole,
            Some(Lines::Parts(parts)) => text.extend(parts),
            None => text += &format!("\n{}", output.traceback.join("\n")),
        }
        if !is_stream && !text.ends_with('\n') {
            text.push('\n');
        }
    }
    if text.trim().is_empty() {
        return Err(Problem::unsupported("it is a notebook without outputs"));
    }
    Ok(text.into_bytes())
}
