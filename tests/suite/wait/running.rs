//! A `statuslint wait` that is under way.

use std::io::{BufRead, BufReader, Lines, Read};
use std::process::{Child, ChildStderr, Command, Stdio};

pub struct Running {
    child: Child,
    stderr: Lines<BufReader<ChildStderr>>,
    log: String,
}

impl Running {
    /// `words` are split at spaces. The wait's own timeout ends a test that goes wrong.
    pub fn start(kubeconfig: &str, words: &str) -> Self {
        Self::start_with(Command::new(env!("CARGO_BIN_EXE_statuslint")), kubeconfig, words)
    }

    /// `command` is the binary, with the environment that it needs.
    pub fn start_with(mut command: Command, kubeconfig: &str, words: &str) -> Self {
        command.args(["wait", "--kubeconfig", kubeconfig]).args(words.split(' '));
        if !words.contains("--timeout") {
            command.args(["--timeout", "2m"]);
        }
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap()).lines();
        Self { child, stderr, log: String::new() }
    }

    /// Reads its progress until a line holds `text`.
    pub fn hears(&mut self, text: &str) {
        for line in self.stderr.by_ref().map_while(Result::ok) {
            self.log += &format!("{line}\n");
            if line.contains(text) {
                return;
            }
        }
        panic!("it ended without saying {text:?}:\n{}", self.log);
    }

    pub fn interrupt(&self) {
        assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", self.child.id())]).status().unwrap().success());
    }

    /// Checks the exit code and a part of stdout, and returns all of stderr.
    pub fn ends(mut self, code: i32, text: &str) -> String {
        self.log.extend(self.stderr.by_ref().map_while(Result::ok).map(|line| line + "\n"));
        let mut stdout = String::new();
        self.child.stdout.take().unwrap().read_to_string(&mut stdout).unwrap();
        let actual = self.child.wait().unwrap().code();
        assert!(actual == Some(code) && stdout.contains(text), "{actual:?}, expected {text:?}:\n{}{stdout}", self.log);
        std::mem::take(&mut self.log)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
