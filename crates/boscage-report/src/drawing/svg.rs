//! A drawing laid out and written as SVG.

use maud::{Markup, html};

use super::{Card, Drawing, Line, Role};
use crate::colour::Colour;

// All in pixels.
const FONT_SIZE: usize = 12;
const LINE_HEIGHT: usize = 15;
const PADDING: usize = 7;
const BAR_HEIGHT: usize = 4;
const COLUMN_GAP: usize = 30;
const ROW_GAP: usize = 7;

/// Where a card lies.
#[derive(Clone, Copy, Default)]
struct Frame {
    left: usize,
    top: usize,
    width: usize,
    height: usize,
}

impl Frame {
    fn middle(self) -> usize {
        self.top + self.height / 2
    }
}

impl Drawing {
    /// The tree as an SVG picture. It has no style sheet, so it can be put into any page.
    pub fn svg(&self) -> String {
        self.markup().into_string() + "\n"
    }

    pub(crate) fn markup(&self) -> Markup {
        let frames = frames(&self.cards);
        let end = |of: fn(&Frame) -> usize| frames.iter().map(of).max().unwrap_or(0) + ROW_GAP;
        let (width, height) = (end(|at| at.left + at.width), end(|at| at.top + at.height));
        html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
                viewBox={ "0 0 " (width) " " (height) }
                font-family="Helvetica, Arial, sans-serif" font-size=(FONT_SIZE) fill=(Colour::INK) {
                rect width=(width) height=(height) fill="white" {}
                g fill="none" stroke=(Colour::WHITE.towards(Colour::GREY, 0.75)) {
                    @for (card, &frame) in self.cards.iter().zip(&frames) {
                        @if let Some(parent) = card.parent {
                            path d=(curve(frames[parent], frame)) stroke-width=(card.stroke) {}
                        }
                    }
                }
                @for (card, &frame) in self.cards.iter().zip(&frames) { "\n" (card.markup(frame)) }
            }
        }
    }
}

/// Each depth has a column. A subtree has a band to itself, as high as its children's bands or its
/// own card, and the card lies midway between its first and last child.
fn frames(cards: &[Card]) -> Vec<Frame> {
    let mut widths = vec![0; cards.iter().map(|card| card.depth + 1).max().unwrap_or(0)];
    let mut children_heights = vec![0; cards.len()];
    let mut bands = vec![0; cards.len()];
    for (number, card) in cards.iter().enumerate().rev() {
        widths[card.depth] = card.width().max(widths[card.depth]);
        bands[number] = children_heights[number].max(card.height() + ROW_GAP);
        card.parent.into_iter().for_each(|parent| children_heights[parent] += bands[number]);
    }
    let next_left =
        |left: &mut usize, width| Some(std::mem::replace(left, *left + width + COLUMN_GAP));
    let lefts: Vec<_> = widths.iter().scan(ROW_GAP, next_left).collect();

    let (mut band_tops, mut next_tops) = (vec![ROW_GAP; cards.len()], vec![0; cards.len()]);
    for (number, card) in cards.iter().enumerate() {
        if let Some(parent) = card.parent {
            band_tops[number] = next_tops[parent];
            next_tops[parent] += bands[number];
        }
        next_tops[number] = band_tops[number] + (bands[number] - children_heights[number]) / 2;
    }

    let mut frames = vec![Frame::default(); cards.len()];
    let mut spans: Vec<Option<(usize, usize)>> = vec![None; cards.len()];
    for (number, card) in cards.iter().enumerate().rev() {
        let (height, highest) = (card.height(), band_tops[number]);
        let top =
            spans[number].map_or(0, |(first, last)| (first + last).saturating_sub(height) / 2);
        let top = top.clamp(highest, highest + bands[number] - ROW_GAP - height);
        let frame = Frame { left: lefts[card.depth], top, width: widths[card.depth], height };
        if let Some(parent) = card.parent {
            spans[parent].get_or_insert((0, frame.middle())).0 = frame.middle();
        }
        frames[number] = frame;
    }
    frames
}

fn curve(from: Frame, to: Frame) -> String {
    let (start, bend, end) = (from.left + from.width, to.left - COLUMN_GAP / 2, to.left);
    let (from, to) = (from.middle(), to.middle());
    format!("M{start} {from}C{bend} {from} {bend} {to} {end} {to}")
}

impl Card {
    fn width(&self) -> usize {
        2 * PADDING + self.lines.iter().map(Line::width).max().unwrap_or(0)
    }

    fn height(&self) -> usize {
        let bar = if self.shares.is_empty() { 0 } else { BAR_HEIGHT + 2 };
        self.lines.len() * LINE_HEIGHT + bar + PADDING + 3
    }

    fn markup(&self, Frame { left, top, width, height }: Frame) -> Markup {
        let (bar_top, bar_width) = (height - BAR_HEIGHT - 5, (width - 2 * PADDING) as f64);
        let pieces = self.shares.iter().scan(PADDING as f64, |end, &(colour, share)| {
            let start = std::mem::replace(end, *end + share * bar_width).round();
            Some((colour, start, end.round() - start))
        });
        html! {
            g transform={ "translate(" (left) " " (top) ")" } {
                title { (self.whole_text) }
                rect width=(width) height=(height) rx="5" fill=(self.fill) stroke=(Colour::GREY)
                    stroke-dasharray=[self.is_cut.then_some("4 3")] {}
                @for (number, line @ Line { text, role }) in self.lines.iter().enumerate() {
                    text x=(PADDING) y=((number + 1) * LINE_HEIGHT + 1) xml:space="preserve"
                        textLength=(line.width()) lengthAdjust="spacingAndGlyphs"
                        font-weight=[(*role == Role::Test).then_some("bold")]
                        fill=[(*role == Role::Size).then_some(Colour::FAINT_INK)] { (text) }
                }
                @for (colour, start, length) in pieces {
                    rect x=(start) y=(bar_top) width=(length) height=(BAR_HEIGHT) fill=(colour) {}
                }
            }
        }
    }
}

impl Line {
    /// A little more than Helvetica needs. The reader's fonts are unknown, so the line is told to
    /// take this width, and a wider font is narrowed to fit.
    fn width(&self) -> usize {
        let ems = |letter: char| match letter {
            ' ' | '.' | ',' | ':' | ';' | '\'' | '/' | '\\' | 'i' | 'j' | 'l' | 'I' => 0.3,
            'f' | 'r' | 't' | '(' | ')' | '{' | '}' | '-' => 0.38,
            'm' | 'w' | 'M' | 'W' | '%' | '@' | '…' => 0.95,
            'A'..='Z' | '&' | '+' => 0.72,
            _ if letter.is_ascii() => 0.58,
            _ => match textwrap::core::display_width(letter.encode_utf8(&mut [0; 4])) {
                2 => 1.2,
                _ if letter.is_uppercase() => 0.85,
                columns => 0.66 * columns as f64,
            },
        };
        let boldness = if self.role == Role::Test { 1.07 } else { 1.0 };
        (self.text.chars().map(ems).sum::<f64>() * boldness * FONT_SIZE as f64).ceil() as usize
    }
}
