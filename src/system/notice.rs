//! Something to tell the user. It stays a level, a text and hints until it is printed, or sent to pi.

use std::fmt;

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use super::text::show_lines;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Info,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Notice {
    pub level: Level,
    pub text: String,
    /// What to do about it.
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    pub hints: Vec<String>,
    /// What is said in its place if this pi has shown the same text before.
    #[cfg_attr(test, ts(optional = nullable))]
    pub again: Option<String>,
    /// A sentence that a move adds to the text once for each repository.
    #[cfg_attr(test, ts(optional = nullable))]
    pub advice: Option<String>,
    /// The model is told as well as the user.
    #[serde(rename = "forModel")]
    #[cfg_attr(test, ts(as = "Option<bool>", optional))]
    pub for_model: bool,
    /// The user needs it in order to get something back, so the terminal keeps it in view.
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<bool>", optional))]
    pub lasting: bool,
}

impl Notice {
    pub fn info(text: impl Into<String>) -> Self {
        Self {
            level: Level::Info,
            text: text.into(),
            hints: Vec::new(),
            again: None,
            advice: None,
            for_model: false,
            lasting: false,
        }
    }

    pub fn warning(text: impl Into<String>) -> Self {
        Self::info(text).at(Level::Warning)
    }

    pub fn at(self, level: Level) -> Self {
        Self { level, ..self }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    pub fn again(self, shorter: impl Into<String>) -> Self {
        Self { again: Some(shorter.into()), ..self }
    }

    pub fn advice(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    pub fn for_model_too(self) -> Self {
        Self { for_model: true, ..self }
    }

    pub fn lasting(self) -> Self {
        Self { lasting: true, ..self }
    }

    /// Prefixes the text with its consequence for the user, as in "CONSEQUENCE: TEXT".
    pub fn prefixed(self, consequence: &str) -> Self {
        Self { text: format!("{consequence}: {}", self.text), ..self }
    }

    /// The hints, for JSON, which has room for only one.
    pub fn joined_hints(&self) -> String {
        self.hints.join(BEFORE_HINT)
    }

    /// The text and the hints, safe for a terminal.
    pub fn printable(&self) -> String {
        show_lines(&self.to_string())
    }
}

const BEFORE_HINT: &str = "\nhint: ";

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        self.hints.iter().try_for_each(|hint| write!(f, "{BEFORE_HINT}{hint}"))
    }
}

/// The hints are joined to the text, because pi shows one string for each notice.
impl Serialize for Notice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Notice", 6)?;
        fields.serialize_field("level", &self.level)?;
        fields.serialize_field("text", &self.printable())?;
        fields.serialize_field("again", &self.again.as_deref().map(show_lines))?;
        fields.serialize_field("advice", &self.advice)?;
        fields.serialize_field("forModel", &self.for_model)?;
        fields.serialize_field("lasting", &self.lasting)?;
        fields.end()
    }
}
