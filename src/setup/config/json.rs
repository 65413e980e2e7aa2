//! Reads and edits JSON text in place. Edits take text that parsed and a route found in it.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstContainerNode, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Value, json};

use super::{Child, Format};

pub fn parse(text: &str, format: Format) -> Result<Value, String> {
    let options = ParseOptions {
        allow_comments: format != Format::Json,
        allow_trailing_commas: format == Format::Jsonc,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let root = CstRootNode::parse(text, &options).map_err(|error| error.to_string())?;
    root.value().map_or(Ok(json!({})), |top| top.to_serde_value().ok_or("a value is malformed".into()))
}

pub fn put(text: &str, route: &[Child], value: &Value) -> String {
    edit(text, route, |parent, child| match (child, parent.as_object(), parent.as_array()) {
        (Child::Key(key), Some(object), _) => match property(&object, key) {
            Some(property) => property.set_value(input(value)),
            None => drop(object.append(key, input(value))),
        },
        (Child::Index(index), _, Some(list)) => match list.elements().into_iter().nth(index) {
            Some(old) => match (old.as_string_lit(), old) {
                (Some(string), _) => drop(string.replace_with(input(value))),
                (None, old) => {
                    list.insert(index, input(value));
                    old.remove();
                }
            },
            None => drop(list.append(input(value))),
        },
        _ => unreachable!("the route was found in this text"),
    })
}

/// A table or list that holds nothing but the user's comments stays.
pub fn remove(text: &str, route: &[Child]) -> String {
    edit(text, route, |parent, child| {
        let node = descend(parent, child);
        if node.children_exclude_trivia_and_tokens().is_empty()
            && node.children().iter().any(CstNode::is_comment)
        {
            return;
        }
        match node.parent() {
            Some(CstContainerNode::ObjectProp(property)) => property.remove(),
            _ => node.remove(),
        }
    })
}

fn edit(text: &str, route: &[Child], change: impl FnOnce(CstNode, Child)) -> String {
    let root = CstRootNode::parse(text, &ParseOptions::default()).expect("the text parsed before");
    let (last, way) = route.split_last().expect("a route is never empty");
    change(way.iter().copied().fold(root.object_value_or_set().into(), descend), *last);
    root.to_string()
}

fn descend(node: CstNode, child: Child) -> CstNode {
    let inner = match child {
        Child::Key(key) => node.as_object().and_then(|object| property(&object, key)?.value()),
        Child::Index(index) => node.as_array().and_then(|list| list.elements().into_iter().nth(index)),
    };
    inner.expect("the route was found in this text")
}

/// Of a repeated key, programs read the last.
fn property(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|property| property.decoded_name().as_deref() == Some(key))
}

pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(table) => {
            CstInputValue::Object(table.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
