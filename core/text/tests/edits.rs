//! Seeded random edits and graphs, held against the plainest statement of what must be true.

use fastrand::Rng;
use mirplug_abi::*;
use mirplug_ir::{Function, NewInst};
use mirplug_target::TargetSpec;
use mirplug_text::mir;

fn read(text: &str, index: usize) -> Function {
    let file = mir::File::split(text, &TargetSpec::default()).unwrap();
    mir::Reader::default().read(&file, index, &mut Vec::new()).unwrap()
}

fn text_of(f: &Function) -> Vec<u8> {
    let mut out = Vec::new();
    mir::write_function(f, &mut out, &mut Vec::new());
    out
}

fn assert_use_lists_are_right(f: &Function) {
    let mut expected = vec![Vec::new(); f.vregs().len()];
    for inst in f.all_insts() {
        f.operands(inst).iter().filter_map(|operand| operand.vreg()).for_each(|vreg| expected[vreg.index()].push(inst));
    }
    for (record, mut expected) in f.vregs().iter().zip(expected) {
        let chains = [record.first_def, record.first_use, record.first_debug_use];
        let mut listed: Vec<Inst> = chains.into_iter().flat_map(|first| f.chain(first)).map(|(inst, _)| inst).collect();
        listed.sort();
        expected.sort();
        assert_eq!(listed, expected);
    }
}

/// Some handles are wrong, so that refusals are covered too.
fn edit_at_random(f: &mut Function, rng: &mut Rng, handles: u32) -> bool {
    let (inst, other) = (Inst(rng.u32(..handles)), Inst(rng.u32(..handles)));
    let at =
        Position { block: if f.contains(other) { f.inst(other).block } else { Block(rng.u32(..9)) }, before: other };
    let mut vreg = || VReg(rng.u32(..f.vregs().len() as u32 + 3));
    let operands = [Operand::def(vreg()), Operand::read(vreg())];
    let copy = NewInst::new(Opcode::COPY, &operands);
    match rng.u8(..6) {
        0 => f.erase(inst).is_ok(),
        1 => f.relocate(inst, at).is_ok(),
        2 => f.insert(at, &copy).is_ok(),
        3 => f.replace(inst, &copy).is_ok(),
        4 => f.set_operand(inst, rng.u32(..5), operands[rng.usize(..2)]).is_ok(),
        _ => f.new_vreg(Default::default(), Default::default(), Type::BOOL).is_ok(),
    }
}

#[test]
fn edits_keep_use_lists_right_and_can_be_rolled_back() {
    for seed in 0..24 {
        let mut f = read(include_str!("../../../fixtures/kernels/gfx1100.mir"), seed % 6);
        let (before, start, handles) = (text_of(&f), f.checkpoint(), f.inst_count() as u32 + 20);
        let mut rng = Rng::with_seed(seed as u64);
        let accepted = (0..300).filter(|_| edit_at_random(&mut f, &mut rng, handles)).count();
        assert!((30..300).contains(&accepted), "{accepted}");
        assert_use_lists_are_right(&f);
        f.roll_back(start);
        assert_use_lists_are_right(&f);
        assert!(text_of(&f) == before, "seed {seed}");
    }
}

/// All that a function holds, told from its records and with no help from the writer. Handles may differ.
fn contents(f: &Function) -> Vec<String> {
    let number = |block: &Block| f.block(*block).number;
    let operand = |&operand: &Operand| match (operand.reg(), operand.as_block()) {
        (Some(reg), _) => {
            let held = operand
                .vreg()
                .map(|vreg| f.vreg(vreg))
                .map(|vreg| (vreg.ty, f.name_of(Namespace::CLASS, vreg.class.0), vreg.bank));
            let part = f.name_of(Namespace::SUBREG, operand.sub_reg().0);
            format!("{} {part} {:?} {} {held:?}", f.reg_name(reg), operand.reg_flags(), operand.tie)
        }
        (_, Some(block)) => format!("bb {}", number(&block)),
        _ => {
            let id = operand.name().map_or(operand.id.to_string(), |name| f.text(name).to_owned());
            let value = match operand.kind {
                OperandKind::STACK_OBJECT => f.text(Name(operand.value as u32)).to_owned(),
                _ => operand.value.to_string(),
            };
            format!("{:?} {id} {value} {:?}", operand.kind, f.target_flags(operand))
        }
    };
    let access = |&access: &MemoryAccess| {
        let names = [access.base, access.scope, access.target_flags, access.metadata].map(|name| f.text(name));
        let [base, scope, target_flags, metadata] = [Name::NONE; 4];
        format!("{names:?} {:?}", MemoryAccess { base, scope, target_flags, metadata, ..access })
    };
    let mut lines = Vec::new();
    for block in f.blocks() {
        let detail = f.block_detail(block);
        let edges: Vec<_> = detail.successors.iter().map(|to| (number(to), f.edge_probability(block, *to))).collect();
        lines.push(format!("{} {:?} {edges:?} {:?}", number(&block), f.block(block).flags, detail.live_ins));
        for inst in f.insts(block) {
            let record = f.inst(inst);
            lines.push(format!(
                "{} {:?} {}",
                f.name_of(Namespace::OPCODE, record.opcode.0),
                record.flags,
                f.text(record.debug_location)
            ));
            lines.extend(f.operands(inst).iter().map(operand).chain(f.accesses(inst).iter().map(access)));
        }
    }
    lines
}

/// Puts explicit operands where others stood, moves instructions and changes edges.
fn reshuffle(f: &mut Function, rng: &mut Rng) -> bool {
    let (insts, blocks): (Vec<Inst>, Vec<Block>) = (f.all_insts().collect(), f.blocks().collect());
    let (Some(&inst), Some(&other)) = (rng.choice(&insts), rng.choice(&insts)) else { return false };
    let (from, to) = (blocks[rng.usize(..blocks.len())], blocks[rng.usize(..blocks.len())]);
    let at = Position { block: f.inst(other).block, before: other };
    let mut input_of = |inst| {
        let is_input = |(_, operand): &(u32, Operand)| {
            !operand.is_def() && !operand.is_implicit() && operand.kind != OperandKind::CFI
        };
        rng.choice((0..).zip(f.operands(inst).iter().copied()).filter(is_input).collect::<Vec<_>>())
    };
    let swap = input_of(inst).zip(input_of(other));
    match rng.u8(..8) {
        0 => f.relocate(inst, at).is_ok(),
        1 => f.split_block(at).is_ok(),
        2 => f.add_edge(from, to, rng.u32(..CERTAIN)).is_ok(),
        3 => f.move_block(from, to).is_ok(),
        4 => f.set_bundled(inst, rng.bool()).is_ok(),
        _ => swap.is_some_and(|((index, _), (_, operand))| f.set_operand(inst, index, operand).is_ok()),
    }
}

#[test]
fn what_is_printed_is_parsed_as_the_same_function() {
    let mut edits = 0;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/text/typed")).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let Some((_, triple)) = text.split_once("-mtriple=").filter(|_| path.extension().unwrap() == "mir") else {
            continue;
        };
        let target = TargetSpec::new(triple.split_whitespace().next().unwrap(), "", "");
        let read_for_target = |text: &str| {
            let file = mir::File::split(text, &target).unwrap();
            mir::Reader::default().read(&file, 0, &mut Vec::new()).unwrap_or_else(|error| panic!("{error:?}\n{text}"))
        };
        for seed in 0..20 {
            let (mut f, mut rng) = (read_for_target(&text), Rng::with_seed(seed));
            edits += (0..seed * 2).filter(|_| reshuffle(&mut f, &mut rng)).count();
            let printed = String::from_utf8(text_of(&f)).unwrap();
            let (before, after) = (contents(&f), contents(&read_for_target(&printed)));
            let difference = before.iter().zip(&after).find(|(before, after)| before != after);
            assert!(before == after, "{}, seed {seed}: {difference:?}\n{printed}", path.display());
        }
    }
    assert!(edits > 2000, "{edits}");
}

/// The blocks that one or more edges lead to from `start`, through `allowed` blocks only.
fn reached(f: &Function, start: Block, allowed: impl Fn(Block) -> bool) -> Vec<Block> {
    let (mut found, mut pending) = (Vec::new(), vec![start]);
    while let Some(block) = pending.pop() {
        for &next in &f.block_detail(block).successors {
            if allowed(next) && !found.contains(&next) {
                found.push(next);
                pending.push(next);
            }
        }
    }
    found
}

#[test]
fn dominators_and_cycles_match_their_definitions() {
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let count = rng.usize(2..10);
        let block = |number| {
            let successors: Vec<_> =
                (1..count).filter(|_| rng.usize(..count) < 2).map(|to| format!("%bb.{to}")).collect();
            format!("  bb.{number}:\n    successors: {}\n", successors.join(", "))
        };
        let f = read(&format!("name: f\nbody: |\n{}", (0..count).map(block).collect::<String>()), 0);
        let (flow, entry) = (f.flow(), f.blocks().next().unwrap());
        let around = |block: Block| {
            std::iter::successors(flow.blocks[block.index()].cycle.get(), |cycle| {
                flow.cycles[cycle.index()].parent.get()
            })
        };
        for a in reached(&f, entry, |_| true) {
            let avoiding_a = reached(&f, entry, |block| block != a);
            for b in reached(&f, entry, |_| true) {
                assert_eq!(flow.dominates(a, b), !avoiding_a.contains(&b), "seed {seed}");
                // Without the headers of the cycles around it, a cycle is all that reaches a block and is reached by it.
                let mut removed = Vec::new();
                for cycle in around(a).collect::<Vec<_>>().into_iter().rev().map(Some).chain([None]) {
                    let reaches = |from, to| reached(&f, from, |block| !removed.contains(&block)).contains(&to);
                    assert_eq!(
                        around(b).any(|other| Some(other) == cycle),
                        reaches(a, b) && reaches(b, a),
                        "seed {seed}"
                    );
                    removed.extend(cycle.map(|cycle| flow.cycles[cycle.index()].header));
                }
            }
        }
    }
}
