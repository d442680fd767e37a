//! Every colour of the window and of exported figures.

/// Red, green, blue and opacity, not premultiplied.
pub(crate) type Colour = [u8; 4];

/// A colour by its role.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Ink {
    Text,
    Muted,
    Grid,
    /// What plots are drawn on.
    Surface,
    /// What side panels are drawn on.
    Panel,
    /// The one accent. On timelines, the background rate.
    Accent,
    /// The accent's opposite. On timelines, follow-ups.
    Warm,
    Good,
    Warning,
    Danger,
    Cluster(usize),
    /// From nothing (0) to most (1).
    Heat(f32),
    /// From much less than usual (−1) to much more (1).
    Contrast(f32),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Paint {
    pub ink: Ink,
    pub opacity: f32,
}

impl Ink {
    pub fn faded(self, opacity: f32) -> Paint {
        Paint { ink: self, opacity }
    }
}

impl From<Ink> for Paint {
    fn from(ink: Ink) -> Self {
        ink.faded(1.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Palette {
    Light,
    Dark,
}

/// On light and on dark. The first seven follow Okabe and Ito, and the rest Paul Tol's schemes,
/// both made for colour-blind readers. Past eight or so, lightness and the names must help.
const CLUSTERS: [[u32; 2]; 15] = [
    [0x0072b2, 0x3d9be0],
    [0xe69f00, 0xf0ad1f],
    [0x009e73, 0x1fb88a],
    [0xcc79a7, 0xdd8fba],
    [0xd55e00, 0xee6f2a],
    [0x56b4e9, 0x9bd6f7],
    [0xbfb21f, 0xf0e442],
    [0x332288, 0x8577e6],
    [0x882255, 0xbf4a7d],
    [0x44aa99, 0x8fe0cf],
    [0x666633, 0x9c9c3c],
    [0xaa4499, 0xc968d4],
    [0xee8877, 0xffb8a8],
    [0x225555, 0x3f8a8a],
    [0x8a8f98, 0xb4b9c2],
];

impl Palette {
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
            Ink::Accent => [0x2563d9, 0x5b9bff],
            Ink::Warm => [0xe0701a, 0xf59a4a],
            Ink::Good => [0x11805a, 0x45c496],
            Ink::Warning => [0x9a6200, 0xe8b544],
            Ink::Danger => [0xc2362f, 0xff7f76],
            Ink::Cluster(cluster) => CLUSTERS[cluster % CLUSTERS.len()],
            Ink::Heat(level) => return self.tint(Ink::Accent, level),
            Ink::Contrast(level) => return self.tint(if level < 0.0 { Ink::Accent } else { Ink::Warm }, level.abs()),
        };
        let [_, red, green, blue] = if self == Palette::Light { light } else { dark }.to_be_bytes();
        [red, green, blue]
    }

    fn tint(self, ink: Ink, level: f32) -> [u8; 3] {
        let (from, to) = (if self == Palette::Light { [238, 240, 244] } else { [37, 41, 48] }, self.rgb(ink));
        let level = if level.is_nan() { 0.0 } else { level.clamp(0.0, 1.0) };
        std::array::from_fn(|i| (from[i] as f32 * (1.0 - level) + f32::from(to[i]) * level).round() as u8)
    }
}
