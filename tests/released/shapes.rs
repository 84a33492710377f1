//! Short ways to state what a public item looks like. They make the compiler check it, and do nothing else.

use std::panic::{RefUnwindSafe, UnwindSafe};

/// The traits that the compiler gives a type by itself, and that a new private field can take away.
pub trait Auto: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe {}
impl<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe> Auto for T {}

/// Each function or constant has the type after the arrow.
macro_rules! typed {
    ($($item:expr => $type:ty;)*) => { $(let _: $type = $item;)* };
}

/// Each of the types has all of the traits, and those of [`Auto`].
macro_rules! implements {
    ($($type:ty),+ $(: $($bounds:tt)+)?) => {{
        fn check<T: $crate::shapes::Auto $(+ $($bounds)+)?>() {}
        $(check::<$type>();)+
    }};
}

/// A struct that a caller can build and take apart, so it has exactly these fields.
macro_rules! all_fields {
    ($name:ident { $($field:ident: $type:ty),+ }) => {
        let _ = |$($field: $type),+| -> ($($type,)+) {
            let $name { $($field),+ } = $name { $($field),+ };
            ($($field,)+)
        };
    };
}

/// The public fields of a struct that also has private ones. A caller can assign them and move them out.
macro_rules! public_fields {
    ($name:ty { $($field:ident: $type:ty),+ }) => {
        $(let _ = |mut value: $name, new: $type| -> $type {
            let _ = std::mem::replace(&mut value.$field, new);
            value.$field
        };)+
    };
}

/// An enum with exactly these variants.
macro_rules! variants {
    ($name:ident: $($variant:ident $(($inner:ty))? $({ $($field:ident: $type:ty),+ })?),+) => {
        let _ = |value: $name| match value { $($name::$variant { .. } => {})+ };
        $(let _ = |$(_inner: $inner)? $($($field: $type),+)?| {
            $name::$variant $((std::convert::identity::<$inner>(_inner)))? $({ $($field),+ })?
        };)+
    };
}

/// An enum without data, with exactly these variants in this order, which a caller sees through `as`.
macro_rules! numbered {
    ($name:ident: $($variant:ident),+) => {
        variants!($name: $($variant),+);
        const {
            let mut number = 0;
            $(assert!($name::$variant as usize == number); number += 1;)+
            let _ = number;
        }
    };
}

/// The items of an iterator have exactly the type `T`.
pub fn yields<T>(_: impl Iterator<Item = T>) {}
