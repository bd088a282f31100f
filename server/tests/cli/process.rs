//! Runs the binary in a directory of its own, with none of this machine's variables.

use std::fs::{File, read_to_string};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use quarterdeck_tests::{Client, until};
use tokio::process::{Child, Command};

pub type Vars<'a> = &'a [(&'a str, &'a str)];

fn command(dir: &Path, line: &str, vars: Vars<'_>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_quarterdeck"));
    command.args(line.split(' ')).current_dir(dir).env_clear().env("HOME", dir).env("TMPDIR", dir);
    command.envs(vars.iter().copied()).kill_on_drop(true);
    command
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

pub async fn run(dir: &Path, line: &str, vars: Vars<'_>) -> Finished {
    let output = command(dir, line, vars).output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
}

pub struct Running {
    child: Child,
    out: PathBuf,
    err: PathBuf,
}

impl Running {
    pub fn start(dir: &Path, line: &str, vars: Vars<'_>) -> Self {
        let name = line.split(' ').next().unwrap();
        let (out, err) = (dir.join(format!("{name}.out")), dir.join(format!("{name}.err")));
        let mut command = command(dir, line, vars);
        let child =
            command.stdout(File::create(&out).unwrap()).stderr(File::create(&err).unwrap()).spawn().unwrap();
        Self { child, out, err }
    }

    pub fn log(&self) -> String {
        read_to_string(&self.err).unwrap()
    }

    /// The last word of the line that holds `words`, once it is printed.
    pub async fn printed(&self, words: &str) -> String {
        let whole = async || (read_to_string(&self.out).unwrap(), self.log());
        let (out, _) = until(whole, |(out, _)| out.contains(words) && out.ends_with('\n')).await;
        out.lines().find(|line| line.contains(words)).unwrap().rsplit(' ').next().unwrap().to_owned()
    }

    pub async fn client(&self) -> Client {
        Client::anonymous(&self.printed("Quarterdeck is at").await)
    }

    /// Makes the first admin, and returns their browser.
    pub async fn admin(&self, password: &str) -> Client {
        let (client, link) = (self.client().await, self.printed("first admin").await);
        client.with_cookie(&client.redeem(&link, Some("admin"), password).await)
    }

    /// Waits until the log holds `words` so many times.
    pub async fn logged(&self, words: &str, times: usize) {
        until(async || self.log(), |log| log.matches(words).count() >= times).await;
    }

    pub async fn signal(&self, flag: &str) {
        Command::new("kill").args([flag, &self.child.id().unwrap().to_string()]).status().await.unwrap();
    }

    pub async fn terminate(&mut self) -> ExitStatus {
        self.signal("-TERM").await;
        self.child.wait().await.unwrap()
    }
}
