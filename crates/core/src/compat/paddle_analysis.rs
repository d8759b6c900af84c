//! analysis.py as a command: the same flags in, the same last line out.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use joblens_report::rules::{PaddleMode, Rule};
use serde_json::{Map, Value, json};

use crate::formats::log::Extractor;
use crate::output::report::paddle_benchmark::{profiler_row, result};
use crate::source;
use crate::source::{Extent, Input, Line, Problems, for_each_line, quoted_string};

/// The script's flags.
pub struct PaddleAnalysis {
    pub filename: Option<String>,
    pub log_with_profiler: Option<String>,
    pub profiler_path: Option<String>,
    /// Keyword, separator, position, range and the unit for mode -1.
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
}

pub struct PaddleOutput {
    /// Ends with the JSON line.
    pub lines: Vec<String>,
    pub warnings: Vec<String>,
}

impl PaddleAnalysis {
    /// `file` is the log, or why it could not be opened. As the script does, this ends with the JSON line whatever happens.
    pub fn run(&self, file: Result<Input, String>) -> PaddleOutput {
        let or_zero = |name: &Option<String>| name.as_deref().map_or(json!(0), Value::from);
        let mut info = json!({
            "log_file": self.filename, "model_name": or_zero(&self.model_name), "mission_name": or_zero(&self.mission_name),
            "direction_id": self.direction_id, "run_mode": self.run_mode, "index": self.index, "gpu_num": self.gpu_num,
            "FINAL_RESULT": 0, "JOB_FAIL_FLAG": 0,
        });
        let (mut lines, mut problems) = (Vec::new(), Problems::default());
        let outcome = match self.index {
            1 => {
                if self.gpu_num == 1 {
                    (info["log_with_profiler"], info["profiler_path"]) =
                        (json!(self.log_with_profiler), json!(self.profiler_path));
                }
                self.speed(file, &mut lines, &mut problems).map(|found| {
                    // The script looks at the result only when the variable is set.
                    let has_failed = self.job_fail_flag.is_some_and(|flag| {
                        flag == 1 || found.as_ref().is_none_or(|(value, _)| value.abs() < 1.0)
                    });
                    info["JOB_FAIL_FLAG"] = u8::from(has_failed).into();
                    (info["FINAL_RESULT"], info["UNIT"]) = found
                        .map_or((json!(0), json!("")), |(value, unit)| {
                            (value.into(), unit.into())
                        });
                })
            }
            3 => {
                info["FINAL_RESULT"] = json!({});
                profiler_summary(file, &mut problems).map(|summary| info["FINAL_RESULT"] = summary)
            }
            _ => {
                lines.push("Not support!".into());
                Ok(())
            }
        };
        outcome.unwrap_or_else(|reason| problems.of_file(reason));
        lines.push(as_python_prints(&info));
        PaddleOutput {
            lines,
            warnings: problems.located(self.filename.as_deref().unwrap_or("--filename")),
        }
    }

    /// `None` where the script gives 0: no records, or no positive batch size.
    fn speed(
        &self,
        file: Result<Input, String>,
        lines: &mut Vec<String>,
        problems: &mut Problems,
    ) -> Result<Option<(f64, String)>, String> {
        let extractor = Extractor::new(&self.rule)?;
        let (mut count, mut sum, mut least, mut most) = (0, 0.0, f64::INFINITY, f64::NEG_INFINITY);
        each_line(file?, problems, |line, problems| {
            match extractor.value(line.text) {
                Some(value) => {
                    count += 1;
                    if count > self.skip_steps {
                        (sum, least, most) = (sum + value, least.min(value), most.max(value));
                    }
                }
                None if extractor.applies_to(line.text) => problems.at_line(line.number, || {
                    format!(
                        "has the keyword but no number there: {}",
                        quoted_string(line.text)
                    )
                }),
                None => {}
            }
        })?;
        lines.push(format!("Extract {count} records"));
        let batch_size = self.base_batch_size.ok_or("--base_batch_size is missing")?;
        if batch_size <= 0 || count <= self.skip_steps {
            lines.push(
                if batch_size <= 0 {
                    "base_batch_size must be above 0"
                } else {
                    "no records"
                }
                .into(),
            );
            return Ok(None);
        }
        let mean = sum / (count - self.skip_steps) as f64;
        let mode = PaddleMode {
            mode: self.model_mode,
            batch_size,
            gpus: self.gpu_num,
            skip_steps: self.skip_steps,
        };
        let (value, unit) = result(mode, mean, &self.rule.unit)?;
        lines.push(format!(
            "After skipping {}: Avg {mean:.3}, Min {least:.3}, Max {most:.3}, FPS {value:.3} {unit}",
            self.skip_steps
        ));
        Ok(Some((value, unit)))
    }
}

fn each_line(
    file: Input,
    problems: &mut Problems,
    mut visit: impl FnMut(Line, &mut Problems),
) -> Result<(), String> {
    let mut outcome = Ok(());
    crate::formats::opener(None).walk("", file, &mut |found| match found {
        Err((_, reason)) => outcome = Err(reason.into()),
        Ok(member) => drop(for_each_line(
            member.stream,
            Extent::ALL,
            member.plain_size,
            problems,
            |line, problems| {
                visit(line, problems);
                ControlFlow::Continue(())
            },
        )),
    });
    outcome
}

fn profiler_summary(file: Result<Input, String>, problems: &mut Problems) -> Result<Value, String> {
    let mut first = BTreeMap::new();
    each_line(file?, problems, |line, _| {
        if let Some((part, total, share)) = profiler_row(line.text) {
            first.entry(part).or_insert([Some(total), share]);
        }
    })?;
    let fields = [
        ("Framework_Total", "Framework overhead", 0),
        ("Framework_Ratio", "Framework overhead", 1),
        ("ComputationTime_Total", "Computation time", 0),
        ("GpuMemcpy_Total", "GpuMemcpy", 0),
        ("GpuMemcpy_Ratio", "GpuMemcpy", 1),
        ("GpuMemcpyAsync_Total", "GpuMemcpyAsync", 0),
        ("GpuMemcpySync_Total", "GpuMemcpySync", 0),
    ];
    let field = |(name, part, column): (&str, &str, usize)| {
        (
            name.into(),
            first
                .get(part)
                .and_then(|row| row[column])
                .map_or(json!(0), Value::from),
        )
    };
    Ok(fields.into_iter().map(field).collect::<Map<_, _>>().into())
}

/// As `json.dumps` does, since other scripts cut this line up as text.
fn as_python_prints(value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            let fields: Vec<String> = fields
                .iter()
                .map(|(name, value)| format!("\"{name}\": {}", as_python_prints(value)))
                .collect();
            format!("{{{}}}", fields.join(", "))
        }
        _ => value
            .to_string()
            .encode_utf16()
            .map(|unit| {
                if unit < 0x7f {
                    char::from(unit as u8).into()
                } else {
                    format!("\\u{unit:04x}")
                }
            })
            .collect(),
    }
}
