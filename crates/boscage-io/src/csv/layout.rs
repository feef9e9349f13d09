//! Where in a file its table begins, and whether it has a header.

use foldhash::{HashMap, HashSet};

use super::chunks::{Chunk, count_lines};
use super::grid::Rows;
use crate::Problem;
use crate::cell::{number, time, word};
use crate::error::Result;

/// Rows that are looked at, and columns whose kinds are.
const SAMPLE: usize = 60;

pub(super) struct Layout {
    pub(super) delimiter: u8,
    pub(super) width: usize,
    /// A row may leave out the empty columns that follow this many.
    pub(super) min_width: usize,
    /// The cells of the header, if there is one.
    names: Option<Vec<String>>,
}

/// A row that is not empty.
struct Line {
    number: u64,
    /// Where it begins and ends in the chunk.
    span: std::ops::Range<usize>,
    cells: Vec<String>,
}

impl Line {
    fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    /// The number of cells up to the last that is not empty.
    fn reach(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1)
    }
}

impl Layout {
    /// Finds the layout in a file's first chunk, and takes all that is above the data out of it.
    pub(super) fn find(
        chunk: &mut Chunk,
        delimiter: u8,
        header: Option<bool>,
        named: &[&str],
    ) -> Result<(Self, Vec<String>)> {
        let lines = first_lines(chunk, delimiter)?;
        if lines.is_empty() {
            return Err(Problem::Empty);
        }
        let by_position = !named.is_empty() && named.iter().all(|name| is_positional(name));
        let seems = |at: usize, otherwise| seems_header(&lines[at], &lines[at + 1..], otherwise);
        let seems_header = |at: usize| seems(at, !by_position);
        let below_titles = below_titles(&lines);
        // A line with gaps or repeats may name groups of the columns on the next.
        let top = &lines[below_titles];
        let has_groups = top.filled().collect::<HashSet<_>>().len() < top.reach();
        let candidates = &lines[..lines.len().min(below_titles + 1 + usize::from(has_groups))];
        // A title with commas in it may look like a row, so the names are sought further down too.
        let further = || {
            let has_no_values = |at: usize| !lines[at].filled().any(|cell| is_value(cell));
            line_with_names(&lines, named).filter(|&at| has_no_values(at) && seems(at, false))
        };
        let (start, has_header) = match line_with_names(candidates, named).or_else(further) {
            Some(at) if header != Some(false) => (at, true),
            _ if header != Some(false) && seems_header(below_titles) => (below_titles, true),
            _ => {
                // With no header to vouch for it, only a lone cell is taken for a title.
                let is_row = |line: &Line| line.reach() > 1;
                let at = lines[..below_titles].iter().position(is_row).unwrap_or(below_titles);
                (at, header.unwrap_or_else(|| seems_header(at)))
            }
        };
        let top = &lines[start];
        let reach = lines[start..].iter().map(Line::reach).max().unwrap_or(0);
        let min_width = reach.min(top.cells.len());
        // Without names, a last column that is empty so far cannot be told from a stray delimiter.
        let width = if has_header { min_width } else { top.cells.len().min(2 * min_width + 8) };
        let mut notices = Vec::new();
        if start > 0 {
            notices.push(format!(
                "the table begins on line {}; what is above is passed over",
                top.number
            ));
        }
        if !has_header && header.is_none() {
            notices.push(format!(
                "line {} is not a header, so the columns are named x0, x1 and so on; --header overrides this", top.number
            ));
        }
        let data = if has_header { top.span.end } else { top.span.start };
        chunk.first_line += count_lines(&chunk.text[..data]);
        chunk.text.drain(..data);
        let names = has_header.then(|| top.cells[..width].to_vec());
        Ok((Self { delimiter, width, min_width, names }, notices))
    }

    /// Whether nothing but the choice of delimiter says that `1,5;2,5` is not two numbers.
    pub(super) fn may_cut_numbers(&self, chunk: &Chunk) -> bool {
        let is_number =
            |cell: &str| word::is_no_value(cell) || is_value(cell) && !cell.ends_with(',');
        let are_numbers = |line: &[u8]| {
            let line = String::from_utf8_lossy(line);
            line.contains([';', '\t', '|'])
                && line.split([';', '\t', '|']).map(str::trim).all(is_number)
        };
        let mut lines = chunk.text.trim_ascii().split(|&byte| byte == b'\n').take(SAMPLE);
        self.names.is_none() && self.delimiter == b',' && lines.all(are_numbers)
    }

    pub(super) fn header(&self) -> Vec<String> {
        match &self.names {
            Some(names) => {
                names.iter().map(|name| word::tidy(word::unguard(name)).into()).collect()
            }
            None => vec![String::new(); self.width],
        }
    }

    /// Whether a row is the header again. In a table of one column, it may well be a value.
    #[inline]
    pub(super) fn is_header<'a>(&self, mut cells: impl Iterator<Item = &'a [u8]>) -> bool {
        // Files that were joined end to end each bring their byte order mark.
        let unmarked = |cell: &'a [u8]| cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell);
        let mut same = |name: &String| cells.next().map(unmarked) == Some(name.as_bytes());
        let is_word = |name: &String| number::parse(name).is_none();
        self.width > 1
            && self.names.as_ref().is_some_and(|n| n.iter().all(&mut same) && n.iter().any(is_word))
    }
}

fn first_lines(chunk: &Chunk, delimiter: u8) -> Result<Vec<Line>> {
    let (mut rows, mut lines, mut start) = (Rows::new(chunk, delimiter), Vec::new(), 0);
    while lines.len() < SAMPLE
        && let Some(row) = rows.next()?
    {
        let cells = rows.cells(row).map(|cell| String::from_utf8_lossy(cell).into()).collect();
        let end = chunk.text.len() - rows.rest.len();
        let line = Line { number: row.line, span: start..end, cells };
        lines.extend((line.reach() > 0).then_some(line));
        start = end;
    }
    Ok(lines)
}

/// The first line that is neither shorter than most nor half empty, as titles and notes are.
fn below_titles(lines: &[Line]) -> usize {
    let mut n_lines = HashMap::<usize, usize>::default();
    let rows = || lines.iter().filter(|line| line.cells.len() > 1);
    rows().for_each(|line| *n_lines.entry(line.cells.len()).or_default() += 1);
    let commonest = n_lines.into_iter().max_by_key(|&(length, count)| (count, length));
    // A few stray delimiters in a table of one column do not make the other lines titles.
    let Some((usual, _)) = commonest.filter(|&(_, count)| count > 1 || lines.len() < 3) else {
        return 0;
    };
    let usual_lines = || lines.iter().filter(|line| line.cells.len() == usual);
    let reach = usual_lines().map(Line::reach).max().unwrap_or(0);
    let fullest = usual_lines().map(|line| line.filled().count()).max().unwrap_or(0);
    let is_row = |line: &Line| {
        let after_index = line.cells[0].is_empty() && reach == 2;
        line.cells.len() >= reach && (2 * line.filled().count() > fullest || after_index)
    };
    lines.iter().position(is_row).unwrap_or(0)
}

/// The line with the most of the expected names, and then the fullest, if any has one.
fn line_with_names(lines: &[Line], named: &[&str]) -> Option<usize> {
    let fold = |text: &str| word::tidy(text).to_lowercase();
    let named: HashSet<String> = named.iter().map(|name| fold(name)).collect();
    let count = |line: &Line| line.filled().filter(|cell| named.contains(&fold(cell))).count();
    let counts = lines.iter().map(count).enumerate().filter(|&(_, count)| count > 0);
    let n_distinct = |at: usize| lines[at].filled().collect::<HashSet<_>>().len();
    counts.rev().max_by_key(|&(at, count)| (count, n_distinct(at))).map(|(at, _)| at)
}

fn is_value(text: &str) -> bool {
    number::parse(text).is_some() || time::parse(text).is_some()
}

fn is_positional(name: &str) -> bool {
    name.strip_prefix('x').is_some_and(number::is_digits)
}

/// Whether a line names the columns below it; `otherwise` if the cells do not tell.
fn seems_header(top: &Line, below: &[Line], otherwise: bool) -> bool {
    let n_columns = top.cells.len();
    let sampled = (0..n_columns).filter(|&at| at < SAMPLE / 2 || at + SAMPLE / 2 >= n_columns);
    let (mut n_values, mut n_recurring, mut n_words) = (0, 0, 0);
    for at in sampled.filter(|&at| !word::is_no_value(&top.cells[at])) {
        let cells = below.iter().filter_map(|line| line.cells.get(at));
        let cells: Vec<_> = cells.filter(|cell| !word::is_no_value(cell)).collect();
        if is_value(&top.cells[at]) {
            n_values += 1;
        } else if !cells.is_empty()
            && 10 * cells.iter().filter(|c| is_value(c)).count() >= 9 * cells.len()
        {
            return true;
        } else {
            n_words += 1;
            n_recurring += usize::from(cells.contains(&&top.cells[at]));
        }
    }
    // Columns named by years, or numbered as pandas does.
    let numbers: Vec<u32> = top.cells.iter().filter_map(|cell| cell.parse().ok()).collect();
    let counts_up = numbers.len() > 2
        && numbers.len() >= n_values
        && (numbers[0] == 0 || (1800..2200).contains(&numbers[0]))
        && numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
    otherwise && (counts_up || (n_values == 0 && 2 * n_recurring <= n_words))
}
