//! The recommender, for `boscage.recommend`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use boscage::Runner;
use boscage_recommend::{Columns, Error, Interactions, Recipe, Recommender};
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::notices::warn;
use crate::table::PyTable;
use crate::watch::Work;

type Array<'py, T> = Bound<'py, PyArray1<T>>;
/// The ids in a column, and each row's place among them.
type Ids<'py> = (Vec<String>, Array<'py, u32>);

/// Roughly the steps of work in one pair's prediction, or one user's list.
const STEPS: usize = 500;

fn exception(error: Error) -> PyErr {
    match error {
        Error::Library(error) => crate::error::exception(error),
        other => PyValueError::new_err(other.to_string()),
    }
}

/// The parameters of `boscage.recommend.Recommender`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    n_estimators: usize,
    random_state: u64,
    threshold: Option<f64>,
    split: Option<String>,
    test_size: f64,
    n_jobs: Option<isize>,
    verbose: bool,
}

impl Settings {
    fn run<T: Send>(
        self,
        py: Python<'_>,
        work: impl FnOnce(Recipe) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let split = self.split.map(|name| name.parse()).transpose().map_err(exception)?;
        let with_recipe = |runner: &Runner| {
            work(Recipe {
                n_trees: self.n_estimators,
                seed: self.random_state,
                threshold: self.threshold,
                split,
                test_share: self.test_size,
                runner: runner.clone(),
            })
        };
        Work::new(self.n_jobs, self.verbose)?.run(py, with_recipe)?.map_err(exception)
    }
}

/// Interactions that were read and checked.
#[pyclass(name = "Interactions", module = "boscage._boscage", frozen)]
pub(crate) struct PyInteractions(Interactions);

#[pymethods]
impl PyInteractions {
    #[new]
    fn new(
        py: Python<'_>,
        table: &PyTable,
        names: (String, String, Option<String>, Option<String>),
        items: Option<&PyTable>,
        users: Option<&PyTable>,
    ) -> PyResult<Self> {
        let (user, item, rating, time) = names;
        let columns = Columns::new(&user, &item).rating(rating.as_deref()).time(time.as_deref());
        let within = |name| move |error| PyValueError::new_err(format!("{name}: {error}"));
        let data = py.detach(|| {
            let mut data = Interactions::new(table.get(), columns).map_err(exception)?;
            if let Some(items) = items {
                data = data.with_items(items.get()).map_err(within("items"))?;
            }
            if let Some(users) = users {
                data = data.with_users(users.get()).map_err(within("users"))?;
            }
            PyResult::Ok(data)
        })?;
        warn(py, &data.notices())?;
        Ok(Self(data))
    }

    fn fit(
        &self,
        py: Python<'_>,
        settings: Settings,
        notes: BTreeMap<String, String>,
    ) -> PyResult<PyRecommender> {
        let mut recommender = settings.run(py, |recipe| recipe.fit(&self.0))?;
        recommender.notes = notes;
        Ok(PyRecommender(recommender))
    }

    /// The evaluation as JSON.
    fn evaluate(&self, py: Python<'_>, settings: Settings, k: usize) -> PyResult<String> {
        let evaluation = settings.run(py, |recipe| recipe.evaluate(&self.0, k))?;
        warn(py, &evaluation.notices)?;
        Ok(serde_json::json!(evaluation).to_string())
    }

    /// Whether each row of a table is among the interactions that are held out.
    fn held_out<'py>(
        &self,
        py: Python<'py>,
        settings: Settings,
        table: &PyTable,
    ) -> PyResult<Array<'py, bool>> {
        let parts = settings.run(py, |recipe| recipe.split(&self.0))?;
        warn(py, &parts.notices)?;
        Ok(py.detach(|| parts.mask(table.get())).map_err(exception)?.into_pyarray(py))
    }
}

/// A fitted recommender.
#[pyclass(name = "Recommender", module = "boscage._boscage", frozen)]
pub(crate) struct PyRecommender(Recommender);

#[pymethods]
impl PyRecommender {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| Recommender::from_bytes(bytes)).map(Self).map_err(exception)
    }

    fn __reduce__(&self, py: Python<'_>) -> PyResult<(Py<PyType>, (Vec<u8>,))> {
        let bytes = py.detach(|| self.0.to_bytes()).map_err(exception)?;
        Ok((py.get_type::<Self>().unbind(), (bytes,)))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| Recommender::load(path)).map(Self).map_err(exception)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(exception)
    }

    #[getter]
    fn names(&self) -> (&str, &str, Option<&str>, Option<&str>) {
        let Columns { user, item, rating, time, .. } = self.0.columns();
        (user, item, rating.as_deref(), time.as_deref())
    }

    #[getter]
    fn notes(&self) -> &BTreeMap<String, String> {
        &self.0.notes
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        pairs: &PyTable,
        n_jobs: Option<isize>,
    ) -> PyResult<Array<'py, f64>> {
        let predict = |runner: &Runner| self.0.predict(pairs.get(), runner);
        let n_steps = pairs.get().n_rows() * STEPS;
        let predictions = Work::new(n_jobs, false)?.run_steps(py, n_steps, predict)?;
        let predictions = predictions.map_err(exception)?;
        warn(py, &predictions.notices)?;
        Ok(predictions.values.into_pyarray(py))
    }

    /// The columns of users, items, ranks and scores. The tables are of users, history and candidates.
    fn top<'py>(
        &self,
        py: Python<'py>,
        tables: [Option<Bound<'py, PyTable>>; 3],
        k: usize,
        n_jobs: Option<isize>,
    ) -> PyResult<Listed<'py>> {
        let tables =
            tables.each_ref().map(|table| table.as_ref().map(|table| table.get().get().borrowed()));
        let [users, history, candidates] = tables.each_ref().map(Option::as_ref);
        let top = |runner: &Runner| {
            self.0.top_for(boscage_recommend::Query { users, history, candidates }, k, runner)
        };
        let n_steps = users.or(history).map_or(usize::MAX, |users| users.n_rows() * STEPS);
        let lists = Work::new(n_jobs, false)?.run_steps(py, n_steps, top)?.map_err(exception)?;
        warn(py, &lists.notices())?;
        Ok(listed(py, &py.detach(|| lists.to_table()).map_err(exception)?))
    }

    /// The columns of items, their nearest, ranks and similarities.
    fn similar<'py>(
        &self,
        py: Python<'py>,
        items: Option<&PyTable>,
        k: usize,
    ) -> PyResult<Listed<'py>> {
        let items = items.map(PyTable::get);
        Ok(listed(py, &py.detach(|| self.0.similar(items, k)).map_err(exception)?))
    }
}

type Listed<'py> = (Ids<'py>, Ids<'py>, Array<'py, f64>, Array<'py, f64>);

fn listed<'py>(py: Python<'py>, table: &boscage::Table<'_>) -> Listed<'py> {
    let ids = |at| {
        let column = table.column(at);
        let ids = column.to_categories();
        (ids.levels().to_vec(), PyArray1::from_slice(py, ids.codes()))
    };
    let numbers = |at| table.column(at).to_numbers().into_pyarray(py);
    (ids(0), ids(1), numbers(2), numbers(3))
}
