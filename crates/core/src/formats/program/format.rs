//! The rows of programs and of saved variables in the table of formats.

use super::recognise::{is_binary_program, is_program, is_tensors};
use super::stored::{StoredProgram, StoredTensors};
use super::{Program, Tensors, read, tensors};
use crate::formats::{Confidence, Detection, Format, Head, Source};
use crate::source::{Problem, Problems};

pub(crate) struct ProgramFormat;

impl Format for ProgramFormat {
    const NAME: &'static str = "program";

    type Plan = ();
    type Content = Program;
    type Stored = StoredProgram;

    fn keeps_bytes(head: &[u8]) -> bool {
        is_binary_program(head)
    }

    fn detect(head: &Head) -> Option<Detection<()>> {
        is_program(head.bytes, head.name).then(|| Confidence::Content.with(()))
    }

    fn assume(_: &Head) -> Result<(), Problem> {
        Ok(())
    }

    fn read(_: &(), source: &mut Source) -> Result<Program, Problem> {
        read::program(source.stream, &mut source.problems)
    }

    fn store(open: Program) -> StoredProgram {
        open.into()
    }

    fn restore(stored: StoredProgram, _: &mut Problems) -> Option<Program> {
        stored.restore()
    }
}

pub(crate) struct TensorsFormat;

impl Format for TensorsFormat {
    const NAME: &'static str = "tensors";

    type Plan = ();
    type Content = Tensors;
    type Stored = StoredTensors;

    fn keeps_bytes(head: &[u8]) -> bool {
        is_tensors(head)
    }

    fn detect(head: &Head) -> Option<Detection<()>> {
        is_tensors(head.bytes).then(|| Confidence::Content.with(()))
    }

    fn assume(_: &Head) -> Result<(), Problem> {
        Ok(())
    }

    fn read(_: &(), source: &mut Source) -> Result<Tensors, Problem> {
        tensors::read(source.stream, &mut source.problems)
    }

    fn store(open: Tensors) -> StoredTensors {
        open.into()
    }

    fn restore(stored: StoredTensors, _: &mut Problems) -> Option<Tensors> {
        stored.restore()
    }
}
