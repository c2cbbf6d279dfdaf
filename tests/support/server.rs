//! A `statuslint serve` or `watch` process on loopback ports of its own choosing.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

pub struct Server {
    pub process: Child,
    pub address: String,
    pub metrics_address: String,
    /// The log lines up to and including `listening`.
    pub startup: Vec<Value>,
    /// In PEM. Empty when the server keeps its own.
    pub ca: Vec<u8>,
    logs: Mutex<Logs>,
    agent: ureq::Agent,
}

struct Logs {
    incoming: Receiver<Value>,
    lines: Vec<Value>,
    /// How many lines `await_log` has gone past.
    read: usize,
}

pub struct Launch {
    pub command: Command,
    ca: Option<PathBuf>,
}

impl Launch {
    /// With a development certificate and no cluster, until told otherwise.
    pub fn new(binary: impl AsRef<OsStr>) -> Self {
        Self::of(binary, "serve").args(&["--listen", "127.0.0.1:0"])
    }

    pub fn of(binary: impl AsRef<OsStr>, subcommand: &str) -> Self {
        let mut command = Command::new(binary);
        command.args([subcommand, "--metrics-listen", "127.0.0.1:0"]);
        command.env("KUBECONFIG", "/nonexistent").env_remove("KUBERNETES_SERVICE_HOST");
        Self { command, ca: None }
    }

    pub fn args(mut self, args: &[&str]) -> Self {
        self.command.args(args);
        self
    }

    /// `folder` is what `statuslint certs` wrote to.
    pub fn certificates(mut self, folder: &std::path::Path) -> Self {
        self.command.arg("--tls-cert").arg(folder.join("tls.crt")).arg("--tls-key").arg(folder.join("tls.key"));
        Self { ca: Some(folder.join("ca.crt")), ..self }
    }

    pub fn start(mut self) -> Server {
        let mut process = self.command.stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let (sender, logs) = mpsc::channel();
        std::thread::spawn(move || {
            lines.for_each(|line| drop(sender.send(serde_json::from_str(&line).unwrap_or(Value::String(line)))));
        });
        let mut startup: Vec<Value> = Vec::new();
        while startup.last().is_none_or(|line| line["message"] != "listening") {
            startup.push(logs.recv_timeout(Duration::from_secs(60)).unwrap_or_else(|_| {
                let _ = process.kill();
                panic!("the server did not start: {startup:?}")
            }));
        }
        let field = |name: &str| startup.iter().find_map(|line| line[name].as_str()).unwrap_or_default().to_owned();
        let ca = self
            .ca
            .map_or_else(|| BASE64_STANDARD.decode(field("ca_bundle")).unwrap(), |path| std::fs::read(path).unwrap());
        Server {
            process,
            address: field("webhook"),
            metrics_address: field("metrics"),
            logs: Mutex::new(Logs { incoming: logs, lines: startup.clone(), read: 0 }),
            startup,
            agent: super::client(&ca),
            ca,
        }
    }
}

impl Server {
    pub fn post(&self, body: &[u8]) -> ureq::http::Response<ureq::Body> {
        self.post_to("/validate?timeout=1s", body)
    }

    pub fn post_to(&self, path: &str, body: &[u8]) -> ureq::http::Response<ureq::Body> {
        let url = format!("https://{}{path}", self.address);
        self.agent.post(url).content_type("application/json").send(body).unwrap()
    }

    /// The `response` of an answer that must have status 200.
    pub fn review(&self, body: impl AsRef<[u8]>) -> Value {
        let mut answer = self.post(body.as_ref());
        assert_eq!(answer.status(), 200);
        serde_json::from_str::<Value>(&answer.body_mut().read_to_string().unwrap()).unwrap()["response"].take()
    }

    pub fn probe(&self, path: &str) -> (u16, String) {
        let mut answer = self.agent.get(format!("http://{}{path}", self.metrics_address)).call().unwrap();
        (answer.status().as_u16(), answer.body_mut().read_to_string().unwrap())
    }

    /// The value of a series such as `statuslint_leader` or `statuslint_reviews_total{kind="Pod",outcome="judged"}`.
    pub fn metric(&self, series: &str) -> Option<f64> {
        self.probe("/metrics").1.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }

    /// Skips log lines until one has this message.
    pub fn await_log(&self, message: &str) -> Value {
        let logs = &mut *self.logs.lock().unwrap();
        loop {
            if logs.read == logs.lines.len() {
                let next = logs.incoming.recv_timeout(Duration::from_secs(60));
                logs.lines.push(next.unwrap_or_else(|_| panic!("no log line says {message}: {:#?}", logs.lines)));
            }
            logs.read += 1;
            if logs.lines[logs.read - 1]["message"] == message {
                return logs.lines[logs.read - 1].clone();
            }
        }
    }

    /// Every line so far whose message starts like this.
    pub fn logged(&self, start: &str) -> Vec<Value> {
        let logs = &mut *self.logs.lock().unwrap();
        logs.lines.extend(logs.incoming.try_iter());
        logs.lines
            .iter()
            .filter(|line| line["message"].as_str().is_some_and(|it| it.starts_with(start)))
            .cloned()
            .collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
