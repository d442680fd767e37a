//! A table of numbers laid out for vector code.

use faer::{MatMut, MatRef};
use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::lanes::{Block, LANES, add_scaled, vectorised};

/// Equally long columns in one reusable buffer, each padded to whole blocks.
#[derive(Debug, Clone, Default)]
pub struct Columns {
    buffer: Vec<f64>,
    /// Where the first column starts: on a cache line, so that no block straddles two.
    offset: usize,
    stride: usize,
    rows: usize,
    width: usize,
}

impl Columns {
    pub fn zeros(rows: usize, width: usize) -> Self {
        let mut columns = Self::default();
        columns.reset(rows, width);
        columns
    }

    /// Takes a new shape and leaves the old numbers about, for a caller that overwrites every block.
    pub fn reshape(&mut self, rows: usize, width: usize) {
        (self.rows, self.width, self.stride) = (rows, width, rows.next_multiple_of(LANES));
        let needed = self.stride * width + LANES;
        if self.buffer.len() < needed {
            self.buffer.resize(needed, 0.0);
            self.offset = self.buffer.as_ptr().align_offset(size_of::<Block>()) % LANES;
        }
    }

    /// Takes a new shape, all zeros.
    pub fn reset(&mut self, rows: usize, width: usize) {
        self.reshape(rows, width);
        self.numbers_mut().fill(0.0);
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn column(&self, column: usize) -> &[f64] {
        &self.buffer[self.offset + column * self.stride..][..self.rows]
    }

    #[inline(always)]
    pub fn column_mut(&mut self, column: usize) -> &mut [f64] {
        &mut self.buffer[self.offset + column * self.stride..][..self.rows]
    }

    /// A column with its padding.
    #[inline(always)]
    pub fn blocks(&self, column: usize) -> &[Block] {
        self.buffer[self.offset + column * self.stride..][..self.stride].as_chunks().0
    }

    #[inline(always)]
    pub fn blocks_mut(&mut self, column: usize) -> &mut [Block] {
        self.buffer[self.offset + column * self.stride..][..self.stride].as_chunks_mut().0
    }

    /// A column with its padding, and a later one to read.
    #[inline(always)]
    pub fn blocks_mut_beside(&mut self, column: usize, later: usize) -> (&mut [Block], &[Block]) {
        let (before, after) = self.buffer[self.offset..].split_at_mut(later * self.stride);
        (before[column * self.stride..][..self.stride].as_chunks_mut().0, after[..self.stride].as_chunks().0)
    }

    /// Writes `values` along a row, from the column `first` on.
    #[inline(always)]
    pub fn set_row(&mut self, row: usize, first: usize, values: &[f64]) {
        for (column, &value) in (first..).zip(values) {
            self[(row, column)] = value;
        }
    }

    /// Adds a row, from the column `first` on, to `sums`.
    #[inline(always)]
    pub fn add_row_to(&self, row: usize, first: usize, sums: &mut [f64]) {
        for (column, sum) in (first..).zip(sums) {
            *sum += self[(row, column)];
        }
    }

    /// The table as a matrix, padding rows included.
    pub fn matrix(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(
            &self.buffer[self.offset..][..self.stride * self.width],
            self.stride,
            self.width,
        )
    }

    pub fn matrix_mut(&mut self) -> MatMut<'_, f64> {
        let rows = self.stride;
        let width = self.width;
        MatMut::from_column_major_slice_mut(self.numbers_mut(), rows, width)
    }

    /// Every number, padding included.
    pub fn numbers_mut(&mut self) -> &mut [f64] {
        &mut self.buffer[self.offset..][..self.stride * self.width]
    }

    /// Writes each row's sum.
    pub fn row_totals(&self, sums: &mut Vec<f64>) {
        sums.clear();
        sums.resize(self.rows, 0.0);
        (0..self.width).for_each(|column| add_scaled(sums, 1.0, self.column(column)));
    }

    /// Multiplies each row by its number.
    pub fn scale_rows(&mut self, scales: &[f64]) {
        vectorised!(scale_rows(self, scales));
    }

    /// Writes each row's inner product with `weights`.
    pub fn row_sums(&self, weights: &[f64], sums: &mut Vec<f64>) {
        sums.clear();
        sums.resize(self.rows, 0.0);
        weights.iter().enumerate().for_each(|(column, &weight)| add_scaled(sums, weight, self.column(column)));
    }
}

#[simd]
fn scale_rows<S: Simd>(_: S, table: &mut Columns, scales: &[f64]) {
    for column in 0..table.width() {
        for (value, scale) in table.column_mut(column).iter_mut().zip(scales) {
            *value *= scale;
        }
    }
}

impl std::ops::Index<(usize, usize)> for Columns {
    type Output = f64;

    #[inline(always)]
    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.buffer[self.offset + column * self.stride + row]
    }
}

impl std::ops::IndexMut<(usize, usize)> for Columns {
    #[inline(always)]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.buffer[self.offset + column * self.stride + row]
    }
}
