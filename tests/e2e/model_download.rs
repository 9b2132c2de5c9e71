//! Downloading the embedding model, from a mirror on this machine.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use memlamp_tests::{Sandbox, assert_has};

/// Serves the model's real files.
fn start_mirror() -> SocketAddr {
    let source = Sandbox::bare("source");
    source.install_model();
    let files = Sandbox::files(&source.data.join("models"));
    let mirror = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let address = mirror.server_addr().to_ip().unwrap();
    thread::spawn(move || {
        for request in mirror.incoming_requests() {
            let name = request.url().rsplit('/').next().unwrap();
            let (_, bytes) = files.iter().find(|(path, _)| path.ends_with(name)).unwrap();
            request.respond(tiny_http::Response::from_data(bytes.clone())).unwrap();
        }
    });
    address
}

/// A SOCKS 5 proxy that leads to `mirror` alone. It reports the host that each client asks for.
fn start_socks_proxy(mirror: SocketAddr) -> (SocketAddr, Receiver<String>) {
    let (listener, (report, hosts)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            report.send(socks_handshake(&client)).unwrap();
            let mut server = TcpStream::connect(mirror).unwrap();
            let (mut from_client, mut to_server) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            thread::spawn(move || std::io::copy(&mut from_client, &mut to_server));
            thread::spawn(move || std::io::copy(&mut server, &mut client));
        }
    });
    (address, hosts)
}

/// Accepts a request to connect to a host by its name (RFC 1928), and returns the name.
fn socks_handshake(mut client: &TcpStream) -> String {
    let read = move |length: u8| {
        let (mut client, mut bytes) = (client, vec![0; length.into()]);
        client.read_exact(&mut bytes).unwrap();
        bytes
    };
    let _login_methods = read(read(2)[1]);
    client.write_all(&[5, 0]).unwrap();
    assert_eq!(read(4), [5, 1, 0, 3]);
    let (host, _port) = (read(read(1)[0]), read(2));
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
    String::from_utf8(host).unwrap()
}

#[test]
fn the_model_comes_through_a_socks_proxy() {
    let mirror = start_mirror();
    for variable in ["ALL_PROXY", "https_proxy"] {
        let (proxy, hosts) = start_socks_proxy(mirror);
        let mut sandbox = Sandbox::bare("home");
        sandbox.environment.insert("HF_ENDPOINT".into(), format!("http://localhost:{}", mirror.port()).into());
        sandbox.environment.insert(variable.into(), format!("socks5h://{proxy}").into());

        let report = sandbox.json(&["init"]);
        assert_eq!(report["model"], true, "{report}");
        assert_eq!(hosts.try_iter().collect::<Vec<_>>(), ["localhost"; 2]);
    }
}

#[test]
fn nothing_is_kept_from_a_mirror_that_fails_or_sends_other_bytes() {
    for (status, reason) in [(404, "404"), (200, "wrong checksum")] {
        let mirror = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let mut sandbox = Sandbox::bare("home");
        sandbox.environment.insert("HF_ENDPOINT".into(), format!("http://{}/", mirror.server_addr()).into());
        let serving = std::thread::spawn(move || {
            let request = mirror.recv().unwrap();
            let path = request.url().to_owned();
            request.respond(tiny_http::Response::from_string("not a model").with_status_code(status)).unwrap();
            path
        });

        let report = sandbox.json(&["init"]);
        assert_has!(report["model_error"], reason);
        assert_eq!(
            serving.join().unwrap(),
            "/Xenova/all-MiniLM-L6-v2/resolve/751bff37182d3f1213fa05d7196b954e230abad9/tokenizer.json"
        );
        assert_eq!(report["model"], false);
        assert!(Sandbox::files(&sandbox.data.join("models")).is_empty());
    }
}
