//! A Gaussian process over entries' joined factors, made sparse by pseudo inputs.

mod kernel;
mod points;
mod variational;

pub(crate) use kernel::Kernel;
pub(super) use points::{GpGradient, Points};
pub(super) use variational::{Form, SparseGp};

/// The posterior of `f`. With `k = c(B, x)`, its mean at `x` is `kᵀ α` and its variance `c(x, x) + kᵀ Q k`.
#[derive(Debug, Clone)]
pub(crate) struct Gp {
    pub kernel: Kernel,
    /// σ₀, on the diagonal of the covariance.
    pub noise: f64,
    pub alpha: Vec<f64>,
    /// `Q`, symmetric.
    pub variance_form: Vec<f64>,
}

impl Gp {
    fn size(&self) -> usize {
        self.alpha.len()
    }
}
