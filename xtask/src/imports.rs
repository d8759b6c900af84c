//! Finds the paths by which a Rust file names other modules of its crate.

use proc_macro2::{Delimiter, LexError, TokenStream, TokenTree};

/// The names from the crate's root down.
pub(crate) type ModulePath = Vec<String>;

/// Every path that begins with `crate`, `super` or `self` in the code of `module`, from the root.
/// Tokens are searched and not items, so that paths inside macros count. Test modules do not.
pub(crate) fn paths_in(module: &ModulePath, code: &str) -> Result<Vec<ModulePath>, LexError> {
    let mut paths = Vec::new();
    search(code.parse()?, &mut paths);
    Ok(paths
        .into_iter()
        .map(|path| from_root(module, path))
        .collect())
}

fn search(stream: TokenStream, paths: &mut Vec<ModulePath>) {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let mut rest = &tokens[..];
    while let [first, after @ ..] = rest {
        rest = match (first, after) {
            (TokenTree::Ident(keyword), [TokenTree::Ident(name), _body, after @ ..])
                if keyword == "mod" && name == "tests" =>
            {
                after
            }
            (TokenTree::Ident(name), _)
                if ["crate", "super", "self"].iter().any(|start| name == start)
                    && after_separator(after).is_some() =>
            {
                read_path(rest, ModulePath::new(), paths)
            }
            (TokenTree::Group(group), _) => {
                search(group.stream(), paths);
                after
            }
            _ => after,
        };
    }
}

/// The tokens after `::`, if they begin with that.
fn after_separator(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let is_colon =
        |token: &TokenTree| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ':');
    let (separator, rest) = tokens.split_at_checked(2)?;
    separator.iter().all(is_colon).then_some(rest)
}

/// Reads the rest of a path, or of the tree of paths in a `use`, and gives the tokens after it.
fn read_path<'a>(
    tokens: &'a [TokenTree],
    mut path: ModulePath,
    paths: &mut Vec<ModulePath>,
) -> &'a [TokenTree] {
    match tokens {
        [TokenTree::Ident(name), after @ ..] => {
            path.push(name.to_string());
            if let Some(after) = after_separator(after) {
                return read_path(after, path, paths);
            }
            paths.push(path);
            after
        }
        [TokenTree::Group(list), after @ ..] if list.delimiter() == Delimiter::Brace => {
            let inner: Vec<TokenTree> = list.stream().into_iter().collect();
            let is_comma = |token: &TokenTree| match token {
                TokenTree::Punct(mark) => mark.as_char() == ',',
                _ => false,
            };
            for branch in inner.split(is_comma).filter(|branch| !branch.is_empty()) {
                read_path(branch, path.clone(), paths);
            }
            after
        }
        _ => {
            paths.push(path);
            tokens
        }
    }
}

fn from_root(module: &ModulePath, path: ModulePath) -> ModulePath {
    let mut whole = module.clone();
    for name in path {
        match name.as_str() {
            "crate" => whole.clear(),
            "super" => whole.truncate(whole.len().saturating_sub(1)),
            "self" => {}
            _ => whole.push(name),
        }
    }
    whole
}
