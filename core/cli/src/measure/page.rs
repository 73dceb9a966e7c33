//! The parts of a report in one HTML file.

use super::table::Table;
use plotters::coord::Shift;
use plotters::prelude::*;

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Drawn = Result<(), Box<dyn std::error::Error>>;

const STYLE: &str = "body{font:15px sans-serif;margin:2em auto;max-width:64em;padding:0 1em;color:#222}\
    table{border-collapse:collapse;margin-bottom:1.5em}td,th{padding:.25em .8em;text-align:right;border-bottom:1px solid #ddd}\
    td:first-child,th:first-child{text-align:left;overflow-wrap:anywhere}svg{max-width:100%;height:auto}h3{font-size:1em}";
pub const INK: RGBColor = RGBColor(31, 100, 170);
const FONT: (&str, u32) = ("sans-serif", 16);

pub fn table(table: &Table) -> String {
    let row = |(index, cells): (usize, &Vec<String>)| {
        let tag = if index == 0 { "th" } else { "td" };
        format!(
            "<tr>{}</tr>\n",
            cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell))).collect::<String>()
        )
    };
    format!(
        "<h3>{}</h3>\n<table>\n{}</table>\n",
        escaped(&table.title),
        table.rows.iter().enumerate().map(row).collect::<String>()
    )
}

pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub fn plot(size: (u32, u32), draw: impl FnOnce(&Area) -> Drawn) -> String {
    let mut svg = String::new();
    let drawn = draw(&SVGBackend::with_string(&mut svg, size).into_drawing_area());
    drawn.map_or_else(|error| format!("<p>A plot failed: {}</p>\n", escaped(&error.to_string())), |()| svg)
}

pub fn chart<'a, 'b>(area: &'a Area<'b>, caption: &str, left: u32) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(area);
    builder.caption(caption, FONT).margin(12).margin_right(30).x_label_area_size(40).y_label_area_size(left);
    builder
}

pub fn page(title: &str, body: &str) -> String {
    let title = escaped(title);
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>{title}</title><style>{STYLE}</style>\n<h1>{title}</h1>\n{body}</html>\n"
    )
}
