//! A program as a graph in Graphviz's language.

use joblens_report::text::printable;

use crate::formats::program::{Program, arguments};

/// Graphviz gives a meaning to backslashes and to entities in a label.
fn escape_label(text: &str) -> String {
    printable(text)
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}

/// The program for Graphviz, with a frame around each inner block.
pub(super) fn graph(program: &Program) -> String {
    let mut graph = String::from("digraph program {\n");
    for (block, nodes) in nodes_by_block(program).iter().enumerate() {
        if block == 0 {
            graph += nodes;
        } else {
            graph += &format!("subgraph cluster_{block} {{\n");
            graph += &format!("  label=\"block {block}\";\n{nodes}}}\n");
        }
    }
    for (index, operator) in program.operators.iter().enumerate() {
        for variable in arguments(&operator.inputs) {
            graph += &format!("  v{variable} -> o{index};\n");
        }
        for variable in arguments(&operator.outputs) {
            graph += &format!("  o{index} -> v{variable};\n");
        }
    }
    graph + "}\n"
}

fn nodes_by_block(program: &Program) -> Vec<String> {
    let mut blocks = vec![String::new(); program.block_count];
    for (index, variable) in program.variables.iter().enumerate() {
        let name = escape_label(&variable.name);
        let kind = match &variable.layout {
            Some(layout) => layout.format(),
            None => variable.kind.name(program.dialect),
        };
        let style = if variable.is_persistable {
            ", style=filled"
        } else {
            ""
        };
        blocks[variable.block] += &format!("  v{index} [label=\"{name}\\n{kind}\"{style}];\n");
    }
    for index in program.variables.len()..program.name_count() {
        let name = escape_label(program.name_of(index));
        blocks[0] += &format!("  v{index} [label=\"{name}\", style=dashed];\n");
    }
    for (index, operator) in program.operators.iter().enumerate() {
        let kind = escape_label(&operator.kind);
        blocks[operator.block] += &format!("  o{index} [label=\"{kind}\", shape=box];\n");
    }
    blocks
}
