//! Where in a file or a sheet its table begins, and whether it has a header.

use boscage_data::{Notice, Topic};
use foldhash::{HashMap, HashSet};

use crate::cell::{number, time, word};

/// Rows that are looked at, and columns whose kinds are.
pub(super) const SAMPLE: usize = 60;

pub(super) struct Header {
    /// The table's first line: its position among those looked at, and its number in the file.
    pub(super) line: usize,
    #[cfg_attr(
        not(feature = "xlsx"),
        expect(dead_code, reason = "only a sheet is read by number")
    )]
    pub(super) number: u64,
    /// The cells of that line, if it names the columns.
    pub(super) names: Option<Vec<String>>,
    pub(super) width: usize,
    /// A row may leave out the empty columns that follow this many.
    pub(super) min_width: usize,
}

/// A row that is not empty.
pub(super) struct Line {
    pub(super) number: u64,
    pub(super) cells: Vec<String>,
}

impl Line {
    fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    /// The number of cells up to the last that is not empty.
    pub(super) fn reach(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1)
    }
}

impl Header {
    /// Finds the header among the first lines, if there are any.
    pub(super) fn find(
        lines: &[Line],
        header: Option<bool>,
        named: &[&str],
    ) -> Option<(Self, Vec<Notice>)> {
        lines.first()?;
        let by_position = !named.is_empty() && named.iter().all(|name| is_positional(name));
        let seems = |at: usize, otherwise| seems_header(&lines[at], &lines[at + 1..], otherwise);
        let seems_header = |at: usize| seems(at, !by_position);
        let below_titles = below_titles(lines);
        // A line with gaps or repeats may name groups of the columns on the next.
        let top = &lines[below_titles];
        let has_groups = top.filled().collect::<HashSet<_>>().len() < top.reach();
        let candidates = &lines[..lines.len().min(below_titles + 1 + usize::from(has_groups))];
        // A title with commas in it may look like a row, so the names are sought further down too.
        let further = || {
            let has_no_values = |at: usize| !lines[at].filled().any(|cell| is_value(cell));
            line_with_names(lines, named).filter(|&at| has_no_values(at) && seems(at, false))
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
        let names = has_header.then(|| top.cells[..width].to_vec());
        let notices = notices.into_iter().map(|text| Topic::Layout.notice(text)).collect();
        Some((Self { line: start, number: top.number, names, width, min_width }, notices))
    }

    /// The name of each column, which is empty if it has none.
    pub(super) fn names(&self) -> Vec<String> {
        match &self.names {
            Some(names) => {
                names.iter().map(|name| word::tidy(word::unguard(name)).into()).collect()
            }
            None => vec![String::new(); self.width],
        }
    }

    /// Whether a row is the header again. In a table of one column, it may well be a value.
    #[inline]
    pub(super) fn is_repeated<'a>(&self, mut cells: impl Iterator<Item = &'a [u8]>) -> bool {
        // Files that were joined end to end each bring their byte order mark.
        let unmarked = |cell: &'a [u8]| cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell);
        let mut same = |name: &String| cells.next().map(unmarked) == Some(name.as_bytes());
        let is_word = |name: &String| number::parse(name).is_none();
        self.width > 1
            && self.names.as_ref().is_some_and(|n| n.iter().all(&mut same) && n.iter().any(is_word))
    }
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

pub(super) fn is_value(text: &str) -> bool {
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
