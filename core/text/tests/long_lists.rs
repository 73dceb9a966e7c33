//! Seeded edits of a graph with long lists of successors, predecessors and phi values, held against a plain model.

use fastrand::Rng;
use mirplug_abi::*;
use mirplug_ir::Function;
use mirplug_target::TargetSpec;
use mirplug_text::mir;
use std::collections::BTreeMap;

const BLOCKS: u32 = 45;

/// Each edge, with the register that its target's phi takes from it.
type Model = BTreeMap<(Block, Block), Option<Reg>>;

/// Every block leads to each but the first, and each of those has a phi.
fn complete_graph() -> Function {
    let list = |first: u32, item: fn(u32) -> String| (first..BLOCKS).map(item).collect::<Vec<_>>().join(", ");
    let (successors, values) = (list(1, |to| format!("%bb.{to}")), list(0, |from| format!("%{from}, %bb.{from}")));
    let block = |number| {
        let value = if number == 0 { "IMPLICIT_DEF".to_owned() } else { format!("PHI {values}") };
        format!("  bb.{number}:\n    successors: {successors}\n    %{number}:gr32 = {value}\n")
    };
    let text = format!("name: f\nbody: |\n{}", (0..BLOCKS).map(block).collect::<String>());
    let file = mir::File::split(&text, &TargetSpec::new("x86_64", "", "")).unwrap();
    mir::Reader::default().read(&file, 0, &mut Vec::new()).unwrap()
}

/// Reads the edges, and checks that predecessors, phis and use lists agree with them.
fn model_of(f: &Function) -> Model {
    let edges = f.blocks().flat_map(|from| f.block_detail(from).successors.iter().map(move |&to| (from, to)));
    let edges = Vec::from_iter(edges);
    let mut model: Model = edges.iter().map(|&edge| (edge, None)).collect();
    let mut entering =
        Vec::from_iter(f.blocks().flat_map(|to| f.block_detail(to).predecessors.iter().map(move |&from| (from, to))));
    entering.sort();
    assert!(edges.len() == model.len() && model.keys().eq(&entering));
    for phi in f.all_insts().filter(|&inst| f.inst(inst).opcode.is_phi()) {
        for pair in f.operands(phi)[1..].chunks(2) {
            let value = model.get_mut(&(pair[1].as_block().unwrap(), f.inst(phi).block)).expect("the edge is there");
            assert_eq!(std::mem::replace(value, pair[0].reg()), None);
        }
    }
    let uses: usize = f.vregs().iter().map(|vreg| f.chain(vreg.first_use).count()).sum();
    assert_eq!(uses, model.values().flatten().count());
    assert_eq!(Some(f.last_block()), f.blocks().last());
    model
}

fn edit_both(f: &mut Function, model: &mut Model, rng: &mut Rng) {
    let blocks = Vec::from_iter(f.blocks());
    // Edits crowd on a few blocks, so that their lists shrink to short ones and grow again.
    let mut pick = |first: usize| blocks[if rng.bool() { rng.usize(first..3) } else { rng.usize(first..blocks.len()) }];
    let (from, to, other) = (pick(0), pick(1), pick(1));
    match rng.u8(..20) {
        0..6 => assert_eq!(f.remove_edge(from, to).is_ok(), model.remove(&(from, to)).is_some()),
        6..12 => {
            let joined = f.edge_probability(from, to).saturating_add(f.edge_probability(from, other));
            assert_eq!(f.redirect_edge(from, to, other).is_ok(), model.contains_key(&(from, to)));
            if to != other && model.remove(&(from, to)).is_some() {
                model.entry((from, other)).or_default();
                assert!(f.edge_probability(from, other).abs_diff(joined) < CERTAIN >> 20);
            }
        }
        12..17 => {
            f.add_edge(from, to, CERTAIN / 40).unwrap();
            model.entry((from, to)).or_default();
        }
        17 => f.move_block(to, blocks[if rng.bool() { blocks.len() - 1 } else { rng.usize(2..blocks.len()) }]).unwrap(),
        _ => {
            let tail = f.split_block(Position { block: from, before: Inst::NONE }).unwrap();
            let moved = |source| if source == from { tail } else { source };
            *model = model.iter().map(|(&(source, to), &value)| ((moved(source), to), value)).collect();
            model.insert((from, tail), None);
        }
    }
}

#[test]
fn edges_and_phis_follow_edits_and_their_taking_back() {
    for seed in 0..4 {
        let (mut f, mut rng) = (complete_graph(), Rng::with_seed(seed));
        let mut model = model_of(&f);
        for _ in 0..20 {
            let (checkpoint, before) = (f.checkpoint(), model.clone());
            (0..40).for_each(|_| edit_both(&mut f, &mut model, &mut rng));
            assert!(model_of(&f) == model, "seed {seed}");
            if rng.u8(..3) == 0 {
                f.roll_back(checkpoint);
                model = before;
                assert!(model_of(&f) == model, "seed {seed}");
            }
        }
    }
}
