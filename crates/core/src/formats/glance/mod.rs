//! What the first bytes of a listed file say: the settings in a configuration, and whether a
//! checkpoint is whole.

mod torch;

use jiter::JsonValue;
use serde::{Deserialize, Serialize};

use super::log::{Arguments, Selection};
use crate::common::pattern::pattern;
use crate::source::ancillary::Headers;
use crate::source::settings::{each_in_json, in_yaml};
use crate::source::{Member, are_counts, lossy, plain_name};

/// Scan files hold it as it is, so a new field needs a default.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Glance {
    pub settings: Arguments,
    /// Whether a checkpoint was written to its end, if its headers show that.
    pub is_whole: Option<bool>,
    /// The step that a checkpoint states.
    pub step: Option<u64>,
    /// The metric by which Lightning chose the checkpoint.
    pub selection: Option<Selection>,
}

impl Glance {
    pub(crate) fn at_checkpoint(path: &str, headers: &Headers) -> Self {
        let mut glance = Self {
            is_whole: headers.is_whole,
            ..Self::default()
        };
        if plain_name(path) == "training_args.bin" {
            torch::add_attributes(&headers.opening, &mut glance.settings);
        } else {
            glance.step = torch::global_step(&headers.opening);
            glance.selection = torch::monitored(&headers.opening);
        }
        glance
    }

    /// Gives `None` for a file that does not hold a run's settings, or is too long for that.
    pub(crate) fn at_configuration(member: &Member) -> Option<Self> {
        let name = plain_name(member.path);
        let text = member.head_is_whole().then(|| lossy(member.head))?;
        let mut settings = Arguments::default();
        let of_mlflow = pattern!(r"(?:^|/)[0-9a-f]{32}/(?:params/(.+)|tags/(mlflow\.runName))$");
        if let Some(found) = of_mlflow.captures(member.path.as_bytes()) {
            let name = found.get(1).or(found.get(2))?;
            settings.set(&lossy(name.as_bytes()), &text, 1);
        } else if name.ends_with(".json") {
            let allows_nan = true;
            let document = JsonValue::parse(text.as_bytes(), allows_nan).ok()?;
            each_in_json("", &document, &mut |name, value| {
                settings.set(name, value, line_of_key(&text, name));
            });
        } else if name.ends_with(".yaml") || name.ends_with(".yml") {
            let is_of_wandb = pattern!(r"(?m)^(?:_wandb|wandb_version):").is_match(member.head);
            for found in in_yaml(&text) {
                let name = match is_of_wandb {
                    true => without_wandb_wrapping(&found.name),
                    false => Some(found.name.clone()),
                };
                if let Some(name) = name {
                    settings.set(&name, &found.value, found.line);
                }
            }
        }
        (!settings.is_empty()).then(|| Self {
            settings,
            ..Self::default()
        })
    }

    /// Whether a reader could have made it. A scan file may claim anything.
    pub(crate) fn is_valid(&self) -> bool {
        let lines = self.settings.by_name().into_values().map(|(_, line)| line);
        are_counts(lines.chain(self.step))
    }
}

/// The first line that has the last part of a nested name as a key.
fn line_of_key(json: &str, name: &str) -> u64 {
    let key = name.rsplit('.').next().unwrap_or(name);
    let before = &json[..json.find(&format!("\"{key}\"")).unwrap_or(0)];
    before.matches('\n').count() as u64 + 1
}

/// W&B's `config.yaml` has each setting under a key `value`, beside a description.
fn without_wandb_wrapping(name: &str) -> Option<String> {
    let name = match name.split_once(".value.") {
        Some((outer, inner)) => format!("{outer}.{inner}"),
        None => name.strip_suffix(".value")?.into(),
    };
    (name.split('.').next() != Some("_wandb")).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_key_that_wandb_adds_is_taken_out() {
        for (name, expected) in [
            ("algo.value_coef.value", Some("algo.value_coef")),
            ("algo.value_coef.desc", None),
            ("model.value.layers", Some("model.layers")),
            ("_wandb.value.cli_version", None),
        ] {
            assert_eq!(without_wandb_wrapping(name).as_deref(), expected);
        }
    }
}
