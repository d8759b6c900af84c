//! `joblens paddle-analysis`.

use std::process::ExitCode;

use anyhow::Result;
use joblens_core::compat::paddle_analysis::PaddleAnalysis;
use joblens_report::rules::Rule;
use joblens_report::text::printable;

use crate::inputs::Input;
use crate::{output, warn};

/// As argparse takes them: with underscores, shortened, or given again.
#[derive(clap::Args)]
#[command(
    rename_all = "snake_case",
    allow_negative_numbers = true,
    infer_long_args = true,
    args_override_self = true
)]
pub(crate) struct Arguments {
    /// The log
    #[arg(long)]
    filename: Option<String>,
    /// Passed on to the result
    #[arg(long)]
    log_with_profiler: Option<String>,
    /// Passed on to the result
    #[arg(long)]
    profiler_path: Option<String>,
    /// Only lines with this text count; the number is the next word
    #[arg(long, default_value = "", hide_default_value = true)]
    keyword: String,
    /// Between the words; None is any run of blanks
    #[arg(long, default_value = "None")]
    separator: String,
    /// Take this word instead, from 0 or from the end
    #[arg(long)]
    position: Option<i64>,
    /// The characters of the word: END or START:END
    #[arg(
        long,
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    range: String,
    /// The batch size on one GPU
    #[arg(long)]
    base_batch_size: Option<i64>,
    /// Leave out this many first numbers
    #[arg(long, default_value_t = 0)]
    skip_steps: u64,
    /// -1: items/s of a GPU; 0: s/step to samples/s; 1: steps/s; 2: s/step to steps/s; 3: steps/s to samples/s; 4: s/epoch
    #[arg(long, default_value_t = -1)]
    model_mode: i32,
    /// The unit, for mode -1
    #[arg(long, default_value = "", hide_default_value = true)]
    ips_unit: String,
    /// Passed on to the result
    #[arg(long)]
    model_name: Option<String>,
    /// Passed on to the result
    #[arg(long)]
    mission_name: Option<String>,
    /// Passed on to the result
    #[arg(long, default_value_t = 0)]
    direction_id: i64,
    /// Passed on to the result
    #[arg(long, default_value = "sp")]
    run_mode: String,
    /// 1: speed; 3: the profiler's summary
    #[arg(long, default_value_t = 1)]
    index: i64,
    /// How many GPUs trained
    #[arg(long, default_value_t = 1)]
    gpu_num: i64,
}

pub(crate) fn run(given: Arguments) -> Result<ExitCode> {
    let input = given
        .filename
        .as_ref()
        .map(|name| Input::one(name.as_ref()));
    let separator = if given.separator == "None" {
        String::new()
    } else {
        given.separator
    };
    let analysis = PaddleAnalysis {
        filename: given.filename,
        log_with_profiler: given.log_with_profiler,
        profiler_path: given.profiler_path,
        rule: Rule {
            keyword: given.keyword,
            separator,
            position: given.position,
            range: given.range,
            unit: given.ips_unit,
            ..Rule::default()
        },
        base_batch_size: given.base_batch_size,
        skip_steps: given.skip_steps,
        model_mode: given.model_mode,
        model_name: given.model_name,
        mission_name: given.mission_name,
        direction_id: given.direction_id,
        run_mode: given.run_mode,
        index: given.index,
        gpu_num: given.gpu_num,
        job_fail_flag: std::env::var("job_fail_flag")
            .ok()
            .and_then(|flag| flag.trim().parse().ok()),
    };
    let found = input.ok_or("it is missing".into()).and_then(|input| {
        input
            .with_content(|content| analysis.run(Ok(content)))
            .map_err(|error| error.to_string())
    });
    let found = found.unwrap_or_else(|reason| analysis.run(Err(reason)));
    found.warnings.iter().for_each(|warning| warn(warning));
    output::print(
        &found
            .lines
            .iter()
            .map(|line| printable(line) + "\n")
            .collect::<String>(),
    )?;
    Ok(ExitCode::SUCCESS)
}
