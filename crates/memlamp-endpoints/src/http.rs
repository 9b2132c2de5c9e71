//! The one way in which memlamp makes an HTTP client.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy};

/// A client that trusts what the system trusts, and to which no status is an error. It uses no proxy but the one given.
pub(crate) fn agent(timeout: Duration, proxy: Option<&str>) -> Agent {
    // The address may hold a password, so the warning leaves it out.
    let parse = |address| Proxy::new(address).inspect_err(|_| tracing::warn!("the proxy's address is not valid")).ok();
    config(proxy.and_then(parse)).timeout_global(Some(timeout)).build().new_agent()
}

/// The body at `url`, through the environment's proxy, or why it cannot be had.
pub fn download(url: &str) -> Result<impl Read + use<>, String> {
    let agent = config(Proxy::try_from_env())
        .timeout_connect(Some(Duration::from_secs(15)))
        .timeout_recv_response(Some(Duration::from_secs(60)))
        .timeout_global(Some(Duration::from_secs(20 * 60)))
        .build()
        .new_agent();
    let response = agent.get(url).call().map_err(|error| error.to_string())?;
    if !response.status().is_success() {
        return Err(format!("the server answered {}", response.status()));
    }
    Ok(response.into_body().into_reader())
}

fn config(proxy: Option<Proxy>) -> ConfigBuilder<AgentScope> {
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, but the other provider is a large C build")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(provider));
    Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .user_agent(concat!("memlamp/", env!("CARGO_PKG_VERSION")))
        .proxy(proxy)
}
