//! Makes an editor's `initialize` fit the protocol's types, which refuse it whole over one odd capability.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::gen_lsp_types::ClientCapabilities;

/// `params` with only the capabilities that can be read. Any other counts as not declared.
pub fn readable(mut params: Value) -> Value {
    if let Some(fields) = params.as_object_mut() {
        // Nothing here reads these.
        fields.retain(|name, _| !["trace", "locale", "workDoneToken"].contains(&name.as_str()));
        let capabilities = readable_part(&fields.remove("capabilities").unwrap_or_default(), &|all| all);
        fields.insert("capabilities".into(), capabilities.unwrap_or(json!({})));
    }
    params
}

/// As much of `value` as can be read. `place` puts a value where this one is in the capabilities.
fn readable_part(value: &Value, place: &dyn Fn(Value) -> Value) -> Option<Value> {
    let is_readable = |value: &Value| ClientCapabilities::deserialize(place(value.clone())).is_ok();
    let part = match value {
        _ if is_readable(value) => return Some(value.clone()),
        Value::Array(items) => items.iter().filter(|item| is_readable(&json!([item]))).cloned().collect(),
        Value::Object(fields) => fields
            .iter()
            .filter_map(|(name, field)| {
                Some((name, readable_part(field, &|part| place(json!({ name: part })))?))
            })
            .collect(),
        _ => return None,
    };
    Some(part).filter(is_readable)
}
