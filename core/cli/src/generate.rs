//! `mirplug generate`: the files that go with the binary.

use crate::args::{Cli, Generate};
use crate::failure::{Failure, print};
use clap::CommandFactory;

pub fn run(what: &Generate) -> Result<(), Failure> {
    match what {
        Generate::Header => print(mirplug_abi::C_HEADER),
        Generate::Messages => print(&mirplug_wire::cpp_header()),
        Generate::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "mirplug", &mut script);
            print(&String::from_utf8_lossy(&script))
        }
        Generate::Man { folder } => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), folder))
            .map_err(|error| Failure::io(&format!("write in {}", folder.display()), &error)),
    }
}
