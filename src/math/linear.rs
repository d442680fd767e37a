//! Small dense linear algebra, on one thread.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use ndarray::{Array2, ArrayView2};

/// The rows of an array in standard layout as plain slices, which short loops read fastest.
#[inline]
pub fn rows(array: ArrayView2<'_, f64>) -> impl Iterator<Item = &[f64]> {
    array.to_slice().expect("standard layout").chunks_exact(array.ncols().max(1))
}

/// An array in standard layout, as faer sees it.
pub fn as_matrix(array: &Array2<f64>) -> MatRef<'_, f64> {
    MatRef::from_row_major_slice(array.as_slice().expect("standard layout"), array.nrows(), array.ncols())
}

pub fn to_array(matrix: MatRef<'_, f64>) -> Array2<f64> {
    Array2::from_shape_fn(matrix.shape(), |(row, column)| matrix[(row, column)])
}

/// `product = a b`
pub fn multiply(product: MatMut<'_, f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    matmul(product, Accum::Replace, a, b, 1.0, Par::Seq);
}

/// `sum += a b`
pub fn multiply_add(sum: MatMut<'_, f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    matmul(sum, Accum::Add, a, b, 1.0, Par::Seq);
}

pub fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    let mut product = Mat::zeros(a.nrows(), b.ncols());
    multiply(product.as_mut(), a, b);
    product
}

#[inline]
pub fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// The inverse of a Cholesky factor, in buffers that are used again.
pub struct InverseRoot {
    root: Mat<f64>,
    scratch: MemBuffer,
    /// The lower triangular `W` with `Wᵀ W = A⁻¹`.
    pub inverse: Mat<f64>,
}

impl InverseRoot {
    pub fn new(size: usize) -> Self {
        let scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default()));
        Self { root: Mat::zeros(size, size), scratch, inverse: Mat::zeros(size, size) }
    }

    /// Factors `matrix + ridge · I` and gives its log determinant, if it is positive definite.
    pub fn factor(&mut self, matrix: MatRef<'_, f64>, ridge: f64) -> Option<f64> {
        let size = self.root.nrows();
        self.root.copy_from(matrix);
        (0..size).for_each(|i| self.root[(i, i)] += ridge);
        let stack = MemStack::new(&mut self.scratch);
        cholesky_in_place(self.root.as_mut(), Default::default(), Par::Seq, stack, Default::default()).ok()?;
        invert_lower_triangular(self.inverse.as_mut(), self.root.as_ref(), Par::Seq);
        Some((0..size).map(|i| 2.0 * self.root[(i, i)].ln()).sum())
    }
}

/// A thin singular value decomposition `left · diag(values) · rightᵀ`, largest value first.
pub struct Singular {
    pub left: Mat<f64>,
    pub values: Vec<f64>,
    pub right: Mat<f64>,
}

impl Singular {
    /// Fails only on numbers that are not finite.
    pub fn of(matrix: MatRef<'_, f64>) -> Option<Self> {
        let svd = matrix.thin_svd().ok()?;
        let values = svd.S().column_vector().iter().copied().collect();
        Some(Self { left: svd.U().to_owned(), values, right: svd.V().to_owned() })
    }
}

/// The rotation or reflection `Q` that takes `from · Q` closest to `to` (orthogonal Procrustes).
pub fn best_rotation(from: MatRef<'_, f64>, to: MatRef<'_, f64>) -> Mat<f64> {
    let svd = Singular::of(product(from.transpose(), to).as_ref());
    svd.map_or_else(|| Mat::identity(from.ncols(), to.ncols()), |svd| product(svd.left.as_ref(), svd.right.transpose()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn procrustes_undoes_a_reflection() {
        let points = Mat::from_fn(9, 2, |i, j| ((i * 7 + j * 3) % 5) as f64);
        let turn = faer::mat![[0.6, 0.8], [0.8, -0.6]];
        let found = best_rotation(points.as_ref(), product(points.as_ref(), turn.as_ref()).as_ref());
        assert!((found - turn).norm_max() < 1e-12);
    }
}
