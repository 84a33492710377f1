//! Carrying pi's trust decisions to a renamed directory.
