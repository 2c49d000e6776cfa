//! Modules against boots, with the next boot as the last column.

use std::collections::HashMap;

use cloudlens_core::report::{Boot, Intent, Outcome, Prediction, Stage};
use serde::Serialize;

use crate::timeline;

#[derive(Serialize)]
pub struct Grid<'a> {
    bands: Vec<Band<'a>>,
    columns: Vec<Column>,
    rows: Vec<GridRow<'a>>,
    has_prediction: bool,
    idle_modules: usize,
}

/// Neighbouring boots of one instance.
#[derive(Serialize)]
struct Band<'a> {
    instance: Option<&'a str>,
    width: usize,
}

#[derive(Serialize)]
struct Column {
    boot: usize,
    /// Whether boots just before it are left out.
    after_gap: bool,
}

#[derive(Serialize)]
struct GridRow<'a> {
    module: &'a str,
    #[serde(skip)]
    stage: Option<Stage>,
    #[serde(skip)]
    busy: bool,
    cells: Vec<Option<Cell>>,
}

#[derive(Clone, Serialize)]
struct Cell {
    outcome: Outcome,
    intent: Option<Intent>,
}

impl<'a> Grid<'a> {
    pub fn new(boots: &'a [Boot], next_boot: &'a Prediction) -> Self {
        let has_prediction = !next_boot.modules.is_empty();
        let width = boots.len() + usize::from(has_prediction);
        let mut rows: Vec<GridRow> = Vec::new();
        let mut indexes = HashMap::new();
        let mut place = |module: &'a str, stage, column: usize, cell, busy| {
            let index = *indexes.entry(module).or_insert_with(|| {
                rows.push(GridRow { module, stage, busy: false, cells: vec![None; width] });
                rows.len() - 1
            });
            rows[index].cells[column] = Some(cell);
            rows[index].busy |= busy;
        };
        // The prediction goes first, since it lists the modules in their configured order.
        for module in &next_boot.modules {
            let cell = Cell { outcome: module.outcome, intent: Some(module.intent) };
            place(&module.name, Some(module.stage), boots.len(), cell, module.outcome == Outcome::Ran);
        }
        for (column, boot) in boots.iter().enumerate() {
            for step in &boot.modules {
                let cell = Cell { outcome: step.outcome, intent: step.intent };
                place(&step.name, step.stage, column, cell, !timeline::is_idle(step));
            }
        }
        let listed = rows.len();
        rows.retain(|row| row.busy);
        rows.sort_by_key(|row| row.stage.map(|stage| stage.max(Stage::InitNetwork)));
        Self { bands: bands(boots), columns: columns(boots), idle_modules: listed - rows.len(), rows, has_prediction }
    }
}

fn bands(boots: &[Boot]) -> Vec<Band<'_>> {
    let runs = boots.chunk_by(|a, b| a.summary.instance_id == b.summary.instance_id);
    runs.map(|run| Band { instance: run[0].summary.instance_id.as_deref(), width: run.len() }).collect()
}

fn columns(boots: &[Boot]) -> Vec<Column> {
    let numbers = boots.iter().map(|boot| boot.summary.number);
    let previous = std::iter::once(0).chain(numbers.clone());
    numbers.zip(previous).map(|(boot, previous)| Column { boot, after_gap: boot > previous + 1 }).collect()
}
