//! Makes a CA and a serving certificate. The CA's key is never kept, so nothing else can be signed with it.

use std::io::Write;
use std::net::IpAddr;
use std::path::Path;

use anyhow::{Context, ensure};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use rustls::pki_types::DnsName;
use time::{Duration, OffsetDateTime};

pub(crate) const LOCAL_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "::1"];
/// The API server's clock may be behind ours.
const BACKDATE: Duration = Duration::hours(1);

/// All in PEM.
pub(crate) struct Bundle {
    pub ca: String,
    pub certificate: String,
    pub key: String,
}

impl Bundle {
    /// Keys are ECDSA P-256, whose handshakes are cheap: the API server opens new connections in every burst.
    pub fn generate(hosts: &[String], days: u16) -> anyhow::Result<Self> {
        for host in hosts {
            let is_valid =
                host.parse::<IpAddr>().is_ok() || DnsName::try_from(host.strip_prefix("*.").unwrap_or(host)).is_ok();
            ensure!(
                is_valid,
                "--host {host:?} is neither a DNS name nor an IP address; give no scheme, port or brackets"
            );
        }
        let now = OffsetDateTime::now_utc();
        let params = |name: &str, hosts: &[String]| {
            let mut params = CertificateParams::new(hosts)?;
            params.distinguished_name.push(DnType::CommonName, name);
            params.not_before = now - BACKDATE;
            params.not_after = now + Duration::days(days.into());
            anyhow::Ok(params)
        };

        let mut ca = params("statuslint CA", &[])?;
        ca.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        ca.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?)?;

        let mut leaf = params("statuslint", hosts)?;
        leaf.is_ca = IsCa::ExplicitNoCa;
        leaf.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        Ok(Self { ca: ca.pem(), certificate: leaf.signed_by(&key, &ca)?.pem(), key: key.serialize_pem() })
    }

    /// Writes `ca.crt`, `tls.crt` and `tls.key`.
    pub fn write(&self, folder: &Path, replace: bool) -> anyhow::Result<()> {
        let files = [("ca.crt", &self.ca, 0o644), ("tls.crt", &self.certificate, 0o644), ("tls.key", &self.key, 0o600)];
        for (name, ..) in files {
            let path = folder.join(name);
            ensure!(
                replace || !path.exists(),
                "{} exists, and a cluster may trust it; pass --force to replace it",
                path.display()
            );
        }
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        files.into_iter().try_for_each(|(name, pem, mode)| {
            write_file(folder, name, pem, mode).with_context(|| format!("cannot write {}", folder.join(name).display()))
        })
    }
}

/// The file is private from its creation, and appears under its name only when whole.
fn write_file(folder: &Path, name: &str, text: &str, mode: u32) -> std::io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))?;
    file.persist(folder.join(name))?;
    Ok(())
}
