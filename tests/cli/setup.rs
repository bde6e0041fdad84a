//! What a new user does first.

use crate::support::Folder;

#[test]
fn the_starter_scenario_passes_and_is_never_overwritten() {
    let folder = Folder::new();
    folder.byoo(&["init"]).exits(0).says(&["byoo run scenarios/starter.yaml"]);
    folder.byoo(&["run", "scenarios"]).exits(0).says(&["2 passed"]);
    assert_eq!(
        folder.read("scenarios/scenario.schema.json"),
        folder.byoo(&["schema", "scenario"]).stdout
    );
    folder.byoo(&["init"]).exits(2).says(&["already exists"]);
}

#[test]
fn completions_know_the_flags() {
    Folder::new().byoo(&["completions", "bash"]).exits(0).says(&["--write-known"]);
}

#[test]
fn every_command_has_an_example_in_its_help() {
    fn visit(folder: &Folder, path: &[&str], without: &mut Vec<String>) {
        let help = folder.byoo(&[path, &["--help"]].concat()).exits(0).stdout;
        if !help.contains("Example") {
            without.push(path.join(" "));
        }
        let listed = help
            .lines()
            .skip_while(|line| *line != "Commands:")
            .skip(1)
            .take_while(|line| !line.is_empty());
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        for name in names.filter(|name| !["", "help"].contains(name)) {
            visit(folder, &[path, &[name]].concat(), without);
        }
    }
    let mut without = Vec::new();
    visit(&Folder::new(), &[], &mut without);
    assert_eq!(without, [""; 0]);
}
