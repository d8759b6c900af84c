//! The words for what does not fit.

use joblens_report::text::{counted, printable};

use crate::analysis::programs::{Difference, LayoutMismatch, Mismatch, Reference, TensorFault};
use crate::formats::program::Layout;

/// A sentence without its full stop.
pub(crate) fn format_mismatch(mismatch: &Mismatch) -> String {
    let subject = match (mismatch, mismatch.variable()) {
        (_, Some(variable)) => printable(variable),
        (Mismatch::Tensor { offset, .. }, None) => format!("the tensor at byte {offset}"),
        (Mismatch::DamagedFile { name, .. }, None) => printable(name),
        (_, None) => "the file".into(),
    };
    let predicate = match mismatch {
        Mismatch::NotInTraining { .. } => "is not in the training program".into(),
        Mismatch::TensorInOnlyOne { .. } => "is a tensor in only one of the two programs".into(),
        Mismatch::NotSaved { .. } => "is missing".into(),
        Mismatch::Layout(layouts) => format_layouts(layouts),
        Mismatch::TensorCount { saved, expected } => format!(
            "holds {} where the program has {}, so their names cannot be told",
            counted(*saved, "tensor"),
            counted(*expected, "persistable variable")
        ),
        Mismatch::Tensor { fault, count, .. } => match fault {
            TensorFault::MissingBytes => format!("is {} short", counted(*count, "byte")),
            TensorFault::Nans => format!("has {}", counted(*count, "NaN value")),
            TensorFault::Infinities => format!("has {}", counted(*count, "infinite value")),
        },
        Mismatch::DamagedFile { damage, .. } => format!("is damaged: {damage}"),
    };
    format!("{subject} {predicate}")
}

fn format_layouts(mismatch: &LayoutMismatch) -> String {
    let differing_part = |layout: &Layout| match mismatch.difference {
        Difference::Shape => layout.format_shape(),
        Difference::Type => layout.element.element_name(),
        Difference::ShapeAndType => layout.format(),
    };
    let found = differing_part(&mismatch.found);
    let wanted = differing_part(&mismatch.wanted);
    match mismatch.reference {
        Reference::TrainingProgram => {
            format!("is {found} in the pruned program but {wanted} in the training program")
        }
        Reference::DeclaringProgram => format!("is {found} as saved but {wanted} in the program"),
    }
}
