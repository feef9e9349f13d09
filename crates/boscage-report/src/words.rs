//! Names and numbers, as people read them.

pub use boscage::data::words::{count, counted, percent, some_of};

/// Numbers with one count of decimals, enough to show four digits of the first.
pub fn alike<const N: usize>(numbers: [f64; N]) -> [String; N] {
    let size = Some(numbers[0].abs()).filter(|size| size.is_normal()).unwrap_or(0.5);
    let decimals = if size == 1.0 { 4 } else { (3.0 - size.log10().floor()).max(0.0) as usize };
    numbers.map(|number| match number {
        _ if number.is_nan() => "undefined".into(),
        _ if !(1e-4..1e9).contains(&size) => format!("{number:.3e}"),
        // Rounding must not leave a sign on zero.
        _ if number.abs() < 0.5 * 0.1_f64.powi(decimals as i32) => format!("{:.decimals$}", 0.0),
        _ => format!("{number:.decimals$}"),
    })
}

/// A number of rows, or their weight.
pub fn amount(weight: f64) -> String {
    if weight.fract() == 0.0 && weight < 1e15 {
        count(weight as usize)
    } else {
        let [weight] = alike([weight]);
        weight
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_four_digits_at_any_scale() {
        assert_eq!(alike([0.82267, 0.0128, -1e-17]), ["0.8227", "0.0128", "0.0000"]);
        assert_eq!(alike([48_213.7, 612.2, f64::NAN]), ["48214", "612", "undefined"]);
        assert_eq!(alike([1.0, 0.0]), ["1.0000", "0.0000"]);
        assert_eq!(alike([5e-10, 1e-11]), ["5.000e-10", "1.000e-11"]);
    }
}
