//! The laws of [`Response`].

use boscage_data::Dataset;
use boscage_sample::{AllRows, Bag, Rng, Sampler};

use super::{check_criterion, check_splitter};
use crate::binary::root_target;
use crate::{BinarySplitter, Criterion, Growth, NodeView, Response, SplitOptions};

/// Checks every law on nodes of many sizes from `data`, then the laws of `criterion` on the
/// response's statistics, and those of the splitter that the two make.
pub fn check_response(response: &impl Response, criterion: &impl Criterion, data: &Dataset) {
    assert_eq!(response.check(data), Ok(()), "the response refuses the data");
    labels_every_row_or_none(response, data);
    ignores_the_order_of_rows(response, data);
    let target = root_target(response, data, &all_rows(data));
    let relabelled = data.with_target(target.expect("the kit needs data that can be relabelled"));
    check_criterion(criterion, &relabelled.expect("the statistics are finite"));
    let splitter =
        BinarySplitter::with_response(data, response, criterion, SplitOptions::default());
    check_splitter(&splitter.expect("the response and the criterion accept the data"));
}

/// Each statistic has one finite number for each row, or all are empty.
pub fn labels_every_row_or_none(response: &impl Response, data: &Dataset) {
    for rows in nodes(data) {
        let statistics = relabel(response, data, &rows);
        let is_whole = |values: &Vec<f64>| {
            values.len() == rows.len() && values.iter().all(|value| value.is_finite())
        };
        assert!(
            statistics.iter().all(is_whole) || statistics.iter().all(Vec::is_empty),
            "labels_every_row_or_none: a node of {} rows gets {statistics:?}",
            rows.len()
        );
    }
}

/// A row's statistics are the same, up to rounding, when the node's rows come in reverse.
pub fn ignores_the_order_of_rows(response: &impl Response, data: &Dataset) {
    for mut rows in nodes(data) {
        let forwards = relabel(response, data, &rows);
        rows.reverse();
        for (forwards, backwards) in forwards.iter().zip(relabel(response, data, &rows)) {
            let rounding = forwards.iter().fold(1e-9, |most, value| (1e-9 * value.abs()).max(most));
            let mut pairs = forwards.iter().zip(backwards.iter().rev());
            assert!(
                forwards.len() == backwards.len() && pairs.all(|(a, b)| (a - b).abs() <= rounding),
                "ignores_the_order_of_rows: a node of {} rows does not",
                rows.len()
            );
        }
    }
}

fn all_rows(data: &Dataset) -> Bag {
    AllRows.draw(data, 0, &mut Rng::new(0))
}

/// The rows of some nodes. Most are small, where a column is often constant.
fn nodes(data: &Dataset) -> Vec<Vec<u32>> {
    let (mut rows, mut rng) = (Vec::from_iter(all_rows(data).rows()), Rng::new(1));
    let sizes = [2, 3].repeat(10).into_iter().chain([7, 30, usize::MAX]);
    sizes.map(|size| rng.choose(&mut rows, size).to_vec()).collect()
}

fn relabel(response: &impl Response, data: &Dataset, rows: &[u32]) -> Vec<Vec<f64>> {
    let mut statistics = vec![Vec::new(); response.n_statistics()];
    response.relabel(&NodeView::new(data, Growth::new(&all_rows(data)), rows), &mut statistics);
    statistics
}
