//! JSON as Python writes it, with `NaN`, `Infinity` and long integers, which serde_json refuses or
//! rounds.
//!
//! A [`Json`] is a checked piece of its text, so millions of parameters cost no memory and keep
//! their digits. `scan` finds those pieces, and `print` lays one out anew.

mod print;
mod scan;

pub(crate) use self::print::{Style, json_string};
pub(crate) use self::scan::SyntaxError;

/// The text of one valid value, without white space around it.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a>(&'a str);

/// A member of an object, or an item of an array.
pub(crate) struct Child<'a> {
    /// Only a member has a name. It is a JSON string.
    pub name: Option<Json<'a>>,
    pub value: Json<'a>,
    /// The offset after the value, in the text that was parsed.
    pub end: usize,
}

/// A member of an object, with its name decoded.
pub(crate) struct Property<'a> {
    pub name: String,
    pub value: Json<'a>,
}

impl<'a> Child<'a> {
    pub(super) fn as_property(&self) -> Option<Property<'a>> {
        Some(Property {
            name: self.name?.unquoted(),
            value: self.value,
        })
    }

    /// Whether it is a member with one of these names.
    pub(crate) fn is_among(&self, names: &[&str]) -> bool {
        self.name
            .is_some_and(|name| names.contains(&name.unquoted().as_str()))
    }
}

impl<'a> Json<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self, SyntaxError> {
        Self::parse_visiting(text, &mut |_| {})
    }

    /// Also gives `visit` the children of the outermost value, as far as they are whole.
    pub(super) fn parse_visiting(
        text: &'a str,
        visit: &mut dyn FnMut(Child<'a>),
    ) -> Result<Self, SyntaxError> {
        let whole = scan::scan(text, &mut |span| {
            visit(Child {
                end: span.value.end,
                name: span.name.map(|name| Self(&text[name])),
                value: Self(&text[span.value]),
            });
        })?;
        Ok(Self(&text[whole]))
    }

    pub(crate) fn text(self) -> &'a str {
        self.0
    }

    pub(crate) fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub(crate) fn is_container(self) -> bool {
        self.0.starts_with(['{', '['])
    }

    pub(crate) fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    /// A string's content. One with half a surrogate pair stays escaped.
    pub(crate) fn unquoted(self) -> String {
        serde_json::from_str(self.0).unwrap_or_else(|_| self.0.trim_matches('"').into())
    }

    pub(crate) fn for_each_child(self, visit: &mut dyn FnMut(Child<'a>)) {
        let checked = Self::parse_visiting(self.0, visit);
        debug_assert!(checked.is_ok());
    }

    pub(crate) fn properties(self) -> Vec<Property<'a>> {
        let mut properties = Vec::new();
        self.for_each_child(&mut |child| properties.extend(child.as_property()));
        properties
    }

    /// The last property of that name, as in Python.
    pub(crate) fn property(self, name: &str) -> Option<Self> {
        self.properties()
            .into_iter()
            .rfind(|property| property.name == name)
            .map(|property| property.value)
    }
}
