//! Compiles the protos with `protox`, so that a build needs no `protoc`.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;
use prost_build::{Service, ServiceGenerator};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=vera");
    let mut files = fs::read_dir("vera/v1")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.sort();
    let descriptors = protox::compile(files, ["."])?;
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("descriptors.bin"), descriptors.encode_to_vec())?;
    let services = WithRpcList(tonic_prost_build::configure().build_transport(false).service_generator());
    // A dialogue is half the size of each message that holds one, and a flow moves those many times.
    prost_build::Config::new()
        .bytes(["."])
        .boxed("dialogue")
        .service_generator(Box::new(services))
        .compile_fds(descriptors)?;
    Ok(())
}

/// Beside tonic's code for `FooService`, writes `foo_rpcs!(callback, ..)`, which hands the list of its RPCs to a macro.
struct WithRpcList(Box<dyn ServiceGenerator>);

impl ServiceGenerator for WithRpcList {
    fn generate(&mut self, service: Service, code: &mut String) {
        let rpcs = service.methods.iter().map(|rpc| {
            let path = format!("{}.{}/{}", service.package, service.proto_name, rpc.proto_name);
            format!("{path:?} {}({}) -> {};", rpc.name, rpc.input_type, rpc.output_type)
        });
        let (name, rpcs) = (service.name.trim_end_matches("Service").to_lowercase(), rpcs.collect::<String>());
        *code += &format!(
            "#[macro_export] macro_rules! {name}_rpcs {{
                ($callback:ident $(, $argument:ident)*) => {{ $callback! {{ $($argument),*; {rpcs} }} }}
            }}"
        );
        self.0.generate(service, code);
    }
}
