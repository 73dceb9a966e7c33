//! Inputs of any size, to see how time and memory grow.

use std::fmt::Write;

#[derive(Clone, Copy)]
pub struct Size {
    pub functions: usize,
    /// In each function. Each is a block with something to fold or to split.
    pub steps: usize,
    /// How many variables each step tells the debugger of.
    pub variables: usize,
}

fn metadata(size: Size, indent: &str) -> String {
    let fixed = [
        "!llvm.dbg.cu = !{!0}",
        "!llvm.module.flags = !{!2}",
        "!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)",
        "!1 = !DIFile(filename: \"x.c\", directory: \".\")",
        "!2 = !{i32 2, !\"Debug Info Version\", i32 3}",
        "!3 = distinct !DISubprogram(name: \"f0\", unit: !0, spFlags: DISPFlagDefinition)",
        "!4 = !DILocation(line: 1, scope: !3)",
    ];
    let variables = (0..size.steps * size.variables)
        .map(|number| format!("!{} = !DILocalVariable(name: \"v{number}\", scope: !3)", number + 5));
    fixed.into_iter().map(String::from).chain(variables).map(|line| format!("{indent}{line}\n")).collect()
}

fn variables(size: Size, step: usize) -> impl Iterator<Item = usize> {
    (0..size.variables).map(move |index| 5 + step * size.variables + index)
}

pub fn mir(size: Size) -> Result<String, std::fmt::Error> {
    let mut out = String::from("--- |\n  target triple = \"amdgcn-amd-amdhsa\"\n");
    (0..size.functions)
        .try_for_each(|name| writeln!(out, "  define void @f{name}() \"target-cpu\"=\"gfx90a\" {{ unreachable }}"))?;
    writeln!(out, "{}...", metadata(size, "  "))?;
    for name in 0..size.functions {
        writeln!(
            out,
            "---\nname: f{name}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0\n    %0:vgpr_32 = COPY $vgpr0"
        )?;
        writeln!(out, "    %1:sreg_32 = S_MOV_B32 7")?;
        for step in 0..size.steps {
            let [sum, constant, copy, next] = [0, 2, 3, 4].map(|offset| 4 * step + offset);
            writeln!(out, "  bb.{}:\n    %{constant}:vgpr_32 = COPY %1\n    %{copy}:vgpr_32 = COPY %{sum}", step + 1)?;
            writeln!(out, "    %{next}:vgpr_32 = V_ADD_U32_e64 %{constant}, %{copy}, 0, implicit $exec")?;
            variables(size, step).try_for_each(|id| {
                writeln!(out, "    DBG_VALUE %{copy}, $noreg, !{id}, !DIExpression(), debug-location !4")
            })?;
        }
        writeln!(out, "    $vgpr0 = COPY %{}\n    SI_RETURN implicit $vgpr0\n...", 4 * size.steps)?;
    }
    Ok(out)
}

pub fn ll(size: Size) -> Result<String, std::fmt::Error> {
    let mut out = String::new();
    for name in 0..size.functions {
        writeln!(out, "define <4 x i32> @f{name}(<4 x i32> %v0, <4 x i32> %k) {{")?;
        for step in 0..size.steps {
            let next = step + 1;
            writeln!(
                out,
                "  br label %b{step}\nb{step}:\n  %m{step} = mul <4 x i32> %v{step}, %k\n  %v{next} = add <4 x i32> %m{step}, splat (i32 3)"
            )?;
            variables(size, step)
                .try_for_each(|id| writeln!(out, "    #dbg_value(<4 x i32> %m{step}, !{id}, !DIExpression(), !4)"))?;
        }
        writeln!(out, "  ret <4 x i32> %v{}\n}}", size.steps)?;
    }
    Ok(out + &metadata(size, ""))
}
