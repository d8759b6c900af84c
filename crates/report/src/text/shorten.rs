//! Shortens texts and names, and takes paths apart.

/// At most `limit` characters. The middle goes, because paths differ at their ends.
pub fn shortened(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return text.into();
    }
    let head = limit / 2;
    let tail = (limit - head).saturating_sub(1);
    text.chars()
        .take(head)
        .chain(['…'])
        .chain(text.chars().skip(length - tail))
        .collect()
}

/// Shortens names so that they still differ: the words that all begin or end with go first.
pub(crate) fn shortened_apart(names: &[&str], limit: usize) -> Vec<String> {
    let all_fit = names.iter().all(|name| name.chars().count() <= limit);
    if all_fit || names.len() == 1 {
        return names.iter().map(|name| shortened(name, limit)).collect();
    }
    let split_names: Vec<Vec<&str>> = names
        .iter()
        .map(|name| name.split_inclusive(['/', '_', '-', ' ']).collect())
        .collect();
    let first = &split_names[0];
    let all_begin_alike = |at: &usize| split_names.iter().all(|words| words[*at] == first[*at]);
    let all_end_alike = |back: &usize| {
        let word = first.iter().nth_back(*back);
        split_names
            .iter()
            .all(|words| words.iter().nth_back(*back) == word)
    };
    // Every name keeps at least one word.
    let fewest_words = split_names.iter().map(Vec::len).min().unwrap_or(0);
    let droppable = fewest_words.saturating_sub(1);
    let head = (0..droppable).take_while(all_begin_alike).count();
    let tail = (0..droppable - head).take_while(all_end_alike).count();
    let before = if head > 0 { "…" } else { "" };
    let after = if tail > 0 { "…" } else { "" };
    let shorten = |words: &Vec<&str>| {
        let middle = words[head..words.len() - tail].concat();
        shortened(&format!("{before}{middle}{after}"), limit)
    };
    split_names.iter().map(shorten).collect()
}

/// Whether `path` is `root` itself, or lies in that folder or archive.
pub fn is_within(path: &str, root: &str) -> bool {
    path.strip_prefix(root)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The names without the folders that they all share.
pub fn shortest_names<'a>(names: &[&'a str]) -> Vec<&'a str> {
    let first = names.first().copied().unwrap_or_default();
    let is_shared = |folder: &&str| {
        names
            .iter()
            .all(|name| name.len() > folder.len() && name.starts_with(folder))
    };
    let folders = first.match_indices('/').map(|(at, _)| &first[..=at]);
    let shared = folders.take_while(is_shared).last().unwrap_or_default();
    names.iter().map(|name| &name[shared.len()..]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_keep_the_words_in_which_they_differ() {
        let names = [
            "llama_70b_fp8_cosine/train.log",
            "llama_70b_bf16_cosine/train.log",
        ];
        assert_eq!(shortened_apart(&names, 12), ["…fp8_…", "…bf16_…"]);
        assert_eq!(shortened_apart(&names, 40), names);
    }

    #[test]
    fn shortening_keeps_both_ends() {
        assert_eq!(shortened("runs/alpha/workerlog.13", 11), "runs/…og.13");
        assert_eq!(shortened("ééé", 3), "ééé");
    }
}
