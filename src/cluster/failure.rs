//! A failed request, in words that are safe to log.

use std::error::Error;
use std::time::Duration;

use kube::core::Status;

use crate::text::display::clipped;

const TIMEOUT: &str = "the API server did not answer in time";
/// A longer Retry-After is taken to be a proxy's mistake.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(10 * 60);

#[derive(Clone, Debug, thiserror::Error)]
#[error("{text}")]
pub(crate) struct Failure {
    /// The HTTP status, if the API server answered.
    pub code: Option<u16>,
    /// How long the API server wants to be left alone.
    pub retry_after: Option<Duration>,
    text: String,
}

impl Failure {
    const UNAUTHORIZED: u16 = 401;
    pub const FORBIDDEN: u16 = 403;
    pub const NOT_FOUND: u16 = 404;
    pub const CONFLICT: u16 = 409;
    pub const GONE: u16 = 410;
    pub const TOO_MANY_REQUESTS: u16 = 429;

    pub fn new(code: Option<u16>, text: &str) -> Self {
        Self { code, retry_after: None, text: clipped(text, 512) }
    }

    pub(super) fn of_status(status: Status, retry_after_header: Option<u32>) -> Self {
        let in_body = status.details.as_ref().map(|details| details.retry_after_seconds);
        let seconds = retry_after_header.max(in_body).filter(|seconds| *seconds > 0);
        let retry_after = seconds.map(|seconds| Duration::from_secs(seconds.into()).min(MAX_RETRY_AFTER));
        Self { retry_after, ..kube::Error::Api(status.boxed()).into() }
    }

    pub fn timeout() -> Self {
        Self::new(None, TIMEOUT)
    }

    pub fn is_timeout(&self) -> bool {
        self.code.is_none() && self.text == TIMEOUT
    }

    pub(super) fn unauthorized(cause: &str) -> Self {
        Self::new(Some(Self::UNAUTHORIZED), &format!("Unauthorized: {cause}"))
    }

    pub(super) fn unreadable() -> Self {
        Self::new(None, "the API server's answer is unreadable")
    }

    pub fn is(&self, code: u16) -> bool {
        self.code == Some(code)
    }

    /// Whether the same request would be refused again.
    pub fn is_refusal(&self) -> bool {
        self.code.is_some_and(|code| (400..500).contains(&code) && code != Self::TOO_MANY_REQUESTS)
    }

    /// Whether the API server is only busy.
    pub fn is_throttle(&self) -> bool {
        self.is(Self::TOO_MANY_REQUESTS) || (self.retry_after.is_some() && !self.is_refusal())
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        // One of our own, on its way back through kube's client.
        if let Some(failure) = causes(&error).find_map(|cause| cause.downcast_ref::<Self>()) {
            return failure.clone();
        }
        match &error {
            kube::Error::Api(status) if status.code == Self::UNAUTHORIZED => {
                Self::unauthorized("the API server does not accept the credentials")
            }
            kube::Error::Api(status) => Self::new(Some(status.code), &status.message),
            kube::Error::SerdeError(_) | kube::Error::FromUtf8(_) => Self::unreadable(),
            kube::Error::BuildRequest(_) | kube::Error::HttpError(_) => Self::new(None, "a name is not valid in a URL"),
            other => Self::new(None, &format!("cannot reach the API server: {}", root_cause(other))),
        }
    }
}

pub(super) fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    causes(error).last().unwrap_or(error)
}

/// The error, and then each that led to it.
fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

impl From<kube::core::request::Error> for Failure {
    fn from(error: kube::core::request::Error) -> Self {
        kube::Error::BuildRequest(error).into()
    }
}
