//! Cross-validating one recipe, with all its folds growing in step.

use boscage_cpu::Runner;
use boscage_data::SettingError;

use crate::tree::for_rows;
use crate::{BinnedData, BoostParams, BoostedForest, Booster, Error, Objective, Scorer};

/// Whose loss a choice is made on: that of one half of the held-out rows, or of both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subset {
    First,
    Second,
    Both,
}

impl Subset {
    pub(super) const EACH: [Self; 3] = [Self::First, Self::Second, Self::Both];
}

/// The rows that are held out.
pub(super) struct Validation {
    /// Those that each model does not learn from.
    pub(super) folds: Vec<Vec<usize>>,
    /// All of them, in rising order.
    pub(super) rows: Vec<usize>,
    /// For each of the `rows`.
    fold_of: Vec<usize>,
    is_in_first_half: Vec<bool>,
}

impl Validation {
    /// `None` if there are too few rows or groups to hold any out.
    pub(super) fn new(
        data: &BinnedData<'_>,
        given: Option<&[usize]>,
        seed: u64,
    ) -> Result<Option<Self>, SettingError> {
        const N_FOLDS: usize = 5;
        /// More held-out rows than this hardly improve the choice.
        const ENOUGH_ROWS: usize = 2000;
        let folds = match given {
            Some(rows)
                if !rows.is_sorted_by(|a, b| a < b) || rows.last() >= Some(&data.n_rows()) =>
            {
                return Err(SettingError::needs(
                    "validation",
                    "rows of the table, in rising order",
                ));
            }
            Some(rows) => {
                vec![rows.iter().copied().filter(|&row| data.weight(row) > 0.0).collect()]
            }
            None => {
                let (mut folds, mut n_rows) = (data.folds(N_FOLDS, seed), 0);
                if folds.len() < 2 {
                    return Ok(None);
                }
                // Half of what is held out chooses for the other half, so there must be two groups.
                let n_wanted = folds.iter().take_while(|fold| {
                    let is_wanted = n_rows < ENOUGH_ROWS;
                    n_rows += fold.len();
                    is_wanted
                });
                let is_one_group = data.groups.is_some_and(|groups| {
                    folds[0].iter().all(|&row| groups[row] == groups[folds[0][0]])
                });
                folds.truncate(n_wanted.count().max(1 + usize::from(is_one_group)));
                folds
            }
        };
        let each = folds
            .iter()
            .enumerate()
            .flat_map(|(fold, rows)| rows.iter().map(move |&row| (row, fold)));
        let mut pairs = Vec::from_iter(each);
        pairs.sort_unstable();
        let (rows, fold_of): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let [first, _] = &data.deal(&rows, 2, !seed)[..] else { return Ok(None) };
        let is_in_first_half = rows.iter().map(|row| first.binary_search(row).is_ok()).collect();
        Ok(Some(Self { folds, rows, fold_of, is_in_first_half }))
    }

    /// The half that one of the `rows`, by its position, is not in.
    pub(super) fn other_half(&self, at: usize) -> Subset {
        if self.is_in_first_half[at] { Subset::Second } else { Subset::First }
    }

    /// The positions among the `rows` of those in a subset.
    pub(super) fn seen_by(&self, subset: Subset) -> Vec<usize> {
        (0..self.rows.len()).filter(|&at| self.other_half(at) != subset).collect()
    }
}

/// The held-out rows' margins after some round.
#[derive(Clone, Debug)]
pub(super) struct Snapshot {
    pub(super) n_rounds: usize,
    pub(super) margins: Vec<Vec<f64>>,
    loss: f64,
}

/// What cross-validating a recipe found.
pub(super) struct Trial {
    /// Before the first round.
    pub(super) start: Vec<Vec<f64>>,
    /// For each subset.
    best: [Snapshot; 3],
    /// The model of each fold, after the round that was best for both halves.
    pub(super) forests: Vec<BoostedForest>,
}

impl Trial {
    /// Unless it `may_stop`, the last round counts as the best.
    pub(super) fn run(
        params: &BoostParams,
        may_stop: bool,
        validation: &Validation,
        (data, objective): (&BinnedData<'_>, &dyn Objective),
        runner: &Runner,
    ) -> Result<Self, Error> {
        /// A smaller fall in loss, as a share of the first round's, is not worth more trees.
        const TOLERANCE: f64 = 1e-5;
        /// The rounds without a fall to wait for, times the learning rate.
        const PATIENCE: f64 = 2.5;
        let booster = |(fold, held_out): (u64, &Vec<usize>)| {
            let seed = params.seed.wrapping_add(fold << 32);
            Booster::new(&BoostParams { seed, ..params.clone() }, data, objective, held_out)
        };
        let mut boosters =
            (1..).zip(&validation.folds).map(booster).collect::<Result<Vec<_>, _>>()?;
        let gather = |boosters: &[Booster<'_>], margins: &mut Vec<Vec<f64>>| {
            margins.resize(boosters[0].margins().len(), Vec::new());
            for (margin, own) in margins.iter_mut().enumerate() {
                let rows = validation.rows.iter().zip(&validation.fold_of);
                own.clear();
                own.extend(rows.map(|(&row, &fold)| boosters[fold].margins()[margin][row]));
            }
        };
        let (mut start, mut margins) = (Vec::new(), Vec::new());
        gather(&boosters, &mut start);
        let mut scorer = Scorer::new(data, objective, &validation.rows);
        let mut losses = |margins: &[Vec<f64>]| {
            let both = scorer.loss_of_own(margins);
            let [second, first] = scorer.parts_of_last_loss(&validation.is_in_first_half);
            [first, second, both]
        };
        let tolerances = losses(&start).map(|loss| TOLERANCE * loss.abs());
        let mut best = Subset::EACH.map(|_| Snapshot {
            n_rounds: 0,
            margins: start.clone(),
            loss: f64::INFINITY,
        });

        let fold_runner = for_rows(runner, 10 * data.n_rows() * boosters.len() * start.len());
        let patience = (PATIENCE / params.learning_rate).ceil().max(10.0) as usize;
        for n_rounds in 1..=params.n_rounds {
            fold_runner
                .map(&mut boosters, |booster| booster.step(runner))
                .into_iter()
                .collect::<Result<(), _>>()?;
            gather(&boosters, &mut margins);
            for ((best, loss), tolerance) in best.iter_mut().zip(losses(&margins)).zip(tolerances) {
                // A subset that has stopped stays so, or the other half would have a say in its choice.
                let has_stopped = n_rounds - best.n_rounds > patience.max(best.n_rounds / 8);
                if !may_stop || best.n_rounds == 0 || (!has_stopped && loss < best.loss - tolerance)
                {
                    (best.n_rounds, best.loss) = (n_rounds, loss);
                    best.margins.clone_from(&margins);
                }
            }
            if may_stop
                && best
                    .iter()
                    .all(|best| n_rounds - best.n_rounds >= patience.max(best.n_rounds / 8))
            {
                break;
            }
        }
        let mut forests = Vec::from_iter(boosters.into_iter().map(Booster::into_forest));
        let n_trees = best[Subset::Both as usize].n_rounds * start.len();
        forests.iter_mut().for_each(|forest| forest.truncate(n_trees));
        Ok(Self { start, best, forests })
    }

    pub(super) fn best(&self, subset: Subset) -> &Snapshot {
        &self.best[subset as usize]
    }
}
