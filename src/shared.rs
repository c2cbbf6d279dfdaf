//! A value that one thread replaces while others read it, none of them waiting for long.

use std::sync::{Arc, PoisonError, RwLock};

#[derive(Default)]
pub(crate) struct Shared<T>(Arc<RwLock<Arc<T>>>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(RwLock::new(Arc::new(value))))
    }

    pub fn get(&self) -> Arc<T> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn set(&self, value: T) {
        self.update(|_| value);
    }

    /// Readers wait for `change`, so it must be quick.
    pub fn update(&self, change: impl FnOnce(&T) -> T) {
        let mut current = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let new = Arc::new(change(&current));
        let old = std::mem::replace(&mut *current, new);
        drop(current);
        drop(old);
    }
}
