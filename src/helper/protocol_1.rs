//! Serving the first release's extension. A pi that was started before an upgrade still runs that
//! extension, and gets this binary if its helper has to be started again.

use std::path::Path;

use serde_json::{Value, json};

use super::state::Helper;
use super::steps::follow;

pub fn translate_call(call: &mut Value) {
    rename(call, "order", "request");
    rename(call, "situation", "state");
    if call["op"] == "open" {
        call["isNew"] = call["recover"].clone();
    }
}

pub fn translate_result(helper: &Helper, call: &Value, result: &mut Value) {
    if call["op"] == "read" || call["op"] == "check" {
        rename(result, "request", "order");
        for choice in result.get_mut("choices").and_then(Value::as_array_mut).into_iter().flatten() {
            rename(choice, "request", "order");
        }
        if result["kind"] == "stay" {
            result["kind"] = "say".into();
        }
    } else if call["op"] == "prepare" {
        let dir_of = |value: &Value| Path::new(value.as_str().unwrap_or_default()).to_owned();
        let (chdir, warning) =
            follow::may_chdir(helper, &dir_of(&call["state"]["processDir"]), &dir_of(&result["cwd"]), &|_| false);
        result["chdir"] = chdir.into();
        if let Some(notices) = result["notices"].as_array_mut() {
            notices.extend(warning.map(|warning| json!(warning)));
        }
    }
}

pub fn translate_event(event: &mut Value) {
    if event["event"] == "request" {
        event["request"] = json!({ "name": event["name"], "order": event["request"] });
    }
}

fn rename(message: &mut Value, old: &str, new: &str) {
    if let Some(value) = message.as_object_mut().and_then(|fields| fields.remove(old)) {
        message[new] = value;
    }
}
