//! The controls of the Programs tab.

use joblens_report::{Block, Input, SettingKey, Settings, Tab, Table};

use crate::FileStore;
use crate::formats::program::samples::file;
use crate::testing::store_of;

fn store() -> FileStore {
    store_of(&[file("inference/model.pdmodel")], &Settings::default())
}

#[track_caller]
fn table(settings: &Settings, title: &str) -> Table {
    let report = store().analyse(settings);
    let found = report.tables().find(|table| table.title == title);
    found.expect("there is no such table").clone()
}

fn first_column(table: &Table) -> Vec<&str> {
    table.rows.iter().map(|row| row[0].text.as_str()).collect()
}

#[track_caller]
fn click_first_cell(table: &Table, settings: &mut Settings) {
    let control = table.rows[0][0].control.as_ref().unwrap();
    let Input::Button { key, value } = &control.input else {
        panic!("{control:?} is no button")
    };
    settings.set(key.clone(), value).unwrap();
}

#[test]
fn a_search_leads_to_a_variable_and_on_to_its_operator() {
    let mut settings = Settings::default();
    settings.set(SettingKey::ProgramSearch, "HIDDEN.W").unwrap();
    let variables = table(&settings, "All variables");
    assert_eq!(first_column(&variables), ["hidden.w_0"]);

    click_first_cell(&variables, &mut settings);
    let consumers = table(&settings, "Consumers of hidden.w_0");
    assert_eq!(first_column(&consumers), ["mul #1"]);

    click_first_cell(&consumers, &mut settings);
    let outputs = table(&settings, "Outputs of mul #1");
    assert_eq!(outputs.rows[0][1].text, "hidden.tmp_0");
}

#[test]
fn every_download_that_is_offered_can_be_made() {
    let store = store();
    let settings = Settings::default();
    let mut count = 0;
    let report = store.analyse(&settings);
    for block in &report.section(Tab::Programs).unwrap().blocks {
        let Block::Controls(controls) = block else {
            continue;
        };
        for control in controls {
            if let Input::Download { path, name } = &control.input {
                store.download(&settings, path, name).unwrap();
                count += 1;
            }
        }
    }
    assert_eq!(count, 6);
}
