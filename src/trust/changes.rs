//! Now in [`super::carry`].
