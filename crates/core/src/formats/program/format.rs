//! How this kind of file is recognised, read and stored.

use std::sync::Arc;

use super::load;
use super::model::Program;
use super::recognise::{is_binary_program, is_program, is_tensors};
use super::tensors::{self, Tensors};
use crate::formats::{Confidence, Detection, Format, Head, Source};
use crate::source::{LineIndex, Problem, Problems};

pub(crate) struct ProgramFormat;

impl Format for ProgramFormat {
    const NAME: &'static str = "program";

    type Plan = ();
    type Content = Program;
    // TEMPORARY: it needs a wire type of its own.
    type Stored = Program;

    fn keeps_bytes(head: &[u8]) -> bool {
        is_binary_program(head)
    }

    fn detect(head: &Head) -> Option<Detection<Self::Plan>> {
        (is_program(head.bytes, head.name)).then(|| Confidence::Content.with(()))
    }

    fn assume(_: &Head) -> Result<Self::Plan, Problem> {
        Ok(())
    }

    fn read(_: &Self::Plan, source: &mut Source) -> Result<Self::Content, Problem> {
        Ok(load::read(source.stream, &mut source.problems)?)
    }

    fn store(open: Self::Content) -> Self::Stored {
        open
    }

    fn restore(stored: Self::Stored, _: &mut Problems) -> Option<Self::Content> {
        (stored.is_consistent()).then_some(stored)
    }
}

pub(crate) struct TensorsFormat;

impl Format for TensorsFormat {
    const NAME: &'static str = "tensors";

    type Plan = ();
    type Content = Tensors;
    // TEMPORARY: it needs a wire type of its own.
    type Stored = Tensors;

    fn keeps_bytes(head: &[u8]) -> bool {
        is_tensors(head)
    }

    fn detect(head: &Head) -> Option<Detection<Self::Plan>> {
        (is_tensors(head.bytes)).then(|| Confidence::Content.with(()))
    }

    fn assume(_: &Head) -> Result<Self::Plan, Problem> {
        Ok(())
    }

    fn read(_: &Self::Plan, source: &mut Source) -> Result<Self::Content, Problem> {
        Ok(tensors::read(source.stream, &mut source.problems)?)
    }

    fn store(open: Self::Content) -> Self::Stored {
        open
    }

    fn restore(stored: Self::Stored, _: &mut Problems) -> Option<Self::Content> {
        (stored.is_consistent()).then_some(stored)
    }
}
