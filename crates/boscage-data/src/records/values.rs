//! The types that a record's numbers and texts may have.

use std::borrow::Cow;

/// A float, an integer, a boolean, or an `Option` of one.
pub trait Number {
    /// The value, with NaN for a missing one; or, in words that follow a name, why it has none.
    fn to_number(self) -> Result<f64, String>;
}

impl<N: Number> Number for Option<N> {
    fn to_number(self) -> Result<f64, String> {
        self.map_or(Ok(f64::NAN), N::to_number)
    }
}

macro_rules! narrow_numbers {
    ($($type:ty),*) => {$(
        impl Number for $type {
            fn to_number(self) -> Result<f64, String> {
                Ok(self.into())
            }
        }
    )*};
}

macro_rules! wide_numbers {
    ($($type:ty),*) => {$(
        /// Rounding could merge two distinct values, so it is left to the caller.
        impl Number for $type {
            fn to_number(self) -> Result<f64, String> {
                let number = self as f64;
                if number as i128 == self as i128 {
                    Ok(number)
                } else {
                    Err(format!("is {self}, which an f64 cannot hold; round it, or use a category"))
                }
            }
        }
    )*};
}

narrow_numbers!(f64, f32, i32, i16, i8, u32, u16, u8, bool);
wide_numbers!(i64, u64, isize, usize);

/// A string of any usual type, or an `Option` of one.
pub trait Text {
    /// The text, which is empty for `None`.
    fn as_text(&self) -> &str;
}

impl<S: Text> Text for Option<S> {
    fn as_text(&self) -> &str {
        self.as_ref().map_or("", S::as_text)
    }
}

macro_rules! texts {
    ($($type:ty),*) => {$(
        impl Text for $type {
            fn as_text(&self) -> &str {
                self
            }
        }
    )*};
}

texts!(str, &str, String, Box<str>, std::sync::Arc<str>, std::rc::Rc<str>, Cow<'_, str>);
