//! Real `redis-server` processes on loopback, each with a folder of its own.

use std::{
    process::{Command, Stdio},
    thread::sleep,
    time::Duration,
};

use tempfile::TempDir;

use crate::harness::{Process, free_port};

pub struct Redis {
    process: Process,
    pub port: u16,
    folder: TempDir,
    options: Vec<String>,
}

impl Redis {
    /// Durable, unless `options` say otherwise.
    pub fn start(options: &[&str]) -> Self {
        let (port, folder) = (free_port(), TempDir::new().unwrap());
        let options: Vec<_> = options.iter().map(ToString::to_string).collect();
        let redis = Self { process: spawn(port, &folder, &options), port, folder, options };
        redis.wait_for(&["ping"], "PONG");
        redis
    }

    /// Three masters.
    pub fn cluster() -> [Self; 3] {
        let node = |_| Self::start(&["--cluster-enabled", "yes", "--cluster-port", &free_port().to_string()]);
        let nodes: [Self; 3] = std::array::from_fn(node);
        let addresses = nodes.each_ref().map(|node| format!("127.0.0.1:{}", node.port));
        let mut create = Command::new("redis-cli");
        assert!(
            create
                .args(["--cluster", "create"])
                .args(addresses)
                .arg("--cluster-yes")
                .output()
                .unwrap()
                .status
                .success()
        );
        nodes.iter().for_each(|node| node.wait_for(&["cluster", "info"], "cluster_state:ok"));
        nodes
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub fn flag(&self) -> String {
        format!("--redis-url={}", self.url())
    }

    /// As by `kill -9`.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    pub fn restart(&mut self) {
        self.kill();
        self.process = spawn(self.port, &self.folder, &self.options);
        self.wait_for(&["ping"], "PONG");
    }

    pub fn ask(&self, command: &[&str]) -> String {
        let output = Command::new("redis-cli").args(["-p", &self.port.to_string()]).args(command).output().unwrap();
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn wait_for(&self, command: &[&str], answer: &str) {
        let answered = (0..1200).any(|_| {
            sleep(Duration::from_millis(25));
            self.ask(command).contains(answer)
        });
        assert!(answered, "Redis never answered {answer}");
    }
}

fn spawn(port: u16, folder: &TempDir, options: &[String]) -> Process {
    let mut server = Command::new("redis-server");
    server.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""]);
    server.args(["--appendonly", "yes", "--appendfsync", "always"]).args(options);
    Process(server.current_dir(folder).stdout(Stdio::null()).spawn().unwrap())
}
