//! Reads and edits TOML text in place. Edits take text that parsed and a route found in it.

use serde_json::Value as Json;
use toml_edit::visit_mut::{VisitMut, visit_table_mut};
use toml_edit::{Array, ArrayOfTables, Document, DocumentMut, Item, RawString, Table, Value};

use super::Child;

pub fn parse(text: &str) -> Result<Json, String> {
    // The error's own display quotes the line, which may hold an API key.
    let document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start.min(text.len()))];
        let line = before.iter().filter(|byte| **byte == b'\n').count() + 1;
        format!("{} on line {line}", error.message().trim_end())
    })?;
    Ok(to_json(&Value::InlineTable(document.into_table().into_inline_table())))
}

/// The whole lines of `text` that come before anything that is not TOML.
pub fn valid_start(mut text: &str) -> &str {
    while let Err(error) = Document::parse(text) {
        let at = error.span().map_or(0, |span| span.start).min(text.len() - 1);
        text = &text[..memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |end| end + 1)];
    }
    text
}

/// Where the first `[[list]]` starts, with the comment on it, or else the end of `text`. `None` for
/// a list that is written inline.
pub fn start_of_list(text: &str, list: &str) -> Option<usize> {
    let document = Document::parse(text).expect("the text parsed before");
    let Some(tables) = document.get(list) else { return Some(text.len()) };
    let first = tables.as_array_of_tables()?.get(0)?;
    let header = first.span()?.start;
    let above = first.decor().prefix().and_then(RawString::span).map_or(header, |span| span.start);
    Some(
        text[above..header]
            .rfind("\n\n")
            .map_or_else(|| above + usize::from(text[above..].starts_with('\n')), |gap| above + gap + 2),
    )
}

/// `table` under a `[[list]]` header, with a line for each value.
pub fn table_of_list(list: &str, table: &Json) -> String {
    format!("[[{list}]]\n{}", to_value(table).as_inline_table().cloned().unwrap_or_default().into_table())
}

pub(super) fn put(text: &str, route: &[Child], value: &Json) -> String {
    // A header at the end of the file would belong to the last table of a list.
    let in_list = route.iter().rev().skip(1).any(|child| matches!(child, Child::Index(_)));
    let mut document = edit(text, route, |parent, child| match (parent, child) {
        (Item::ArrayOfTables(tables), Child::Index(index)) if index == tables.len() => {
            tables.push(to_value(value).as_inline_table().cloned().unwrap_or_default().into_table());
        }
        (Item::Value(Value::Array(list)), Child::Index(index)) if index == list.len() => {
            append(list, to_value(value));
        }
        (parent, child) => {
            let has_headers = parent.is_table() && !in_list;
            match descend(parent, child) {
                Item::Value(old) => {
                    let decor = old.decor().clone();
                    *old = to_value(value);
                    *old.decor_mut() = decor;
                }
                slot if has_headers => *slot = to_item(value),
                slot => *slot = Item::Value(to_value(value)),
            }
        }
    });
    move_new_tables_last(&mut document, text.is_empty());
    document.to_string()
}

pub(super) fn remove(text: &str, route: &[Child]) -> String {
    let mut removed = None;
    let mut document = edit(text, route, |parent, child| {
        removed = match (parent, child) {
            (Item::ArrayOfTables(tables), Child::Index(index)) => Some(tables.remove(index)),
            (Item::Value(Value::Array(list)), Child::Index(index)) => {
                remove_item(list, index);
                None
            }
            (parent, Child::Key(key)) => {
                parent.as_table_like_mut().and_then(|table| table.remove(key)?.into_table().ok())
            }
            _ => unreachable!("the route was found in this text"),
        }
    });
    if let Some(table) = removed {
        keep_comments_above(&table, &mut document);
    }
    document.to_string()
}

fn edit(text: &str, route: &[Child], change: impl FnOnce(&mut Item, Child)) -> DocumentMut {
    let mut document: DocumentMut = text.parse().expect("the text parsed before");
    let (last, way) = route.split_last().expect("a route is never empty");
    change(way.iter().copied().fold(document.as_item_mut(), descend), *last);
    document
}

fn descend<'a>(item: &'a mut Item, child: Child) -> &'a mut Item {
    match child {
        Child::Key(key) => &mut item[key],
        Child::Index(index) => &mut item[index],
    }
}

/// In a list with an item a line, the new item gets its own, below any comment on the last one.
fn append(list: &mut Array, mut item: Value) {
    let lead = list.iter().last().map(|last| raw(last.decor().prefix())).unwrap_or_default();
    let tail = raw(Some(list.trailing()));
    match (lead.rfind('\n'), tail.rfind('\n')) {
        (Some(indent), Some(closing)) => {
            item.decor_mut().set_prefix([&tail[..closing], &lead[indent..]].concat());
            list.set_trailing(&tail[closing..]);
            list.push_formatted(item);
        }
        _ => list.push(item),
    }
}

/// What precedes an item, up to its own line, is the comment on the item before it.
fn remove_item(list: &mut Array, index: usize) {
    let lead = raw(list.remove(index).decor().prefix());
    let comments = &lead[..lead.rfind('\n').unwrap_or(0)];
    let before = |rest: String| {
        let gap = if comments.contains('#') && !rest.starts_with('\n') { "\n" } else { "" };
        [comments, gap, &rest].concat()
    };
    match list.get_mut(index) {
        Some(next) => {
            let prefix = before(raw(next.decor().prefix()));
            next.decor_mut().set_prefix(prefix);
        }
        None => list.set_trailing(before(raw(Some(list.trailing())))),
    }
}

/// New tables go below the file's closing comments, which may be settings for the table above.
fn move_new_tables_last(document: &mut DocumentMut, was_empty: bool) {
    let mut closing = Some(raw(Some(document.trailing())));
    each_header(document, |table| {
        if table.position().is_none() {
            table.set_position(Some(isize::MAX));
            if let Some(comments) = closing.take().filter(|_| !was_empty) {
                let gap = if comments.is_empty() || comments.ends_with('\n') { "\n" } else { "\n\n" };
                table.decor_mut().set_prefix(comments + gap);
            }
        }
    });
    if closing.is_none() {
        document.set_trailing("");
    }
}

/// toml_edit drops a table together with the comments and blank lines above its header.
fn keep_comments_above(removed: &Table, document: &mut DocumentMut) {
    let above = raw(removed.decor().prefix());
    if matches!(above.as_str(), "" | "\n") {
        return;
    }
    let comments = above.strip_suffix('\n').filter(|rest| rest.ends_with('\n')).unwrap_or(&above);
    let mut later = Vec::new();
    each_header(document, |table| later.extend(table.position().filter(|at| Some(*at) > removed.position())));
    match later.into_iter().min() {
        None => document.set_trailing(comments.to_owned() + &raw(Some(document.trailing()))),
        next => each_header(document, |table| {
            if table.position() == next {
                let prefix = comments.to_owned() + &raw(table.decor().prefix());
                table.decor_mut().set_prefix(prefix);
            }
        }),
    }
}

/// Visits the tables that are written with a `[header]`.
fn each_header(document: &mut DocumentMut, visit: impl FnMut(&mut Table)) {
    struct Headers<F>(F);
    impl<F: FnMut(&mut Table)> VisitMut for Headers<F> {
        fn visit_table_mut(&mut self, table: &mut Table) {
            if !(table.is_dotted() || table.is_implicit() && table.get_values().is_empty()) {
                self.0(table);
            }
            visit_table_mut(self, table);
        }
    }
    visit_table_mut(&mut Headers(visit), document.as_table_mut());
}

fn raw(text: Option<&RawString>) -> String {
    text.and_then(RawString::as_str).unwrap_or_default().to_owned()
}

fn to_item(json: &Json) -> Item {
    let to_table = |json: &Json| {
        let entries = json.as_object().into_iter().flatten();
        let mut table: Table = entries.map(|(key, value)| (key, to_item(value))).collect();
        table.set_implicit(!table.is_empty());
        table
    };
    match json {
        Json::Object(_) => Item::Table(to_table(json)),
        Json::Array(items) if !items.is_empty() && items.iter().all(Json::is_object) => {
            Item::ArrayOfTables(items.iter().map(to_table).collect::<ArrayOfTables>())
        }
        _ => Item::Value(to_value(json)),
    }
}

fn to_value(json: &Json) -> Value {
    match json {
        Json::Null => unreachable!("TOML has no null"),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => {
            number.as_i64().map_or(number.as_f64().unwrap_or_default().into(), Value::from)
        }
        Json::String(text) => text.into(),
        Json::Array(items) => items.iter().map(to_value).collect(),
        Json::Object(table) => table.iter().map(|(key, value)| (key, to_value(value))).collect(),
    }
}

fn to_json(value: &Value) -> Json {
    match value {
        Value::String(text) => text.value().as_str().into(),
        Value::Integer(number) => (*number.value()).into(),
        Value::Float(number) => (*number.value()).into(),
        Value::Boolean(flag) => (*flag.value()).into(),
        Value::Datetime(time) => time.value().to_string().into(),
        Value::Array(items) => items.iter().map(to_json).collect(),
        Value::InlineTable(table) => table.iter().map(|(key, value)| (key, to_json(value))).collect(),
    }
}
