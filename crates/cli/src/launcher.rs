//! Which of a launcher's tasks this process is, by the environment.

use anyhow::{Context, Result, ensure};
use joblens_core::scan::Task;

/// The environment variables that a launcher sets. Of a list, the first that is set counts.
struct Launcher {
    number: &'static str,
    count: &'static [&'static str],
    number_on_node: &'static [&'static str],
}

const OPEN_MPI: Launcher = Launcher {
    number: "OMPI_COMM_WORLD_RANK",
    count: &["OMPI_COMM_WORLD_SIZE"],
    number_on_node: &["OMPI_COMM_WORLD_LOCAL_RANK"],
};
const PMI: Launcher = Launcher {
    number: "PMI_RANK",
    count: &["PMI_SIZE"],
    number_on_node: &["MPI_LOCALRANKID", "SLURM_LOCALID"],
};
const SLURM: Launcher = Launcher {
    number: "SLURM_PROCID",
    count: &["SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"],
    number_on_node: &["SLURM_LOCALID"],
};

/// Gives the value of an environment variable.
type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// This process's place among the tasks.
pub(crate) struct Placement {
    pub task: Task,
    pub is_first_on_node: bool,
}

impl Placement {
    /// A process without a launcher is the only task.
    pub(crate) fn from_environment(variable: Environment) -> Result<Self> {
        // The innermost launcher comes first: `mpirun` in a Slurm job passes on Slurm's variables,
        // which are then those of its daemons.
        let mut launchers = vec![OPEN_MPI, PMI];
        // A batch script has the task count of its job, but is one process until it calls srun.
        let is_batch_script =
            variable("SLURM_JOB_ID").is_some() && variable("SLURM_STEP_ID").is_none();
        if !is_batch_script {
            launchers.push(SLURM);
        }
        for launcher in launchers {
            let name = launcher.number;
            let Some(number) = first_number(&[name], variable)? else {
                continue;
            };
            let count = first_number(launcher.count, variable)?.with_context(|| {
                format!("{name} is set, but not {}", launcher.count.join(" or "))
            })?;
            ensure!(
                number < count,
                "{name} is {number}, but there are {count} tasks"
            );
            let number_on_node = first_number(launcher.number_on_node, variable)?;
            return Ok(Self::new(number, count, number_on_node.unwrap_or(0)));
        }
        Ok(Self::new(0, 1, 0))
    }

    fn new(number: u32, count: u32, number_on_node: u32) -> Self {
        let host = gethostname::gethostname().to_string_lossy().into_owned();
        Self {
            task: Task {
                number,
                count,
                host,
            },
            is_first_on_node: number_on_node == 0,
        }
    }
}

/// The number in the first of these variables that is set.
fn first_number(names: &[&str], variable: Environment) -> Result<Option<u32>> {
    for name in names {
        if let Some(text) = variable(name) {
            let number = text
                .parse()
                .with_context(|| format!("{name} is “{text}”"))?;
            return Ok(Some(number));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The task's number, the count, and whether it is the first on its node.
    fn found(environment: &str) -> Option<(u32, u32, bool)> {
        let variable = |wanted: &str| {
            let mut pairs = environment
                .split(' ')
                .filter_map(|pair| pair.split_once('='));
            let (_, value) = pairs.find(|(name, _)| *name == wanted)?;
            Some(value.into())
        };
        let placement = Placement::from_environment(&variable).ok()?;
        let task = placement.task;
        Some((task.number, task.count, placement.is_first_on_node))
    }

    #[test]
    fn the_innermost_launcher_counts() {
        let batch = "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_LOCALID=0";
        for (environment, expected) in [
            ("", Some((0, 1, true))),
            (batch, Some((0, 1, true))),
            (
                &format!("SLURM_PROCID=2 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=3 {batch}"),
                Some((2, 3, true)),
            ),
            (
                &format!("OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 SLURM_STEP_ID=0 {batch}"),
                Some((3, 4, true)),
            ),
            (
                "PMI_RANK=1 PMI_SIZE=2 MPI_LOCALRANKID=1",
                Some((1, 2, false)),
            ),
            ("PMI_RANK=2 PMI_SIZE=2", None),
            ("PMI_RANK=x PMI_SIZE=2", None),
            ("PMI_RANK=0", None),
        ] {
            assert_eq!(found(environment), expected, "{environment}");
        }
    }
}
