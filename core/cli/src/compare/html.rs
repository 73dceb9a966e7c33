//! A report in one file, with sortable tables, plots and the changes in the assembly.

use super::diff::Diff;
use super::measures::Measure;
use super::results::{File, Function, Results, Sides, Timed};
use super::tables;
use crate::failure::printable;
use crate::measure::page::{Area, Drawn, INK, chart, escaped, page, plot, table};
use crate::measure::table::duration;
use plotters::prelude::*;

const STYLE_AND_SCRIPT: &str = include_str!("page.html");
/// A browser is slow to open more.
const MOST_FUNCTIONS: usize = 2000;
const MOST_DIFF_LINES: usize = 300;
const MOST_POINTS: usize = 1000;
const PLOT_SIZE: (u32, u32) = (410, 240);
const HELPED: RGBColor = RGBColor(20, 125, 70);
const HURT: RGBColor = RGBColor(195, 50, 40);

pub fn report(results: &Results) -> String {
    let mut html = STYLE_AND_SCRIPT.to_owned();
    html.extend(results.against.iter().map(|library| format!("<p>Before is with {}.</p>\n", text(library))));
    html.extend(tables::totals(results).iter().map(table));
    for failed in &results.failures {
        html += &format!(
            "<details><summary class=hurt>{} failed</summary><pre>{}</pre></details>\n",
            text(&failed.name),
            escaped(&failed.error)
        );
    }
    if let Some(run) = &results.run {
        html += &(table(&tables::run_time(run)) + &plot(PLOT_SIZE, |area| pairs(area, &run.wall)));
    }
    let has_changed = |measure: &Measure| {
        !measure.is_time() && results.totals.get(measure).is_some_and(|total| total.helped + total.hurt > 0)
    };
    let changed: Vec<Measure> = Measure::all().filter(has_changed).collect();
    html.extend(changed.iter().map(|&measure| plot(PLOT_SIZE, |area| changes(area, results, measure))));
    if results.files.len() > 1 {
        html += &modules(results, &changed);
    }
    html += &functions(results, &changed);
    page(&format!("mirplug compare {}", printable(&results.passes)), &html)
}

fn text(text: &str) -> String {
    escaped(&printable(text))
}

fn sortable(id: &str, names: &[&str], measures: &[Measure], rows: impl Iterator<Item = String>) -> String {
    let names = names.iter().map(|&name| name.to_owned()).chain(measures.iter().map(|measure| measure.name()));
    let headings: String = names.map(|name| format!("<th><button>{name}</button></th>")).collect();
    let rows: String = rows.map(|cells| format!("<tr>{cells}</tr>\n")).collect();
    format!("<div class=wide><table id={id}><thead><tr>{headings}</tr></thead><tbody>\n{rows}</tbody></table></div>\n")
}

/// It sorts by how much worse it has got.
fn cell(measure: Measure, values: Option<Sides<u64>>) -> String {
    let Some(values @ Sides { before, after }) = values else { return "<td data-harm=0></td>".into() };
    if before == after {
        return format!("<td data-harm=0 class=same>{before}</td>");
    }
    let (harm, step) = (values.harm(measure), i128::from(after) - i128::from(before));
    let class = if harm < 0.0 { "helped" } else { "hurt" };
    format!("<td data-harm={harm} class={class}>{step:+}<small>{before} → {after}</small></td>")
}

fn modules(results: &Results, measures: &[Measure]) -> String {
    let row = |file: &File| {
        let add = |sum: Sides<u64>, more: Sides<u64>| Sides {
            before: sum.before.saturating_add(more.before),
            after: sum.after.saturating_add(more.after),
        };
        let cells =
            measures.iter().map(|&measure| cell(measure, file.values(measure).map(|(_, values)| values).reduce(add)));
        format!("<td>{}</td>{}", text(&file.name), cells.collect::<String>())
    };
    "<h2>Modules</h2>\n".to_owned() + &sortable("modules", &["module"], measures, results.files.iter().map(row))
}

fn functions(results: &Results, measures: &[Measure]) -> String {
    let measures: Vec<Measure> = measures.iter().copied().filter(|&measure| measure != Measure::Data).collect();
    let all = results.files.iter().flat_map(|file| file.functions.iter().map(move |function| (file, function)));
    let has_changed = |function: &Function| {
        function.values.before != function.values.after
            || function.diff.as_ref().is_some_and(|diff| diff.0.iter().flatten().any(|line| line.before != line.after))
    };
    let mut changed: Vec<_> = all.filter(|(_, function)| has_changed(function)).collect();
    if changed.is_empty() {
        return if results.files.is_empty() { "" } else { "<p>No function has changed.</p>\n" }.into();
    }
    let step =
        |function: &Function, measure| function.value(measure).map(|values| values.before.abs_diff(values.after));
    changed.sort_by_cached_key(|(_, function)| {
        std::cmp::Reverse(Vec::from_iter(measures.iter().map(|&measure| step(function, measure))))
    });
    let mut html = format!("<h2>Functions that changed: {}</h2>\n", changed.len());
    if changed.len() > MOST_FUNCTIONS {
        html += &format!("<p>Here are the {MOST_FUNCTIONS} that changed most; <code>--json</code> has all.</p>\n");
        changed.truncate(MOST_FUNCTIONS);
    }
    let row = |(index, &(file, function)): (usize, &(&File, &Function))| {
        let name = text(&function.name);
        let name = if function.diff.is_some() { format!("<a href=#f{index}>{name}</a>") } else { name };
        let cells: String = measures.iter().map(|&measure| cell(measure, function.value(measure))).collect();
        format!("<td>{name}</td><td class=name>{}</td>{cells}", text(&file.name))
    };
    html += "<p><input id=filter type=search placeholder=\"Filter by name\" aria-label=\"Filter by name\"></p>\n";
    html += &sortable("functions", &["function", "module"], &measures, changed.iter().enumerate().map(row));
    html += "<h2>Assembly, before and after</h2>\n";
    for (index, (file, function)) in changed.iter().enumerate() {
        html.extend(function.diff.iter().map(|diff| {
            format!(
                "<details id=f{index}><summary>{} in {}</summary>{}</details>\n",
                text(&function.name),
                text(&file.name),
                side_by_side(diff)
            )
        }));
    }
    html
}

fn side_by_side(diff: &Diff) -> String {
    let row = |Sides { before, after }: &Sides<String>| {
        format!(
            "<tr{}><td>{}<td>{}\n",
            if before == after { "" } else { " class=changed" },
            escaped(before),
            escaped(after)
        )
    };
    let mut rows = diff
        .0
        .iter()
        .flat_map(|run| ["<tr class=gap><td><td>\n".to_owned()].into_iter().chain(run.iter().map(row)))
        .skip(1);
    let shown: String = rows.by_ref().take(MOST_DIFF_LINES).collect();
    let rest = rows.next().map_or("", |_| "<p>There is more, which <code>--show</code> prints.</p>");
    format!("<table class=diff>{shown}</table>{rest}")
}

/// Each change as a bar, from the best to the worst.
fn changes(area: &Area, results: &Results, measure: Measure) -> Drawn {
    let all = results.files.iter().flat_map(|file| file.values(measure)).map(|(_, values)| values);
    let mut steps: Vec<_> = all.filter(|values| values.before != values.after).collect();
    steps.sort_by(|a, b| a.harm(measure).total_cmp(&b.harm(measure)));
    let height = |values: &Sides<u64>| values.after as f64 - values.before as f64;
    let (low, high) = steps.iter().map(height).fold((0.0, 0.0), |(low, high), step| (step.min(low), step.max(high)));
    let (count, margin) = (steps.len(), (high - low) * 0.05);
    let mut chart = chart(area, &format!("{}: each change, best first", measure.name()), 70)
        .build_cartesian_2d(0..count, low - margin..high + margin)?;
    chart.configure_mesh().max_light_lines(1).x_labels(6).y_labels(6).draw()?;
    let width = count.div_ceil(MOST_POINTS);
    chart.draw_series(steps.chunks(width).enumerate().filter_map(|(index, bar)| {
        let tallest = bar.iter().max_by_key(|values| values.before.abs_diff(values.after))?;
        let ink = if tallest.harm(measure) < 0.0 { HELPED } else { HURT };
        Some(Rectangle::new([(index * width, 0.0), (index * width + bar.len(), height(tallest))], ink.filled()))
    }))?;
    Ok(())
}

fn pairs(area: &Area, timed: &Timed) -> Drawn {
    let Sides { before, after } = &timed.samples;
    let longest = before.iter().chain(after).copied().fold(1e-9, f64::max);
    let mut chart = chart(area, "Each run: before in black, after in blue", 70)
        .build_cartesian_2d(0..before.len() + 1, 0.0..longest * 1.08)?;
    chart.configure_mesh().max_light_lines(1).x_desc("pair").y_label_formatter(&|&seconds| duration(seconds)).draw()?;
    for (samples, ink) in [(before, BLACK), (after, INK)] {
        chart
            .draw_series((1..).zip(samples).map(|(index, &seconds)| Circle::new((index, seconds), 3, ink.filled())))?;
    }
    Ok(())
}
