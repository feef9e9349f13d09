//! The recommender through its public API, on generated data.

mod files;
mod interactions;
mod live;
mod recommending;

use boscage::sample::Rng;
use boscage::{Runner, Table};
use boscage_recommend::{Columns, Interactions, Recipe, Recommender};

/// Users of three tribes, who mostly have their own tribe's items, and rate those higher.
fn tribes(n_users: usize) -> Table<'static> {
    let mut rng = Rng::new(0);
    let mut columns = [(); 4].map(|()| Vec::new());
    for (user, item) in (0..n_users).flat_map(|user| (0..90).map(move |item| (user, item))) {
        let is_own = user % 3 == item % 3;
        if rng.unit() < if is_own { 0.6 - item as f64 / 200.0 } else { 0.04 } {
            let rating = if is_own { 4.0 } else { 1.0 } + rng.unit();
            let row = [user as f64, item as f64, rating, rng.below(100) as f64];
            columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
        }
    }
    Table::from_columns(["user", "item", "rating", "time"].into_iter().zip(columns.map(Into::into)))
        .unwrap()
}

/// The items of [`tribes`], and three that nobody has had.
fn genres() -> Table<'static> {
    let genres: Vec<_> = (0..93).map(|item| ["Drama|War", "Comedy", "Horror"][item % 3]).collect();
    Table::from_columns([("item", (0..93).collect::<Vec<_>>().into()), ("genres", genres.into())])
        .unwrap()
}

fn columns() -> Columns {
    Columns::new("user", "item").rating("rating")
}

fn rated(table: &Table) -> Interactions {
    Interactions::new(table, columns()).unwrap()
}

fn recipe() -> Recipe {
    Recipe { n_trees: 8, ..Recipe::default() }
}

fn predict(recommender: &Recommender, pairs: &[(&str, &str)]) -> Vec<f64> {
    let (users, items): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let table = Table::from_columns([("item", items.into()), ("user", users.into())]).unwrap();
    recommender.predict(&table, &Runner::new()).unwrap().values
}

fn numbers(table: &Table, name: &str) -> Vec<f64> {
    table.column(table.position(name).unwrap()).to_numbers()
}
