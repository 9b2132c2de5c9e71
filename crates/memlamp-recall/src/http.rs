//! The one way in which memlamp makes an HTTP client.

use std::sync::Arc;
use std::time::Duration;

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy};

/// A client that trusts what the system trusts, and to which no status is an error. It uses no proxy but the one given.
pub fn http_agent(timeout: Duration, proxy: Option<&str>) -> Agent {
    // The address may hold a password, so the warning leaves it out.
    let parse = |address| Proxy::new(address).inspect_err(|_| tracing::warn!("the proxy's address is not valid")).ok();
    config(proxy.and_then(parse)).timeout_global(Some(timeout)).build().new_agent()
}

pub(crate) fn config(proxy: Option<Proxy>) -> ConfigBuilder<AgentScope> {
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
