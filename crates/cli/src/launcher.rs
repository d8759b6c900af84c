//! Which of a launcher's tasks this process is, by the environment.

use anyhow::{Context, Result, ensure};
use joblens_core::scan::Task;

/// The variables of a task's number, of the count, and of its number on its node. The innermost launcher comes first:
/// `mpirun` in a Slurm job passes on Slurm's variables, which are then those of its daemons.
const LAUNCHERS: [(&str, &[&str], &[&str]); 3] = [
    (
        "OMPI_COMM_WORLD_RANK",
        &["OMPI_COMM_WORLD_SIZE"],
        &["OMPI_COMM_WORLD_LOCAL_RANK"],
    ),
    (
        "PMI_RANK",
        &["PMI_SIZE"],
        &["MPI_LOCALRANKID", "SLURM_LOCALID"],
    ),
    (
        "SLURM_PROCID",
        &["SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"],
        &["SLURM_LOCALID"],
    ),
];

/// The task, and whether it is the first on its node.
pub(crate) fn task(variable: &dyn Fn(&str) -> Option<String>) -> Result<(Task, bool)> {
    let host = gethostname::gethostname().to_string_lossy().into_owned();
    let first_of = |names: &[&str]| {
        let found = names.iter().find_map(|name| Some((name, variable(name)?)));
        found
            .map(|(name, text)| {
                text.parse::<u32>()
                    .with_context(|| format!("{name} is “{text}”"))
            })
            .transpose()
    };
    // A batch script has the task count of its job, but is one process until it calls srun.
    let is_batch_script = variable("SLURM_JOB_ID").is_some() && variable("SLURM_STEP_ID").is_none();
    for (name, counts, on_node) in LAUNCHERS {
        let Some(number) =
            first_of(&[name])?.filter(|_| !(is_batch_script && name == "SLURM_PROCID"))
        else {
            continue;
        };
        let count = first_of(counts)?
            .with_context(|| format!("{name} is set, but not {}", counts.join(" or ")))?;
        ensure!(
            number < count,
            "{name} is {number}, but there are {count} tasks"
        );
        return Ok((
            Task {
                number,
                count,
                host,
            },
            first_of(on_node)?.is_none_or(|number| number == 0),
        ));
    }
    Ok((
        Task {
            number: 0,
            count: 1,
            host,
        },
        true,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(environment: &str) -> Option<(u32, u32, bool)> {
        let pairs = || {
            environment
                .split(' ')
                .filter_map(|pair| pair.split_once('='))
        };
        let (task, is_first) = task(&|name| {
            pairs()
                .find(|pair| pair.0 == name)
                .map(|pair| pair.1.into())
        })
        .ok()?;
        Some((task.number, task.count, is_first))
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
