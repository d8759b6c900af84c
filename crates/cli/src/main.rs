//! `joblens`: files, threads and the terminal around the engine.
//!
//! A command turns its flags into settings, lists its paths with `inputs`, reads them into the
//! engine with `load`, and prints the result with `terminal` and `output`. The exit code is 0 for
//! success, 1 for a gate that failed, and 2 for an error.

mod clock;
mod commands;
mod disk;
mod inputs;
mod launcher;
mod load;
mod output;
mod overwrite;
mod report_files;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::commands::{
    check, clean, compare, completions, donefile, grep, paddle_analysis, program, report, scan,
    serve, state, sweep, trace, watch,
};
use crate::output::warn;

/// Reading is faster with it than with the system's allocator, above all with that of musl.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The commands as the help lists them.
const GROUPS: [(&str, &[&str]); 4] = [
    (
        "Get a verdict",
        &["report", "watch", "compare", "sweep", "check"],
    ),
    (
        "Work with a job's files",
        &["grep", "trace", "scan", "clean"],
    ),
    (
        "Paddle",
        &["donefile", "program", "state", "paddle-analysis"],
    ),
    ("Set up", &["serve", "completions"]),
];
/// The room for a command's name in the help.
const NAME_WIDTH: usize = 17;

/// The verdict on a distributed training job, from its files.
#[derive(Parser)]
#[command(name = "joblens", version, after_help = examples(&["joblens report logs/"]))]
enum Command {
    /// Print the verdict and the table of runs
    #[command(after_help = examples(&[
        "joblens report logs/",
        "joblens report logs/ --link --html report.html --fail-on failed",
        "ssh host tar cz logs | joblens report - --json",
    ]))]
    Report(report::Arguments),
    /// Follow a running job until it ends
    #[command(after_help = examples(&[
        "joblens watch logs/",
        "joblens watch logs/ --fail-on failed,silent --html report.html",
        "python -u train.py 2>&1 | tee train.log | joblens watch -",
    ]))]
    Watch(watch::Arguments),
    /// Say whether OTHER is faster than BASE
    #[command(after_help = examples(&[
        "joblens compare main/ branch/ --fail-if-slower 3% --markdown",
    ]))]
    Compare(compare::Arguments),
    /// Tabulate runs by the model, batch size and GPUs in their names
    #[command(after_help = examples(&["joblens sweep logs/ --method classic"]))]
    Sweep(sweep::Arguments),
    /// Merge the ranks' traces, tx/rx files and GPU counters into one Chrome trace, on one clock
    #[command(after_help = examples(&[
        "joblens trace traces/ net/ -o merged.json.gz",
        "joblens trace traces/ --ranks 0-3 --from 1.5 --to 2 -o part.json",
    ]))]
    Trace(trace::Arguments),
    /// Find a text or a regex in every file, also inside archives
    #[command(after_help = examples(&["joblens grep -i 'out of memory' logs/"]))]
    Grep(grep::Arguments),
    /// Exit 1 unless every worker and parameter server completed
    #[command(after_help = examples(&["joblens check logs/ --worker-marker 'Training finished'"]))]
    Check(check::Arguments),
    /// List the .log files of a folder, and with --yes remove them
    #[command(after_help = examples(&["joblens clean logs/ --invalid --yes"]))]
    Clean(clean::Arguments),
    /// Look into Paddle programs, convert them, and check them against each other and against saved
    /// variables
    #[command(after_help = examples(&[
        "joblens program model.pdmodel model.pdiparams --train main_program",
        "joblens program __model__ --to text -o model.pbtxt",
    ]))]
    Program(program::Arguments),
    /// Look into a parameter server's state, in a Redis dump, a JSON dump or a running server
    #[command(after_help = examples(&[
        "joblens state dump.rdb --sess sess42 --minimal",
        "joblens state --host ps0 --edges",
    ]))]
    State(state::Arguments),
    /// Read, check and add to Paddle's donefiles
    #[command(subcommand, after_help = examples(&[
        "joblens donefile last output/",
        "joblens donefile append model output/ --day 20250102 --pass 3 --key 17",
    ]))]
    Donefile(donefile::Action),
    /// Stand in for Paddle's benchmark script analysis.py
    #[command(after_help = examples(&[
        "joblens paddle-analysis --filename train.log --keyword ips: --base_batch_size 32",
    ]))]
    PaddleAnalysis(paddle_analysis::Arguments),
    /// Under srun or mpirun, write digests of each task's share of the files, for joblens report or
    /// the page to merge
    #[command(after_help = examples(&[
        "srun -n 16 joblens scan logs/ -o digests/ && joblens report digests/",
        "mpirun --map-by ppr:1:node joblens scan /tmp/logs --local -o digests/",
    ]))]
    Scan(scan::Arguments),
    /// Serve the page on this computer only, for a site without internet or for ssh -L
    #[command(after_help = examples(&[
        "joblens serve --site dist/",
        "ssh -t -L 8080:127.0.0.1:8080 login-node joblens serve",
    ]))]
    Serve(serve::Arguments),
    /// Print the script that completes joblens's commands in a shell
    #[command(after_help = examples(&[
        "joblens completions bash > ~/.local/share/bash-completion/completions/joblens",
    ]))]
    Completions { shell: clap_complete::Shell },
}

/// The end of a command's help.
fn examples(lines: &[&str]) -> String {
    let title = if lines.len() == 1 {
        "Example"
    } else {
        "Examples"
    };
    format!("{title}:\n  {}", lines.join("\n  "))
}

/// The program's command line, with a help that lists the commands in their groups.
fn command_line() -> clap::Command {
    let line = Command::command();
    let mut listing = String::new();
    for (title, names) in GROUPS {
        listing += &format!("{title}:\n");
        for command in names.iter().filter_map(|name| line.find_subcommand(name)) {
            let about = command
                .get_about()
                .map(ToString::to_string)
                .unwrap_or_default();
            let name = format!("  {:NAME_WIDTH$}", command.get_name());
            listing += &terminal::wrapped(&about, &name, &" ".repeat(name.len()));
        }
        listing += "\n";
    }
    let sections = "{about}\n\n{usage-heading} {usage}\n\n";
    line.help_template(format!(
        "{sections}{listing}Options:\n{{options}}{{after-help}}"
    ))
}

fn main() -> ExitCode {
    // A panic's message may quote a file, so it goes through `warn`, which makes it harmless.
    std::panic::set_hook(Box::new(|panic| {
        warn(&panic.to_string().replace('\n', " "))
    }));
    let command = Command::from_arg_matches(&command_line().get_matches());
    let outcome = match command.unwrap_or_else(|error| error.exit()) {
        Command::Report(arguments) => report::run(&arguments),
        Command::Watch(arguments) => watch::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Sweep(arguments) => sweep::run(&arguments),
        Command::Trace(arguments) => trace::run(&arguments),
        Command::Grep(arguments) => grep::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Clean(arguments) => clean::run(&arguments),
        Command::Program(arguments) => program::run(&arguments),
        Command::State(arguments) => state::run(arguments),
        Command::Donefile(action) => donefile::run(&action),
        Command::PaddleAnalysis(arguments) => paddle_analysis::run(arguments),
        Command::Scan(arguments) => scan::run(arguments),
        Command::Serve(arguments) => serve::run(arguments),
        Command::Completions { shell } => completions::run(shell),
    };
    outcome.unwrap_or_else(|error| {
        warn(&format!("{error:#}"));
        ExitCode::from(2)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The words that a shell would give to joblens, with a quoted text as one.
    fn words(example: &str) -> Vec<&str> {
        let (_, rest) = example.split_once("joblens ").unwrap();
        let arguments = rest.split(['>', '&']).next().unwrap();
        let mut words = vec!["joblens"];
        for (index, piece) in arguments.split('\'').enumerate() {
            let is_quoted = index % 2 == 1;
            if is_quoted {
                words.push(piece);
            } else {
                words.extend(piece.split_whitespace());
            }
        }
        words
    }

    #[test]
    fn the_help_lists_every_command() {
        let help = command_line().render_help().to_string();
        for command in Command::command().get_subcommands() {
            let entry = format!("\n  {} ", command.get_name());
            assert_eq!(help.matches(&entry).count(), 1, "{entry}");
        }
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        let mut commands = vec![Command::command()];
        while let Some(command) = commands.pop() {
            let help = command
                .get_after_help()
                .map(ToString::to_string)
                .unwrap_or_default();
            assert!(
                help.starts_with("Example"),
                "{} has none",
                command.get_name()
            );
            for example in help.lines().skip(1) {
                Command::try_parse_from(words(example))
                    .unwrap_or_else(|error| panic!("{example}: {error}"));
            }
            commands.extend(command.get_subcommands().cloned());
        }
    }
}
