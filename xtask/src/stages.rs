//! Checks that imports in core point one way. docs/contributing/architecture.md describes the
//! stages.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};

use crate::files::rust_files;
use crate::imports::{ModulePath, paths_in};

const CORE: &str = "crates/core/src";

/// Each may import only from itself and from those before it.
const STAGES: [&str; 9] = [
    "common",
    "source",
    "formats",
    "store",
    "log_facts",
    "runs",
    "analysis",
    "output",
    "compat",
];

/// The modules whose children are subjects. Those may import each other, but not in a cycle.
const PARENTS_OF_SUBJECTS: [&str; 6] = [
    "formats",
    "analysis",
    "output",
    "output::json",
    "output::report",
    "compat",
];

/// One module naming an item of another.
struct Import {
    from: ModulePath,
    to: ModulePath,
}

pub(crate) fn check() -> Result<()> {
    let mut modules = BTreeMap::new();
    for file in rust_files(Path::new(CORE))? {
        let module = module_of(file.strip_prefix(CORE)?);
        if !is_for_tests(&module) {
            modules.insert(module, fs::read_to_string(&file)?);
        }
    }
    let faults = faults(&modules)?;
    ensure!(
        faults.is_empty(),
        "imports must point one way:\n  {}",
        faults.join("\n  ")
    );
    Ok(())
}

/// Tests may import from any stage.
fn is_for_tests(module: &ModulePath) -> bool {
    module
        .iter()
        .any(|name| name == "tests" || name == "testing" || name.ends_with("_tests"))
}

/// `a/b.rs` and `a/b/mod.rs` are both `a::b`, and `lib.rs` is the root.
fn module_of(file: &Path) -> ModulePath {
    let names = file.with_extension("");
    let names = names.iter().map(|name| name.to_string_lossy().into_owned());
    names
        .filter(|name| name != "mod" && name != "lib")
        .collect()
}

/// All that is wrong with the imports of some modules, given their source code.
fn faults(modules: &BTreeMap<ModulePath, String>) -> Result<Vec<String>> {
    let imports = imports(modules)?;
    let stage = |path: &ModulePath| STAGES.iter().position(|stage| path[0] == *stage);
    let mut faults = BTreeSet::new();
    for module in modules.keys() {
        if !module.is_empty() && stage(module).is_none() {
            faults.insert(format!("{} is in no stage", module.join("::")));
        }
    }
    for Import { from, to } in &imports {
        if stage(to) > stage(from) {
            let [from, to] = [from, to].map(|path| path.join("::"));
            faults.insert(format!("{from} imports {to}, of a later stage"));
        }
    }
    faults.extend(
        PARENTS_OF_SUBJECTS
            .iter()
            .filter_map(|parent| cycle_under(parent, &imports)),
    );
    Ok(faults.into_iter().collect())
}

fn imports(modules: &BTreeMap<ModulePath, String>) -> Result<Vec<Import>> {
    let paths = |module: &ModulePath, code| {
        paths_in(module, code).map_err(|error| anyhow!("{}: {error}", module.join("::")))
    };
    let root = ModulePath::new();
    let reexports = paths(&root, modules.get(&root).map_or("", String::as_str))?;
    let mut imports = Vec::new();
    for (module, code) in modules.iter().filter(|(module, _)| !module.is_empty()) {
        for path in paths(module, code)?
            .into_iter()
            .filter(|path| !path.is_empty())
        {
            // What is imported from the root counts as imported from where the root has it.
            let origin = reexports
                .iter()
                .find(|reexport| reexport.last() == path.first());
            let to = origin.cloned().unwrap_or(path);
            imports.push(Import {
                from: module.clone(),
                to,
            });
        }
    }
    Ok(imports)
}

/// Names the children of `parent` that import each other in a cycle, if any do.
fn cycle_under(parent: &str, imports: &[Import]) -> Option<String> {
    let prefix: ModulePath = parent.split("::").map(String::from).collect();
    let child = |path: &ModulePath| path.strip_prefix(&prefix[..])?.first().cloned();
    let mut edges: BTreeSet<(String, String)> = imports
        .iter()
        .filter_map(|import| Some((child(&import.from)?, child(&import.to)?)))
        .filter(|(from, to)| from != to)
        .collect();
    // An edge is in no cycle if nothing leads to its start or nothing leads on from its end.
    loop {
        let before = edges.clone();
        edges.retain(|(from, to)| {
            before.iter().any(|(_, end)| end == from) && before.iter().any(|(start, _)| start == to)
        });
        if edges.len() == before.len() {
            break;
        }
    }
    let edges: Vec<String> = edges
        .iter()
        .map(|(from, to)| format!("{from} → {to}"))
        .collect();
    (!edges.is_empty()).then(|| format!("{parent} has a cycle: {}", edges.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults_of(files: &[(&str, &str)]) -> Vec<String> {
        let module = |(file, code): &(&str, &str)| (module_of(Path::new(file)), (*code).to_owned());
        faults(&files.iter().map(module).collect()).unwrap()
    }

    #[test]
    fn imports_of_earlier_stages_and_of_tests_pass() {
        let code = "use crate::source::Line; // crate::output::json
            #[cfg(test)]
            mod tests { use crate::output::json; }";
        assert_eq!(faults_of(&[("formats/log.rs", code)]), [""; 0]);
    }

    #[test]
    fn only_test_modules_are_left_out() {
        let is_left_out = |file| is_for_tests(&module_of(Path::new(file)));
        assert!(is_left_out("analysis/health/tests/saves.rs"));
        assert!(is_left_out("store/limit_tests.rs"));
        assert!(!is_left_out("output/report/ctr/contests.rs"));
    }

    #[test]
    fn an_import_of_a_later_stage_is_found_however_it_is_written() {
        let root = ("lib.rs", "pub use self::runs::Run;");
        for code in [
            "use crate::runs::Run;",
            "use crate::{common::clock, runs::{Run}};",
            "use super::super::runs::Run;",
            "use crate::Run;",
            "fn f() { println!(\"{}\", crate::runs::Run); }",
        ] {
            let faults = faults_of(&[root, ("formats/log.rs", code)]);
            assert_eq!(
                faults,
                ["formats::log imports runs::Run, of a later stage"],
                "{code}"
            );
        }
    }

    #[test]
    fn a_cycle_of_subjects_and_a_module_outside_the_stages_are_found() {
        let faults = faults_of(&[
            ("analysis/a/mod.rs", "use super::b::B;"),
            ("analysis/b/deep.rs", "use crate::analysis::c::C;"),
            ("analysis/c.rs", "use super::a::A;"),
            ("analysis/d.rs", "use super::a::A;"),
            ("helpers.rs", ""),
        ]);
        assert_eq!(
            faults,
            [
                "analysis has a cycle: a → b, b → c, c → a",
                "helpers is in no stage"
            ]
        );
    }
}
