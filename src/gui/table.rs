//! The one table that all views use.

use eframe::egui::{
    Align, Id, Label, Layout, Margin, Rect, RichText, Role, Sense, StrokeKind, Ui, UiBuilder, WidgetInfo, vec2,
};
use egui_extras::TableBuilder;

use super::theme::{self, RADIUS, ROW_HEIGHT};
use super::widgets;
use eventlens::figure::Ink;

use eventlens::text;

const HEADER_HEIGHT: f32 = 18.0;
const CELL_INSET: i8 = 6;

#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    name: &'a str,
    tooltip: &'a str,
    /// Columns without a width share the room that is left.
    width: Option<f32>,
    is_figure: bool,
    is_sortable: bool,
}

impl<'a> Column<'a> {
    pub const fn text(name: &'a str) -> Self {
        Self { name, tooltip: "", width: None, is_figure: false, is_sortable: false }
    }

    /// A column of numbers, which line up at the right.
    pub const fn figure(name: &'a str, width: f32) -> Self {
        Self { is_figure: true, ..Self::text(name).width(width) }
    }

    pub const fn width(self, width: f32) -> Self {
        Self { width: Some(width), ..self }
    }

    pub const fn tooltip(self, tooltip: &'a str) -> Self {
        Self { tooltip, ..self }
    }

    pub const fn sortable(self) -> Self {
        Self { is_sortable: true, ..self }
    }

    fn layout(&self) -> Layout {
        if self.is_figure { Layout::right_to_left(Align::Center) } else { Layout::left_to_right(Align::Center) }
    }
}

/// The column that a table is sorted by. Text runs upwards and figures downwards, unless that is reversed.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Sort {
    pub column: usize,
    pub is_reversed: bool,
}

/// What one row shows. Its first cell is its name.
#[derive(Default)]
pub(crate) struct Line {
    pub cells: Vec<String>,
    pub dot: Option<Ink>,
    pub tooltip: String,
    pub is_selected: bool,
    pub is_faint: bool,
}

pub(crate) struct Table<'a> {
    id: Id,
    columns: &'a [Column<'a>],
    rows: usize,
    sort: Option<&'a mut Sort>,
    centred_row: Option<usize>,
    scrolls: bool,
}

impl<'a> Table<'a> {
    pub fn new(id: Id, columns: &'a [Column<'a>], rows: usize) -> Self {
        Self { id, columns, rows, sort: None, centred_row: None, scrolls: true }
    }

    /// Lets a click on a heading change the order. The caller does the sorting.
    pub fn sorted(self, sort: &'a mut Sort) -> Self {
        Self { sort: Some(sort), ..self }
    }

    pub fn scrolled_to(self, row: Option<usize>) -> Self {
        Self { centred_row: row, ..self }
    }

    /// Takes the height of all its rows, as a part of a page that scrolls.
    pub fn at_full_height(self) -> Self {
        Self { scrolls: false, ..self }
    }

    /// Draws the rows in view, and gives the one that the user picked with a click or an arrow key.
    pub fn show(self, ui: &mut Ui, line: impl FnMut(usize) -> Line) -> Option<usize> {
        ui.scope_builder(UiBuilder::new().id_salt(self.id), |ui| self.draw(ui, line)).inner
    }

    fn draw(mut self, ui: &mut Ui, mut line: impl FnMut(usize) -> Line) -> Option<usize> {
        let mut builder = TableBuilder::new(ui)
            .cell_margin(Margin::symmetric(CELL_INSET, 0))
            .edge_margin(true)
            .vscroll(self.scrolls)
            .auto_shrink([false, !self.scrolls])
            .min_scrolled_height(0.0)
            .max_scroll_height(f32::INFINITY)
            .animate_scrolling(false);
        for column in self.columns {
            let size = column.width.map_or(egui_extras::Column::remainder(), egui_extras::Column::exact);
            builder = builder.column(size.clip(true));
        }
        if let Some(row) = self.centred_row {
            builder = builder.scroll_to_row(row, Some(Align::Center));
        }
        let table = builder.header(HEADER_HEIGHT, |mut header| {
            for place in 0..self.columns.len() {
                header.col(|ui| _ = ui.with_layout(self.columns[place].layout(), |ui| self.heading(ui, place)));
            }
        });
        let id_of = |row: usize| (row < self.rows).then(|| self.id.with(row));
        let mut picked = None;
        table.body(|mut body| {
            // A whole row is one widget, so that the keyboard stops once on it and not on each cell.
            let over = body.ui_mut().new_child(UiBuilder::new().id_salt("rows"));
            body.rows(ROW_HEIGHT, self.rows, |mut row| {
                let place = row.index();
                let id = self.id.with(place);
                let line = line(place);
                row.set_selected(line.is_selected);
                let mut rect = Rect::NOTHING;
                for (index, column) in self.columns.iter().enumerate() {
                    rect |= row
                        .col(|ui| _ = ui.with_layout(column.layout(), |ui| cell(ui, &line, index, column.is_figure)))
                        .1
                        .rect;
                }
                let mut response = over.interact(rect, id, Sense::click());
                response.widget_info(|| WidgetInfo::selected(Role::ListItem, true, line.is_selected, &line.cells[0]));
                if response.hovered() && !line.is_selected {
                    over.painter().rect_filled(rect, RADIUS, theme::colour(&over, Ink::Text.faded(0.06)));
                }
                if response.has_focus() && !line.is_selected {
                    over.painter().rect_stroke(rect, RADIUS, over.visuals().selection.stroke, StrokeKind::Inside);
                }
                if !line.tooltip.is_empty() {
                    response = response.on_hover_text(&line.tooltip);
                }
                picked = widgets::picked(&over, &response, place, id_of).or(picked);
            });
        });
        picked
    }

    fn heading(&mut self, ui: &mut Ui, place: usize) {
        let column = &self.columns[place];
        let sort = self.sort.as_deref_mut().filter(|_| column.is_sortable);
        let arrow = match sort.as_deref() {
            Some(sort) if sort.column == place && sort.is_reversed != column.is_figure => " ↓",
            Some(sort) if sort.column == place => " ↑",
            _ => "",
        };
        let sense = if sort.is_some() { Sense::click() } else { Sense::hover() };
        let text = RichText::new(format!("{}{arrow}", column.name)).small().color(theme::colour(ui, Ink::Muted));
        let mut response = ui.add(Label::new(text).truncate().sense(sense));
        response.widget_info(|| WidgetInfo::labeled(Role::ColumnHeader, true, column.name));
        if !column.tooltip.is_empty() {
            response = response.on_hover_text(column.tooltip);
        }
        if let Some(sort) = sort.filter(|_| response.clicked()) {
            *sort = Sort { column: place, is_reversed: sort.column == place && !sort.is_reversed };
            ui.ctx().request_repaint();
        }
    }
}

fn cell(ui: &mut Ui, line: &Line, index: usize, is_figure: bool) {
    if let Some(ink) = line.dot.filter(|_| index == 0) {
        let (_, dot) = ui.allocate_space(vec2(9.0, 9.0));
        ui.painter().circle_filled(dot.center(), 4.5, theme::colour(ui, ink));
    }
    let ink = if is_figure || line.is_faint { Ink::Muted } else { Ink::Text };
    let size = if is_figure { 12.0 } else { 12.5 };
    widgets::line(ui, RichText::new(text::shortened(&line.cells[index], 200)).size(size).color(theme::colour(ui, ink)));
}
