//! All that reaches the terminal passes through here, so that no text from a file can steer it.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use console::style;

use crate::failure::{Failure, Result};

/// Whether a terminal would obey a character, or reorder the line for it, and not show it.
fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape<E: Display>(text: &str, spell: impl Fn(char) -> Option<E>) -> Cow<'_, str> {
    if !text.contains(steers) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        match steers(c).then(|| spell(c)).flatten() {
            Some(spelled) => escaped += &spelled.to_string(),
            None => escaped.push(c),
        }
    }
    escaped.into()
}

/// A user's text on one line, with control characters spelled out, as in `\u{1b}`.
pub(crate) fn plain(text: &str) -> Cow<'_, str> {
    escape(text, |c| Some(c.escape_default()))
}

/// Passes lines of text on with their control characters spelled out.
pub(crate) struct PlainLines<W>(pub(crate) W);

impl<W: Write> Write for PlainLines<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(bytes);
        let text = escape(&text, |c| (c != '\n').then(|| c.escape_default()));
        self.0.write_all(text.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Prints a result, which ends its own last line. Any text of the user's in it must be [`plain`].
pub(crate) fn print(text: impl Display) -> Result {
    let mut out = io::BufWriter::new(io::stdout().lock());
    let written = write!(out, "{text}").and_then(|()| out.flush());
    written.map_err(|cause| Failure::writing(None, cause))
}

/// Prints a result as one object.
pub(crate) fn print_json(object: &serde_json::Value) -> Result {
    let text = format!("{object:#}\n");
    print(escape(&text, |c| (c != '\n').then(|| format!("\\u{:04x}", u32::from(c)))))
}

/// Tells the user something on standard error.
pub(crate) fn note(text: impl Display) {
    let label = style("note:").for_stderr().yellow().bold();
    _ = writeln!(io::stderr(), "{label} {}", plain(&text.to_string()));
}

pub(crate) fn error(text: &str) {
    _ = writeln!(io::stderr(), "{} {}", style("error:").for_stderr().red().bold(), plain(text));
}

/// The columns that a line of a result may take.
pub(crate) fn width() -> usize {
    console::Term::stdout().size_checked().map_or(120, |(_, columns)| columns.into())
}
