//! The GPUs that DCGM watched, and the mean of each of their counters.

use std::collections::BTreeMap;
use std::sync::Arc;

use joblens_report::text::shortest_names;

use crate::formats::File;
use crate::formats::dcgm::GpuCounters;

pub(crate) struct Gpus {
    /// The counters' names, in the order in which the files first have them.
    pub counter_names: Vec<String>,
    /// There is one for each file.
    pub hosts: Vec<Host>,
}

pub(crate) struct Host {
    /// The part of its file's path that tells it from the others.
    pub name: String,
    pub content: Arc<GpuCounters>,
    /// For each GPU, the means of its counters by their positions in `counter_names`.
    pub means: BTreeMap<String, BTreeMap<usize, f64>>,
}

impl Gpus {
    pub(super) fn new(files: &[File<GpuCounters>]) -> Option<Self> {
        let mut gpus = Self {
            counter_names: Vec::new(),
            hosts: Vec::new(),
        };
        let paths: Vec<&str> = files.iter().map(|file| &*file.path).collect();
        for (name, file) in shortest_names(&paths).into_iter().zip(files) {
            gpus.add_host(name, &file.content);
        }
        (!gpus.hosts.is_empty()).then_some(gpus)
    }

    pub(crate) fn count(&self) -> usize {
        self.hosts.iter().map(|host| host.means.len()).sum()
    }

    fn add_host(&mut self, name: &str, content: &Arc<GpuCounters>) {
        let mut means: BTreeMap<String, BTreeMap<usize, f64>> = BTreeMap::new();
        for counter in &content.counters {
            let of_gpu = means.entry(counter.owner.clone()).or_default();
            of_gpu.insert(self.position(&counter.name), counter.curve.mean());
        }
        self.hosts.push(Host {
            name: name.into(),
            content: Arc::clone(content),
            means,
        });
    }

    /// The position of a counter's name, which is added if it is new.
    fn position(&mut self, name: &str) -> usize {
        let known = self.counter_names.iter().position(|known| known == name);
        known.unwrap_or_else(|| {
            self.counter_names.push(name.into());
            self.counter_names.len() - 1
        })
    }
}
