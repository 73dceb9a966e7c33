//! A report in one file, with plots and no scripts.

use super::results::{File, Phase, Results, Scaling, TOTAL};
use super::tables;
use crate::measure::page::{Area, Drawn, INK, chart, escaped, page, plot, table};
use crate::measure::table::duration;
use plotters::prelude::*;

pub fn report(results: &Results, slowest: usize) -> String {
    let overall = tables::of_all(results, slowest);
    let body: String = overall.iter().map(table).chain(results.files.iter().map(section)).collect();
    page(&format!("mirplug bench: {}", results.pipeline), &body)
}

fn section(file: &File) -> String {
    let mut html = format!("<h2>{}</h2>\n", escaped(file.label()));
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
