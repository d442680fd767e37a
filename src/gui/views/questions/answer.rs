//! An answer that is worked out in the background, and that the user can decline to wait for.

use std::sync::Arc;

use eframe::egui::{Button, Context, Ui};

use crate::error::Result;
use crate::gui::job::Derived;
use crate::gui::widgets;
use crate::progress::Progress;

pub(super) struct Answer<K, T> {
    work: Derived<K, Arc<T>>,
    cancelled: Option<K>,
}

impl<K, T> Default for Answer<K, T> {
    fn default() -> Self {
        Self { work: Derived::default(), cancelled: None }
    }
}

impl<K: PartialEq + Clone + Send + 'static, T: Send + Sync + 'static> Answer<K, T> {
    /// `None` while it is being worked out, or if that was cancelled.
    pub fn get(&mut self, ctx: &Context, key: K, work: fn(K, &Progress) -> Result<T>) -> Option<Result<Arc<T>>> {
        if self.cancelled.as_ref() == Some(&key) {
            return None;
        }
        self.cancelled = None;
        self.work.get(ctx, key, move |key, progress| work(key, progress).map(Arc::new)).cloned()
    }

    /// The answer. Until there is one, a line says what is `doing`, or what went wrong.
    pub fn or_explain(
        &mut self,
        ui: &mut Ui,
        doing: &str,
        key: K,
        work: fn(K, &Progress) -> Result<T>,
    ) -> Option<Arc<T>> {
        match self.get(ui.ctx(), key.clone(), work) {
            Some(result) => return result.inspect_err(|error| widgets::problem(ui, error)).ok(),
            None => ui.horizontal(|ui| {
                let (status, offer) =
                    if self.cancelled.is_some() { ("Cancelled.", "Try again") } else { (doing, "Cancel") };
                ui.weak(status);
                if ui.add(Button::new(offer).small()).clicked() {
                    *self = Self { work: Derived::default(), cancelled: self.cancelled.is_none().then_some(key) };
                }
            }),
        };
        None
    }
}
