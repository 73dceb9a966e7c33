//! Runs both functions side by side from event to event. An event is a conditional branch or an effect, so jumps,
//! layout and copies of blocks do not show.

use super::decode::{Action, Operation};
use super::effects::ClaimKind;
use super::liveness::Live;
use super::registers::Location;
use super::side::{Run, Side, State, Stop};
use super::terms::{Slot, *};
use hashbrown::HashMap;
use mirplug_abi::*;
use mirplug_text::mir::print_inst;

/// For each side, some loads and stores with their instructions.
pub(super) type Accesses = [Vec<(TermId, Inst)>; 2];

/// Where both stand, and what they hold there.
#[derive(Clone)]
pub(super) struct Point {
    pub stops: [Stop; 2],
    pub states: [State; 2],
}

/// Two values that must be the same.
#[derive(Clone)]
pub(super) struct Claim {
    pub what: String,
    pub values: [Value; 2],
    pub kind: ClaimKind,
}

pub(super) struct TableEntry<'a> {
    pub address: Value,
    pub size: usize,
    /// Those of the whole table.
    pub blocks: &'a [Block],
}

pub(super) struct Product<'a> {
    pub sides: [Side<'a>; 2],
    pub terms: Terms,
    pub reorders: bool,
    /// For each side, the first instruction that made each term.
    pub makers: [HashMap<TermId, Inst>; 2],
    /// The loads and stores since the last point.
    pub accesses: Accesses,
    /// For each side, what is live at each event.
    live: [HashMap<Stop, Live>; 2],
    preserved: HashMap<String, Option<Vec<(Reg, usize)>>>,
}

impl<'a> Product<'a> {
    pub fn new(sides: [Side<'a>; 2]) -> Self {
        let (makers, accesses, live, preserved) = Default::default();
        Self { sides, terms: Terms::new(), reorders: false, makers, accesses, live, preserved }
    }

    fn run<'r>(&'r mut self, side: usize, state: &'r mut State) -> Run<'r> {
        Run::new(&self.sides[side], &mut self.terms, state, self.reorders)
    }

    /// Takes one side to its next event from a point, or over an edge from there.
    fn advance(&mut self, side: usize, point: &mut Point, from: Position, edge: Option<Block>) {
        let mut run = self.run(side, &mut point.states[side]);
        let start = edge.map_or(from, |to| run.enter(from.block, to));
        point.stops[side] = run.advance(start);
        let (accesses, made) = (run.accesses, run.made);
        self.accesses[side] = accesses;
        made.into_iter().for_each(|(term, inst)| _ = self.makers[side].entry(term).or_insert(inst));
    }

    pub fn start(&mut self) -> Point {
        let mut point = Point { stops: [Stop::DeadEnd; 2], states: Default::default() };
        for side in 0..2 {
            let f = self.sides[side].f;
            f.blocks().take(1).for_each(|block| {
                self.advance(side, &mut point, Position { block, before: f.block(block).first }, None)
            });
        }
        point
    }

    fn past(&self, side: usize, inst: Inst) -> Position {
        let record = self.sides[side].f.inst(inst);
        Position { block: record.block, before: record.next }
    }

    pub fn action(&self, side: usize, point: &Point) -> Option<(Inst, &Action)> {
        let Stop::At(inst) = point.stops[side] else { return None };
        Some((inst, &self.sides[side].actions[inst.index()]))
    }

    pub fn describe(&self, point: &Point) -> String {
        let show = |side: usize| match point.stops[side] {
            Stop::At(inst) => print_inst(self.sides[side].f, inst),
            Stop::DeadEnd => "code that is not meant to go on".into(),
            Stop::Spin => "an endless loop".into(),
        };
        format!("  before: {}\n  after:  {}", show(0), show(1))
    }

    /// What a side's branch tests, if it stands at one.
    pub fn condition(&mut self, side: usize, point: &mut Point) -> Option<Byte> {
        let Stop::At(inst) = point.stops[side] else { return None };
        let Action::Branch(test, ..) = &self.sides[side].actions[inst.index()] else { return None };
        let arguments =
            Run::new(&self.sides[side], &mut self.terms, &mut point.states[side], self.reorders).arguments(test);
        let term = self.terms.intern(Op::Instruction(test.form.clone()), arguments);
        self.makers[side].entry(term).or_insert(inst);
        Some(Byte { term, at: 0 })
    }

    /// Takes each side that is given an outcome of its condition to its next event.
    pub fn decide(&mut self, point: &Point, outcomes: [Option<bool>; 2]) -> Point {
        let mut next = point.clone();
        for (side, outcome) in outcomes.into_iter().enumerate() {
            match (self.action(side, point), outcome) {
                (Some((inst, &Action::Branch(_, is_inverted, to))), Some(holds)) => {
                    self.advance(side, &mut next, self.past(side, inst), (holds != is_inverted).then_some(to));
                }
                _ => self.accesses[side].clear(),
            }
        }
        next
    }

    /// The entry of a jump table that a side is about to go to, if it is.
    pub fn table_entry(&mut self, side: usize, point: &mut Point) -> Option<TableEntry<'a>> {
        let (f, Stop::At(inst)) = (self.sides[side].f, point.stops[side]) else { return None };
        let Action::Effect(jump) = &self.sides[side].actions[inst.index()] else { return None };
        f.opcode_info(inst).properties.has(Properties::INDIRECT_BRANCH).then_some(())?;
        let mut run = Run::new(&self.sides[side], &mut self.terms, &mut point.states[side], false);
        let (own, target) = (jump.place.as_ref().map(|place| (8, run.address(place))), run.arguments(jump));
        let terms = &self.terms;
        let made_of = terms.reach(&target, |id| terms.traits(id).table.is_some() && terms.as_access(id).is_none());
        let loads =
            made_of.into_iter().filter_map(|id| terms.as_access(id)).map(|(load, at, _)| (load.width, at.clone()));
        let mut entries = loads.chain(own).filter_map(|(size, address)| {
            let id = terms.traits(address[0].term).table?;
            Some(TableEntry { address, size, blocks: &f.objects().jump_tables.iter().find(|it| it.id == id)?.blocks })
        });
        entries.next().filter(|_| entries.next().is_none())
    }

    /// Takes one side over an edge from where it stands.
    pub fn jump(&mut self, side: usize, point: &Point, to: Block) -> Point {
        let mut next = point.clone();
        if let Stop::At(inst) = point.stops[side] {
            self.advance(side, &mut next, self.past(side, inst), Some(to));
        }
        next
    }

    /// Takes each side that stands at a marker to its next event. None if neither does.
    pub fn past_markers(&mut self, point: &Point) -> Option<Point> {
        let mut next = point.clone();
        let marker =
            |side: usize| Some((side, self.action(side, point).filter(|it| self.sides[side].is_marker(it.0))?.0));
        let markers = Vec::from_iter((0..2).filter_map(marker));
        markers.iter().for_each(|&(side, inst)| self.advance(side, &mut next, self.past(side, inst), None));
        (!markers.is_empty()).then_some(next)
    }

    fn effects(&self, point: &Point) -> Option<[(Inst, &Operation); 2]> {
        match [0, 1].map(|side| self.action(side, point)) {
            [Some((a, Action::Effect(one))), Some((b, Action::Effect(other)))] => Some([(a, one), (b, other)]),
            _ => None,
        }
    }

    /// What must hold for two effects to be the same. None if they are of different forms.
    pub fn claims(&mut self, point: &mut Point) -> Option<Vec<Claim>> {
        let [(first, one), (second, other)] = self.effects(point)?;
        // A result that nothing reads may be left unnamed.
        let counts = |slot: &&Slot| !matches!(slot, Slot::Output(_, reg) if *reg != Reg::NONE);
        let is_same = one.form.slots.iter().filter(counts).eq(other.form.slots.iter().filter(counts));
        (one.form.opcode == other.form.opcode && is_same).then_some(())?;
        let [old, new] = &mut point.states;
        let mut seen = [(0, first, old), (1, second, new)].map(|(side, inst, state)| {
            Run::new(&self.sides[side], &mut self.terms, state, self.reorders).observe(inst)
        });
        // An argument on the stack that only one side has written is compared with what was there.
        let mut claims = Vec::new();
        for (what, (value, kind)) in std::mem::take(&mut seen[0]) {
            let other = seen[1].remove(&what).map_or_else(|| undefined(value.len()), |(other, _)| other);
            claims.push(Claim { what, values: [value, other], kind });
        }
        claims.retain(|Claim { values: [old, new], .. }| {
            old.iter().zip(new).any(|(old, new)| old != new && *old != UNDEFINED)
        });
        Some(claims)
    }

    /// Where control may go from two effects that are the same. The error says why that is not known.
    pub fn outcomes(&mut self, point: &Point) -> Result<Vec<(Point, Accesses)>, &'static str> {
        let [(first, _), (second, _)] = self.effects(point).ok_or("the two do different things")?;
        let (insts, mut done, mut results) = ([first, second], point.clone(), HashMap::new());
        for (side, inst) in insts.into_iter().enumerate() {
            let f = self.sides[side].f;
            let mask = f.operands(inst).iter().find(|operand| operand.kind == OperandKind::REGISTER_MASK);
            let preserved = match mask.map(|mask| f.text(Name(mask.id))) {
                Some(name) => {
                    let known =
                        self.preserved.entry_ref(name).or_insert_with(|| self.sides[side].registers.preserved_by(name));
                    known.as_deref().ok_or("a call has a mask of its own")?
                }
                None => &[],
            };
            Run::new(&self.sides[side], &mut self.terms, &mut done.states[side], false).perform(
                inst,
                preserved,
                &mut results,
            )?;
        }
        let mut ways = self.ways_out(insts).ok_or("the blocks that an instruction may lead to cannot be paired")?;
        ways.sort_unstable();
        ways.dedup();
        let follow = |edges: Option<[Block; 2]>| {
            let mut next = done.clone();
            (0..2)
                .for_each(|side| self.advance(side, &mut next, self.past(side, insts[side]), edges.map(|it| it[side])));
            (next, std::mem::take(&mut self.accesses))
        };
        Ok(ways.into_iter().map(follow).collect())
    }

    /// The pairs of edges that two effects may take. `None` in the list is for going on to the next instruction.
    fn ways_out(&self, insts: [Inst; 2]) -> Option<Vec<Option<[Block; 2]>>> {
        let (functions, properties) =
            ([self.sides[0].f, self.sides[1].f], self.sides[0].f.opcode_info(insts[0]).properties);
        let successors =
            [0, 1].map(|side| &functions[side].block_detail(functions[side].inst(insts[side]).block).successors);
        let with = |side: usize, flag| {
            Vec::from_iter(successors[side].iter().copied().filter(|&it| functions[side].block(it).flags.has(flag)))
        };
        let mut lists = [0, 1]
            .map(|side| Vec::from_iter(functions[side].operands(insts[side]).iter().filter_map(|it| it.as_block())));
        if properties.has(Properties::CALL) || functions[0].inst(insts[0]).opcode == Opcode::INLINEASM {
            (0..2).for_each(|side| lists[side].extend(with(side, BlockFlags::LANDING_PAD)));
        } else if properties.has(Properties::INDIRECT_BRANCH) {
            let is_used = |blocks: &[Block]| !blocks.is_empty() && blocks.iter().all(|it| successors[0].contains(it));
            for table in functions[0].objects().jump_tables.iter().filter(|table| is_used(&table.blocks)) {
                lists[0].extend(&table.blocks);
                lists[1].extend(&functions[1].objects().jump_tables.iter().find(|other| other.id == table.id)?.blocks);
                (lists[0].len() == lists[1].len()).then_some(())?;
            }
            for block in with(0, BlockFlags::IR_ADDRESS_TAKEN) {
                let name = |side: usize, block| {
                    let detail = functions[side].block_detail(block);
                    [detail.name, detail.attributes].map(|it| functions[side].text(it))
                };
                lists[0].push(block);
                lists[1]
                    .push(with(1, BlockFlags::IR_ADDRESS_TAKEN).into_iter().find(|&it| name(1, it) == name(0, block))?);
            }
            (!lists[0].is_empty()).then_some(())?;
        }
        let goes_on = !properties.has(Properties::BARRIER)
            && (properties.has(Properties::CALL) || !properties.has(Properties::RETURN));
        let edges = lists[0].iter().zip(&lists[1]).map(|(&a, &b)| Some([a, b]));
        (lists[0].len() == lists[1].len()).then(|| edges.chain(goes_on.then_some(None)).collect())
    }

    /// Forgets the registers that nothing will read.
    pub fn prune(&mut self, point: &mut Point) {
        for (index, (&stop, state)) in point.stops.iter().zip(&mut point.states).enumerate() {
            let side = &self.sides[index];
            let live = self.live[index].entry(stop).or_insert_with(|| match stop {
                Stop::At(inst) => side.live_from(side.f.inst(inst).block, inst),
                _ => Live::new(),
            });
            state.retain(|place, _| match *place {
                Location::Memory | Location::StackWord(_) => true,
                Location::Whole(whole) if side.registers.has_lanes(whole) => true,
                _ => live.contains(place),
            });
        }
    }
}
