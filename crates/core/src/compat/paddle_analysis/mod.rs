//! Paddle's benchmark script analysis.py as a command.
//!
//! The script's flags and one log go in. A few lines come out, and the last of them is the same
//! JSON line that the script prints.

mod run_info;

use std::collections::BTreeMap;

use joblens_report::rules::{PaddleMode, Rule};
use joblens_report::text;

use self::run_info::{FinalResult, OrZero, Profile, ProfilerFiles, RunInfo};
use super::python_json;
use crate::formats::log::Extractor;
use crate::formats::{Source, opener};
use crate::log_facts::speed::paddle::{ProfilerRow, ScriptResult};
use crate::output::report::paddle_benchmark::format_no_result;
use crate::source::{Input, Line, Problem, Problems, quoted};

/// The value of `--index` that asks for the speed.
const SPEED_INDEX: i64 = 1;
/// The value of `--index` that asks for the profiler's summary.
const PROFILER_INDEX: i64 = 3;

/// The script's flags.
pub struct PaddleAnalysis {
    pub filename: Option<String>,
    pub log_with_profiler: Option<String>,
    pub profiler_path: Option<String>,
    /// It holds the keyword, the separator, the position, the range and the unit for mode -1.
    pub rule: Rule,
    pub base_batch_size: Option<i64>,
    pub skip_steps: u64,
    pub model_mode: i32,
    pub model_name: Option<String>,
    pub mission_name: Option<String>,
    pub direction_id: i64,
    pub run_mode: String,
    pub index: i64,
    pub gpu_num: i64,
    /// The environment's `job_fail_flag`, if it is a number.
    pub job_fail_flag: Option<i64>,
    /// The label of the log's encoding, if that is not UTF-8.
    pub encoding: Option<String>,
}

/// What the command prints.
pub struct PaddleOutput {
    /// The last of them is the JSON line.
    pub lines: Vec<String>,
    pub warnings: Vec<String>,
}

/// What has been printed and found wrong so far.
#[derive(Default)]
struct Messages {
    lines: Vec<String>,
    problems: Problems,
}

/// The numbers that the keyword marks in a log.
struct Records {
    count: u64,
    /// This, the minimum and the maximum leave out the records that are skipped.
    sum: f64,
    min: f64,
    max: f64,
}

impl PaddleAnalysis {
    /// `file` is the log, or why it could not be opened. As the script does, this ends with the
    /// JSON line whatever happens.
    pub fn run(&self, file: Result<Input, String>) -> PaddleOutput {
        let file = file.map_err(Problem::unreadable);
        let mut info = self.info_from_flags();
        let mut messages = Messages::default();
        match self.index {
            SPEED_INDEX => match self.speed(file, &mut messages) {
                Ok(result) => self.set_speed(result, &mut info),
                Err(problem) => messages.problems.of_file(problem),
            },
            PROFILER_INDEX => {
                let result = match self.profile(file, &mut messages.problems) {
                    Ok(profile) => FinalResult::Profile(profile),
                    Err(problem) => {
                        messages.problems.of_file(problem);
                        FinalResult::EmptyProfile {}
                    }
                };
                info.final_result = OrZero(Some(result));
            }
            _ => messages.lines.push("Not support!".into()),
        }
        messages.lines.push(python_json::dumps(&info));
        let path = self.filename.as_deref().unwrap_or("--filename");
        PaddleOutput {
            lines: messages.lines,
            warnings: messages.problems.located(path),
        }
    }

    fn info_from_flags(&self) -> RunInfo<'_> {
        let names_profiler_files = self.index == SPEED_INDEX && self.gpu_num == 1;
        RunInfo {
            log_file: self.filename.as_deref(),
            model_name: OrZero(self.model_name.as_deref()),
            mission_name: OrZero(self.mission_name.as_deref()),
            direction_id: self.direction_id,
            run_mode: &self.run_mode,
            index: self.index,
            gpu_num: self.gpu_num,
            final_result: OrZero(None),
            job_fail_flag: 0,
            profiler_files: names_profiler_files.then_some(ProfilerFiles {
                log_with_profiler: self.log_with_profiler.as_deref(),
                profiler_path: self.profiler_path.as_deref(),
            }),
            unit: None,
        }
    }

    fn set_speed(&self, result: Option<ScriptResult>, info: &mut RunInfo) {
        let value = result.as_ref().map(|result| result.value);
        // The script cuts the result to an integer, and looks at it only when the variable is set.
        let is_zero = value.is_none_or(|value| value.abs() < 1.0);
        let has_failed = self.job_fail_flag.is_some_and(|flag| flag == 1 || is_zero);
        info.job_fail_flag = has_failed.into();
        info.final_result = OrZero(value.map(FinalResult::Speed));
        info.unit = Some(result.map(|result| result.unit).unwrap_or_default());
    }

    /// There is no result where the script gives 0: without records or a positive batch size.
    fn speed(
        &self,
        file: Result<Input, Problem>,
        Messages { lines, problems }: &mut Messages,
    ) -> Result<Option<ScriptResult>, Problem> {
        let extractor = Extractor::new(&self.rule)
            .map_err(Problem::unsupported)?
            .like_the_script();
        let Records {
            count,
            sum,
            min,
            max,
        } = self.read_records(file?, &extractor, problems)?;
        lines.push(format!("Extract {count} records"));
        let Some(batch_size) = self.base_batch_size else {
            return Err(Problem::unsupported("--base_batch_size is missing"));
        };
        if batch_size <= 0 {
            lines.push("base_batch_size must be above 0".into());
            return Ok(None);
        }
        let skip_steps = self.skip_steps;
        if count <= skip_steps {
            lines.push("no records".into());
            return Ok(None);
        }
        let mean = sum / (count - skip_steps) as f64;
        let flags = PaddleMode {
            mode: self.model_mode,
            batch_size,
            gpus: self.gpu_num,
            skip_steps,
        };
        let result = ScriptResult::new(flags, mean, &self.rule.unit)
            .map_err(|reason| Problem::unsupported(format_no_result(reason)))?;
        lines.push(format!(
            "After skipping {skip_steps}: Avg {mean:.3}, Min {min:.3}, Max {max:.3}, FPS {:.3} {}",
            result.value, result.unit
        ));
        Ok(Some(result))
    }

    fn read_records(
        &self,
        file: Input,
        extractor: &Extractor,
        problems: &mut Problems,
    ) -> Result<Records, Problem> {
        let mut records = Records {
            count: 0,
            sum: 0.0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
        };
        self.read_lines(file, problems, |line, problems| {
            if let Some(value) = extractor.value(line.text) {
                records.count += 1;
                if records.count > self.skip_steps {
                    records.sum += value;
                    records.min = records.min.min(value);
                    records.max = records.max.max(value);
                }
            } else if extractor.applies_to(line.text) {
                problems.at_line(line.number, || {
                    let start = "has the keyword but no number there: ";
                    Problem::bad_record(text![start, quoted(line.text)])
                });
            }
        })?;
        Ok(records)
    }

    /// The profiler's summary, from the first line that the log has for each part.
    fn profile(
        &self,
        file: Result<Input, Problem>,
        problems: &mut Problems,
    ) -> Result<Profile, Problem> {
        let mut rows = BTreeMap::new();
        self.read_lines(file?, problems, |line, _| {
            if let Some(row) = ProfilerRow::from_line(line.text) {
                rows.entry(row.part).or_insert(row);
            }
        })?;
        Ok(Profile::new(&rows))
    }

    /// Visits the lines of a file, or those of each file in an archive.
    fn read_lines(
        &self,
        file: Input,
        problems: &mut Problems,
        mut visit: impl FnMut(Line, &mut Problems),
    ) -> Result<(), Problem> {
        let mut outcome = Ok(());
        opener(self.encoding.as_deref()).walk("", file, &mut |found| match found {
            Ok(member) => {
                let mut source = Source::whole(member);
                source.for_each_line(&mut visit);
                problems.append(source.problems, 0);
            }
            Err(unopened) => outcome = Err(unopened.problem),
        });
        outcome
    }
}
