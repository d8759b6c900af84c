//! `joblens paddle-analysis`.

use std::env;
use std::process::ExitCode;

use anyhow::Result;
use joblens_core::compat::paddle_analysis::PaddleAnalysis;
use joblens_report::rules::Rule;

use super::flags::Encoding;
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
    /// -1: items/s of a GPU; 0: s/step to samples/s; 1: steps/s; 2: s/step to steps/s; 3: steps/s
    /// to samples/s; 4: s/epoch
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
    #[command(flatten)]
    encoding: Encoding,
}

impl Arguments {
    fn into_analysis(self) -> PaddleAnalysis {
        let separator = if self.separator == "None" {
            String::new()
        } else {
            self.separator
        };
        let job_fail_flag = env::var("job_fail_flag").unwrap_or_default();
        PaddleAnalysis {
            filename: self.filename,
            log_with_profiler: self.log_with_profiler,
            profiler_path: self.profiler_path,
            rule: Rule {
                keyword: self.keyword,
                separator,
                position: self.position,
                range: self.range,
                unit: self.ips_unit,
                ..Rule::default()
            },
            base_batch_size: self.base_batch_size,
            skip_steps: self.skip_steps,
            model_mode: self.model_mode,
            model_name: self.model_name,
            mission_name: self.mission_name,
            direction_id: self.direction_id,
            run_mode: self.run_mode,
            index: self.index,
            gpu_num: self.gpu_num,
            job_fail_flag: job_fail_flag.trim().parse().ok(),
            encoding: self.encoding.label,
        }
    }
}

/// Like the script, it prints a result and succeeds even if the log cannot be read.
pub(crate) fn run(arguments: Arguments) -> Result<ExitCode> {
    let analysis = arguments.into_analysis();
    let result = match &analysis.filename {
        Some(name) => Input::one(name.as_ref())
            .with_content(|content| analysis.run(Ok(content)))
            .unwrap_or_else(|error| analysis.run(Err(error.to_string()))),
        None => analysis.run(Err("it is missing".into())),
    };
    for warning in &result.warnings {
        warn(warning);
    }
    output::print_lines(&result.lines)?;
    Ok(ExitCode::SUCCESS)
}
