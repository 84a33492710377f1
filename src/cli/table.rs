//! Columns that fit a terminal, measured in its cells: a Chinese character takes two.

use console::measure_text_width as width_of;

const GAP: &str = "  ";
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
pub fn render<const N: usize>(
    columns: &[(&str, Column); N],
    mut rows: Vec<[String; N]>,
    limit: Option<usize>,
) -> Vec<String> {
    rows.insert(0, columns.map(|(title, _)| title.to_owned()));
    let mut widths: [usize; N] =
        std::array::from_fn(|index| rows.iter().map(|row| width_of(&row[index])).max().unwrap_or(0));
    let limit = limit.unwrap_or(usize::MAX);
    while widths.iter().sum::<usize>() + GAP.len() * (N - 1) > limit {
        let elastic = (0..N).filter(|&index| {
            matches!(columns[index].1, Column::KeepEnd | Column::KeepStart) && widths[index] > MIN_WIDTH
        });
        let Some(widest) = elastic.max_by_key(|&index| widths[index]) else { break };
        widths[widest] -= 1;
    }
    let line = |row: &[String; N]| {
        let cells: [_; N] = std::array::from_fn(|index| cell(&row[index], columns[index].1, widths[index]));
        cut(cells.join(GAP).trim_end(), limit, Column::KeepStart)
    };
    rows.iter().map(line).collect()
}

fn cell(text: &str, column: Column, width: usize) -> String {
    let text = cut(text, width, column);
    let padding = " ".repeat(width.saturating_sub(width_of(&text)));
    if column == Column::Number { padding + &text } else { text + &padding }
}

fn cut(text: &str, width: usize, column: Column) -> String {
    if width_of(text) <= width {
        return text.to_owned();
    }
    let boundaries = text.char_indices().map(|(at, _)| at);
    let fits = |part: &&str| width_of(part) < width;
    match column {
        Column::KeepEnd => {
            format!("…{}", boundaries.rev().map(|at| &text[at..]).take_while(fits).last().unwrap_or_default())
        }
        _ => format!("{}…", boundaries.map(|at| &text[..at]).take_while(fits).last().unwrap_or_default()),
    }
}
