//! One input as a job's files, each after a line `==> path <==`, as `head` prints them.

use joblens_report::{Knob, Settings, rules};

const OPENING: &[u8] = b"\n==> ";
const CLOSING: &[u8] = b" <==\n";

#[derive(Default)]
pub(crate) struct Bundle {
    pub files: Vec<(String, Vec<u8>)>,
    /// From the parts `settings`, with a knob, a subject and a value between tabs on each line, and `rules`.
    pub settings: Settings,
}

fn split_once<'a>(bytes: &'a [u8], mark: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    memchr::memmem::find(bytes, mark).map(|at| (&bytes[..at], &bytes[at + mark.len()..]))
}

pub(crate) fn part(path: &str, content: &[u8]) -> Vec<u8> {
    [OPENING, path.as_bytes(), CLOSING, content].concat()
}

impl Bundle {
    pub(crate) fn of(input: &[u8]) -> Self {
        let (mut bundle, mut rest) = (Self::default(), split_once(input, OPENING).unwrap_or_default().1);
        while let Some((path, after)) = split_once(rest, CLOSING) {
            let content;
            (content, rest) = split_once(after, OPENING).unwrap_or((after, b""));
            let text = || String::from_utf8_lossy(content);
            match path {
                b"settings" => text().lines().for_each(|line| _ = bundle.set(line)),
                b"rules" => bundle.settings.rules = rules::from_text(&text()).unwrap_or_default(),
                _ => bundle.files.push((String::from_utf8_lossy(path).into(), content.into())),
            }
        }
        bundle
    }

    fn set(&mut self, line: &str) -> Option<()> {
        let (knob, rest) = line.split_once('\t')?;
        let (subject, value) = rest.split_once('\t')?;
        self.settings.set(serde_json::from_value::<Knob>(knob.into()).ok()?.of(subject), value);
        Some(())
    }
}
