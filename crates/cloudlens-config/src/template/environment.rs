//! Sets minijinja up to behave as cloud-init's Jinja2 does, within bounds.

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};

use super::UNKNOWN;
use super::variables::Absent;
use crate::Context;

const RECURSION_LIMIT: usize = 50;
const FUEL: u64 = 1_000_000;

pub(super) fn new<'a>(context: &Context) -> Environment<'a> {
    let partial = context.lacks_data();
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).build().unwrap_or_default());
    environment.set_fuel(Some(FUEL));
    environment.set_recursion_limit(RECURSION_LIMIT);
    // A namespace can be made to hold itself, and printing it then overflows the stack.
    environment.remove_global("namespace");
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_unknown_method_callback(move |state, value, method, arguments| match arguments {
        [key, ..] if partial && method == "get" && value.get_item(key)?.is_undefined() => Ok(UNKNOWN.into()),
        _ => minijinja_contrib::pycompat::unknown_method_callback(state, value, method, arguments),
    });
    if partial {
        environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    }
    environment.set_formatter(move |output, state, value| match value.is_undefined() {
        true if partial => Ok(output.write_str(UNKNOWN)?),
        _ => minijinja::escape_formatter(output, state, value),
    });
    environment.add_test("defined", |value: Value| !Absent::is_undefined(&value));
    environment.add_test("undefined", |value: Value| Absent::is_undefined(&value));
    for name in ["default", "d"] {
        environment.add_filter(name, move |value: Value, fallback: Option<Value>, if_false: Option<bool>| {
            let lacking = Absent::is_undefined(&value) || (if_false == Some(true) && !value.is_true());
            match lacking {
                true if partial && value.is_undefined() => Value::from(UNKNOWN),
                true => fallback.unwrap_or_else(|| "".into()),
                false => value,
            }
        });
    }
    environment
}
