//! ISLE's forms, laid out as our rules are.

const COLUMNS: usize = 120;

#[derive(Clone, PartialEq)]
pub(super) enum Form {
    Word(String),
    List(Vec<Form>),
    /// `name @ form`
    Bound(String, Box<Form>),
}

/// A list, of anything that can be a form.
macro_rules! list {
    ($($item:expr),* $(,)?) => { Form::List(vec![$(Form::from($item)),*]) };
}
pub(super) use list;

impl<T: ToString> From<T> for Form {
    fn from(word: T) -> Self {
        Form::Word(word.to_string())
    }
}

impl Form {
    fn flat(&self) -> String {
        match self {
            Form::Word(word) => word.clone(),
            Form::List(items) => format!("({})", Vec::from_iter(items.iter().map(Form::flat)).join(" ")),
            Form::Bound(name, form) => format!("{name} @ {}", form.flat()),
        }
    }

    /// For a form that starts at `column`, before `closing` brackets. Operands that do not fit go below the first.
    pub fn lay_out(&self, column: usize, closing: usize) -> String {
        let flat = self.flat();
        match self {
            _ if column + flat.len() + closing <= COLUMNS => flat,
            Form::Bound(name, form) => format!("{name} @ {}", form.lay_out(column + name.len() + 3, closing)),
            Form::List(items) if items.len() > 1 => {
                let head = items[0].flat();
                let indent = if column < COLUMNS / 3 { column + head.len() + 2 } else { column + 2 };
                let mut text = format!("({head}");
                for (index, item) in items.iter().enumerate().skip(1) {
                    let closing = if index + 1 == items.len() { closing + 1 } else { 0 };
                    let here = text.rfind('\n').map_or(column + text.len(), |at| text.len() - at - 1) + 1;
                    text += &match here <= indent || here + item.flat().len() + closing <= COLUMNS {
                        true => format!(" {}", item.lay_out(here, closing)),
                        false => format!("\n{:indent$}{}", "", item.lay_out(indent, closing)),
                    };
                }
                text + ")"
            }
            _ => flat,
        }
    }
}
