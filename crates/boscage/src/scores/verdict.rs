//! Scores in plain words.

use boscage_data::words::{list, percent, quoted, rounded};

use super::{Basis, COST, Score, Scores};

const NO_BETTER: &str =
    "That is not clearly better than guessing; it needs more rows or more telling columns.";

impl Scores {
    /// How good the predictions are, whether they miss a class, and what to do about that, in a
    /// few sentences. `None` for rows that the trees saw, or if there are no metrics to judge numbers by.
    pub fn verdict(&self) -> Option<String> {
        if matches!(self.basis, Basis::TrainingRows | Basis::Overlapping) {
            return None;
        } else if self.classes.is_empty() {
            return self.of_numbers();
        }
        let mut sizes = vec![0.0; self.classes.len()];
        for cell in self.confusion.cells() {
            *sizes.get_mut(cell.actual as usize)? += cell.weight;
        }
        let total: f64 = sizes.iter().sum();
        let right = |class: usize| self.confusion.get(class as u32, class as u32);
        let accuracy = percent((0..sizes.len()).map(right).sum::<f64>() / total);
        let commonest = boscage_data::likeliest(&sizes);
        let mut words = match self.metric(COST) {
            Some(Score { value, guess, .. }) => format!(
                "Its mistakes cost {} a row, against {} for the best constant decision.",
                rounded(*value, *guess),
                rounded(*guess, *guess)
            ),
            None => format!(
                "It is right for {accuracy} of the rows, against {} for always predicting {}.",
                percent(sizes[commonest] / total),
                quoted(&self.classes[commonest])
            ),
        };
        /// Of fewer rows, all may be missed by chance.
        const FEWEST_ROWS: f64 = 10.0;
        let is_missed = |&class: &usize| {
            sizes[class] / total * self.n_rows as f64 >= FEWEST_ROWS
                && right(class) < 0.25 * sizes[class]
        };
        let missed = Vec::from_iter((0..sizes.len()).filter(is_missed));
        // Accuracy alone cannot show that a rare class is ranked well.
        let can_judge =
            self.metric(if sizes.len() == 2 { "roc_auc" } else { "balanced_accuracy" }).is_some();
        let found = |class: usize| percent(right(class) / sizes[class]);
        words += &match (&missed[..], self.positive.filter(|&class| sizes.get(class) > Some(&0.0)))
        {
            (&[class], _) => format!(
                " It hardly ever finds {}: only {} of those rows.",
                quoted(&self.classes[class]),
                found(class)
            ),
            ([], Some(class)) => format!(
                " It finds {} of the rows of {}.",
                found(class),
                quoted(&self.classes[class])
            ),
            ([], None) => String::new(),
            _ => {
                let labels = Vec::from_iter(missed.iter().map(|&class| &self.classes[class]));
                format!(
                    " It hardly ever finds {}: under a quarter of the rows of each.",
                    list(&labels)
                )
            }
        };
        words += match missed.first() {
            _ if can_judge && !self.beats_guessing() => {
                return Some(format!("{words} {NO_BETTER}"));
            }
            Some(_) if self.metric(COST).is_some() => {
                " At these costs that seldom pays; raise the cost if a miss is worse."
            }
            Some(&class) if self.positive == Some(class) => {
                " If a miss is costly, give the cost of each class (--cost LABEL=COST, or costs= in \
                 Python), or set a lower threshold."
            }
            Some(_) => {
                " If a miss is costly, give the cost of each class (--cost LABEL=COST, or costs= in \
                 Python)."
            }
            None => "",
        };
        Some(words)
    }

    fn of_numbers(&self) -> Option<String> {
        if let [Score { name, value, guess, .. }] = &self.metrics[..]
            && name.starts_with("pinball")
        {
            let [loss, guess] = [*value, *guess].map(|loss| rounded(loss, loss));
            return Some(format!(
                "Its pinball loss is {loss}, against {guess} for always predicting the same quantile."
            ));
        }
        let (Score { value, guess, .. }, r2) = (self.metric("mae")?, self.metric("r2")?.value);
        let [error, guess] = [*value, *guess].map(|error| rounded(error, error));
        let rest = match self.beats_guessing() {
            false => NO_BETTER.into(),
            true if r2 < 0.0 => "Its R² is below zero.".into(),
            true => format!("It explains {} of the variance.", percent(r2)),
        };
        Some(format!(
            "It is off by {error} on average, against {guess} for always predicting the mean. {rest}"
        ))
    }

    fn metric(&self, name: &str) -> Option<&Score> {
        self.metrics.iter().find(|score| score.name == name)
    }
}
