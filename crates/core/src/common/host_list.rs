//! Slurm's lists of hosts, such as `gpu[01-03,07],login1`.

use std::ops::RangeInclusive;

use joblens_report::number;

use super::pattern::pattern;

/// A longer list is cut here.
const MAX_HOSTS: usize = 20_000;
/// The characters that are kept of a list. One that is cut inside its brackets names no host.
pub(crate) const MAX_LIST_LENGTH: usize = 4000;

/// One name, or names that differ in their number.
struct Hosts<'a> {
    prefix: &'a str,
    numbers: Option<RangeInclusive<u32>>,
    /// The digits to which a number is padded.
    width: usize,
}

/// The names in a list. A part that is cut short or is no name is left out.
pub(crate) fn expand(list: &str) -> Vec<String> {
    let mut names = Vec::new();
    for Hosts {
        prefix,
        numbers,
        width,
    } in parts(list)
    {
        let room = MAX_HOSTS.saturating_sub(names.len());
        match numbers {
            Some(numbers) => {
                names.extend(
                    numbers
                        .take(room)
                        .map(|own| format!("{prefix}{own:0width$}")),
                );
            }
            None => names.extend((room > 0).then(|| prefix.into())),
        }
    }
    names
}

/// The message of a problem, if the list is past a limit.
pub(crate) fn excess(list: &str) -> Option<String> {
    let size = |hosts: Hosts| hosts.numbers.map_or(1, |numbers| numbers.size_hint().0);
    let host_count = || {
        parts(list)
            .into_iter()
            .map(size)
            .fold(0, usize::saturating_add)
    };
    let (limit, unit) = if list.len() > MAX_LIST_LENGTH {
        (MAX_LIST_LENGTH, "characters")
    } else if list.contains('[') && host_count() > MAX_HOSTS {
        (MAX_HOSTS, "hosts")
    } else {
        return None;
    };
    let limit = number::count(limit as u64);
    Some(format!(
        "some hosts were left out, as their list has more than {limit} {unit}"
    ))
}

fn parts(list: &str) -> Vec<Hosts<'_>> {
    let part = pattern!(r"([a-zA-Z][\w.-]*)(?:\[([\d,-]+)\])?(?:,|$)");
    let mut parts = Vec::new();
    for found in part.captures_iter(list.as_bytes()) {
        let group = |index| found.get(index).map(|own| &list[own.range()]);
        let prefix = group(1).unwrap_or_default();
        let Some(ranges) = group(2) else {
            parts.push(Hosts {
                prefix,
                numbers: None,
                width: 0,
            });
            continue;
        };
        for range in ranges.split(',') {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            if let (Ok(from), Ok(to)) = (first.parse(), last.parse()) {
                parts.push(Hosts {
                    prefix,
                    numbers: Some(from..=to),
                    width: first.len(),
                });
            }
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_keep_their_width_and_a_cut_list_gives_nothing() {
        let hosts = expand("gpu[08-10,17],login1");
        assert_eq!(hosts, ["gpu08", "gpu09", "gpu10", "gpu17", "login1"]);
        assert!(expand("gpu-a[01+").is_empty());
    }
}
