//! Columns that fit a terminal, measured in its cells: a Chinese character takes two.

use std::borrow::Cow;

const GAP: usize = 2;
/// A column is not cut to less than this; the line is cut at its end instead.
const MIN_WIDTH: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Fixed,
    Number,
    /// May lose its start, as a path can.
    KeepEnd,
    KeepStart,
}

/// With no `limit`, as in a pipe, nothing is cut.
pub fn render(columns: &[(&str, Column)], mut rows: Vec<Vec<String>>, limit: Option<usize>) -> Vec<String> {
    rows.insert(0, columns.iter().map(|(title, _)| (*title).to_owned()).collect());
    let widest_cell = |index: usize| rows.iter().map(|row| width_of(&row[index])).max().unwrap_or(0);
    let mut widths: Vec<_> = (0..columns.len()).map(widest_cell).collect();
    let limit = limit.unwrap_or(usize::MAX);
    let total = |widths: &[usize]| widths.iter().sum::<usize>() + GAP * (widths.len() - 1);
    while total(&widths) > limit {
        let elastic = (0..columns.len()).filter(|&index| {
            matches!(columns[index].1, Column::KeepEnd | Column::KeepStart) && widths[index] > MIN_WIDTH
        });
        let Some(widest) = elastic.max_by_key(|&index| widths[index]) else { break };
        widths[widest] -= 1;
    }
    let line = |row: &Vec<String>| {
        let mut line = String::with_capacity(total(&widths) + GAP);
        for ((text, &(_, column)), &width) in row.iter().zip(columns).zip(&widths) {
            push_cell(&mut line, text, column, width);
        }
        cut(line.trim_end(), limit, Column::KeepStart).into_owned()
    };
    rows.iter().map(line).collect()
}

/// Cells have no control characters.
fn width_of(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { console::measure_text_width(text) }
}

/// Adds the gap that follows it too.
fn push_cell(line: &mut String, text: &str, column: Column, width: usize) {
    let text = cut(text, width, column);
    let padding = width.saturating_sub(width_of(&text));
    let before = if column == Column::Number { padding } else { 0 };
    line.extend(std::iter::repeat_n(' ', before));
    line.push_str(&text);
    line.extend(std::iter::repeat_n(' ', padding - before + GAP));
}

fn cut(text: &str, width: usize, column: Column) -> Cow<'_, str> {
    // No character is wider than it has bytes.
    if text.len() <= width || width_of(text) <= width {
        return text.into();
    }
    let boundaries = text.char_indices().map(|(at, _)| at);
    let fits = |part: &&str| width_of(part) < width;
    Cow::Owned(match column {
        Column::KeepEnd => {
            format!("…{}", boundaries.rev().map(|at| &text[at..]).take_while(fits).last().unwrap_or_default())
        }
        _ => format!("{}…", boundaries.map(|at| &text[..at]).take_while(fits).last().unwrap_or_default()),
    })
}
