//! Takes the user's corrections: the values of controls, and the rules for series.

use joblens_report::protocol::engine::MakeRule;
use joblens_report::rules::{Rule, joined};
use joblens_report::{SettingKey, Tab};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::State;
use super::undo::Undo;
use crate::rules;

impl State {
    /// Sets a setting from what the user entered, and says whether that was a valid value.
    pub(crate) fn change_setting(self, key: SettingKey, text: &str) -> bool {
        let Some(session) = self.session() else {
            return false;
        };
        let mut settings = session.settings().clone();
        if let Err(invalid) = settings.set(key.clone(), text) {
            self.refuse_value(&invalid.to_string());
            return false;
        }
        let refusal = self.refusal.write_value().take();
        if refusal.is_some() && refusal == self.notice.get_untracked() {
            self.notice.set(None);
        }
        if !key.keeps_zoom() {
            self.chart_spans.set(Vec::new());
        }
        if let SettingKey::Removed(path) = key {
            let is_removed = settings.files.removed.contains(&path);
            self.undo.set(is_removed.then_some(Undo::Removal { path }));
        }
        session.set_settings(settings);
        true
    }

    pub(crate) fn refuse_value(self, reason: &str) {
        let notice = format!("Nothing was changed: {reason}.");
        self.refusal.set_value(Some(notice.clone()));
        self.notify(notice);
    }

    /// Makes a series of the number that starts at a byte of a line.
    pub(crate) fn teach(self, line: String, start: usize) {
        let Some(session) = self.session() else {
            return;
        };
        spawn_local(async move {
            match session.ask(MakeRule { line, start }).await {
                Ok(rule) => self.add_rules(vec![rule]),
                Err(reason) => self.notify(format!("That could not become a series: {reason}.")),
            }
        });
    }

    /// Adds rules, and shows the series that they find.
    pub(crate) fn add_rules(self, added: Vec<Rule>) {
        let tab = if added.iter().any(Rule::gives_rate) {
            Tab::Throughput
        } else {
            Tab::Metrics
        };
        self.remember_rules(joined(self.rules.get_untracked(), added));
        if let Some(session) = self.session() {
            let mut settings = session.settings().clone();
            settings.rules = self.rules.get_untracked();
            // A filter could hide the chart of the taught series.
            settings.metrics.filter = None;
            session.set_settings(settings);
        }
        self.is_teaching.set(false);
        self.evidence.set(None);
        self.show_tab(tab);
    }

    /// Adds a rule, in the place of `old` if there is one.
    pub(crate) fn replace_rule(self, old: Option<&Rule>, new: Rule) {
        self.rules.write().retain(|rule| Some(rule) != old);
        self.add_rules(vec![new]);
    }

    pub(crate) fn forget_rule(self, rule: &Rule) {
        let mut rules = self.rules.get_untracked();
        rules.retain(|other| other != rule);
        self.remember_rules(rules.clone());
        if let Some(session) = self.session() {
            let mut settings = session.settings().clone();
            settings.rules = rules;
            session.set_settings(settings);
        }
    }

    fn remember_rules(self, rules: Vec<Rule>) {
        if !rules::remember(&rules) {
            self.notify("This browser cannot remember the rules; save them as a file.");
        }
        self.rules.set(rules);
    }
}
