//! `byoo init`, `byoo schema` and `byoo completions`: what a new project or shell needs once.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use byoo_scenario::{ConfigTest, Scenario};
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::exit::Failure;
use super::output::{self, print, quoted, write_file};
use crate::report::Report;

const STARTER: &str = include_str!("starter.yaml");
const CONFIG_STARTER: &str = include_str!("config_starter.yaml");
/// The starter's first line names this file.
const SCHEMA_FILE: &str = "scenario.schema.json";

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  byoo init my-scenarios\n  byoo run my-scenarios\n  byoo init my-scenarios --config otel.yaml"
)]
pub struct Init {
    /// Where to write the scenario and its schema
    #[arg(default_value = "scenarios")]
    folder: PathBuf,
    /// Writes a scenario for this Collector config
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  byoo schema scenario > scenario.schema.json")]
pub struct Schema {
    #[arg(value_enum)]
    of: Described,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Described {
    /// Scenario files
    Scenario,
    /// What `--format json` prints
    Report,
}

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  byoo completions bash > ~/.local/share/bash-completion/completions/byoo"
)]
pub struct Completions {
    shell: clap_complete::Shell,
}

pub fn init(Init { folder, config }: &Init) -> Result<ExitCode, Failure> {
    let path = folder.join("starter.yaml");
    if path.exists() {
        return Err(Failure::bad_input(format!("{} already exists", path.display())));
    }
    let mut flags = String::new();
    if let Some(config) = config {
        // A config that cannot be read is better refused now.
        ConfigTest { config: config.clone(), ..ConfigTest::default() }.cases()?;
        std::fs::create_dir_all(folder)?;
        let named = Value::from(relative(config, folder)?.to_string_lossy());
        write_file(&path, CONFIG_STARTER.replace("CONFIG", &named.to_string()))?;
        flags = format!(
            " --subject collector:./otelcol --write-expected {}",
            quoted(folder.join("expected.yaml").display())
        );
    } else {
        write_file(&path, STARTER)?;
    }
    write_file(&folder.join(SCHEMA_FILE), output::json(&Described::Scenario.schema())?)?;
    print(format!(
        "Wrote {}. Try:
  byoo run {}{flags}
",
        path.display(),
        quoted(path.display())
    ))?;
    Ok(ExitCode::SUCCESS)
}

/// The way from `folder` to `file`, so that the two can be moved together.
fn relative(file: &Path, folder: &Path) -> std::io::Result<PathBuf> {
    let (file, folder) = (file.canonicalize()?, folder.canonicalize()?);
    let shared = file.iter().zip(&folder).take_while(|(one, other)| one == other).count();
    Ok(folder.iter().skip(shared).map(|_| "..".as_ref()).chain(file.iter().skip(shared)).collect())
}

pub fn schema(args: &Schema) -> Result<ExitCode, Failure> {
    print(output::json(&args.of.schema())?).map(|()| ExitCode::SUCCESS)
}

pub fn completions(args: &Completions, mut command: clap::Command) -> Result<ExitCode, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "byoo", &mut script);
    print(String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS)
}

impl Described {
    fn schema(self) -> Value {
        // Editors' YAML support stops at draft 7.
        let generator = SchemaSettings::draft07().into_generator();
        match self {
            Self::Report => generator.into_root_schema_for::<Report>().to_value(),
            Self::Scenario => {
                let mut schema = generator.into_root_schema_for::<Scenario>().to_value();
                allow_matrix_references(&mut schema);
                schema
            }
        }
    }
}

/// In a scenario, any value or list element can be a `$axis` of its matrix.
fn allow_matrix_references(schema: &mut Value) {
    let widen = |slot: &mut Value| {
        let description = slot.get("description").cloned();
        *slot = json!({ "anyOf": [slot.take(), { "type": "string", "pattern": "^\\$" }] });
        if let Some(description) = description {
            slot["description"] = description;
        }
    };
    match schema {
        Value::Array(all) => all.iter_mut().for_each(allow_matrix_references),
        Value::Object(keywords) => {
            for (keyword, value) in keywords {
                match (keyword.as_str(), value) {
                    ("properties", Value::Object(slots)) => slots.values_mut().for_each(|slot| {
                        allow_matrix_references(slot);
                        widen(slot);
                    }),
                    ("items" | "additionalProperties", slot @ Value::Object(_)) => {
                        allow_matrix_references(slot);
                        widen(slot);
                    }
                    (_, other) => allow_matrix_references(other),
                }
            }
        }
        _ => {}
    }
}
