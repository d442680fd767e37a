//! Every colour of the window and of exported figures.

/// Red, green, blue and opacity, not premultiplied.
pub type Colour = [u8; 4];

/// A colour by its role.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Ink {
    /// Text, and what a model expects.
    Text,
    /// Quiet text, and what a selection is set against.
    Muted,
    /// Lines that should hardly be seen.
    Grid,
    /// What plots are drawn on.
    Surface,
    /// What side panels are drawn on.
    Panel,
    /// The one accent: what is selected, or what a finding is about.
    Accent,
    /// The accent's opposite, where a figure has two directions.
    Warm,
    /// A check that passes.
    Good,
    /// A reason for doubt.
    Warning,
    /// A failure.
    Danger,
    /// One of fifteen colours that colour-blind readers can tell apart.
    Cluster(usize),
    /// An entity that has no value.
    Absent,
    /// From the least of some values (0) to the most (1), each of which must stand out from the surface.
    Ramp(f32),
    /// From much less than usual (−1) to much more (1).
    Contrast(f32),
}

/// An ink, and how much it covers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Paint {
    /// The colour.
    pub ink: Ink,
    /// From 0 to 1.
    pub opacity: f32,
}

impl Ink {
    /// The ink at an opacity from 0 to 1.
    pub fn faded(self, opacity: f32) -> Paint {
        Paint { ink: self, opacity }
    }
}

impl From<Ink> for Paint {
    fn from(ink: Ink) -> Self {
        ink.faded(1.0)
    }
}

/// The colours of the inks in one theme.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Palette {
    /// Dark on white.
    Light,
    /// Light on near black.
    Dark,
}

/// On light and on dark. The first six follow Okabe and Ito. The rest lie as far from them and from
/// each other as a search could put them, under simulated colour blindness too. The last is the nearest to the accent.
const CLUSTERS: [[u32; 2]; 15] = [
    [0x0072b2, 0x338fdc],
    [0xe69f00, 0xf0ad1f],
    [0x009e73, 0x1fb88a],
    [0xcc79a7, 0xdd8fba],
    [0xd55e00, 0xee6f2a],
    [0x56b4e9, 0x9bd6f7],
    [0xb4bd7e, 0xd8f363],
    [0x6c003f, 0x905163],
    [0x486c63, 0x009087],
    [0x904800, 0xa2755a],
    [0x90c6bd, 0x6cfcea],
    [0x364863, 0x486c90],
    [0x3f3600, 0xead8ab],
    [0x6c3f36, 0xab481b],
    [0x480099, 0x7551cf],
];

/// After viridis, with the most standing out most: darkest on light, and lightest on dark.
const RAMP: [[u32; 2]; 5] =
    [[0xc2d42a, 0x6a4fa8], [0x5ec962, 0x3f76b5], [0x21918c, 0x25a5a0], [0x3b528b, 0x6ece58], [0x440154, 0xfde725]];

impl Palette {
    /// The colour of a paint in this theme.
    pub fn colour(self, paint: impl Into<Paint>) -> Colour {
        let Paint { ink, opacity } = paint.into();
        let [red, green, blue] = self.rgb(ink);
        [red, green, blue, (opacity * 255.0) as u8]
    }

    fn rgb(self, ink: Ink) -> [u8; 3] {
        let [light, dark]: [u32; 2] = match ink {
            Ink::Text => [0x1b1f27, 0xe6e8ec],
            Ink::Muted => [0x626a78, 0x9aa1ad],
            Ink::Grid => [0xe4e7ec, 0x2b2f37],
            Ink::Surface => [0xffffff, 0x14161a],
            Ink::Panel => [0xf6f7f9, 0x1b1e23],
            Ink::Accent => [0x5b4bdb, 0xa398ff],
            Ink::Warm => [0xe0701a, 0xf59a4a],
            Ink::Good => [0x11805a, 0x45c496],
            Ink::Warning => [0x9a6200, 0xe8b544],
            Ink::Danger => [0xc2362f, 0xff7f76],
            Ink::Cluster(cluster) => CLUSTERS[cluster % CLUSTERS.len()],
            Ink::Absent => [0xc4c9d1, 0x484d57],
            Ink::Ramp(level) => RAMP[(level.clamp(0.0, 1.0) * (RAMP.len() - 1) as f32).round() as usize],
            Ink::Contrast(level) => {
                return self.tint(if level < 0.0 { Ink::Cluster(0) } else { Ink::Warm }, level.abs());
            }
        };
        let [_, red, green, blue] = if self == Palette::Light { light } else { dark }.to_be_bytes();
        [red, green, blue]
    }

    fn tint(self, ink: Ink, level: f32) -> [u8; 3] {
        let from = if self == Palette::Light { [238, 240, 244] } else { [37, 41, 48] };
        let to = self.rgb(ink);
        let level = if level.is_nan() { 0.0 } else { level.clamp(0.0, 1.0) };
        std::array::from_fn(|i| (from[i] as f32 * (1.0 - level) + f32::from(to[i]) * level).round() as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Matrix = [[f64; 3]; 3];

    /// What is left of linear RGB without green, red or blue cones (Machado, Oliveira and Fernandes, 2009).
    const DICHROMATS: [Matrix; 3] = [
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ];
    /// In Oklab, where 0.02 is just noticeable.
    const CLEARLY_DIFFERENT: f64 = 0.05;

    fn times(matrix: Matrix, vector: [f64; 3]) -> [f64; 3] {
        matrix.map(|row| row.iter().zip(vector).map(|(a, b)| a * b).sum())
    }

    fn oklab_as_seen(rgb: [u8; 3], eyes: Matrix) -> [f64; 3] {
        let linear = rgb.map(|part| (f64::from(part) / 255.0).powf(2.2));
        let seen = times(eyes, linear).map(|part| part.clamp(0.0, 1.0));
        let cones = times([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]], seen);
        times([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]], cones.map(f64::cbrt))
    }

    #[test]
    fn colour_blind_readers_can_tell_the_clusters_apart() {
        for palette in [Palette::Light, Palette::Dark] {
            for (kind, eyes) in DICHROMATS.into_iter().enumerate() {
                let seen = |cluster| oklab_as_seen(palette.rgb(Ink::Cluster(cluster)), eyes);
                for (a, b) in (0..CLUSTERS.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                    let distance = crate::math::linear::squared_distance(&seen(a), &seen(b)).sqrt();
                    assert!(distance > CLEARLY_DIFFERENT, "{palette:?}, eyes {kind}: {a} and {b} are {distance} apart");
                }
            }
        }
    }
}
