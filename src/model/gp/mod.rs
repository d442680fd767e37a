//! A Gaussian process over entries' joined factors, made sparse by pseudo inputs.

mod kernel;
mod points;
mod variational;

use serde::{Deserialize, Serialize};

pub(super) use kernel::Kernel;
pub(super) use points::{GpGradient, Points};
pub(super) use variational::{Form, SparseGp};

/// The posterior of `f`. With `k = c(B, x)`, its mean at `x` is `kᵀ α` and its variance `c(x, x) + kᵀ Q k`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Gp {
    kernel: Kernel,
    /// σ₀, on the diagonal of the covariance.
    noise: f64,
    alpha: Vec<f64>,
    /// `Q`, symmetric.
    variance_form: Vec<f64>,
}

impl Gp {
    fn size(&self) -> usize {
        self.alpha.len()
    }
}
