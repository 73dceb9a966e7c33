//! A report in one file, with plots and no scripts.

use super::results::{File, Phase, Results, Scaling, TOTAL};
use super::tables::{self, Table, duration};
use plotters::coord::Shift;
use plotters::prelude::*;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn std::error::Error>>;

const STYLE: &str = "body{font:15px sans-serif;margin:2em auto;max-width:64em;padding:0 1em;color:#222}\
    table{border-collapse:collapse;margin-bottom:1.5em}td,th{padding:.25em .8em;text-align:right;border-bottom:1px solid #ddd}\
    td:first-child,th:first-child{text-align:left;overflow-wrap:anywhere}svg{max-width:100%;height:auto}h3{font-size:1em}";
const INK: RGBColor = RGBColor(31, 100, 170);
const FONT: (&str, u32) = ("sans-serif", 16);

pub fn report(results: &Results) -> String {
    let title = escaped(&format!("mirplug bench: {}", results.pipeline));
    let files: String = results.files.iter().map(section).collect();
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>{title}</title><style>{STYLE}</style>\n<h1>{title}</h1>\n{files}</html>\n"
    )
}

fn section(file: &File) -> String {
    let mut html = format!("<h2>{}</h2>\n", escaped(&file.name));
    let parts: Vec<&Phase> = file.phases.iter().filter(|phase| phase.name != TOTAL).collect();
    html += &plot((1000, 90 + 32 * parts.len() as u32), |area| bars(area, &parts));
    html.extend(tables::of(file).iter().map(table));
    let sampled = file.phases.iter().filter(|phase| phase.is_pass || phase.name == TOTAL);
    html.extend(sampled.map(|phase| plot((500, 280), |area| samples(area, phase))));
    html.extend(
        file.scaling
            .iter()
            .filter(|scaling| scaling.sizes.len() > 1)
            .map(|scaling| plot((500, 280), |area| growth(area, scaling))),
    );
    html
}

fn table(table: &Table) -> String {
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

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn plot(size: (u32, u32), draw: impl FnOnce(&Area) -> Drawn) -> String {
    let mut svg = String::new();
    let drawn = draw(&SVGBackend::with_string(&mut svg, size).into_drawing_area());
    drawn.map_or_else(|error| format!("<p>A plot failed: {}</p>\n", escaped(&error.to_string())), |()| svg)
}

fn chart<'a, 'b>(area: &'a Area<'b>, caption: &str, left: u32) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(area);
    builder.caption(caption, FONT).margin(12).margin_right(30).x_label_area_size(40).y_label_area_size(left);
    builder
}

/// A little more than the largest, and never zero, which an axis cannot end at.
fn top(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(1e-9, f64::max) * 1.08
}

fn bars(area: &Area, phases: &[&Phase]) -> Drawn {
    let (longest, last) = (top(phases.iter().map(|phase| phase.seconds.high)), phases.len() - 1);
    let mut chart = chart(area, "Median time of each phase, with its 95% interval", 150)
        .build_cartesian_2d(0.0..longest, (0..last).into_segmented())?;
    let name = |row: &SegmentValue<usize>| {
        if let SegmentValue::CenterOf(row) = row { phases[last - row].name.clone() } else { String::new() }
    };
    chart
        .configure_mesh()
        .disable_y_mesh()
        .max_light_lines(1)
        .y_labels(phases.len())
        .y_label_formatter(&name)
        .x_label_formatter(&|&seconds| duration(seconds))
        .draw()?;
    let rows = || phases.iter().rev().map(|phase| phase.seconds).enumerate();
    chart.draw_series(
        Histogram::horizontal(&chart)
            .style(INK.mix(0.6).filled())
            .margin(5)
            .data(rows().map(|(row, time)| (row, time.median))),
    )?;
    chart.draw_series(rows().map(|(row, time)| {
        ErrorBar::new_horizontal(SegmentValue::CenterOf(row), time.low, time.median, time.high, BLACK, 6)
    }))?;
    Ok(())
}

fn samples(area: &Area, phase: &Phase) -> Drawn {
    let (count, longest) = (phase.samples.len() + 1, top(phase.samples.iter().copied()));
    let mut chart =
        chart(area, &format!("{}: each sample", phase.name), 70).build_cartesian_2d(0..count, 0.0..longest)?;
    chart
        .configure_mesh()
        .max_light_lines(1)
        .x_desc("sample")
        .y_label_formatter(&|&seconds| duration(seconds))
        .draw()?;
    chart.draw_series([PathElement::new([(0, phase.seconds.median), (count, phase.seconds.median)], BLACK)])?;
    chart.draw_series(
        (1..).zip(&phase.samples).map(|(index, &seconds)| Circle::new((index, seconds), 3, INK.filled())),
    )?;
    Ok(())
}

fn growth(area: &Area, scaling: &Scaling) -> Drawn {
    let points =
        || scaling.sizes.iter().map(|class| (class.mean_instructions, class.mean_seconds / class.mean_instructions));
    let (sizes, longest) =
        ((1.0..2.0 * top(points().map(|point| point.0))).log_scale(), top(points().map(|point| point.1)));
    let mut chart = chart(area, &format!("{}: time for each instruction", scaling.pass), 70)
        .build_cartesian_2d(sizes, 0.0..longest)?;
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(1)
        .x_desc("instructions in the function")
        .x_label_formatter(&|size| format!("{size:.0}"))
        .y_label_formatter(&|&seconds| duration(seconds))
        .draw()?;
    chart.draw_series([PathElement::new(points().collect::<Vec<_>>(), INK)])?;
    chart.draw_series(points().map(|point| Circle::new(point, 3, INK.filled())))?;
    Ok(())
}
