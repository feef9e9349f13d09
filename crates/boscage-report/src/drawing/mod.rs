//! A tree as boxes and lines, with the root on the left.
//!
//! Each box says what a line of the text form says, so a split may have any number of branches.

mod cut;
mod dot;
mod lines;
mod svg;

use std::path::Path;

use boscage::tree::NodeText;
use boscage::{Error, Model};

use self::cut::Part;
pub(crate) use self::cut::Size;
use crate::colour::Colour;

/// One tree of a model, ready to be written as [SVG](Self::svg) or [DOT](Self::dot).
///
/// A box is coloured by its likeliest class, or from blue to orange by its value. A line is the
/// wider the more rows took it.
#[derive(Clone, Debug)]
pub struct Drawing {
    /// Depth first, so that a parent comes before its children.
    cards: Vec<Card>,
}

/// The box of one node.
#[derive(Clone, Debug)]
struct Card {
    parent: Option<usize>,
    depth: usize,
    lines: Vec<Line>,
    /// The words that `lines` has to break, and may shorten.
    whole_text: String,
    fill: Colour,
    /// The colour and share of the likeliest classes.
    shares: Vec<(Colour, f64)>,
    /// The width of the line from its parent.
    stroke: f64,
    /// Whether it stands for nodes that are not drawn.
    is_cut: bool,
}

#[derive(Clone, Debug)]
struct Line {
    text: String,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Test,
    Prediction,
    Size,
}

impl Drawing {
    /// One tree, counted from 0, down to `max_depth` splits. Without a depth it is cut to fit a
    /// page: at most 5 splits deep and 24 boxes high, with the 20 largest branches of a split.
    pub fn new(model: &Model, tree: usize, max_depth: Option<usize>) -> Result<Self, Error> {
        Self::of_size(model, tree, max_depth.map_or(Size::PAGE, Size::down_to))
    }

    pub(crate) fn of_size(model: &Model, tree: usize, size: Size) -> Result<Self, Error> {
        let nodes = model.node_texts(tree, Some(size.max_depth))?;
        let parts = size.cut(nodes);
        let (paint, n_rows) =
            (Paint::new(model.tree_outputs(tree)?[0].classes.len(), &parts), parts[0].n_rows());
        let mut path = Vec::new();
        let card = |(number, part): (usize, &Part)| {
            path.truncate(part.depth());
            let parent = path.last().copied();
            path.push(number);
            let is_end = parts.get(number + 1).is_none_or(|next| next.depth() <= part.depth());
            Card { parent, ..Card::new(part, is_end, n_rows, &paint) }
        };
        Ok(Self { cards: parts.iter().enumerate().map(card).collect() })
    }

    /// Writes a file whose name ends in `.svg`, or in `.dot` or `.gv`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => crate::report::save(path, &self.svg()),
            Some("dot" | "gv") => crate::report::save(path, &self.dot()),
            _ => {
                let expected = "a name that ends in .svg, .dot or .gv";
                Err(boscage::split::Error::setting("path", path.display(), expected).into())
            }
        }
    }

    /// The number of splits on the longest path that is drawn.
    pub fn depth(&self) -> usize {
        self.cards.iter().map(|card| card.depth).max().unwrap_or(0)
    }

    /// Whether some of the tree's nodes are not drawn.
    pub fn is_cut(&self) -> bool {
        self.cards.iter().any(|card| card.is_cut)
    }
}

impl Card {
    /// `is_end` says that no child is drawn, and `n_rows` is the root's.
    fn new(part: &Part, is_end: bool, n_rows: usize, paint: &Paint) -> Self {
        let (test, prediction, size, values, is_cut) = match part {
            Part::Node(node @ NodeText { test, prediction, values, .. }) => {
                let is_cut = is_end && node.n_below > 0;
                let below = if is_cut { format!(", {}", node.below()) } else { String::new() };
                (test.clone(), prediction.as_str(), node.rows() + &below, &values[..], is_cut)
            }
            Part::Others { n_branches, n_rows, .. } => (
                format!("{n_branches} smaller branches"),
                "",
                format!("{n_rows} rows"),
                &[][..],
                true,
            ),
        };
        let texts = [(Role::Test, &*test), (Role::Prediction, prediction), (Role::Size, &size)];
        let texts = texts.iter().filter(|(_, text)| !text.is_empty());
        let lines_of =
            |&(role, text)| lines::of(text).into_iter().map(move |text| Line { text, role });
        Self {
            parent: None,
            depth: part.depth(),
            lines: texts.clone().flat_map(lines_of).collect(),
            whole_text: texts.map(|&(_, text)| text).collect::<Vec<_>>().join("\n"),
            fill: paint.fill(values),
            shares: paint.shares(values),
            stroke: (10.0 + 70.0 * part.n_rows() as f64 / n_rows.max(1) as f64).round() / 10.0,
            is_cut,
        }
    }
}

/// How the first output's prediction becomes a colour.
enum Paint {
    Classes { n_classes: usize },
    Values { middle: f64, reach: f64 },
}

impl Paint {
    /// Dark text stays easy to read on no more than this much of a colour.
    const STRONGEST: f64 = 0.36;

    fn new(n_classes: usize, parts: &[Part]) -> Self {
        if n_classes > 0 {
            return Self::Classes { n_classes };
        }
        let values = parts.iter().filter_map(|part| match part {
            Part::Node(node) => node.values.first().map(|&(_, value)| value),
            Part::Others { .. } => None,
        });
        let middle = values.clone().next().unwrap_or_default();
        let reach = values.map(|value| (value - middle).abs()).fold(f64::MIN_POSITIVE, f64::max);
        Self::Values { middle, reach }
    }

    fn fill(&self, values: &[(usize, f64)]) -> Colour {
        let Some(&(class, value)) = values.first() else { return Colour::WHITE };
        let (colour, strength) = match *self {
            Self::Classes { .. } => {
                (Colour::series(class), value - values.get(1).map_or(0.0, |second| second.1))
            }
            Self::Values { middle, reach } => {
                let colour = if value < middle { Colour::BLUE } else { Colour::ORANGE };
                (colour, (value - middle).abs() / reach)
            }
        };
        Colour::WHITE.towards(colour, Self::STRONGEST * strength)
    }

    /// Where colours repeat, a bar of them would mislead.
    fn shares(&self, values: &[(usize, f64)]) -> Vec<(Colour, f64)> {
        match *self {
            Self::Classes { n_classes } if n_classes <= Colour::SERIES.len() => {
                let mut values = values.to_vec();
                values.sort_by_key(|&(class, _)| class);
                values.iter().map(|&(class, share)| (Colour::series(class), share)).collect()
            }
            _ => Vec::new(),
        }
    }
}
