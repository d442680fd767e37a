//! A list that is cheap to clone.

use std::ops::Deref;
use std::sync::Arc;

/// A list that rows and events, or a log and its edited copy, hold in common.
#[derive(Debug, Clone, Default)]
pub(crate) struct Shared<T>(Arc<Vec<T>>);

impl<T: Clone> Shared<T> {
    /// Copies the items first, if another holds them too.
    pub fn to_mut(&mut self) -> &mut Vec<T> {
        Arc::make_mut(&mut self.0)
    }
}

impl<T> Deref for Shared<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> AsRef<[T]> for Shared<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> From<Vec<T>> for Shared<T> {
    fn from(items: Vec<T>) -> Self {
        Self(Arc::new(items))
    }
}

impl<T> FromIterator<T> for Shared<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<'a, T> IntoIterator for &'a Shared<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: PartialEq, List: AsRef<[T]>> PartialEq<List> for Shared<T> {
    fn eq(&self, other: &List) -> bool {
        **self == *other.as_ref()
    }
}
