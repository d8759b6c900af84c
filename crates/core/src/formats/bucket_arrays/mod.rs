//! The bucket arrays and sums that Paddle's workers accumulate, as NumPy, JSON or text files.

mod format;

pub(crate) use self::format::BucketsFormat;

pub(crate) mod npy;

use std::borrow::Cow;
use std::io::Read;
use std::ops::ControlFlow;

use joblens_report::text::{file_name, printable};
use serde::{Deserialize, Serialize};

use crate::common::pattern::pattern;
use crate::source::{
    Extent, MAX_TITLES, Notation, Problems, fields, for_each_line, json, lossy, number,
    quoted_string,
};

const LARGEST_FILE: u64 = 64 << 20;
/// Paddle has 4,096, or a million on GPUs.
const MAX_BUCKETS: usize = 1 << 21;
/// The arrays, then the sums in the order in which `ctr_metric_bundle` returns them.
const NAMES: [&str; 8] = [
    "stat_pos", "stat_neg", "sqrerr", "abserr", "prob", "q", "pos_num", "ins_num",
];

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum ArraysPlan {
    Npy,
    Json,
    /// A line for each bucket.
    Text,
}

/// In the order of `NAMES`; empty where the file has none.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Arrays([Vec<f64>; 8]);

/// Which of `NAMES` a file or a key is, and where that word stands in its name.
fn role(name: &str) -> Option<(usize, std::ops::Range<usize>)> {
    let named = pattern!(concat!(
        r"(?i)(?:^|[^a-z])((?:local_|total_)?(?:(pos_num|pos_ins_num)|(ins_num)|(sqrerr)|(abserr)|(prob)|(q)|(sums)",
        r"|(?:stat_?)?(?:(pos)|(neg))(?:itives?)?|generated_var_([2-9])))(?:$|[^a-z\d])"
    ));
    let found = named.captures_iter(name.as_bytes()).last()?;
    let role = match (2..=11).find(|group| found.get(*group).is_some())? {
        // Paddle makes abserr before sqrerr.
        11 => [0, 1, 3, 2, 4, 5, 6, 7][usize::from(found[11][0] - b'2')],
        group => [6, 7, 2, 3, 4, 5, SUMS, 0, 1][group - 2],
    };
    Some((role, found.get(1)?.range()))
}

/// The role of all six sums in one array.
const SUMS: usize = NAMES.len();

/// Beside a tab, a semicolon or quotes, a comma is part of a number.
fn cells(line: &[u8]) -> Vec<Cow<'_, [u8]>> {
    let line = line.trim_ascii();
    let separator = b"\t;"
        .iter()
        .find(|separator| line.contains(separator))
        .or(line.contains(&b'"').then_some(&b','));
    let mut cells = match separator {
        Some(separator) => fields(line, *separator),
        None => line
            .split(|byte| b" ,".contains(byte))
            .map(Cow::from)
            .collect(),
    };
    cells.retain(|cell| !cell.is_empty());
    cells
}

/// Weights make fractions of counts, but where nothing shows a decimal mark, `1,234` and `1.234` are thousands.
fn count(cell: &[u8], notation: Notation) -> Option<f64> {
    match notation {
        Notation::Unknown if cell.contains(&b'.') => Notation::Comma.number(cell),
        Notation::Unknown => Notation::Point.number(cell),
        known => known.number(cell),
    }
}

/// Or a header, and not a row with a bad cell.
fn is_title(cells: &[Cow<[u8]>]) -> bool {
    cells.len() > 2 || cells.iter().all(|cell| number(cell).is_none())
}

fn notation_of(lines: &[&[u8]]) -> Notation {
    let cells: Vec<_> = lines.iter().flat_map(|line| cells(line)).collect();
    Notation::of(&mut cells.iter().map(AsRef::as_ref))
}

impl ArraysPlan {
    pub(crate) fn sniff(head: &[u8], lines: &[&[u8]], name: &str) -> Option<Self> {
        if head.starts_with(npy::MAGIC) {
            return Some(Self::Npy);
        } else if pattern!(
            r#"^\W*\{(?s:.)*?"\w*(?i:pos|neg)\w*"\s*:\s*\[[\[\s]*\d[\d.eE+]*\s*,\s*\d[\d.eE+]*\s*,\s*\d"#
        )
        .is_match(head)
            && !head.trim_ascii_end().windows(3).any(|window| window == b"}\n{")
        {
            return Some(Self::Json);
        }
        let is_row = |line: &&[u8]| {
            cells(line)
                .first()
                .is_some_and(|cell| number(cell).is_some())
        };
        let (above, lines) = lines.split_at(lines.iter().take(MAX_TITLES + 2).position(is_row)?);
        if cells(lines[0]).len() > 2 {
            return None;
        }
        let notation = notation_of(lines);
        let counts = |line: &&[u8]| {
            let whole = |cell: &Cow<[u8]>| {
                count(cell, notation).filter(|count| count.fract() == 0.0 && *count >= 0.0)
            };
            cells(line).iter().map(whole).collect()
        };
        let mut rows: Vec<Vec<f64>> = lines.iter().map(counts).collect::<Option<_>>()?;
        rows.retain(|row| !row.is_empty());
        if rows.len() < 100 {
            return None;
        }
        let header: Vec<_> = above
            .iter()
            .rev()
            .take(2)
            .flat_map(|line| cells(line))
            .collect();
        let has_names = header
            .iter()
            .any(|cell| role(&lossy(cell)).is_some_and(|role| role.0 < 2));
        // Labels with whole scores look alike, but have no count above 1 in the first column.
        let is_counts = rows.iter().any(|row| row[0] > 1.0)
            && rows.iter().any(|row| row.last() > Some(&1.0))
            && above.last().is_none_or(|line| cells(line).len() != 2);
        let is_sparse = rows.iter().filter(|row| row[0] == 0.0).count() * 2 > rows.len();
        match rows.iter().map(Vec::len).max()? {
            1 => role(name).is_some_and(|role| role.0 < 2),
            2 => {
                has_names
                    || (is_counts
                        && (is_sparse
                            || pattern!("bucket|stat|auc|worker").is_match(name.as_bytes())))
            }
            _ => false,
        }
        .then_some(Self::Text)
    }

    pub(crate) fn read(
        self,
        stream: &mut dyn Read,
        path: &str,
        problems: &mut Problems,
    ) -> Result<Arrays, String> {
        let mut bytes = Vec::new();
        if stream
            .take(LARGEST_FILE + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| error.to_string())? as u64
            > LARGEST_FILE
        {
            return Err("a file of bucket arrays may have 64 MiB at most".into());
        }
        let (mut arrays, own_role) = (Arrays::default(), role(file_name(path)).map(|role| role.0));
        match self {
            Self::Npy => match (npy::parse(&bytes)?, own_role) {
                ((shape, values), Some(role)) if shape.len() <= 1 => arrays.set(role, values),
                ((shape, values), _) if matches!(shape[..], [2, 100..=usize::MAX]) => {
                    (arrays.0[0], arrays.0[1]) =
                        (values[..shape[1]].into(), values[shape[1]..].into())
                }
                ((shape, values), _) if matches!(shape[..], [100..=usize::MAX, 2]) => {
                    (arrays.0[0], arrays.0[1]) =
                        values.chunks(2).map(|pair| (pair[0], pair[1])).unzip()
                }
                _ => {
                    return Err(format!(
                        "its name does not say which of Paddle's arrays it is ({})",
                        NAMES.join(", ")
                    ));
                }
            },
            Self::Json => {
                bytes.push(b' ');
                let (mut fields, start) = (
                    Vec::new(),
                    bytes.iter().position(|byte| *byte == b'{').unwrap_or(0),
                );
                json::each_field(&bytes[start..], |key, value| fields.push((key, value)))
                    .map_err(|_| "its JSON is cut short or broken")?;
                for (key, value) in fields {
                    let Some((role, _)) = role(&lossy(key)) else {
                        continue;
                    };
                    let cells = value
                        .split(|byte| b"[], \t\r\n".contains(byte))
                        .filter(|cell| !cell.is_empty());
                    arrays.set(
                        role,
                        cells
                            .take(MAX_BUCKETS + 1)
                            .map(number)
                            .collect::<Option<_>>()
                            .ok_or(format!(
                                "its {} has a value that is no number",
                                quoted_string(key)
                            ))?,
                    );
                }
            }
            Self::Text => arrays.read_text(&bytes, own_role, problems)?,
        }
        if arrays.0.iter().any(|values| values.len() > MAX_BUCKETS) {
            return Err("an array may have 2,097,152 buckets at most".into());
        }
        if arrays.holds_counts() {
            Ok(arrays)
        } else {
            Err("its buckets hold what is no count".into())
        }
    }
}

impl Arrays {
    pub(crate) fn holds_counts(&self) -> bool {
        self.0[..2]
            .iter()
            .flatten()
            .all(|count| (0.0..1e18).contains(count))
    }

    fn set(&mut self, role: usize, values: Vec<f64>) {
        match role {
            SUMS if values.len() == 6 => self.0[2..]
                .iter_mut()
                .zip(values)
                .for_each(|(sum, value)| *sum = vec![value]),
            SUMS => {}
            _ => self.0[role] = values,
        }
    }

    /// One bad line would shift every bucket after it, so it fails the file.
    fn read_text(
        &mut self,
        mut bytes: &[u8],
        own_role: Option<usize>,
        problems: &mut Problems,
    ) -> Result<(), String> {
        let with_marks = bytes
            .split(|byte| b"\r\n".contains(byte))
            .filter(|line| line.iter().any(|byte| b".,".contains(byte)));
        let notation = notation_of(&with_marks.take(1000).collect::<Vec<_>>());
        let (mut roles, mut outcome) = (Vec::new(), Ok(()));
        for_each_line(&mut bytes, Extent::ALL, None, problems, |line, _| {
            let cells = cells(line.text);
            let values: Option<Vec<f64>> = cells.iter().map(|cell| count(cell, notation)).collect();
            match values {
                Some(values) if values.is_empty() => {}
                None if self.0[..2].iter().all(Vec::is_empty) && is_title(&cells) => {
                    let named = cells
                        .iter()
                        .filter_map(|cell| Some(role(&lossy(cell))?.0).filter(|role| *role < 2));
                    // The header comes after the titles, and before a row of units.
                    roles = Some(named.collect::<Vec<_>>())
                        .filter(|named| !named.is_empty())
                        .unwrap_or(roles.clone());
                }
                Some(values)
                    if roles.len() == values.len() || (roles.is_empty() && values.len() <= 2) =>
                {
                    if roles.is_empty() {
                        roles = if values.len() == 1 {
                            vec![own_role.unwrap_or(0).min(1)]
                        } else {
                            vec![0, 1]
                        };
                    }
                    roles
                        .iter()
                        .zip(values)
                        .for_each(|(role, value)| self.0[*role].push(value));
                }
                _ => {
                    outcome = Err(format!(
                        "line {} is no row of counts: {}",
                        line.number,
                        quoted_string(line.text)
                    ))
                }
            }
            let has_room = self.0.iter().all(|values| values.len() <= MAX_BUCKETS);
            if outcome.is_ok() && has_room {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        outcome
    }
}

/// One worker's arrays, from however many files.
pub(crate) struct Worker<'a> {
    pub name: String,
    pub paths: Vec<&'a str>,
    pub positives: Vec<f64>,
    pub negatives: Vec<f64>,
    /// sqrerr, abserr, prob, q, pos_num and ins_num; NaN where there is none.
    pub sums: [f64; 6],
}

/// And why some files make none.
pub(crate) fn workers<'a>(files: &[(&'a str, &Arrays)]) -> (Vec<Worker<'a>>, Vec<String>) {
    let mut joined: Vec<(String, Vec<&str>, Arrays)> = Vec::new();
    for (path, arrays) in files {
        let start = path.len() - file_name(path).len();
        let is_whole = !arrays.0[0].is_empty() && !arrays.0[1].is_empty();
        let name = match role(file_name(path)).filter(|_| !is_whole) {
            Some((_, word)) => {
                let rest = path[start + word.end..]
                    .trim_end_matches(".npy")
                    .trim_end_matches(".txt");
                format!(
                    "{}{rest}",
                    path[..start + word.start].trim_end_matches(['/', '.', '_', '-'])
                )
            }
            None => (*path).into(),
        };
        let position = joined
            .iter()
            .rposition(|known| known.0 == name)
            .unwrap_or(joined.len());
        joined.extend((position == joined.len()).then(|| (name, Vec::new(), Arrays::default())));
        joined[position].1.push(path);
        for (own, more) in joined[position]
            .2
            .0
            .iter_mut()
            .zip(&arrays.0)
            .filter(|(_, more)| !more.is_empty())
        {
            own.clone_from(more);
        }
    }
    let (mut workers, mut refusals) = (Vec::new(), Vec::new());
    for (name, paths, Arrays([positives, negatives, sums @ ..])) in joined {
        // The batch variables hold several windows of buckets, and end in a count of batches.
        let is_window = [4096, 4097]
            .iter()
            .any(|size| positives.len() > 2 * size && positives.len() % size == 1)
            && positives.last() == negatives.last()
            && positives.last() > Some(&0.0);
        let reason = match () {
            () if positives.len() < 2 || negatives.len() < 2 => "it lacks stat_pos or stat_neg",
            () if positives.len() != negatives.len() => {
                "its stat_pos and stat_neg differ in length"
            }
            () if is_window => {
                "these are the sliding window’s variables, which cover only the last batches; save stat_pos and stat_neg"
            }
            () => "",
        };
        if reason.is_empty() {
            workers.push(Worker {
                name,
                paths,
                positives,
                negatives,
                sums: sums.map(|sum| if let [only] = sum[..] { only } else { f64::NAN }),
            });
        } else {
            refusals.push(format!(
                "{} was left out: {reason}.",
                printable(file_name(&name))
            ));
        }
    }
    (workers, refusals)
}
