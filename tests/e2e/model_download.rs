//! A download of the embedding model that goes wrong.

use memlamp_tests::{Sandbox, assert_has};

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
