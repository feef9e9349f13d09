//! Running the metric that a name stands for.

use boscage_cpu::Runner;

use crate::named::Kind;
use crate::partial::BuiltIn;
use crate::rows::Scores;
use crate::{
    Accuracy, Area, Average, Error, Estimate, Evaluation, Evaluator, NamedMetric, Pair, Partial,
    Rows,
};

/// What is done with whichever metric a name stands for.
trait Job {
    type Output;

    fn run<'a, M: BuiltIn>(
        self,
        rows: &Evaluator,
        metric: M,
        observe: impl Fn(usize) -> M::Observation<'a> + Sync,
    ) -> Result<Self::Output, Error>;

    fn area(
        self,
        name: &NamedMetric,
        rows: &Evaluator,
        area: Area,
        scores: Scores,
    ) -> Result<Self::Output, Error>;
}

struct Evaluate {
    with_error: bool,
}

impl Job for Evaluate {
    type Output = Evaluation;

    fn run<'a, M: BuiltIn>(
        self,
        rows: &Evaluator,
        metric: M,
        observe: impl Fn(usize) -> M::Observation<'a> + Sync,
    ) -> Result<Evaluation, Error> {
        Ok(match self.with_error {
            true => rows.evaluate(&metric, observe),
            false => Evaluation::bare(metric.finish(&rows.state(&metric, observe))),
        })
    }

    fn area(
        self,
        _: &NamedMetric,
        rows: &Evaluator,
        area: Area,
        scores: Scores,
    ) -> Result<Evaluation, Error> {
        scores.area(area, rows, self.with_error)
    }
}

struct Fold;

impl Job for Fold {
    type Output = Partial;

    fn run<'a, M: BuiltIn>(
        self,
        rows: &Evaluator,
        metric: M,
        observe: impl Fn(usize) -> M::Observation<'a> + Sync,
    ) -> Result<Partial, Error> {
        let state = rows.state(&metric, observe);
        Ok(metric.with_state(state))
    }

    fn area(
        self,
        name: &NamedMetric,
        rows: &Evaluator,
        area: Area,
        scores: Scores,
    ) -> Result<Partial, Error> {
        let class = scores.positive.ok_or_else(|| name.not_binary(scores.n_columns))?;
        self.run(rows, area.binned(Partial::MAX_BINS), |row| scores.against_rest(class, row))
    }
}

impl NamedMetric {
    /// The value alone, which is quickest.
    pub fn value(&self, rows: &Rows, runner: &Runner) -> Result<f64, Error> {
        Ok(self.run(rows, runner, Evaluate { with_error: false })?.value)
    }

    /// The value and its standard error.
    pub fn estimate(&self, rows: &Rows, runner: &Runner) -> Result<Estimate, Error> {
        Ok(self.evaluate(rows, runner)?.estimate())
    }

    /// The value with all that a paired test needs.
    pub fn evaluate(&self, rows: &Rows, runner: &Runner) -> Result<Evaluation, Error> {
        self.run(rows, runner, Evaluate { with_error: true })
    }

    /// The state after these rows, to be merged with the states of others. Classes must be numbered
    /// alike everywhere. There may be no rows, or none with any weight.
    pub fn partial(&self, rows: &Rows, runner: &Runner) -> Result<Partial, Error> {
        self.run(&rows.none_if_weightless(), runner, Fold)
    }

    fn run<J: Job>(&self, given: &Rows, runner: &Runner, job: J) -> Result<J::Output, Error> {
        fn zip<'a, T: Copy>(actual: &'a [T], predicted: &'a [T]) -> impl Fn(usize) -> Pair<T> + 'a {
            move |row| Pair::new(actual[row], predicted[row])
        }
        let rows = &given.evaluator(runner)?;
        let values = || given.value_pairs(rows)?.ok_or_else(|| self.lacks_input());
        let classes = || given.class_pairs(rows)?.ok_or_else(|| self.lacks_input());
        let scores = |bounded| given.scores(rows, bounded)?.ok_or_else(|| self.lacks_input());
        match self.kind {
            Kind::Rating(loss) => {
                values().and_then(|v| job.run(rows, loss, zip(v.actual, v.predicted)))
            }
            Kind::Explained(share) => {
                values().and_then(|v| job.run(rows, share, zip(v.actual, v.predicted)))
            }
            Kind::Accuracy => {
                classes().and_then(|c| job.run(rows, Accuracy, zip(c.actual, &c.predicted)))
            }
            Kind::Agreement(metric) => {
                classes().and_then(|c| job.run(rows, metric, zip(c.actual, &c.predicted)))
            }
            Kind::Class(score, average) => {
                let Pair { actual, predicted } = classes()?;
                let average = average.or(given.positive_class()?.map(Average::Class));
                let average = average.ok_or_else(|| self.not_binary(given.n_classes))?;
                let mut metric = score.averaged(average).zero_division(given.zero_division);
                if let Some(classes) = given.averaged_over {
                    metric = metric.over(classes);
                }
                job.run(rows, metric, zip(actual, &predicted))
            }
            Kind::Probability(loss) => {
                scores(true).and_then(|s| job.run(rows, loss, |row| s.forecast(row)))
            }
            Kind::Area(area) => job.area(self, rows, area, scores(false)?),
            Kind::List(_) => Err(self.lacks_input()),
        }
    }
}
