//! What a slice's name and category say about it.

use serde::{Deserialize, Serialize};

use crate::common::pattern::pattern;
use crate::source::json::text_of;
use crate::source::lossy;

const LONGEST_NAME: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Class {
    Compute,
    Communication,
    /// Copies and waits: neither idle nor computing.
    Other,
    /// Steps, Python frames and annotations, which only surround work.
    Frame,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Label {
    pub name: String,
    pub category: String,
    /// As a kernel, by HolisticTraceAnalysis's rules.
    pub on_gpu: Class,
    pub on_cpu: Class,
    /// By where it ran: the CPU, then the GPU.
    pub totals: [Totals; 2],
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub count: u64,
    pub nanoseconds: f64,
    /// Without the slices inside it.
    pub own: f64,
}

impl Label {
    pub(crate) fn new(name: &[u8], category: &[u8]) -> Self {
        let (name, category) = (text_of(name), text_of(category));
        let name: String = name.chars().take(LONGEST_NAME).collect();
        let is = |pattern: &regex::bytes::Regex| pattern.is_match(name.as_bytes());
        let on_gpu = match () {
            () if is(pattern!(r"^nccl.*Kernel|^(?i:rccl.*kernel)")) => Class::Communication,
            () if is(pattern!(r"^Memset|^dma|Memcpy|Sync")) => Class::Other,
            () => Class::Compute,
        };
        let frames = pattern!(r"(?i)annotation|^python_function$|^trace$|^overhead$|^profilestep$");
        let talks = pattern!(
            r"(?i)^(all_?reduce|all_?gather|broadcast)$|(^|-)(all-reduce|all-gather|reduce-scatter|all-to-all|send|recv)$"
        );
        let on_cpu = match () {
            () if name.starts_with("gloo:") || is(talks) => Class::Communication,
            () if frames.is_match(category.as_bytes()) || step_of(&name).is_some() => Class::Frame,
            () => Class::Compute,
        };
        Self {
            name,
            category,
            on_gpu,
            on_cpu,
            totals: Default::default(),
        }
    }

    pub(crate) fn class(&self, is_on_gpu: bool) -> Class {
        if is_on_gpu { self.on_gpu } else { self.on_cpu }
    }
}

pub(crate) fn step_of(name: &str) -> Option<u64> {
    lossy(&pattern!(r"^Profiler?Step#(\d+)").captures(name.as_bytes())?[1])
        .parse()
        .ok()
}

/// Paddle ends each name with its duration: `"matmul[25.046 us]"`. Gives the name without its closing quote.
pub(crate) fn without_duration(name: &[u8]) -> Option<&[u8]> {
    let rest = name.strip_suffix(b"s]\"")?;
    let start = memchr::memrchr(b'[', rest)?;
    rest[start + 1..]
        .iter()
        .all(|byte| b"0123456789. mun".contains(byte))
        .then_some(&rest[..start])
}
