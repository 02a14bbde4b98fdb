//! `--help` and `shiftfold completions`.

use std::process::Command;

use crate::support::Folder;

#[test]
fn every_command_has_examples_and_is_in_the_manual() {
    let folder = Folder::with("");
    let help = folder.run("--help").expect(0, &["Examples:", "Exit status:"]).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands = Vec::from_iter(listed.filter_map(|line| line.split_whitespace().next()).filter(|&c| c != "help"));
    assert!(commands.contains(&"compare"), "{help}");
    for command in commands {
        let help = folder.run(&format!("{command} --help")).expect(0, &[]).stdout;
        let (_, examples) = help.split_once("Examples:").unwrap_or_default();
        assert!(examples.contains(&format!("shiftfold {command}")), "{help}");
        assert!(include_str!("../../../../docs/guide/command.md").contains(&format!("[`{command}")), "{command}");
    }
}

#[test]
fn bash_completes_commands_options_and_values() {
    let script = Folder::with("").run("completions bash").expect(0, &[]).stdout;
    let complete = |before: &str, word: &str| {
        let ask = format!(
            "COMP_WORDS=({before} {word}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _shiftfold shiftfold {word} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        let folder = Folder::with(format!("{script}\n{ask}"));
        String::from_utf8(Command::new("bash").arg(folder.path("a.clif")).output().unwrap().stdout).unwrap()
    };
    assert_eq!(complete("shiftfold", "val"), "validate\n");
    assert_eq!(complete("shiftfold compare", "--wi"), "--without\n");
    assert_eq!(complete("shiftfold compare --opt-level", "sp"), "speed speed_and_size\n");
}

#[test]
fn an_unknown_shell_is_bad_usage() {
    Folder::with("").run("completions csh").expect(2, &["bash", "zsh", "fish"]);
}
