//! The layout, checked against the code: imports run one way, between folders and between files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::Visit;
use walkdir::WalkDir;

/// Each may import only those after it.
const LAYERS: &[&[&str]] = &[
    &["cli"],
    &["helper", "install"],
    &["doctor"],
    &["adopt"],
    &["undo"],
    &["rename"],
    &["moves"],
    &["worktree"],
    &["environment"],
    &["pull_request"],
    &["trust"],
    &["lease"],
    &["transaction", "roots"],
    &["destination"],
    &["git"],
    &["session"],
    &["state"],
    &["system"],
];

/// The same for `extension/`.
const EXTENSION_LAYERS: &[&[&str]] = &[
    &["register"],
    &["lifecycle"],
    &["command", "requests"],
    &["move"],
    &["environment", "prompt"],
    &["seat"],
    &["outbox"],
    &["session", "internals"],
    &["helper", "notices"],
    &["events", "roots"],
    &["common", "generated"],
];

type Graph = BTreeMap<String, BTreeSet<String>>;
type ModulePath = Vec<String>;

/// The paths that one file names.
#[derive(Default)]
struct Names {
    used: Vec<ModulePath>,
    /// `pub use` in a folder's own file only passes a name on.
    passed_on: Vec<ModulePath>,
}

impl<'a> Visit<'a> for Names {
    fn visit_item_use(&mut self, item: &'a syn::ItemUse) {
        let list = if matches!(item.vis, syn::Visibility::Inherited) { &mut self.used } else { &mut self.passed_on };
        flatten(&item.tree, Vec::new(), list);
    }

    fn visit_path(&mut self, path: &'a syn::Path) {
        if path.segments.len() > 1 {
            self.used.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }

    /// Inside a module of the same file, `super` means that file.
    fn visit_item_mod(&mut self, _: &'a syn::ItemMod) {}
}

fn flatten(tree: &syn::UseTree, start: ModulePath, all: &mut Vec<ModulePath>) {
    let with = |name: &syn::Ident| [start.clone(), vec![name.to_string()]].concat();
    match tree {
        syn::UseTree::Path(path) => flatten(&path.tree, with(&path.ident), all),
        syn::UseTree::Group(group) => group.items.iter().for_each(|item| flatten(item, start.clone(), all)),
        syn::UseTree::Name(name) if name.ident != "self" => all.push(with(&name.ident)),
        syn::UseTree::Rename(rename) => all.push(with(&rename.ident)),
        _ => all.push(start),
    }
}

fn files_below(folder: &str, ending: &str) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let files = WalkDir::new(&root).into_iter().flatten().map(|entry| entry.into_path());
    let named = |file: &Path| Some(file.strip_prefix(&root).ok()?.to_str()?.strip_suffix(ending)?.to_owned());
    files.filter_map(|file| Some((named(&file)?, fs::read_to_string(file).unwrap()))).collect()
}

struct Crate(BTreeMap<ModulePath, Names>);

impl Crate {
    fn read() -> Self {
        let files = files_below("src", ".rs").into_iter().filter(|(name, _)| name != "main");
        let parse = |(name, text): (String, String)| {
            let mut names = Names::default();
            names.visit_file(&syn::parse_file(&text).unwrap());
            (name.split('/').filter(|part| *part != "mod").map(str::to_owned).collect(), names)
        };
        Self(files.map(parse).collect())
    }

    /// The file that defines what `path` names in the module `from`. `None` for another crate's.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<ModulePath> {
        let supers = path.iter().take_while(|part| *part == "super").count();
        let full = match path[0].as_str() {
            "crate" => path[1..].to_vec(),
            "self" => [from, &path[1..]].concat(),
            "super" => [&from[..from.len() - supers], &path[supers..]].concat(),
            _ if self.0.contains_key(&[from, &path[..1]].concat()) => [from, path].concat(),
            _ => return None,
        };
        let length = (1..=full.len()).rev().find(|&length| self.0.contains_key(&full[..length]))?;
        let (module, item) = (&full[..length], full.get(length));
        match self.0[module].passed_on.iter().find(|passed| passed.last() == item) {
            Some(passed) => self.resolve(module, passed),
            None => Some(module.to_vec()),
        }
    }

    fn graph(&self) -> Graph {
        let imports_of = |(module, names): (&ModulePath, &Names)| {
            let is_folder = self.0.keys().any(|other| other.len() > module.len() && other.starts_with(module));
            let named = names.used.iter().chain(names.passed_on.iter().filter(|_| !is_folder));
            let imported = named.filter_map(|path| self.resolve(module, path)).filter(|other| other != module);
            (module.join("/"), imported.map(|other| other.join("/")).collect())
        };
        self.0.iter().map(imports_of).collect()
    }
}

/// The files that are part of a circle, or import one.
fn circles(mut graph: Graph) -> Graph {
    while let Some(leaf) = graph.iter().find(|(_, imports)| imports.is_empty()).map(|(file, _)| file.clone()) {
        graph.remove(&leaf);
        for imports in graph.values_mut() {
            imports.remove(&leaf);
        }
    }
    graph
}

/// What each file of the extension imports.
fn extension_graph() -> Graph {
    let imports_of = |(name, text): (String, String)| {
        let relative = text.split("from \".").skip(1).filter_map(|rest| Some(rest.split_once(".ts\"")?.0));
        let imported = relative.map(|path| path_clean::clean(Path::new(&name).with_file_name(format!(".{path}"))));
        let imports = imported.map(|path| path.to_str().unwrap().to_owned()).collect();
        (name, imports)
    };
    files_below("extension", ".ts").into_iter().map(imports_of).collect()
}

#[test]
fn folders_import_only_the_layers_below_them() {
    let folder = |file: &str| file.split('/').next().unwrap().to_owned();
    for (graph, layers) in [(Crate::read().graph(), LAYERS), (extension_graph(), EXTENSION_LAYERS)] {
        let depth = |file: &str| layers.iter().position(|layer| layer.contains(&&*folder(file))).expect(file);
        for (file, imports) in graph {
            for import in imports.iter().filter(|import| folder(import) != folder(&file)) {
                assert!(depth(import) > depth(&file), "{file} imports {import}");
            }
        }
    }
}

#[test]
fn no_rust_files_import_each_other_in_a_circle() {
    let mut graph = Crate::read().graph();
    assert_eq!(circles(graph.clone()), Graph::new());
    // The check sees through re-exports, and would notice a circle.
    assert!(graph["moves/runner"].contains("transaction/sequence"));
    graph.get_mut("transaction/sequence").unwrap().insert("moves/runner".into());
    assert!(circles(graph).contains_key("moves/runner"));
}

#[test]
fn no_files_of_the_extension_import_each_other_in_a_circle() {
    let graph = extension_graph();
    assert!(graph["seat/seat"].contains("seat/phase"));
    assert_eq!(circles(graph), Graph::new());
}

/// The names that are declared more than once in `files`, each after one of the `keywords`.
fn shared_names(files: impl Iterator<Item = String>, keywords: &[&str]) -> BTreeSet<String> {
    let is_modifier = |word: &&str| word.starts_with("pub") || *word == "export";
    let name_in = |line: &str| {
        let mut words = line.split_whitespace().skip_while(is_modifier);
        words.next().filter(|word| keywords.contains(word))?;
        let word = words.next()?;
        let (name, rest) = word.split_at(word.find(|c: char| !c.is_alphanumeric()).unwrap_or(word.len()));
        // An import list has `type Name,` in it, and a trait's `impl` has indented types.
        let declares = !(rest.starts_with(',') || (line.starts_with(' ') && line.trim_start().starts_with("type")));
        declares.then(|| name.to_owned())
    };
    let names: Vec<_> = files.flat_map(|text| text.lines().filter_map(name_in).collect::<Vec<_>>()).collect();
    assert!(names.len() > 20);
    let mut seen = BTreeSet::new();
    names.into_iter().filter(|name| !seen.insert(name.clone())).collect()
}

#[test]
fn no_two_types_share_a_name() {
    let rust = files_below("src", ".rs").into_iter();
    assert_eq!(shared_names(rust.map(|(_, text)| text), &["struct", "enum", "trait", "type"]), BTreeSet::new());
    let typescript = files_below("extension", ".ts").into_iter().filter(|(name, _)| name != "generated/bundle");
    assert_eq!(shared_names(typescript.map(|(_, text)| text), &["interface", "class", "type"]), BTreeSet::new());
}
