//! `boscage show`.

use std::path::PathBuf;

use boscage_report::Drawing;
use clap::{Args, ValueEnum};

use crate::failure::Result;
use crate::{files, terminal};

/// Print or draw a tree of a model, with its rules, rows and predictions
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  boscage show titanic.bsc --tree 3 --depth 2
  boscage show titanic.bsc --format svg > tree.svg"
)]
pub(crate) struct Show {
    /// A model that was saved by `train`, from Python or from Rust
    model: PathBuf,

    /// Which tree, counted from 0 [default: the first]
    #[arg(long, value_name = "N")]
    tree: Option<usize>,

    /// The most splits to show on a path [default: all as text; in a drawing, what fits a page]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,

    /// The form of the drawing
    #[arg(long, value_name = "NAME", value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A line for each node
    Text,
    /// A graph for Graphviz
    Dot,
    /// A picture for a browser or a document
    Svg,
}

impl Show {
    pub(crate) fn run(self) -> Result {
        files::check_output(None, &[&self.model])?;
        let model = crate::files::load_model(&self.model)?;
        if self.tree.is_none() && model.n_trees() > 1 {
            let last = model.n_trees() - 1;
            terminal::note(format!("this is tree 0; --tree shows any other, up to {last}"));
        }
        let tree = self.tree.unwrap_or(0);
        let drawing = || -> Result<Drawing> {
            let drawing = Drawing::new(&model, tree, self.depth)?;
            if self.depth.is_none() && drawing.is_cut() {
                let depth = drawing.depth();
                terminal::note(format!("the tree is cut at depth {depth}; --depth shows more"));
            }
            Ok(drawing)
        };
        match self.format {
            Format::Text => terminal::print(model.tree_text(tree, self.depth)?),
            Format::Dot => terminal::print(drawing()?.dot()),
            Format::Svg => terminal::print(drawing()?.svg()),
        }
    }
}
