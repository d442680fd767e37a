//! The window's look, in light and dark. Its colours are the figures' inks.

use eframe::egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Frame, Margin, Shadow, Stroke,
    Style, TextStyle, Theme, Ui, vec2,
};

use eventlens::figure::{BOLD_FONT, Colour, Ink, Paint, Palette, REGULAR_FONT};

/// The step of the layout's grid.
pub(crate) const GAP: f32 = 8.0;
pub(crate) const ROW_HEIGHT: f32 = 22.0;
pub(crate) const RADIUS: u8 = 5;

pub(crate) fn bold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("bold".into()))
}

pub(crate) fn palette(ui: &Ui) -> Palette {
    if ui.visuals().dark_mode { Palette::Dark } else { Palette::Light }
}

pub(crate) fn colour32([red, green, blue, alpha]: Colour) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

pub(crate) fn colour(ui: &Ui, paint: impl Into<Paint>) -> Color32 {
    colour32(palette(ui).colour(paint))
}

/// The frame of a panel.
pub(crate) fn pane(ui: &Ui, ink: Ink) -> Frame {
    Frame::new().fill(colour(ui, ink)).inner_margin(Margin::symmetric(12, 8))
}

pub(crate) fn card(ui: &Ui) -> Frame {
    pane(ui, Ink::Surface).stroke(Stroke::new(1.0, colour(ui, Ink::Grid))).corner_radius(RADIUS + 2)
}

pub(super) fn install(ctx: &Context) {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families[&FontFamily::Proportional].clone();
    for (name, bytes, family) in
        [("Inter", REGULAR_FONT, FontFamily::Proportional), ("Inter bold", BOLD_FONT, bold(0.0).family)]
    {
        fonts.font_data.insert(name.into(), FontData::from_static(bytes).into());
        fonts.families.insert(family, [name.into()].into_iter().chain(fallbacks.clone()).collect());
    }
    ctx.set_fonts(fonts);
    ctx.style_mut_of(Theme::Light, |style| restyle(style, Palette::Light));
    ctx.style_mut_of(Theme::Dark, |style| restyle(style, Palette::Dark));
}

fn restyle(style: &mut Style, palette: Palette) {
    let ink = |ink: Ink| colour32(palette.colour(ink));
    let tinted = |with: Ink, share: f32| ink(Ink::Surface).lerp_to_gamma(ink(with), share);
    style.text_styles.extend([
        (TextStyle::Small, FontId::proportional(11.0)),
        (TextStyle::Body, FontId::proportional(13.0)),
        (TextStyle::Button, FontId::proportional(13.0)),
        (TextStyle::Heading, bold(17.0)),
    ]);
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.3;

    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(GAP, GAP * 0.75);
    spacing.button_padding = vec2(GAP, 3.0);
    spacing.interact_size = vec2(24.0, ROW_HEIGHT);
    spacing.menu_margin = Margin::same(8);
    spacing.icon_width = 12.0;
    spacing.tooltip_width = 340.0;
    spacing.combo_height = 420.0;

    let visuals = &mut style.visuals;
    let border = Stroke::new(1.0, tinted(Ink::Text, 0.17));
    visuals.panel_fill = ink(Ink::Panel);
    visuals.window_fill = if palette == Palette::Dark { tinted(Ink::Text, 0.06) } else { ink(Ink::Surface) };
    visuals.window_stroke = border;
    visuals.extreme_bg_color = ink(Ink::Surface);
    visuals.faint_bg_color = tinted(Ink::Text, 0.03);
    visuals.weak_text_color = Some(ink(Ink::Muted));
    visuals.hyperlink_color = ink(Ink::Accent);
    visuals.warn_fg_color = ink(Ink::Warning);
    visuals.error_fg_color = ink(Ink::Danger);
    visuals.selection.bg_fill = tinted(Ink::Accent, 0.2);
    visuals.selection.stroke = Stroke::new(1.0, ink(Ink::Accent));
    visuals.menu_corner_radius = CornerRadius::same(RADIUS + 2);
    visuals.popup_shadow = Shadow { offset: [0, 4], blur: 16, spread: 0, color: Color32::from_black_alpha(36) };
    visuals.window_shadow = visuals.popup_shadow;
    visuals.indent_has_left_vline = false;
    visuals.table.striped = false;
    visuals.table.header_fill = Color32::TRANSPARENT;
    visuals.table.selected_row_fill = Some(visuals.selection.bg_fill);
    visuals.table.header_stroke = Stroke::new(1.0, ink(Ink::Grid));
    visuals.table.outer_stroke = Stroke::NONE;
    visuals.table.row_stroke = Stroke::NONE;
    visuals.table.column_stroke = Stroke::NONE;
    // A blinking cursor would keep an idle window drawing.
    visuals.text_cursor.blink = false;
    let widgets = &mut visuals.widgets;
    let states = [
        (&mut widgets.noninteractive, 0.0),
        (&mut widgets.inactive, if palette == Palette::Dark { 0.09 } else { 0.0 }),
        (&mut widgets.hovered, if palette == Palette::Dark { 0.15 } else { 0.08 }),
        (&mut widgets.open, 0.12),
        (&mut widgets.active, 0.18),
    ];
    for (state, shade) in states {
        state.bg_fill = tinted(Ink::Text, shade);
        state.weak_bg_fill = state.bg_fill;
        state.bg_stroke = border;
        state.fg_stroke = Stroke::new(1.2, ink(Ink::Text));
        state.corner_radius = CornerRadius::same(RADIUS);
        state.expansion = 0.0;
    }
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, ink(Ink::Grid));
    widgets.active.bg_stroke = Stroke::new(1.0, ink(Ink::Accent));
}
