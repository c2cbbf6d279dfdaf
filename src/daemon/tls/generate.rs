//! Makes CAs and serving certificates, all in PEM.
//!
//! Keys are ECDSA P-256, whose handshakes are cheap: the API server opens new connections in every burst.

use std::net::IpAddr;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, ensure};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use rustls::pki_types::DnsName;

use crate::files::{Access, Staged};

pub(crate) const LOCAL_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "::1"];
/// The API server's clock may be behind ours.
const BACKDATE: Duration = Duration::from_secs(60 * 60);

/// A certificate and its key.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Pair {
    pub certificate: String,
    pub key: String,
}

pub(crate) fn parse_host(host: &str) -> Result<String, &'static str> {
    let is_valid = host.parse::<IpAddr>().is_ok() || DnsName::try_from(host.strip_prefix("*.").unwrap_or(host)).is_ok();
    is_valid.then(|| host.to_owned()).ok_or("neither a DNS name nor an IP address; give no scheme, port or brackets")
}

fn params(name: &str, hosts: &[String], now: SystemTime, until: SystemTime) -> anyhow::Result<CertificateParams> {
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name.push(DnType::CommonName, name);
    (params.not_before, params.not_after) = ((now - BACKDATE).into(), until.into());
    Ok(params)
}

impl Pair {
    pub(super) fn authority(now: SystemTime, until: SystemTime) -> anyhow::Result<Self> {
        // While two CAs overlap, their names tell them apart.
        let name = format!("statuslint CA {}", now.duration_since(UNIX_EPOCH)?.as_secs());
        let mut params = params(&name, &[], now, until)?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        Ok(Self { certificate: params.self_signed(&key)?.pem(), key: key.serialize_pem() })
    }

    /// A serving certificate, signed by this CA.
    pub(super) fn issue(&self, hosts: &[String], now: SystemTime, until: SystemTime) -> anyhow::Result<Self> {
        let issuer = Issuer::from_ca_cert_pem(&self.certificate, KeyPair::from_pem(&self.key)?)?;
        let mut params = params("statuslint", hosts, now, until)?;
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        Ok(Self { certificate: params.signed_by(&key, &issuer)?.pem(), key: key.serialize_pem() })
    }
}

/// A serving certificate and its CA. The CA's key is not kept, so nothing else can be signed with it.
pub(crate) struct Bundle {
    pub ca: String,
    pub leaf: Pair,
}

impl Bundle {
    pub fn generate(hosts: &[String], days: u16) -> anyhow::Result<Self> {
        let now = SystemTime::now();
        let until = now + Duration::from_secs(u64::from(days) * 24 * 60 * 60);
        let ca = Pair::authority(now, until)?;
        Ok(Self { leaf: ca.issue(hosts, now, until)?, ca: ca.certificate })
    }

    /// Writes `ca.crt`, `tls.crt` and `tls.key`.
    pub fn write(&self, folder: &Path, replace: bool) -> anyhow::Result<()> {
        let Pair { certificate, key } = &self.leaf;
        let files = [("ca.crt", &self.ca, 0o644), ("tls.crt", certificate, 0o644), ("tls.key", key, 0o600)];
        for (name, ..) in files {
            let path = folder.join(name);
            ensure!(
                replace || !path.exists(),
                "{} exists, and a cluster may trust it; pass --force to replace it",
                path.display()
            );
        }
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        // All three are written before any is replaced, so that a full disk leaves no key beside another's certificate.
        let mut staged = Vec::new();
        for (name, pem, mode) in files {
            let path = folder.join(name);
            let failure = format!("cannot write {}", path.display());
            staged.push((Staged::new(&path, pem.as_bytes(), Access::Mode(mode)).context(failure.clone())?, failure));
        }
        staged.into_iter().try_for_each(|(file, failure)| file.commit().context(failure))
    }
}
