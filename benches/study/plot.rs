//! The grid's results as a picture: a panel for each kind of column, from thin tables to wide ones.

use std::path::Path;

use plotters::prelude::*;

use crate::Result;
use crate::measure::{Outcome, STRATEGIES, Timing};
use crate::shapes::{LEVELS, SIZES, Shape};

const FONT: &str = "sans-serif";
const COLOURS: [RGBColor; STRATEGIES.len()] = [
    RGBColor(150, 150, 150),
    BLACK,
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(204, 121, 167),
];

/// Times are plotted as base-2 logarithms, up to this.
const TOP: f64 = 3.0;

/// `results` are those of the whole [grid](crate::shapes::grid), in its order.
pub(crate) fn draw(results: &[(Shape, Timing)], path: &Path) -> Result {
    let page = SVGBackend::new(path, (1200, 640)).into_drawing_area();
    page.fill(&WHITE)?;
    let title =
        "Time to grow a forest, as a multiple of the scan's (a cross: stopped or too large)";
    let panels = page.titled(title, (FONT, 22))?.split_evenly((2, LEVELS.len()));
    for (number, (panel, results)) in panels.iter().zip(results.chunks(SIZES.len())).enumerate() {
        let mut chart = ChartBuilder::on(panel)
            .caption(results[0].0.to_string(), (FONT, 18))
            .margin(14)
            .margin_right(26)
            .x_label_area_size(40)
            .y_label_area_size(36)
            .build_cartesian_2d(0..SIZES.len() - 1, -TOP..TOP)?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .label_style((FONT, 15))
            .x_desc("features")
            .x_label_formatter(&|&at| SIZES[at].1.to_string())
            .y_labels(7)
            .y_label_formatter(&|&log| log.exp2().to_string())
            .draw()?;
        // The automatic choice is drawn last, so that it shows.
        for at in [4, 3, 2, 0, 1] {
            let (colour, outcomes) =
                (COLOURS[at], results.iter().map(|result| result.1.outcomes[at]));
            let height = |outcome: Outcome| outcome.time().map_or(TOP, f64::log2).clamp(-TOP, TOP);
            let points = outcomes.clone().map(height).enumerate();
            chart
                .draw_series(LineSeries::new(points, colour.stroke_width(2)))?
                .label(STRATEGIES[at].0)
                .legend(move |(x, y)| {
                    PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2))
                });
            let unfinished = outcomes.enumerate().filter(|(_, outcome)| outcome.time().is_none());
            chart.draw_series(
                unfinished.map(|(x, _)| Cross::new((x, TOP), 4, colour.stroke_width(2))),
            )?;
        }
        if number == LEVELS.len() - 1 {
            let mut legend = chart.configure_series_labels();
            legend.position(SeriesLabelPosition::LowerRight).label_font((FONT, 12));
            legend.background_style(WHITE).draw()?;
        }
    }
    Ok(page.present()?)
}

#[cfg(test)]
mod tests {
    use super::Outcome::{Refused, StoppedAt, Took};
    use super::*;

    #[test]
    fn the_plot_names_every_panel_and_strategy() {
        let outcomes = [Took(1.0), Took(0.5), Refused, StoppedAt(8), Took(3.0)];
        let timing = Timing { n_rows: 9, n_features: 3, n_trees: 2, scan_seconds: 0.5, outcomes };
        let results =
            Vec::from_iter(crate::shapes::grid().into_iter().map(|shape| (shape, timing.clone())));
        let file = tempfile::NamedTempFile::new().unwrap();
        draw(&results, file.path()).unwrap();
        let svg = std::fs::read_to_string(file.path()).unwrap();
        assert!(results.iter().all(|(shape, _)| svg.contains(&shape.to_string())));
        assert!(STRATEGIES.iter().all(|strategy| svg.contains(strategy.0)));
    }
}
