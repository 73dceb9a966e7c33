//! Seeded random edits and graphs, held against the plainest statement of what must be true.

use fastrand::Rng;
use mirplug_abi::{Block, Inst, Operand, Position, Type, VReg};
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
    let copy = NewInst::new(mirplug_abi::Opcode::COPY, &operands);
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
