//! Charts, drawn as SVG by `plotters`.
//!
//! No name of a column or class goes into a chart. The page sets those beside it, where the browser
//! can measure and wrap them.

use maud::{Markup, PreEscaped};
use plotters::element::DashedPathElement;
use plotters::prelude::*;

use crate::axis::Axis;
use crate::colour::Colour;

pub(crate) type Point = (f64, f64);

/// `plotters` rounds to whole units, so a pixel is several of them.
const UNITS: u32 = 3;

/// Something drawn between two axes.
pub(crate) enum Mark {
    Line(Vec<Point>, Colour),
    /// A dashed line to compare with.
    Guide(Point, Point),
    /// A solid dot with this radius in pixels.
    Dot(Point, f64, Colour),
    /// One of a cloud of small, translucent dots.
    Speck(Point, Colour),
    /// A rectangle between opposite corners.
    Bar(Point, Point, Colour),
}

pub(crate) struct Plot {
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    pub(crate) marks: Vec<Mark>,
}

impl Plot {
    /// The height in pixels of the labels below a chart.
    pub(crate) const LABELS: u32 = 22;

    /// The chart, in about this many pixels; the page's style sets its true size.
    pub(crate) fn svg(&self, width: u32, height: u32) -> Markup {
        let mut svg = String::new();
        let backend = SVGBackend::with_string(&mut svg, (UNITS * width, UNITS * height));
        self.draw(backend).expect("writing to a string does not fail");
        PreEscaped(svg)
    }

    fn draw(&self, backend: SVGBackend<'_>) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
        let Self { x, y, marks } = self;
        let area = backend.into_drawing_area();
        let room = |axis: &Axis, for_labels: u32| {
            let for_title = if axis.title.is_empty() { 0 } else { 16 };
            if axis.n_letters() == 0 { 0 } else { UNITS * (for_labels + for_title) }
        };
        let margin =
            |axis: &Axis, pixels: u32| if axis.n_letters() == 0 { 0 } else { UNITS * pixels };
        let mut chart = ChartBuilder::on(&area)
            .margin_top(margin(y, 6))
            .margin_left(margin(x, 14) - margin(y, 14).min(margin(x, 14)))
            .margin_right(margin(x, 14))
            .x_label_area_size(room(x, Self::LABELS))
            .y_label_area_size(room(y, 12 + 7 * y.n_letters() as u32))
            .build_cartesian_2d(x.clone(), y.clone())?;
        chart
            .configure_mesh()
            .bold_line_style(pen(Colour::RULE, 1.0))
            .axis_style(TRANSPARENT)
            .set_all_tick_mark_size(3 * UNITS)
            .label_style(("sans-serif", 14 * UNITS).into_font().color(&rgb(Colour::FAINT_INK)))
            .x_label_formatter(&|&at| x.label(at))
            .y_label_formatter(&|&at| y.label(at))
            .x_desc(x.title)
            .y_desc(y.title)
            .draw()?;
        let canvas = chart.plotting_area();
        for mark in marks {
            match *mark {
                Mark::Line(ref points, colour) => {
                    canvas.draw(&PathElement::new(&points[..], pen(colour, 2.0)))
                }
                Mark::Guide(from, to) => canvas.draw(&DashedPathElement::new(
                    [from, to],
                    6 * UNITS,
                    5 * UNITS,
                    pen(Colour::GREY, 1.3),
                )),
                Mark::Dot(at, radius, colour) => {
                    canvas.draw(&Circle::new(at, units(radius), rgb(colour).filled()))
                }
                Mark::Speck(at, colour) => {
                    canvas.draw(&Circle::new(at, units(2.3), rgb(colour).mix(0.55).filled()))
                }
                Mark::Bar(from, to, colour) => {
                    canvas.draw(&Rectangle::new([from, to], rgb(colour).filled()))
                }
            }?;
        }
        area.present()
    }
}

fn units(pixels: f64) -> u32 {
    (pixels * f64::from(UNITS)).round() as u32
}

fn rgb(Colour([red, green, blue]): Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

fn pen(colour: Colour, pixels: f64) -> ShapeStyle {
    rgb(colour).stroke_width(units(pixels))
}

/// The bars of a histogram of weighted values, with the highest of them reaching `y = 1`.
pub(crate) fn histogram(values: impl Iterator<Item = Point>, x: &Axis, n_bins: usize) -> Vec<Mark> {
    let (mut weights, width) = (vec![0.0; n_bins], (x.high - x.low) / n_bins as f64);
    for (value, weight) in values.filter(|(value, _)| !value.is_nan()) {
        weights[(((value - x.low) / width) as usize).min(n_bins - 1)] += weight;
    }
    let most = weights.iter().copied().fold(0.0, f64::max);
    let bar = |(bin, weight): (usize, &f64)| {
        let left = x.low + bin as f64 * width;
        // A rare value still gets a bar that can be seen.
        let top = (weight / most).max(0.02);
        Mark::Bar((left + 0.06 * width, top), (left + 0.94 * width, 0.0), Colour::BAR)
    };
    weights.iter().enumerate().filter(|&(_, &weight)| weight > 0.0).map(bar).collect()
}
