//! The page's examples: those recorded in `examples/`, and the synthetic job behind *Try an
//! example*.

use std::fmt::Write;
use std::fs;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const WORKERS: u32 = 4;
/// It also has the slow backward pass and the slow network.
const FAILING_RANK: u32 = 2;
const PLANNED_STEPS: u32 = 600;
const BATCH_SIZE: u32 = 256;
/// 2025-03-04 09:00:00 UTC.
const START: u64 = 1_741_078_800;

/// The threads of a trace.
const CPU: u32 = 0;
const COMPUTE_STREAM: u32 = 7;
const NCCL_STREAM: u32 = 20;

struct Run {
    has_fused_kernels: bool,
    last_step: u32,
    step_seconds: f64,
}

const BASELINE: Run = Run {
    has_fused_kernels: false,
    last_step: PLANNED_STEPS,
    step_seconds: 0.300,
};
/// It is faster, but runs out of memory.
const FUSED: Run = Run {
    has_fused_kernels: true,
    last_step: 412,
    step_seconds: 0.278,
};

/// Each as its name and a tar.gz.
pub(crate) fn all() -> Result<Vec<(String, Vec<u8>)>> {
    let mut examples = vec![("synthetic".to_owned(), synthetic()?)];
    for entry in fs::read_dir("examples")? {
        let entry = entry?;
        if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".tar.gz") {
            examples.push((name.into(), fs::read(entry.path())?));
        }
    }
    Ok(examples)
}

/// Two runs, their traces and traffic, predictions and donefiles, the same on every build.
fn synthetic() -> Result<Vec<u8>> {
    let mut random = SmallRng::seed_from_u64(7);
    let mut files = vec![(
        "baseline.log".to_owned(),
        step_log(&mut random, &BASELINE)? + "Training finished.\n",
    )];
    let fused = step_log(&mut random, &FUSED)?;
    for worker in 0..WORKERS {
        let steps = if worker == 0 { fused.as_str() } else { "" };
        let log = format!("{steps}{}", traceback(worker));
        files.push((format!("fused-kernels/workerlog.{worker}"), log));
        files.push((
            format!("fused-kernels/rank{worker}.pt.trace.json"),
            trace(&mut random, worker),
        ));
        files.push((format!("net/net.{worker}"), traffic(&mut random, worker)?));
        files.push((
            format!("predictions/worker-{worker}.csv"),
            predictions(&mut random)?,
        ));
    }
    files.extend(donefiles()?);
    tar_gz(files)
}

/// Packs files, each given as its path and its text.
fn tar_gz(files: Vec<(String, String)>) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::best()));
    for (path, text) in files {
        let mut header = tar::Header::new_ustar();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, path, text.as_bytes())?;
    }
    Ok(archive.into_inner()?.finish()?)
}

/// Roughly normal, with a standard deviation of 1.
fn noise(random: &mut SmallRng) -> f64 {
    (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0
}

/// The steps begin slow, and their noise carries over from each to the next.
fn step_log(random: &mut SmallRng, run: &Run) -> Result<String> {
    let mut log = format!(
        "world size: {WORKERS}\nglobal_batch_size: {BATCH_SIZE}\nfused_kernels: {}\n",
        run.has_fused_kernels
    );
    let mut clock = 12.0;
    let mut drift = 0.0;
    for step in 1..=run.last_step {
        drift = 0.6 * drift + 0.8 * noise(random);
        let warm_up = 0.7 * (-f64::from(step) / 9.0).exp();
        let time = run.step_seconds * (1.0 + 0.015 * drift + warm_up);
        clock += time;
        let loss = 0.16 + 0.5 / f64::from(step + 3).powf(0.6) + 0.003 * noise(random);
        let stamp = format!(
            "2025-03-04 09:{:02}:{:06.3}",
            clock as u32 / 60,
            clock % 60.0
        );
        writeln!(
            log,
            "{stamp} INFO step {step}/{PLANNED_STEPS} | loss {loss:.4} | data_time {:.4} s | \
             {:.1} samples/s",
            0.004 * time,
            f64::from(BATCH_SIZE) / time
        )?;
        if step % 150 == 0 {
            writeln!(log, "{stamp} INFO saved checkpoint to output/step-{step}")?;
        }
    }
    Ok(log)
}

fn traceback(rank: u32) -> String {
    let error = match rank {
        FAILING_RANK => {
            "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 1.50 GiB. \
             GPU 2 has 0.84 GiB free."
        }
        _ => {
            "torch.distributed.DistBackendError: NCCL error: remote process exited or there was a \
             network error"
        }
    };
    let lines = [
        "Traceback (most recent call last):",
        "  File \"train.py\", line 88, in main",
        "    loss.backward()",
        error,
    ];
    lines.map(|line| format!("[rank{rank}]: {line}\n")).concat()
}

/// A burst every two seconds, in ticks of 100 ms. The failing rank sends as much, but more slowly.
fn traffic(random: &mut SmallRng, trainer: u32) -> Result<String> {
    let (burst_ticks, rate) = if trainer == FAILING_RANK {
        (9, 24_000.0)
    } else {
        (3, 72_000.0)
    };
    let mut records = String::new();
    for tick in (0..120u64).filter(|tick| tick % 20 < burst_ticks) {
        for (pid, name) in [(10, "tx"), (11, "rx")] {
            let rate = rate * (1.0 + 0.03 * noise(random));
            let ts = (START + 60) * 1000 + tick * 100;
            let head = format!(r#""name": "{name}", "args": {{"0": "{rate:.2}"}}, "pid": {pid}"#);
            let tail = format!(r#""ts": {ts}, "cat": "{name}", "tid": "0", "ph": "C""#);
            writeln!(records, "{{{head}, {tail}}}")?;
        }
    }
    Ok(records)
}

/// Twelve steps of 278 ms. One rank's backward pass is slow, and every clock is a little off.
fn trace(random: &mut SmallRng, rank: u32) -> String {
    let mut events = Vec::new();
    let mut add = |category: &str, name: &str, stream: u32, [from, to]: [u64; 2]| {
        let pid = if stream == CPU { 400 } else { 0 };
        let clock_error = u64::from(rank) * 3100;
        let start = (START + 62) * 1_000_000 + clock_error + from;
        let length = to - from;
        let head = format!(r#""ph":"X","cat":"{category}","name":"{name}""#);
        let tail = format!(r#""pid":{pid},"tid":{stream},"ts":{start},"dur":{length}"#);
        events.push(format!("{{{head},{tail}}}"));
    };
    for step in 0..12 {
        let jitter = (1500.0 * noise(random).abs()) as u64;
        let backward_end = if rank == FAILING_RANK {
            236_000
        } else {
            188_000
        };
        let ready = backward_end + jitter;
        let step_name = format!("ProfilerStep#{}", 176 + step);
        let all_reduce = "ncclDevKernel_AllReduce_Sum_f32";
        // The times are microseconds since the step's start.
        for (category, name, stream, span) in [
            ("user_annotation", step_name.as_str(), CPU, [0, 277_900]),
            ("cpu_op", "aten::linear", CPU, [9000, 15_000]),
            ("gpu_memcpy", "Memcpy HtoD", COMPUTE_STREAM, [4000, 10_000]),
            (
                "kernel",
                "embedding_forward",
                COMPUTE_STREAM,
                [12_000, 40_000],
            ),
            ("kernel", "sgemm_128x64", COMPUTE_STREAM, [41_000, 120_000]),
            (
                "kernel",
                "embedding_backward",
                COMPUTE_STREAM,
                [122_000, ready + 6000],
            ),
            ("kernel", all_reduce, NCCL_STREAM, [ready, 256_000]),
            ("kernel", "fused_adam", COMPUTE_STREAM, [257_000, 272_000]),
        ] {
            let span = span.map(|time| step * 278_000 + time);
            add(category, name, stream, span);
        }
    }
    format!(
        r#"{{"distributedInfo":{{"rank":{rank},"world_size":{WORKERS}}},"traceEvents":[{}]}}"#,
        events.join(",\n")
    )
}

/// The scores are 6% too low, so that the calibration has something to show.
fn predictions(random: &mut SmallRng) -> Result<String> {
    let mut rows = String::from("label,score\n");
    for _ in 0..3000 {
        let chance = 1.0 / (1.0 + (2.7 - 1.1 * noise(random)).exp());
        writeln!(
            rows,
            "{},{:.4}",
            u8::from(random.random_bool(chance)),
            chance * 0.94
        )?;
    }
    Ok(rows)
}

/// Two days of passes, in which one patch is missing.
fn donefiles() -> Result<[(String, String); 3]> {
    let missing_patch = (20250303, 4);
    let [mut models, mut bases, mut patches] = [const { String::new() }; 3];
    for (day, key, passes) in [(20250303, START - 86_400, 6), (20250304, START, 4)] {
        let xbox = |folder: &str| {
            format!(r#"{{"id": "{key}", "key": "{key}", "input": "hdfs:/ctr/{day}/{folder}/000"}}"#)
        };
        writeln!(models, "{day}\t{key}\thdfs:/ctr/{day}/0/\t-1\t0")?;
        writeln!(bases, "{}", xbox("base"))?;
        for pass in 1..=passes {
            writeln!(models, "{day}\t{key}\thdfs:/ctr/{day}/{pass}/\t{pass}\t0")?;
            if (day, pass) != missing_patch {
                writeln!(patches, "{}", xbox(&format!("delta-{pass}")))?;
            }
        }
    }
    Ok([
        ("donefile.txt", models),
        ("xbox_base_done.txt", bases),
        ("xbox_patch_done.txt", patches),
    ]
    .map(|(name, text)| (format!("output/{name}"), text)))
}
