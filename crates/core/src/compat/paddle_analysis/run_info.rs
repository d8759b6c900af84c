//! The JSON line that analysis.py ends with.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::log_facts::speed::paddle::{ProfiledPart, ProfilerRow};

/// The script's `run_info`, with its fields in the script's order.
#[derive(Serialize)]
pub(super) struct RunInfo<'a> {
    pub log_file: Option<&'a str>,
    pub model_name: OrZero<&'a str>,
    pub mission_name: OrZero<&'a str>,
    pub direction_id: i64,
    pub run_mode: &'a str,
    pub index: i64,
    pub gpu_num: i64,
    #[serde(rename = "FINAL_RESULT")]
    pub final_result: OrZero<FinalResult>,
    #[serde(rename = "JOB_FAIL_FLAG")]
    pub job_fail_flag: u8,
    #[serde(flatten)]
    pub profiler_files: Option<ProfilerFiles<'a>>,
    #[serde(rename = "UNIT", skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
}

#[derive(Serialize)]
pub(super) struct ProfilerFiles<'a> {
    pub log_with_profiler: Option<&'a str>,
    pub profiler_path: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum FinalResult {
    Speed(f64),
    Profile(Profile),
    /// The log of the profiler could not be read.
    EmptyProfile {},
}

#[derive(Serialize)]
pub(super) struct Profile {
    #[serde(rename = "Framework_Total")]
    framework_total: OrZero<f64>,
    #[serde(rename = "Framework_Ratio")]
    framework_percent: OrZero<f64>,
    #[serde(rename = "ComputationTime_Total")]
    computation_total: OrZero<f64>,
    #[serde(rename = "GpuMemcpy_Total")]
    copy_total: OrZero<f64>,
    #[serde(rename = "GpuMemcpy_Ratio")]
    copy_percent: OrZero<f64>,
    #[serde(rename = "GpuMemcpyAsync_Total")]
    async_copy_total: OrZero<f64>,
    #[serde(rename = "GpuMemcpySync_Total")]
    sync_copy_total: OrZero<f64>,
}

impl Profile {
    pub(super) fn new(rows: &BTreeMap<ProfiledPart, ProfilerRow>) -> Self {
        let total = |part| OrZero(rows.get(&part).map(|row| row.total));
        let percent = |part| OrZero(rows.get(&part).and_then(|row| row.percent));
        Self {
            framework_total: total(ProfiledPart::FrameworkOverhead),
            framework_percent: percent(ProfiledPart::FrameworkOverhead),
            computation_total: total(ProfiledPart::ComputationTime),
            copy_total: total(ProfiledPart::GpuMemcpy),
            copy_percent: percent(ProfiledPart::GpuMemcpy),
            async_copy_total: total(ProfiledPart::GpuMemcpyAsync),
            sync_copy_total: total(ProfiledPart::GpuMemcpySync),
        }
    }
}

/// The script writes the integer 0 for a value that it does not have.
pub(super) struct OrZero<T>(pub Option<T>);

impl<T: Serialize> Serialize for OrZero<T> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Some(value) => value.serialize(out),
            None => out.serialize_u8(0),
        }
    }
}
