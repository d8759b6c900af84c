//! One input as a job's files, each after a line `==> path <==`, as `head` prints them.

use joblens_report::{SettingKey, Settings, rules};

const OPENING: &[u8] = b"\n==> ";
const CLOSING: &[u8] = b" <==\n";

pub(crate) struct File {
    pub path: String,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Bundle {
    pub files: Vec<File>,
    /// They come from the parts with the paths `rules` and `settings`. The first is a rules file,
    /// and each line of the second has a `SettingKey` as JSON, a tab, and a value.
    pub settings: Settings,
}

fn split_once<'a>(bytes: &'a [u8], mark: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let at = memchr::memmem::find(bytes, mark)?;
    Some((&bytes[..at], &bytes[at + mark.len()..]))
}

/// One file as a part of a bundle.
pub(crate) fn part(path: &str, content: &[u8]) -> Vec<u8> {
    [OPENING, path.as_bytes(), CLOSING, content].concat()
}

impl Bundle {
    pub(crate) fn parse(input: &[u8]) -> Self {
        let mut bundle = Self::default();
        let (_, mut rest) = split_once(input, OPENING).unwrap_or_default();
        while let Some((path, after_path)) = split_once(rest, CLOSING) {
            let (content, after) = split_once(after_path, OPENING).unwrap_or((after_path, b""));
            bundle.add(&String::from_utf8_lossy(path), content);
            rest = after;
        }
        bundle
    }

    pub(crate) fn of_one_file(path: &str, content: &[u8]) -> Self {
        let mut bundle = Self::default();
        bundle.add(path, content);
        bundle
    }

    fn add(&mut self, path: &str, content: &[u8]) {
        let text = || String::from_utf8_lossy(content);
        match path {
            "settings" => text().lines().for_each(|line| _ = self.set(line)),
            "rules" => self.settings.rules = rules::from_text(&text()).unwrap_or_default(),
            _ => self.files.push(File {
                path: path.into(),
                bytes: content.into(),
            }),
        }
    }

    fn set(&mut self, line: &str) -> Option<()> {
        let (key, value) = line.split_once('\t')?;
        let key: SettingKey = serde_json::from_str(key).ok()?;
        self.settings.set(key, value).ok()
    }
}
