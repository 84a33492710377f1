//! Generates `extension/generated/protocol.ts`, and fails when that file is stale. `make generated` rewrites it.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use crate::helper::protocol::{self, CallVisitor, Event, Start, Visit};

#[derive(Default)]
struct Generator {
    config: Config,
    declarations: BTreeMap<String, String>,
    calls: String,
}

impl TypeVisitor for Generator {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        T::visit_generics(self);
        if T::output_path().is_none() || self.declarations.contains_key(&T::ident(&self.config)) {
            return;
        }
        let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        self.declarations.insert(T::ident(&self.config), declaration);
        T::visit_dependencies(self);
    }
}

impl CallVisitor for Generator {
    fn visit<Arguments: TS + 'static, Result: TS + 'static>(&mut self, name: &str) {
        TypeVisitor::visit::<Arguments>(self);
        TypeVisitor::visit::<Result>(self);
        let op = name[..1].to_lowercase() + &name[1..];
        self.calls += &format!("  {op}: [{}, {}];\n", Arguments::name(&self.config), Result::name(&self.config));
    }
}

#[test]
fn the_extensions_protocol_is_up_to_date() {
    let mut generator = Generator::default();
    protocol::visit_calls(&mut generator);
    TypeVisitor::visit::<Start>(&mut generator);
    TypeVisitor::visit::<Event>(&mut generator);
    TypeVisitor::visit::<Visit>(&mut generator);
    let declarations: Vec<_> = generator.declarations.into_values().collect();
    let text = format!(
        "// Generated from src/helper/protocol/ by `make generated`. Do not edit.\n\n\
         export const VERSION = \"{}\";\n\n\
         /** For each call, its arguments and its result. */\nexport interface Calls {{\n{}}}\n\n{}",
        env!("CARGO_PKG_VERSION"),
        generator.calls,
        declarations.join("\n")
    );
    let text: String = text.lines().map(|line| line.trim_end().to_owned() + "\n").collect();

    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/extension/generated/protocol.ts");
    if std::env::var_os("WRITE_PROTOCOL").is_some() {
        std::fs::write(file, &text).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap() == text,
        "extension/generated/protocol.ts is stale; run `make generated`"
    );
}
