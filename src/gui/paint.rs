//! A figure's shapes as egui's.

use eframe::egui::{
    self, Align2, Color32, ColorImage, FontId, Id, Mesh, Pos2, Rect, Stroke, TextureHandle, TextureOptions, Ui, Vec2,
    pos2,
};
use eframe::epaint::Vertex;

use super::theme::{self, colour32};
use eventlens::figure::{Anchor, Disc, Shape};

pub(crate) fn rect([left, top, right, bottom]: [f32; 4]) -> Rect {
    Rect::from_min_max(pos2(left, top), pos2(right, bottom))
}

pub(crate) fn convert(ui: &Ui, shapes: &[Shape]) -> Vec<egui::Shape> {
    let placed = |points: &[[f32; 2]]| points.iter().map(Pos2::from).collect::<Vec<_>>();
    let mut out = Vec::new();
    for shape in shapes {
        match *shape {
            Shape::Line { ref points, width, colour, dashed } => {
                let stroke = Stroke::new(width, colour32(colour));
                match placed(points) {
                    points if dashed => out.extend(egui::Shape::dashed_line(&points, stroke, 4.0, 3.0)),
                    // Mitred joins throw spikes off a dense line that turns sharply.
                    points if points.len() == 2 || points.len() > 100 => {
                        out.extend(points.windows(2).map(|ends| egui::Shape::line_segment([ends[0], ends[1]], stroke)));
                    }
                    points => out.push(egui::Shape::line(points, stroke)),
                }
            }
            Shape::Band { ref points, colour } => out.push(band_mesh(points, colour32(colour)).into()),
            Shape::Polygon { ref points, colour } => {
                out.push(egui::Shape::convex_polygon(placed(points), colour32(colour), Stroke::NONE));
            }
            Shape::Rect { rect: corners, colour } => {
                out.push(egui::Shape::rect_filled(rect(corners), 0.0, colour32(colour)))
            }
            Shape::Discs(ref discs) => out.push(disc_mesh(ui.ctx(), discs).into()),
            Shape::Text { at, anchor, ref text, colour, halo, is_heading } => {
                let font =
                    if is_heading { theme::bold(Shape::HEADING_SIZE) } else { FontId::proportional(Shape::TEXT_SIZE) };
                let galley = ui.painter().layout_no_wrap(text.clone(), font, colour32(colour));
                let align = match anchor {
                    Anchor::Start => Align2::LEFT_CENTER,
                    Anchor::Middle => Align2::CENTER_CENTER,
                    Anchor::End => Align2::RIGHT_CENTER,
                };
                let corner = align.anchor_size(at.into(), galley.size()).min;
                for (halo, offset) in halo.into_iter().cycle().zip(around(is_heading)) {
                    out.push(egui::Shape::galley_with_override_text_color(
                        corner + offset,
                        galley.clone(),
                        colour32(halo),
                    ));
                }
                out.push(egui::Shape::galley(corner, galley, colour32(colour)));
            }
        }
    }
    out
}

/// Where the copies that make a text's halo lie. A heading's is wider, since it lies on dots.
fn around(is_heading: bool) -> impl Iterator<Item = Vec2> {
    let (count, reach) = if is_heading { (8, 1.6) } else { (4, 1.0) };
    (0..count).map(move |step| reach * Vec2::angled(step as f32 * std::f32::consts::TAU / count as f32))
}

fn band_mesh(points: &[[f32; 3]], colour: Color32) -> Mesh {
    let mut mesh = Mesh::default();
    for (i, &[x, low, high]) in (0..).zip(points) {
        mesh.colored_vertex(pos2(x, low), colour);
        mesh.colored_vertex(pos2(x, high), colour);
        if i > 0 {
            mesh.add_triangle(2 * i - 2, 2 * i - 1, 2 * i);
            mesh.add_triangle(2 * i - 1, 2 * i, 2 * i + 1);
        }
    }
    mesh
}

/// One textured square for each disc, which costs a fraction of a tessellated circle.
fn disc_mesh(ctx: &egui::Context, discs: &[Disc]) -> Mesh {
    const SIDE: usize = 64;
    const RADIUS: f32 = 28.0;
    let id = Id::unique("disc texture");
    let texture = ctx.data(|data| data.get_temp::<TextureHandle>(id)).unwrap_or_else(|| {
        let from_centre = |i: usize| i as f32 + 0.5 - SIDE as f32 / 2.0;
        let cover = |i: usize| (RADIUS - from_centre(i % SIDE).hypot(from_centre(i / SIDE))) / 2.0 + 0.5;
        let pixels = (0..SIDE * SIDE).map(|i| Color32::from_white_alpha((cover(i) * 255.0) as u8)).collect();
        let options = TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear));
        let texture = ctx.load_texture("disc", ColorImage::new([SIDE; 2], pixels), options);
        ctx.data_mut(|data| data.insert_temp(id, texture.clone()));
        texture
    });
    let mut mesh = Mesh::with_texture(texture.id());
    let corners = |disc: &Disc| {
        let side = disc.radius * SIDE as f32 / RADIUS;
        let color = colour32(disc.colour);
        let corner = |uv: Pos2| Vertex {
            pos: pos2(disc.at[0] + (uv.x - 0.5) * side, disc.at[1] + (uv.y - 0.5) * side),
            uv,
            color,
        };
        [pos2(0.0, 0.0), pos2(1.0, 0.0), pos2(0.0, 1.0), pos2(1.0, 1.0)].map(corner)
    };
    mesh.vertices = discs.iter().map(corners).collect::<Vec<_>>().into_flattened();
    let triangles = (0..discs.len() as u32).map(|disc| [0, 1, 2, 2, 1, 3].map(|corner| 4 * disc + corner));
    mesh.indices = triangles.collect::<Vec<_>>().into_flattened();
    mesh
}
